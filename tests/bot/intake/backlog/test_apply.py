"""`sweep --apply` and `undo`, against the fake GitHub."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest

from bot.common.environment import read_environment
from bot.history.clones import Clone
from bot.store import job_kinds
from bot.store.database import Database
from bot.store.jobs import Lane, finish_job, jobs, lease_job
from tests.support.command_line import tftriage
from tests.support.server import FIXED_CRASH, PLAIN_BUG, PRESENT_CRASH, SAME_CRASH, eventually


@pytest.fixture
def backlog(world, monkeypatch, shared_pool):
    """Four open issues from before the bot. The first two are one crash, which is fixed."""
    for name, value in world.variables().items():
        monkeypatch.setenv(name, value)
    examples = (FIXED_CRASH, SAME_CRASH, PRESENT_CRASH, PLAIN_BUG)
    issues = [world.repository.add_old_issue(example.title, example.body) for example in examples]
    tftriage("sync")
    return issues


def apply(part, *options, **expected):
    """Returns the run's id."""
    return re.search(r"^Run (\S+):", tftriage("sweep", "--apply", part, *options, **expected).stdout, re.MULTILINE)[1]


def comment_counts(issues):
    return [len(issue.comments) for issue in issues]


def write(function, *arguments):
    with closing(Database(read_environment().database_url)) as database, database.writing() as connection:
        return function(connection, *arguments)


def test_a_plain_sweep_writes_nothing(backlog, github):
    assert "Already fixed (2)" in tftriage("sweep").stdout
    assert github.writes == []


def test_labels_are_applied_without_comments_and_only_once(backlog, github):
    apply("labels")
    assert {"bug", "crash", "service/compute"} <= backlog[0].labels
    assert comment_counts(backlog) == [0, 0, 0, 0]
    assert "Missing labels" not in tftriage("sweep").stdout
    assert len(tftriage("query", "label:crash", "--json").stdout.splitlines()) == 3
    writes = len(github.writes)
    assert "applying labels to 0 issues" in tftriage("sweep", "--apply", "labels").stdout
    assert "Skipping 2 issues" in tftriage("sweep", "--apply", "labels", "--list", "fixed").stderr
    assert len(github.writes) == writes


def test_comments_go_only_to_findings_and_only_once(backlog):
    apply("comments")
    apply("comments")
    assert comment_counts(backlog) == [1, 1, 0, 0]
    assert "fixed in v1.2.0" in backlog[0].comments[0].body
    assert not any(issue.labels for issue in backlog)


def test_only_the_listed_issues_are_written_to(backlog):
    apply("comments", "--list", "duplicates")
    assert comment_counts(backlog) == [0, 1, 0, 0]


def test_an_issue_is_read_again_before_it_is_written_to(backlog):
    backlog[0].close()
    backlog[1].label("waiting-response")
    apply("comments")
    assert comment_counts(backlog) == [0, 0, 0, 0]


def test_a_dry_run_writes_nothing_and_does_not_count_as_done(backlog, github, monkeypatch):
    monkeypatch.setenv("TFTRIAGE_DRY_RUN", "1")
    said = tftriage("sweep", "--apply", "comments").stdout
    assert "TFTRIAGE_DRY_RUN is on, so nothing was written; otherwise 2 comments posted" in said
    assert github.writes == []
    monkeypatch.delenv("TFTRIAGE_DRY_RUN")
    run = apply("comments")
    monkeypatch.setenv("TFTRIAGE_DRY_RUN", "1")
    assert "otherwise 2 comments deleted" in tftriage("undo", run).stdout
    assert comment_counts(backlog) == [1, 1, 0, 0]


def test_verdicts_from_source_are_not_applied_without_it(backlog, github):
    assert "--apply needs it too" in tftriage("sweep", "--no-source", "--apply", "comments", exit_code=1).stderr
    assert github.writes == []


def test_a_rate_limit_and_a_lost_answer_double_nothing(backlog, github):
    github.faults.add("secondary_limit", "POST", "/1/comments", seconds=1)
    github.faults.add("drop_after", "POST", "/2/comments")
    apply("comments")
    assert comment_counts(backlog) == [1, 1, 0, 0]


def test_writes_are_paced(backlog, monkeypatch):
    monkeypatch.delenv("TFTRIAGE_PACE_WRITES")
    apply("comments")
    first, second = sorted(issue.comments[0].created_at for issue in backlog[:2])
    assert second - first >= 1  # two seconds, on a clock that counts whole ones


def test_a_run_that_failed_goes_on_under_its_id(backlog, github):
    github.faults.add("error", "POST", "/1/comments", status=422)
    run = apply("comments", exit_code=1)
    assert comment_counts(backlog) == [0, 1, 0, 0]
    assert apply("comments") == run
    assert comment_counts(backlog) == [1, 1, 0, 0]
    assert apply("comments") != run


async def test_a_run_killed_in_a_write_goes_on_and_is_undone_whole(backlog, github):
    github.faults.add("delay_after", "POST", "/comments", seconds=5)
    command = [sys.executable, "-c", "from bot.cli import main; main()", "sweep", "--apply", "comments"]
    killed = await asyncio.create_subprocess_exec(*command, stdout=subprocess.DEVNULL, start_new_session=True)
    await eventually(lambda: sum(comment_counts(backlog)))
    os.killpg(killed.pid, signal.SIGKILL)
    await killed.wait()
    write(lambda connection: connection.execute(jobs.update().values(leased_until=0)))  # as time would
    run = await asyncio.to_thread(apply, "comments")
    assert comment_counts(backlog) == [1, 1, 0, 0]
    await asyncio.to_thread(tftriage, "undo", run)
    assert comment_counts(backlog) == [0, 0, 0, 0]


async def test_an_issue_that_a_worker_has_is_left_until_it_is_free(backlog):
    job, _ = write(lease_job, job_kinds.reconcile(1, 2, Lane.LIVE), 60)
    sweep = asyncio.create_task(asyncio.to_thread(apply, "comments"))
    await eventually(lambda: backlog[0].comments)
    await asyncio.sleep(0.5)
    assert not backlog[1].comments
    write(finish_job, job)
    await sweep
    assert comment_counts(backlog) == [1, 1, 0, 0]


async def test_a_sweep_beside_a_busy_server_doubles_nothing(backlog, world, github):
    async with world.serve():
        github.faults.add("delay", "POST", "/comments", times=None, seconds=0.5)
        sweep = asyncio.create_task(asyncio.to_thread(apply, "comments"))
        while not sweep.done():
            for issue in backlog[:2]:
                issue.edit(title=f"Crash at {time.time()}")
            await github.hooks.deliver()
            await asyncio.sleep(0.1)
        await sweep
        await world.settle()
    assert comment_counts(backlog) == [1, 1, 0, 0]
    assert not [call for call in github.writes if call.method == "DELETE"]


def test_undo_leaves_what_people_have_made_their_own(backlog, world):
    backlog[0].label("bug")
    labels = apply("labels")
    comments = apply("comments")
    backlog[2].unlabel("crash")
    backlog[2].label("crash")
    world.repository.open_issue("A fix", labels=["service/compute"], pull_request=True)
    backlog[1].comments[0].edit(backlog[1].comments[0].body + "\nConfirmed.", by="maintainer")

    tftriage("undo", labels)
    assert [issue.labels for issue in backlog] == [{"bug"}, set(), {"crash"}, set()]
    assert sorted(world.repository.label_names) == ["bug", "crash", "service/compute"]
    assert comment_counts(backlog) == [1, 1, 0, 0]
    tftriage("undo", comments)
    assert comment_counts(backlog) == [0, 1, 0, 0]


async def test_the_server_does_not_redo_what_was_undone(backlog, world):
    async with world.serve():
        runs = [await asyncio.to_thread(apply, part) for part in ("labels", "comments")]
        await world.settle()
        for run in runs:
            await asyncio.to_thread(tftriage, "undo", run)
        backlog[0].edit(title="The server crashes")
        backlog[1].comment("Any news?", author="reporter")
        world.repository.push()
        await world.settle()
    assert [(issue.labels, issue.bot_comments) for issue in backlog] == [(set(), [])] * 4


async def test_undo_reopens_no_issue_that_the_bot_was_told_to_leave_alone(backlog, world):
    async with world.serve():
        run = await asyncio.to_thread(apply, "close", "--yes")
        assert [issue.state for issue in backlog[:2]] == ["closed", "closed"]
        backlog[0].comment("/triage off")
        await world.settle()
        await asyncio.to_thread(tftriage, "undo", run)
    assert [(issue.state, len(issue.bot_comments)) for issue in backlog[:2]] == [("closed", 1), ("open", 0)]


def test_a_new_sweep_may_do_again_what_was_undone(backlog):
    runs = [apply("labels"), apply("comments")]
    applied = [issue.labels for issue in backlog]
    for run in runs:
        tftriage("undo", run)
    tftriage("sweep", "--apply", "labels", "--apply", "comments")
    assert "already undone" in tftriage("undo", runs[0]).stdout
    assert [issue.labels for issue in backlog] == applied
    assert comment_counts(backlog) == [1, 1, 0, 0]
    assert [line.split()[-1] for line in tftriage("undo").stdout.splitlines()[1:]] == 2 * ["finished"] + 2 * ["undone"]


def test_applying_fetches_a_private_provider_as_the_app(backlog, github, monkeypatch):
    tokens, update = [], Clone.update
    monkeypatch.setattr(Clone, "fetched_at", 0)
    monkeypatch.setattr(Clone, "update", lambda clone, token, _: tokens.append(token) or update(clone))
    apply("labels")
    [token] = tokens
    assert token in github.tokens
