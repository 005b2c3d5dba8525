"""Making up for deliveries that never arrived."""

import time
from datetime import datetime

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
RECENT = 7 * 86400  # seconds for which whoever opened an issue or commented may still be waiting; a judgement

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
    """Queues the issues that changed since the last time. They come from the store, so a sync cut short loses none.

    The backlog, which is left alone, ends when the first sync was asked for: it may succeed only much later.
    """
    since = repository.caught_up_at or asked_at
    recently = max(since, time.time() - RECENT)
    for batch in batches(changed_since(connection, repository.id, since)):
        requests = []
        for number, case in load_cases(connection, repository.id, batch).items():
            issue = case.issue
            is_prompted = _is_after(issue.created_at, since) or _is_after(issue.edited_at, recently)
            spoke_at = [issue.created_at, issue.edited_at, *(it.created_at for it in issue.comments if not it.by_bot)]
            lane = Lane.LIVE if any(_is_after(moment, recently) for moment in spoke_at) else Lane.BACKLOG
            requests.append(work.look(repository.id, number, lane, is_prompted and issue.state == "open"))
        request_jobs(connection, requests)
    caught_up_at = max(since, sync_started - CLOCK_MARGIN)
    served_since = repository.served_since or since
    update_repository(connection, repository.id, caught_up_at=caught_up_at, served_since=served_since)


def _is_after(moment: datetime | None, seconds: float) -> bool:
    return moment is not None and moment.timestamp() >= seconds
