"""action.yml's own shell steps, run as a runner would run them. The steps that use other actions are stood in for."""

import os
import re
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.action import TFTRIAGE
from tests.support.server import FIXED_CRASH

ROOT = Path(__file__).parents[4]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"] if "run" in step}
[EXAMPLE] = yaml.safe_load((ROOT / "examples/tftriage.yml").read_text())["jobs"]["triage"]["steps"]


def run_step(runner, name, event, **inputs):
    context = {f"inputs.{key}": inputs.get(key, each["default"]) for key, each in ACTION["inputs"].items()}
    context |= {"inputs.token": runner.github.workflow_token, "runner.temp": str(runner.directory)}
    context |= {"steps.python.outputs.python-path": sys.executable}

    def evaluate(expression):
        terms = (term.strip() for term in expression[1].split("||"))
        return next(filter(None, (term.strip("'") if term[0] == "'" else context[term] for term in terms)), "")

    variables = {key: re.sub(r"\$\{\{(.*?)\}\}", evaluate, value) for key, value in STEPS[name]["env"].items()}
    shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"]]
    job = runner.step(shell, event, variables | {"GITHUB_ACTION_PATH": str(ROOT)})
    assert job.status == 0, job.log
    return job


def test_no_expression_is_written_into_a_script():
    assert [name for name, step in STEPS.items() if "${{" in step["run"]] == []


def test_the_example_starts_as_a_dry_run_and_uses_only_known_inputs():
    assert EXAMPLE["with"]["dry-run"] is True
    assert EXAMPLE["with"].keys() <= ACTION["inputs"].keys()


def test_each_cache_is_saved_from_the_paths_that_it_is_restored_to():
    paths = {
        kind: sorted(step["with"]["path"] for step in ACTION["runs"]["steps"] if f"/{kind}@" in step.get("uses", ""))
        for kind in ("restore", "save")
    }
    assert paths["restore"] == paths["save"] != []


def test_the_triage_step_writes_only_when_told_to_and_saves_only_on_trusted_events(world, runner):
    (runner.directory / "tftriage-venv/bin").mkdir(parents=True)
    (runner.directory / "tftriage-venv/bin/tftriage").symlink_to(TFTRIAGE)
    issue = world.repository.open_issue('$(touch "$RUNNER_TEMP/ran")', FIXED_CRASH.body)
    event = runner.event()
    dry = run_step(runner, "triage", event, **{"dry-run": ""})
    assert (dry.writes, dry.outputs) == ([], {"cache-ready": "true"})
    run_step(runner, "triage", event, **{"dry-run": "false"})
    assert len(issue.bot_comments) == 1
    manual = run_step(runner, "triage", ("workflow_dispatch", {}), command='query $(touch) "is:open"')
    assert manual.outputs == {"may-save": "true", "cache-ready": "true"}
    assert not (runner.directory / "ran").exists()

    saved = "".join(step["with"]["path"] + "\n" for step in ACTION["runs"]["steps"] if "/save@" in step.get("uses", ""))
    assert {Path(line).name for line in saved.splitlines() if line} == {path.name for path in runner.home.iterdir()}


@pytest.mark.skipif(not os.environ.get("TEST_IMAGE"), reason="installs from PyPI; `make image-check` runs it")
@pytest.mark.timeout(900)
def test_the_install_step_gives_the_triage_step_what_it_runs(world, runner):
    issue = world.open(FIXED_CRASH)
    event = runner.event()
    assert re.fullmatch(r"\d{4}-\d\d", run_step(runner, "install", event).outputs["week"])
    run_step(runner, "triage", event, **{"dry-run": "false"})
    assert issue.bot_comments
