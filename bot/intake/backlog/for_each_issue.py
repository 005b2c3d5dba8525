"""Visiting many issues from the command line, each under the lease that a server's worker would take."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from msgspec import Struct

from bot.github.errors import GitHubError, RetryLater
from bot.intake.backlog.sync import OnProgress
from bot.reconcile.executor import StillOurs
from bot.store import job_kinds
from bot.store.asynchronous import AsyncDatabase
from bot.store.job_kinds import LEASE
from bot.store.jobs import Job, Lane, defer_job, finish_job, lease_job, renew_lease

MAX_FAILURES_IN_A_ROW = 5  # a judgement: by then the fault is in the credentials or the network, not in an issue
TAKEN_WAIT = 1  # seconds before asking again for an issue that a worker has

Visit = Callable[[int, StillOurs], Awaitable[None]]


class Listener(Struct, frozen=True):
    on_progress: OnProgress = lambda *_: None
    on_notice: Callable[[str], None] = lambda _: None


class _Taken(Exception):
    """A worker has the issue."""


async def for_each_issue(
    database: AsyncDatabase, repository_id: int, numbers: Sequence[int], visit: Visit, doing: str, listener: Listener
) -> list[int]:
    """Sits out rate limits, and comes back to issues that are busy. Returns those that failed."""
    waiting, failed, in_a_row = deque(numbers), [], 0
    while waiting and in_a_row < MAX_FAILURES_IN_A_ROW:
        listener.on_progress(doing, len(numbers) - len(waiting), len(numbers))
        number = waiting.popleft()
        try:
            await _visit_leased(database, repository_id, number, visit)
            in_a_row = 0
        except _Taken:
            waiting.append(number)
            await asyncio.sleep(TAKEN_WAIT / len(waiting))
        except RetryLater as wait:
            waiting.appendleft(number)
            listener.on_notice(
                f"Waiting {wait.seconds:.0f} s for {wait.reason}. You can stop and run this again later."
            )
            await asyncio.sleep(wait.seconds)
        except GitHubError as error:
            listener.on_notice(f"#{number}: {error}")
            failed.append(number)
            in_a_row += 1
    return [*failed, *waiting]


async def _visit_leased(database: AsyncDatabase, repository_id: int, number: int, visit: Visit) -> None:
    job, is_wanted = await database.write(lease_job, job_kinds.reconcile(repository_id, number, Lane.BACKLOG), LEASE)
    if not job:
        raise _Taken
    try:
        await visit(number, partial(_keep, database, job))
    finally:
        # What the server was asked to do may be more than this visit did, so it stays in the queue.
        await database.write(partial(defer_job, delay=0) if is_wanted else finish_job, job)


async def _keep(database: AsyncDatabase, job: Job) -> None:
    if not await database.write(renew_lease, job, LEASE):
        raise _Taken
