"""Leasing jobs, keeping the leases while they run, and recording how each ended."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from functools import partial

import structlog
from msgspec import Struct
from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from bot.common.logs import describe, failure
from bot.intake.server.metrics import Metrics
from bot.reconcile.executor import StillOurs
from bot.store.asynchronous import AsyncDatabase
from bot.store.job_kinds import LEASE, PERIODIC, NotNow
from bot.store.jobs import Job, Lane, claim_job, defer_job, fail_job, finish_job, renew_lease, request_jobs
from bot.store.repositories import get_repository

# Jobs at once in one process: in all, and for one repository, so that a stuck one leaves room for the others.
WIDTH = {Lane.LIVE: (8, 4), Lane.BACKLOG: (2, 1), Lane.CHORES: (4, 2), Lane.UPKEEP: (2, 2)}

Run = Callable[[Job, StillOurs], Awaitable[None]]

log = structlog.get_logger()


class Timings(Struct, frozen=True, kw_only=True):
    """How long the server waits for things, in seconds. All are judgements, and tests shorten them."""

    poll: float = 1  # for work that another replica queued, or that became due
    lease: float = LEASE
    first_retry: float = 5  # doubles with each failure
    longest_retry: float = 3600
    attempts: int = 12  # about three hours of them, after which the work is set aside
    drain: float = 12  # App Engine kills 25 s after SIGTERM; with the last acknowledgements, this stays under 20
    sync_every: float = 900
    reexamine_every: float = 6 * 3600  # for a push or release whose event never came
    redeliver_every: float = 600
    discover_every: float = 3600
    housekeeping_every: float = 30
    keep_deliveries: float = 7 * 86400  # as far back as Enterprise Server can redeliver

    def retry_in(self, failures: int) -> float:
        return min(self.first_retry * 2.0 ** min(failures - 1, 32), self.longest_retry)


class _LeaseLost(Exception):
    pass


class Workers:
    """`unready` is a live view of the repositories whose issues this replica should leave to others for now."""

    def __init__(
        self, store: AsyncDatabase, run: Run, unready: Collection[int], timings: Timings, metrics: Metrics
    ) -> None:
        self._store = store
        self._run = run
        self._unready = unready
        self._timings = timings
        self._metrics = metrics
        self._running: dict[asyncio.Task[None], Job] = {}
        self._woken = {lane: asyncio.Event() for lane in Lane}
        self._stopping = False

    def wake(self) -> None:
        for woken in self._woken.values():
            woken.set()

    async def run(self, give_way: Callable[[], Awaitable[None]]) -> None:
        """`give_way` is awaited before each job is taken."""
        await asyncio.gather(*(self._dispatch(lane, give_way) for lane in Lane))

    async def drain(self) -> None:
        """Lets issues finish for a while, and hands the rest back. Chores resume where they stopped."""
        self._stopping = True
        self.wake()
        if looks := [task for task, job in self._running.items() if job.number is not None]:
            await asyncio.wait(looks, timeout=self._timings.drain)
        for task in self._running:
            task.cancel()
        if self._running:
            await asyncio.wait(self._running, timeout=2)

    async def _dispatch(self, lane: Lane, give_way: Callable[[], Awaitable[None]]) -> None:
        in_all, for_one = WIDTH[lane]
        last_served = 0
        while not self._stopping:
            await give_way()
            self._woken[lane].clear()
            busy = Counter(job.repository_id or 0 for job in self._running.values() if job.lane == lane)
            skipping = [repository_id for repository_id, count in busy.items() if count >= for_one]
            skipping += self._unready if lane in {Lane.LIVE, Lane.BACKLOG} else ()
            job = await self._claim(lane, last_served, skipping) if busy.total() < in_all else None
            if job and self._stopping:
                await self._record(job, "stopped", partial(defer_job, delay=0))
            elif job:
                last_served = job.repository_id or 0
                task = asyncio.create_task(self._work(job))
                self._running[task] = job
                task.add_done_callback(self._done)
            else:
                await wait_for(self._woken[lane], self._timings.poll)

    async def _claim(self, lane: Lane, after: int, skipping: list[int]) -> Job | None:
        try:
            return await self._store.write(claim_job, lane, self._timings.lease, after, skipping)
        except SQLAlchemyError as error:
            log.error("queue_unavailable", error=describe(error))
            return None

    def _done(self, task: asyncio.Task[None]) -> None:
        del self._running[task]
        self.wake()

    async def _work(self, job: Job) -> None:
        bound = {"job": job.kind, "delivery": job.delivery, "issue": job.number}
        structlog.contextvars.bind_contextvars(**{name: value for name, value in bound.items() if value})
        last_chance = job.kind not in PERIODIC and job.attempts >= self._timings.attempts
        if last_chance and job.attempts > self._timings.attempts:
            abandoned = partial(fail_job, error="Each process that took it stopped or hung.", retry_in=None)
            return await self._record(job, "set_aside", abandoned)
        renewing = asyncio.create_task(self._keep_lease(job))
        try:
            await self._run(job, partial(self._still_ours, job))
        except _LeaseLost:
            await self._record(job, "lease_lost", lambda *_: False)
        except NotNow as wait:
            await self._record(job, "deferred", partial(defer_job, delay=wait.seconds, reason=wait.reason))
        except asyncio.CancelledError:
            in_flight = self._timings.lease / 3 if job.number is not None else 0  # a write may still land
            await self._record(job, "stopped", partial(defer_job, delay=in_flight))
            raise
        except Exception as error:
            log.error("job_failed", attempt=job.attempts, **failure(error))
            retry_in = None if last_chance else self._timings.retry_in(job.attempts)
            failed = partial(fail_job, error=describe(error), retry_in=retry_in)
            await self._record(job, "set_aside" if last_chance else "failed", failed)
        else:
            await self._record(job, "done", finish_job)
        finally:
            renewing.cancel()

    async def _still_ours(self, job: Job) -> None:
        """Renews the lease, so that a write that follows has all of it."""
        if not await self._store.write(renew_lease, job, self._timings.lease):
            raise _LeaseLost

    async def _keep_lease(self, job: Job) -> None:
        while True:
            await asyncio.sleep(self._timings.lease / 4)
            with suppress(SQLAlchemyError):  # three more chances come before it expires
                await self._store.write(renew_lease, job, self._timings.lease)

    async def _record(self, job: Job, outcome: str, release: Callable[[Connection, Job], bool]) -> None:
        def record(connection: Connection) -> str:
            if release(connection, job):
                return outcome
            if job.repository_id is None or get_repository(connection, job.repository_id):
                request_jobs(connection, [job])  # one more look mends what we wrote beside its new holder
            return "lease_lost"

        try:
            outcome = await self._store.write(record)
        except SQLAlchemyError as error:  # the lease will expire, and the job will run again
            log.error("outcome_not_recorded", error=describe(error))
        self._metrics.jobs.labels(job.kind, outcome).inc()
        log.info("job_ended", outcome=outcome)


async def wait_for(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
