import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
from msgspec.structs import replace

from bot.common.environment import read_environment
from bot.demo.example import REPOSITORY, build_provider, example_issues
from bot.history.git import Git
from bot.triage.pipeline import Pipeline
from bot.triage.pool import FOR_SERVER, AnalystPool
from bot.triage.snapshot import take_snapshot
from rules.duplicates.matches import Duplicates
from rules.issue import Case
from rules.label import Conventions


@pytest.fixture
def snapshot(tmp_path):
    return take_snapshot(read_environment(), REPOSITORY, build_provider(tmp_path / "provider").directory)


def make_reading_hang(snapshot):
    """Puts a pipe, which nobody writes to, in place of the crashing file as the reporter's release has it."""
    blob = Git(snapshot.clone).run("rev-parse", "v1.0.0:internal/services/compute/server_resource.go").strip()
    path = snapshot.clone / ".git/objects" / blob[:2] / blob[2:]
    path.unlink()
    os.mkfifo(path)


def triage_of(pipeline, issue):
    [triage] = pipeline.conclude(pipeline.read([Case(issue)]), lambda _: Duplicates(), Conventions())
    return triage


def test_history_that_hangs_costs_only_the_verdict(snapshot):
    with closing(AnalystPool(replace(FOR_SERVER, time_limit=3))) as pool:
        pipeline = Pipeline(pool, snapshot)
        make_reading_hang(snapshot)
        triage = triage_of(pipeline, example_issues()[0])

    assert triage.fix.verdict == "unknown"
    assert "took over 3 s" in triage.fix.problem
    assert triage.degraded
    assert "service/compute" in [label.name for label in triage.labels]


def test_a_worker_that_has_grown_too_large_is_replaced_and_loses_no_answer(snapshot):
    others = set(psutil.Process().children())
    with closing(AnalystPool(replace(FOR_SERVER, batch=1, megabytes=1))) as pool:
        readings = Pipeline(pool, snapshot).read(map(Case, example_issues()))
        assert [reading.known.number for reading in readings] == [1, 2, 3, 4]
        assert not [
            child for child in set(psutil.Process().children()) - others if "spawn_main" in str(child.cmdline())
        ]


def test_an_issue_does_not_wait_for_one_that_hangs(snapshot):
    with ThreadPoolExecutor() as threads, closing(AnalystPool(replace(FOR_SERVER, time_limit=250))) as pool:
        pipeline = Pipeline(pool, snapshot)
        make_reading_hang(snapshot)
        hanging = threads.submit(triage_of, pipeline, example_issues()[0])
        while not pool._busy:
            time.sleep(0.01)
        assert triage_of(pipeline, example_issues()[2]).fix.verdict == "present"
        assert not hanging.done()


def test_a_spare_worker_is_stopped_once_no_issue_is_slow(snapshot):
    def workers():
        children = set(psutil.process_iter(["ppid", "cmdline"])) - others
        return [it for it in children if it.info["ppid"] == os.getpid() and "spawn_main" in str(it.info["cmdline"])]

    others = set(psutil.Process().children())
    with ThreadPoolExecutor() as threads, closing(AnalystPool(FOR_SERVER)) as pool:
        pipeline = Pipeline(pool, snapshot)
        [first] = workers()
        first.suspend()
        slow = threads.submit(triage_of, pipeline, example_issues()[0])
        while not pool._busy:
            time.sleep(0.01)
        triage_of(pipeline, example_issues()[2])
        assert len(workers()) == 2
        first.resume()
        assert slow.result().fix.verdict == "fixed"
        while len(workers()) > 1:
            time.sleep(0.01)
        assert workers() == [first]


@pytest.mark.parametrize("cache", ["answers", "provider", "commits"])
def test_a_damaged_cache_costs_one_line(snapshot, caplog, cache):
    def verdict(issue):
        with closing(AnalystPool()) as pool:
            return triage_of(Pipeline(pool, snapshot), issue).fix.verdict

    issue = example_issues()[0]
    assert verdict(issue) == "fixed"
    for file in snapshot.cache.glob(f"{cache}*"):
        file.write_bytes(b"\xff" * 8192)
    assert verdict(replace(issue, number=7)) == verdict(replace(issue, number=8)) == "fixed"
    assert ["is damaged" in message for message in caplog.messages] == [True]


def test_a_git_error_does_not_outlive_its_cause(snapshot, pool):
    objects = snapshot.clone / ".git/objects"
    objects.rename(objects.with_name("away"))
    assert triage_of(Pipeline(pool, snapshot), example_issues()[0]).degraded
    objects.with_name("away").rename(objects)
    with closing(AnalystPool()) as another:
        assert triage_of(Pipeline(another, snapshot), example_issues()[0]).fix.verdict == "fixed"
    assert not Pipeline(pool, snapshot).provider.problem


def test_an_issue_can_be_judged_as_on_the_day_that_it_opened(snapshot, pool):
    today, then = Pipeline(pool, snapshot), Pipeline(pool, replace(snapshot, as_opened=True))
    issue = example_issues()[0]
    triage = triage_of(today, issue)
    reported, fixed = map(today.provider.releases.find, (triage.report.provider_version.value, triage.fix.release))
    verdicts = [triage_of(then, replace(issue, created_at=each.date)).fix.verdict for each in (fixed, reported)]
    assert verdicts == ["fixed", "present"]
