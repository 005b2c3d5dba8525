"""Making up for deliveries that never arrived."""

import time
from datetime import datetime

import structlog
from sqlalchemy import Connection

from bot.common.batches import batches
from bot.common.logs import describe
from bot.github.client import GitHub
from bot.github.errors import Refused
from bot.intake.events import brings_a_log
from bot.store import job_kinds
from bot.store.actions import was_reopened_by_undo
from bot.store.asynchronous import AsyncDatabase
from bot.store.inbox import received
from bot.store.issues import changed_since, load_cases
from bot.store.jobs import Lane, request_jobs
from bot.store.managed_issues import commented_numbers
from bot.store.repositories import Repository, update_repository
from rules.issue import Comment, Issue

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
    commented = commented_numbers(connection, repository.id, closed_since=since)
    for batch in batches(changed_since(connection, repository.id, since)):
        requests = []
        for number, case in load_cases(connection, repository.id, batch).items():
            issue = case.issue
            if issue.state == "closed" and number not in commented and not _is_after(issue.updated_at, recently):
                continue  # with a backlog that ended years ago these are thousands, and each would cost a request
            is_prompted = _was_prompted(connection, repository.id, issue, recently)
            is_waiting = is_prompted or bool(_comments_after(issue, recently))
            is_prompted = (is_prompted or _is_after(issue.created_at, since)) and issue.state == "open"
            requests.append(
                job_kinds.reconcile(repository.id, number, Lane.LIVE if is_waiting else Lane.BACKLOG, is_prompted)
            )
        request_jobs(connection, requests)
    caught_up_at = max(since, sync_started - CLOCK_MARGIN)
    served_since = repository.served_since or since
    update_repository(connection, repository.id, caught_up_at=caught_up_at, served_since=served_since)


def _was_prompted(connection: Connection, repository_id: int, issue: Issue, since: float) -> bool:
    """Whether something has happened that, had its event arrived, would have started the issue's triage."""
    if any(_is_after(at, since) for at in (issue.created_at, issue.transferred_at, issue.edited_at, issue.retitled_at)):
        return True
    # A bot's reopening may be our own undo, and the database that knew of it may be lost.
    by_a_person = _is_after(issue.reopened_at, since) and not (issue.state_changed_by or "").endswith("[bot]")
    if by_a_person and not was_reopened_by_undo(connection, repository_id, issue.number or 0):
        return True
    return any(
        it.author and it.author == issue.author and brings_a_log(it.body) for it in _comments_after(issue, since)
    )


def _comments_after(issue: Issue, since: float) -> list[Comment]:
    """Those that people wrote or edited."""
    return [it for it in issue.comments if not it.by_bot and _is_after(it.edited_at or it.created_at, since)]


def _is_after(moment: datetime | None, seconds: float) -> bool:
    return moment is not None and moment.timestamp() >= seconds
