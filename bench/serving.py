"""`tftriage serve` as a process, on a real provider's clone and a fake GitHub that holds a made-up tracker."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from bench.lab import Lab
from bench.tracker.generator import Fields
from bench.webhooks import BODY_SIZE, Request
from bot.intake.server.queue_status import queue_status
from bot.store.database import Database
from tests.faults.replicas import SERVE, Replica
from tests.support.fake_github import FakeGitHub
from tests.support.fake_github.repository import Repository


class Serving:
    def __init__(self, directory: Path, github: FakeGitHub, repository: Repository) -> None:
        self.directory = directory
        self.github = github
        self.repository = repository
        self.database = Database(f"sqlite:///{directory / 'tftriage.sqlite'}")
        variables = {
            "TFTRIAGE_GIT_URL": str(directory / "git"),
            "DATABASE_URL": str(self.database.engine.url),
            "MALLOC_ARENA_MAX": "2",  # as in the Dockerfile
        }
        self.replica = Replica(directory / "replica", github.variables() | variables, SERVE)

    def open(self, issues: list[Fields]) -> list[Request]:
        """Returns the deliveries that tell of them, each padded to the size of a real one."""
        hooks = self.github.hooks
        hooks.take()
        with self.github.lock:
            for issue in issues:
                self.repository.open_issue(issue["title"], issue["body"])
            padded = [
                hooks.sign(each.event, each.payload | {"padding": "x" * (BODY_SIZE - len(each.body))})
                for each in hooks.take()
            ]
        return [Request(each.headers, each.body) for each in padded]

    def waiting(self) -> dict[str, tuple[int, float]]:
        with self.database.reading() as connection:
            now = queue_status(connection)
        assert not now.set_aside, now.set_aside
        return now.waiting

    async def until_idle(self) -> None:
        while self.waiting():  # noqa: ASYNC110
            await asyncio.sleep(0.5)


@asynccontextmanager
async def serving(lab: Lab, issues: list[Fields]) -> AsyncIterator[Serving]:
    """Started, but not yet synced. `issues` are the tracker's past, as `bench.tracker` makes them."""
    with tempfile.TemporaryDirectory() as temporary, FakeGitHub() as github:
        directory, repository = Path(temporary), github.add_repository(lab.repository)
        remote = directory / "git" / lab.repository
        remote.parent.mkdir(parents=True)
        remote.symlink_to(lab.clone)
        for it in issues:
            comments = [(comment["user"]["login"], comment["body"]) for comment in it["comments"]]
            repository.add_old_issue(it["title"], it["body"], it["user"]["login"], it["labels"], comments, it["state"])
        served = Serving(directory, github, repository)
        try:
            await served.replica.start()
            yield served
        finally:
            served.replica.kill()
            served.database.close()
