"""`tftriage serve` as a process."""

import asyncio
import json
import os
import signal
import subprocess
import sys

import pytest

from bot.demo.example import REPOSITORY
from tests.faults.replicas import SERVE, Replica
from tests.support.server import FIXED_CRASH, eventually


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"TFTRIAGE_WEBHOOK_SECRET": " ", "TFTRIAGE_REPOS": None}, ["TFTRIAGE_WEBHOOK_SECRET", "TFTRIAGE_REPOS"]),
        ({"TFTRIAGE_REPOS": "https://github.com/a/b"}, ["neither OWNER/NAME nor OWNER"]),
        ({"TFTRIAGE_PRIVATE_KEY": None}, ["TFTRIAGE_PRIVATE_KEY is not set"]),
        ({"TFTRIAGE_PRIVATE_KEY": None, "TFTRIAGE_APP_ID": None}, ["TFTRIAGE_GITHUB_TOKEN"]),
        ({"PORT": "http"}, ["PORT"]),
        ({"GAE_INSTANCE": "one"}, ["App Engine"]),
    ],
)
def test_it_refuses_to_start_and_names_the_cause(github, variables, named):
    github.add_repository(REPOSITORY)
    variables = {name: value or "" for name, value in (github.variables() | {"PORT": "0"} | variables).items()}
    result = subprocess.run([sys.executable, *SERVE], env=os.environ | variables, capture_output=True, text=True)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert all(name in result.stderr for name in named)


async def test_sigterm_lets_the_issue_in_hand_finish_and_the_logs_hold_no_secret(world, tmp_path):
    github, replica = world.github, Replica(tmp_path / "replica", world.variables(), SERVE)
    try:
        await replica.start()
        github.faults.add("error", "POST", "/labels")
        slow_write = github.faults.add("delay", "POST", "/comments", seconds=2)
        issue = world.open(FIXED_CRASH)
        [delivery] = github.hooks.outbox
        assert await github.hooks.deliver(f"{replica.url}/webhook") == [202]
        await eventually(lambda: slow_write.fired)
        replica.process.send_signal(signal.SIGTERM)
        assert await asyncio.to_thread(replica.process.wait, 20) == 0
    finally:
        replica.kill()
    assert len(issue.bot_comments) == 1

    text = replica.log.read_text()
    [triaged] = [entry for entry in map(json.loads, text.splitlines()) if entry["event"] == "triaged"]
    assert (triaged["delivery"], triaged["repository"], triaged["issue"]) == (delivery.guid, REPOSITORY, issue.number)
    for secret in (*github.tokens, github.hooks.secret, "PRIVATE KEY", issue.title, "nil pointer"):
        assert secret not in text
