"""Answering a query from the database, the same way for every interface."""

import threading

from bot.store.database import Database
from bot.store.issues import listings_since
from bot.store.repositories import Repository
from rules.queries.catalog import Answer, Catalog
from rules.queries.parser import parse_query


class Queries:
    """One repository's listings, held in memory and caught up before each answer. Safe to share between threads."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._catalog = Catalog()
        self._revision = 0
        self._lock = threading.Lock()

    def answer(self, repository: Repository, text: str) -> Answer:
        """Raises QueryError."""
        query = parse_query(text, repository.saved_queries)
        with self._lock, self._database.reading() as connection:
            newest = self._revision
            for revision, number, listing in listings_since(connection, repository.id, self._revision):
                newest = revision
                self._catalog.put(number, listing)
            self._revision = newest
            return self._catalog.answer(query)
