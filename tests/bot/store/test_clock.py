"""The clock was a day ahead, and has been corrected."""

import time
from unittest import mock

from bot.store import job_kinds
from bot.store.clock import mend_future_times
from bot.store.inbox import Delivery, add_deliveries, lock_due_deliveries
from bot.store.jobs import Lane, claim_job, defer_job, lease_job, request_jobs, schedule_job
from bot.store.repositories import all_repositories, ensure_repository, update_repository
from tests.support.server import FIXED_CRASH, PRESENT_CRASH


def a_day_ahead():
    return mock.patch("time.time", return_value=time.time() + 86400)


def test_queued_leased_and_periodic_work_goes_on_and_a_real_wait_is_kept(database):
    with database.writing() as connection:
        repository = ensure_repository(connection, "acme/cloud").id
        queued, leased, waiting = (job_kinds.reconcile(repository, number, Lane.LIVE) for number in (1, 2, 3))
        request_jobs(connection, [waiting])
        defer_job(connection, claim_job(connection, Lane.LIVE, 90), 3000)
        with a_day_ahead():
            request_jobs(connection, [queued])
            lease_job(connection, leased, 90)
            schedule_job(connection, job_kinds.DISCOVER, 0)
            add_deliveries(connection, [Delivery("guid", "issues", b"{}", time.time())])
        mend_future_times(connection)
        schedule_job(connection, job_kinds.DISCOVER, 0)

        assert lease_job(connection, leased, 90)[0]
        assert not lease_job(connection, leased, 90)[0]
        assert claim_job(connection, Lane.LIVE, 90).number == 1
        assert claim_job(connection, Lane.LIVE, 90) is None
        assert claim_job(connection, Lane.UPKEEP, 90)
        assert len(lock_due_deliveries(connection, 10)) == 1


async def test_catching_up_goes_on_and_still_leaves_the_backlog_alone(world):
    old = world.repository.add_old_issue(PRESENT_CRASH.title, PRESENT_CRASH.body)
    async with world.serve(app=False) as server:
        [repository] = world.read(all_repositories)
    with server.workspace.database.writing() as connection:
        tomorrow = time.time() + 86400
        update_repository(connection, repository.id, served_since=tomorrow, caught_up_at=tomorrow, pushed_at=tomorrow)
    missed = world.open(FIXED_CRASH)
    world.github.hooks.take()
    async with world.serve(app=False):
        assert (len(missed.bot_comments), old.bot_comments) == (1, [])
