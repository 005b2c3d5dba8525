"""`tftriage serve` as a process, on a real provider's clone and a fake GitHub that holds a made-up tracker."""

import asyncio
import tempfile
from contextlib import asynccontextmanager, closing
from pathlib import Path

import click
import msgspec

from bench.tracker.generator import Generator
from bench.webhooks import padded
from bot.cli.options import DEFAULT_REPOSITORY, RepositoryName
from bot.history.repository import GitHistory
from bot.server.standing import standing
from bot.store.database import Database
from tests.faults.replicas import SERVE, Replica
from tests.support.fake_github import FakeGitHub


class Serving:
    def __init__(self, directory, github, repository):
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

    def open(self, issues):
        """Returns the deliveries that tell of them."""
        self.github.hooks.take()
        with self.github.lock:
            for issue in issues:
                self.repository.open_issue(issue["title"], issue["body"])
            return [padded(self.github.hooks, delivery) for delivery in self.github.hooks.take()]

    def waiting(self):
        with self.database.reading() as connection:
            now = standing(connection)
        assert not now.set_aside, now.set_aside
        return now.waiting

    async def until_idle(self):
        while self.waiting():  # noqa: ASYNC110
            await asyncio.sleep(0.5)


def made_up_issues(clone, repository, count):
    with tempfile.TemporaryDirectory() as cache, closing(GitHistory(clone, Path(cache))) as history:
        return list(Generator(repository, history, seed=1).issues(count))


@asynccontextmanager
async def serving(clone, name, issues):
    """Started, but not yet synced. `issues` are the tracker's past, as `bench.tracker` makes them."""
    with tempfile.TemporaryDirectory() as temporary, FakeGitHub() as github:
        directory, repository = Path(temporary), github.add_repository(name)
        (directory / "git" / name).parent.mkdir(parents=True)
        (directory / "git" / name).symlink_to(clone.absolute())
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


def run_as_command(measure):
    @click.command(help=measure.__doc__)
    @click.argument("clone", type=click.Path(exists=True, file_okay=False, path_type=Path))
    @click.option("--repo", type=RepositoryName(), default=DEFAULT_REPOSITORY, show_default=True)
    @click.option(
        "--issues", "file", type=click.File("rb"), help="JSON Lines from `bench.tracker`, to save making them."
    )
    def main(clone, repo, file):
        for name, figure in measure(clone, repo, file and list(map(msgspec.json.decode, file))).items():
            click.echo(f"{figure:>10,.2f}  {name}")

    main()
