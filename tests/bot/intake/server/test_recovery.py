"""Downtime, failures and slow clones."""

import asyncio
import threading

import aiohttp
from click.testing import CliRunner
from msgspec.structs import replace
from sqlalchemy import func, select

from bot.cli import main
from bot.demo.example import REPOSITORY, build_provider
from bot.history.clones import Clone
from bot.intake.server.queue_status import queue_status
from bot.store.inbox import Delivery, add_deliveries, inbox
from bot.store.jobs import jobs
from tests.support.server import FIXED_CRASH, PRESENT_CRASH, QUICK, eventually


def tftriage(database_url, *arguments):
    return CliRunner().invoke(main, arguments, env={"DATABASE_URL": database_url})


async def test_an_issue_opened_during_downtime_is_found_by_the_sync(world, database_url):
    old = world.repository.add_old_issue(PRESENT_CRASH.title, PRESENT_CRASH.body)
    async with world.serve(app=False, database_url=database_url):
        world.github.advance(2)
    missed = world.open(FIXED_CRASH)
    old.comment("Same here.", author="passer-by")
    world.github.hooks.take()
    async with world.serve(app=False, database_url=database_url):
        assert (len(missed.bot_comments), old.bot_comments) == (1, [])


async def test_an_issue_whose_delivery_is_lost_while_the_first_sync_fails_is_not_taken_for_history(world):
    failing = world.github.faults.add("error", "GET", "/labels", times=None, status=400)
    async with world.serve(settled=False):
        await eventually(lambda: failing.fired)
        await asyncio.sleep(1)  # GitHub's times are whole seconds
        missed = world.open(FIXED_CRASH)
        world.github.hooks.take()
        seen = failing.fired
        await eventually(lambda: failing.fired > seen + 1)
        world.github.faults.clear()
        await world.idle()
    assert len(missed.bot_comments) == 1


async def test_an_app_asks_again_for_the_deliveries_that_it_missed_and_no_others(world):
    old = world.repository.add_old_issue("It crashes")
    hooks = world.github.hooks
    async with world.serve(timings=replace(QUICK, redeliver_every=0.1)):
        old.label("bug")
        [answer_lost] = hooks.take()
        await hooks.deliver(deliveries=[answer_lost])
        hooks.attempts[-1].status_code = 0
        old.edit(FIXED_CRASH.body)
        [missed] = hooks.take()
        hooks.record(missed, 503)
        await eventually(lambda: old.bot_comments)
        await world.idle()
    assert [attempt.delivery for attempt in hooks.attempts if attempt.redelivery] == [missed]


async def test_an_issue_that_keeps_failing_is_set_aside_shown_and_retried(world, database_url):
    async with world.serve(database_url=database_url):
        broken, sound = world.open(FIXED_CRASH), world.open(PRESENT_CRASH)
        world.github.faults.add("error", "POST", f"/issues/{broken.number}/comments", times=None, status=400)
        await world.settle()
        assert (len(broken.bot_comments), len(sound.bot_comments)) == (0, 1)

        status = tftriage(database_url, "status")
        assert status.exit_code == 1
        assert f"{REPOSITORY}#1: " in status.output
        assert "400" in status.output
        assert "not set aside" in tftriage(database_url, "retry", f"{REPOSITORY}#2").output

        world.github.faults.clear()
        assert tftriage(database_url, "retry", f"{REPOSITORY}#1").output == "Requeued 1.\n"
        await world.settle()
        assert tftriage(database_url, "status").exit_code == 0
    assert len(broken.bot_comments) == 1


async def test_a_delivery_that_cannot_be_handled_blocks_no_other(world, database_url):
    async with world.serve(database_url=database_url) as server:
        issue = world.open(FIXED_CRASH)
        [sound] = world.github.hooks.take()
        with server.workspace.database.writing() as connection:
            add_deliveries(
                connection, [Delivery("broken", "issues", b"{", 1), Delivery("sound", "issues", sound.body, 2)]
            )
        await world.settle()
        assert [trouble.name for trouble in world.read(queue_status).set_aside] == ["broken"]
        assert tftriage(database_url, "retry").output == "Requeued 1.\n"
    assert len(issue.bot_comments) == 1


async def test_a_worker_whose_lease_was_taken_between_two_writes_makes_no_more(world, database_url):
    async with world.serve(database_url=database_url) as server:
        slow_write = world.github.faults.add("delay", "POST", "/issues/1/labels", seconds=0.5)
        issue = world.open(FIXED_CRASH)
        await world.github.hooks.deliver()
        await eventually(lambda: slow_write.fired)
        with server.workspace.database.writing() as connection:
            connection.execute(jobs.update().where(jobs.c.number == 1).values(lease="another worker's"))
        await eventually(
            lambda: world.read(lambda it: it.scalar(select(jobs.c.requests).where(jobs.c.number == 1))) > 1
        )
    assert ("crash" in issue.labels, issue.bot_comments) == (True, [])


async def test_finished_deliveries_are_pruned(world):
    async with world.serve(timings=replace(QUICK, keep_deliveries=0)):
        world.open(FIXED_CRASH)
        await world.settle()
        await eventually(lambda: world.read(lambda it: it.scalar(select(func.count()).select_from(inbox))) == 0)


async def test_a_slow_first_clone_holds_up_neither_readiness_nor_another_repository(world, monkeypatch):
    slow = world.github.add_repository("example/terraform-provider-slow")
    build_provider(world.git_root / slow.name)
    may_finish, update = threading.Event(), Clone.update

    def held_up(clone, *arguments):
        if "slow" in clone.path.name:
            may_finish.wait()
        update(clone, *arguments)

    monkeypatch.setattr(Clone, "update", held_up)
    async with world.serve(repos=("example",), settled=False, timings=replace(QUICK, lease=1)) as server:
        try:
            held = [slow.open_issue(FIXED_CRASH.title, FIXED_CRASH.body) for _ in range(10)]
            issue = world.open(FIXED_CRASH)
            await world.github.hooks.deliver()
            await eventually(lambda: issue.bot_comments)
            await asyncio.sleep(1.5)  # past the lease of the sync that waits for the clone
            async with aiohttp.request("GET", f"{server.url}/readyz") as ready:
                assert ready.status == 200
            assert not any(each.labels for each in held)
        finally:
            may_finish.set()
        await world.settle()
        async with aiohttp.request("GET", f"{server.url}/metrics") as metrics:
            assert "lease_lost" not in await metrics.text()
    assert all("crash" in each.labels for each in held)


async def test_a_clone_that_fails_does_not_keep_a_repositorys_issues_from_the_workers(world, tmp_path):
    async with world.serve(git_url=str(tmp_path / "nowhere")):
        world.open(FIXED_CRASH)
        await world.github.hooks.deliver()
        await eventually(lambda: any("source" in trouble.error for trouble in world.read(queue_status).retrying))
