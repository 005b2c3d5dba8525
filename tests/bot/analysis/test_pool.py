import os
import shutil
from contextlib import closing

import psutil
from msgspec.structs import replace

from bot.analysis.pipeline import Pipeline
from bot.analysis.pool import FOR_SERVER, AnalystPool
from bot.analysis.snapshot import take_snapshot
from bot.demo.example import REPOSITORY, build_provider, example_issues
from bot.environment import read_environment
from rules.duplicates.matches import Duplicates
from rules.issue import Case
from rules.labels.label import Conventions


def test_history_that_hangs_costs_only_the_verdict(tmp_path, monkeypatch):
    clone = build_provider(tmp_path / "provider").directory
    stuck, wrapper = tmp_path / "stuck", tmp_path / "bin" / "git"
    wrapper.parent.mkdir()
    wrapper.write_text(
        f'#!/bin/sh\ncase "$*" in *cat-file*) while read -r name; do [ -e {stuck} ] && read -r _; '
        f'echo "$name" | {shutil.which("git")} "$@"; done;; *) exec {shutil.which("git")} "$@";; esac\n'
    )
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}")
    with closing(AnalystPool(replace(FOR_SERVER, time_limit=3))) as pool:
        pipeline = Pipeline(pool, take_snapshot(read_environment(), REPOSITORY, clone))
        stuck.touch()
        readings = pipeline.read([Case(example_issues()[0])])
        [triage] = pipeline.conclude(readings, lambda _: Duplicates(), Conventions())

    assert triage.fix.verdict == "unknown"
    assert "took over 3 s" in triage.fix.problem
    assert triage.degraded
    assert "service/compute" in [label.name for label in triage.labels]


def test_a_worker_that_has_grown_too_large_is_replaced_and_loses_no_answer(tmp_path):
    source = take_snapshot(read_environment(), REPOSITORY, build_provider(tmp_path / "provider").directory)
    others = set(psutil.Process().children())
    with closing(AnalystPool(replace(FOR_SERVER, batch=1, megabytes=1))) as pool:
        readings = Pipeline(pool, source).read(map(Case, example_issues()))
        assert [reading.known.number for reading in readings] == [1, 2, 3, 4]
        assert not [
            child for child in set(psutil.Process().children()) - others if "spawn_main" in str(child.cmdline())
        ]
