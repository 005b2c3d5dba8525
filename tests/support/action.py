"""`tftriage action` as a runner starts it: one process for each event, on the fake GitHub."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

TFTRIAGE = str(Path(sys.executable).with_name("tftriage"))


@dataclass
class Job:
    status: int
    log: str
    summary: str
    outputs: dict
    requests: list

    @property
    def writes(self):
        return [request for request in self.requests if request.is_write]


class Runner:
    def __init__(self, github, repository, git_root, directory):
        self.github = github
        self.repository = repository
        self.git_root = git_root
        self.directory = directory
        self.home = directory / "tftriage"

    def event(self):
        """The newest webhook, as a workflow gets it. The others are dropped."""
        delivery = self.github.hooks.take()[-1]
        return delivery.event, {name: value for name, value in delivery.payload.items() if name != "installation"}

    def lose_cache(self, back_to=None):
        self.home = Path(tempfile.mkdtemp(dir=self.directory))
        if back_to:
            shutil.copytree(back_to, self.home, dirs_exist_ok=True)

    def run(self, event=("schedule", {"schedule": "17 * * * *"}), status=0, **variables):
        ours = {"TFTRIAGE_HOME": str(self.home), "TFTRIAGE_GITHUB_TOKEN": self.github.workflow_token}
        job = self.step([TFTRIAGE, "action"], event, ours | variables)
        assert job.status == status, job.log + job.summary
        return job

    def step(self, command, event, variables):
        """With only the variables that every step of a job gets."""
        files = Path(tempfile.mkdtemp(dir=self.directory))
        (files / "event.json").write_text(json.dumps(event[1]))
        for name in ("summary", "output"):
            (files / name).touch()
        given = {name: value for name, value in os.environ.items() if not name.startswith(("TFTRIAGE_", "GITHUB_"))}
        given |= {
            "GITHUB_EVENT_NAME": event[0],
            "GITHUB_EVENT_PATH": str(files / "event.json"),
            "GITHUB_REF_TYPE": "tag" if event[0] == "release" else "branch",
            "GITHUB_REPOSITORY": self.repository.name,
            "GITHUB_REPOSITORY_ID": str(self.repository.id),
            "GITHUB_API_URL": self.github.api_url,
            "GITHUB_SERVER_URL": str(self.git_root),
            "GITHUB_STEP_SUMMARY": str(files / "summary"),
            "GITHUB_OUTPUT": str(files / "output"),
            "RUNNER_TEMP": str(self.directory),
            "TFTRIAGE_PACE_WRITES": "0",
        }
        before = len(self.github.requests)
        done = subprocess.run(command, env=given | variables, cwd=files, capture_output=True, text=True, check=False)
        self.github.hooks.take()  # what a workflow's token does starts no workflow
        outputs = dict(line.split("=", 1) for line in (files / "output").read_text().splitlines())
        summary = (files / "summary").read_text()
        return Job(done.returncode, done.stdout + done.stderr, summary, outputs, self.github.requests[before:])
