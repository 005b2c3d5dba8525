"""Making up for deliveries that never arrived."""

import structlog
from sqlalchemy import Connection

from bot.batches import batches
from bot.github.client import GitHub
from bot.github.errors import Refused
from bot.logs import describe
from bot.server import work
from bot.store.asynchronous import AsyncDatabase
from bot.store.inbox import received
from bot.store.issues import changed_since, load_cases
from bot.store.jobs import Lane, request_jobs
from bot.store.repositories import Repository, update_repository

CLOCK_MARGIN = 60  # seconds by which our clock may be ahead of GitHub's, or its lists behind its events

log = structlog.get_logger()


async def redeliver(github: GitHub, store: AsyncDatabase, since: float) -> None:
    failed = await github.failed_deliveries(since)
    for batch in batches(failed):
        stored = await store.read(received, [each.guid for each in batch])  # only our answer was lost
        for each in (each for each in batch if each.guid not in stored):
            try:
                await github.redeliver(each.id)
            except Refused as error:  # one that has grown too old must not hold back the rest
                log.warning("redelivery_refused", delivery=each.guid, error=describe(error))


def look_at_changes(connection: Connection, repository: Repository, asked_at: float, sync_started: float) -> None:
    """Read from the store, so nothing is lost if a sync is cut short.

    History, which is left alone, ends when the first sync was asked for: it may succeed only much later.
    """
    since = repository.caught_up_at or asked_at
    numbers = changed_since(connection, repository.id, since)
    for batch in batches(numbers):
        requests = []
        for number, case in load_cases(connection, repository.id, batch).items():
            opened = case.issue.state == "open" and case.issue.created_at
            is_new = bool(opened and opened.timestamp() >= since)
            requests.append(work.look(repository.id, number, Lane.LIVE if is_new else Lane.BACKLOG, prompted=is_new))
        request_jobs(connection, requests)
    caught_up_at = max(since, sync_started - CLOCK_MARGIN)
    served_since = repository.served_since or since
    update_repository(connection, repository.id, caught_up_at=caught_up_at, served_since=served_since)
