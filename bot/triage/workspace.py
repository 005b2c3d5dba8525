"""What one process shares between all its work: the database, the analysis pool, and each repository's caches."""

import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import structlog

from bot.common.environment import Environment
from bot.history.clones import MAX_AGE, Clone, OnProgress
from bot.store.database import Database
from bot.store.issues import listings_since
from bot.store.repositories import Repository, save_settings
from bot.store.status import save_status
from bot.triage.pipeline import Pipeline
from bot.triage.pool import AnalystPool
from bot.triage.snapshot import Snapshot, take_snapshot
from bot.triage.stored_issues import StoredIssues
from rules.history import HistoryError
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


class Workspace:
    """Blocking and safe to share between threads."""

    def __init__(self, environment: Environment, pool: AnalystPool | None = None) -> None:
        self.environment = environment
        self.database = Database(environment.database_url)
        self.pool = pool or AnalystPool()
        self._owns_pool = pool is None
        self._stored_issues: dict[int, StoredIssues] = {}
        self._queries: dict[int, Queries] = {}
        self._pipelines: dict[int, Pipeline] = {}
        self._fetching: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)

    def stored_issues(self, repository: Repository) -> StoredIssues:
        if repository.id not in self._stored_issues:
            self._stored_issues.setdefault(repository.id, StoredIssues(self.database, repository.id))
        return self._stored_issues[repository.id]

    def queries(self, repository: Repository) -> Queries:
        return self._queries.setdefault(repository.id, Queries(self.database))

    def clone(self, repository: Repository) -> Clone:
        return Clone(f"{self.environment.git_url}/{repository.name}", self.environment.home)

    def pipeline(
        self,
        repository: Repository,
        token: str | None = None,
        max_age: float = MAX_AGE,
        on_progress: OnProgress | None = None,
    ) -> Pipeline:
        """On a clone fetched since the last known push and within `max_age`. Raises HistoryError if there is none."""
        with self._fetching[repository.id]:
            clone, kept = self.clone(repository), self._pipelines.get(repository.id)
            if not clone.is_current(repository.pushed_at, max_age):
                clone.update(token, on_progress)
            if (
                kept
                and not kept.provider.problem
                and (kept.snapshot.clone, kept.snapshot.fetched_at) == (clone.path, clone.fetched_at)
            ):
                return kept
            kept = None
            with suppress(HistoryError):
                kept = self.pipeline_from(repository, clone.path)
            if not kept or kept.snapshot.fetched_at != clone.fetched_at:  # reading it showed damage
                clone.update(token, on_progress)
                kept = self.pipeline_from(repository, clone.path)
            self._pipelines[repository.id] = kept
            return kept

    def pipeline_from(self, repository: Repository, clone: Path | None) -> Pipeline:
        """On a clone as it is, or on no source at all."""
        return self._new_pipeline(repository, take_snapshot(self.environment, repository.name, clone))

    def pipeline_as_it_is(self, repository: Repository) -> Pipeline:
        """Without fetching: an old clone beats none."""
        try:
            return self.pipeline_from(repository, self.clone(repository).if_present)
        except HistoryError:
            return self.pipeline_from(repository, None)

    def forget(self, repository: Repository) -> None:
        """Drops this replica's caches of a repository that was uninstalled."""
        self._stored_issues.pop(repository.id, None)
        self._queries.pop(repository.id, None)
        self._pipelines.pop(repository.id, None)
        self.clone(repository).delete()
        for file in self.environment.cache_of(repository.name).glob("*"):
            file.unlink(missing_ok=True)

    def close(self) -> None:
        if self._owns_pool:
            self.pool.close()
        self.database.close()

    def _new_pipeline(self, repository: Repository, snapshot: Snapshot) -> Pipeline:
        """A clone that is missing, damaged or behind the server's must not switch on what a repository switched off."""
        is_kept_current = repository.settings and repository.served_since
        if snapshot.clone and (not is_kept_current or snapshot.is_current(repository.pushed_at)):
            pipeline = Pipeline(self.pool, snapshot, repository.pushed_at)
            if problem := pipeline.provider.settings_problem:
                structlog.get_logger().warning("settings_broken", repository=repository.name, problem=problem)
            if pipeline.provider.settings_read:
                with self.database.writing() as connection:
                    save_settings(connection, repository.id, pipeline.provider.settings)
                    save_status(connection, repository.id, pipeline.provider)
                return pipeline
        return Pipeline(self.pool, snapshot.with_settings(repository.settings), repository.pushed_at)
