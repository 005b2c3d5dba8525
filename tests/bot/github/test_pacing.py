import asyncio
import time
from unittest import mock

import pytest

from bot.github.client import GitHub
from bot.github.errors import RetryLater
from bot.github.pacing import Pacer, next_turn
from rules.actions.actions import PostComment
from tests.support.reconciling import always_ours


def flood(backlog, repositories, count):
    writes = []
    for index in range(count):
        repository = index % repositories
        writes.append((max(next_turn(writes, repository, backlog), writes[-1][0] if writes else 0), repository))
    return writes


@pytest.mark.parametrize("backlog", [False, True])
def test_a_flood_stays_under_githubs_limits(backlog):
    times = [at for at, _ in flood(backlog, repositories=3, count=1100)]
    for most, seconds in ((80, 60), (500, 3600)):
        assert all(later - earlier >= seconds for earlier, later in zip(times, times[most:], strict=False))


@pytest.mark.parametrize("count", [3, 340, 700])
def test_a_new_issue_does_not_wait_for_backlog_work(count):
    writes = flood(backlog=True, repositories=1, count=count)
    assert next_turn(writes, 0, backlog=False) <= writes[-1][0]


def test_a_busy_repository_leaves_room_for_another():
    writes = flood(backlog=False, repositories=1, count=420)
    assert next_turn(writes, 0, backlog=False) >= 3600
    assert next_turn(writes, 1, backlog=False) <= writes[-1][0] + 5


async def test_replicas_share_one_allowance(database, monkeypatch):
    monkeypatch.setattr("bot.github.pacing.LONGEST_SLEEP", 0)
    turns = (Pacer(database, "acme").take_turn(1, backlog=False) for _ in range(9))
    results = await asyncio.gather(*turns, return_exceptions=True)
    assert sorted(isinstance(result, RetryLater) for result in results) == [False] * 5 + [True] * 4
    await Pacer(database, "another").take_turn(2, backlog=False)


async def test_a_secondary_limit_stops_other_replicas_writes(github, store, remote, repository):
    issue = remote.open_issue("Title")
    github.faults.add("secondary_limit", path="/comments", seconds=120)
    for _ in range(2):
        async with GitHub(github.environment(pace_writes=True), store) as replica:
            with pytest.raises(RetryLater):
                await replica.writes(repository, always_ours).perform(issue.number, PostComment("Hello"))
    assert len(github.writes) == 1


async def test_writes_and_pauses_from_before_the_clock_was_set_back_hold_nothing_up(database):
    pacer = Pacer(database, "acme")
    with mock.patch("time.time", return_value=time.time() + 86400):
        for _ in range(5):
            await pacer.take_turn(1, backlog=False)
        await pacer.pause(60)
    await pacer.take_turn(1, backlog=False)
    await pacer.pause(60)
    with pytest.raises(RetryLater):
        await pacer.take_turn(1, backlog=False)
