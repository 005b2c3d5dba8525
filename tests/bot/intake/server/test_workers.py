import asyncio
from contextlib import asynccontextmanager

import pytest
from msgspec.structs import replace

from bot.intake.server.metrics import Metrics
from bot.intake.server.queue_status import queue_status
from bot.intake.server.workers import Workers
from bot.store import job_kinds
from bot.store.asynchronous import AsyncDatabase
from bot.store.job_kinds import NotNow
from bot.store.jobs import Lane, claim_job, finish_job, jobs, request_jobs
from bot.store.repositories import ensure_repository
from tests.support.server import QUICK, eventually


class Harness:
    def __init__(self, database):
        self._database = database
        self.ran = []
        for name in ("acme/one", "acme/two"):
            self.call(ensure_repository, name)

    def call(self, function, *arguments):
        with self._database.writing() as connection:
            return function(connection, *arguments)

    def ask(self, *numbers, repository=1, lane=Lane.LIVE):
        self.call(request_jobs, [job_kinds.reconcile(repository, number, lane) for number in numbers])

    async def idle(self):
        await eventually(lambda: not self.call(queue_status).waiting)

    @asynccontextmanager
    async def replica(self, behave, **timings):
        async def run(job, still_ours):
            self.ran.append(job.number)
            await behave(job, still_ours)

        queue = AsyncDatabase(self._database)
        workers = Workers(queue, run, (), replace(QUICK, **timings), Metrics())
        running = asyncio.create_task(workers.run(lambda: asyncio.sleep(0)))
        try:
            yield workers
        finally:
            await workers.drain()
            await running


@pytest.fixture
def harness(database):
    return Harness(database)


async def test_replicas_never_hold_one_issue_at_once_even_past_the_first_lease(harness):
    holding, overlaps = set(), []

    async def slow(job, _):
        overlaps.append(job.number in holding)
        holding.add(job.number)
        await asyncio.sleep(1.5 if len(harness.ran) == 1 else 0)
        holding.discard(job.number)

    harness.ask(7)
    async with harness.replica(slow, lease=1), harness.replica(slow, lease=1):
        await eventually(lambda: harness.ran)
        harness.ask(7)
        await harness.idle()
    assert overlaps == [False, False]


async def test_a_stuck_repository_and_its_backlog_leave_room_for_new_issues(harness):
    release = asyncio.Event()

    async def stuck_unless_new(job, _):
        if job.number < 100:
            await release.wait()

    harness.ask(*range(20))
    harness.ask(*range(20, 40), repository=2, lane=Lane.BACKLOG)
    async with harness.replica(stuck_unless_new):
        await eventually(lambda: len(harness.ran) >= 5)
        harness.ask(100, repository=2)
        await eventually(lambda: 100 in harness.ran)
        assert len(harness.ran) == 6
        release.set()
        await harness.idle()


async def test_failures_are_set_aside_in_the_end_and_waits_and_periodic_work_never(harness):
    async def behave(job, _):
        if job.number == 1:
            raise ValueError("an issue's secret text")
        if harness.ran.count(job.number) <= QUICK.attempts + 1:
            raise NotNow(0) if job.number == 2 else OSError("down")

    harness.ask(1, 2)
    harness.call(request_jobs, [job_kinds.sync(1)])
    async with harness.replica(behave):
        await harness.idle()
    assert [harness.ran.count(number) - QUICK.attempts for number in (1, 2, None)] == [0, 2, 2]
    [failed] = harness.call(queue_status).set_aside
    assert failed.name == "acme/one#1"
    assert failed.error.startswith("ValueError at server/test_workers.py:")


async def test_a_job_that_kills_each_process_is_set_aside_without_running_again(harness):
    harness.ask(1)
    for _ in range(QUICK.attempts):
        harness.call(claim_job, Lane.LIVE, -1)
    async with harness.replica(None):
        await harness.idle()
    assert harness.ran == []
    assert len(harness.call(queue_status).set_aside) == 1


async def test_a_worker_that_lost_its_lease_writes_nothing_and_the_issue_gets_another_look(harness):
    writes = []

    def overtake(connection):
        connection.execute(jobs.update().values(leased_until=0))
        finish_job(connection, claim_job(connection, Lane.LIVE, 60))

    async def overtaken(_job, still_ours):
        if len(harness.ran) == 1:
            harness.call(overtake)
        await still_ours()
        writes.append(len(harness.ran))

    harness.ask(1)
    async with harness.replica(overtaken):
        await eventually(lambda: writes)
    assert writes == [2]


async def test_stopping_finishes_short_work_and_hands_back_the_rest(harness):
    async def sleep(job, _):
        await asyncio.sleep(0.2 if job.number == 1 else 600)

    harness.ask(1, 2)
    async with harness.replica(sleep, drain=1, lease=3):
        await eventually(lambda: len(harness.ran) == 2)
    left = harness.call(lambda connection: connection.execute(jobs.select()).all())
    assert [(job.number, job.lease, job.attempts) for job in left] == [(2, None, 0)]
