"""The real server against the fake GitHub and the example provider.

    async def test_something(world):                    # `world` is a fixture
        async with world.serve(dry_run=False):          # changes to the Environment; `app=False` for a plain token
            issue = world.open(FIXED_CRASH)             # or world.repository.open_issue(title, body)
            await world.settle()                        # delivers the webhooks, and waits until nothing is left to do
        assert issue.labels == ...

`world.server.url` is where it listens, and `world.provider` adds commits and tags.
"""

import asyncio
from contextlib import asynccontextmanager

from msgspec.structs import replace

from bot.demo.example import REPOSITORY, build_provider, example_issues
from bot.intake.server.queue_status import queue_status
from bot.intake.server.server import running_server
from bot.intake.server.workers import Timings

FIXED_CRASH, SAME_CRASH, PRESENT_CRASH, PLAIN_BUG = example_issues()
QUICK = Timings(poll=0.1, first_retry=0.05, longest_retry=0.2, attempts=3, drain=2, housekeeping_every=0.5)
PATIENCE = 60  # seconds


class World:
    def __init__(self, github, directory, pool=None):
        self.github = github
        self.git_root = directory / "git"
        self.provider = build_provider(self.git_root / REPOSITORY)
        self.repository = github.add_repository(REPOSITORY, labels=["bug", "crash"], roles={"maintainer": "maintain"})
        self.server = None
        self._pool = pool

    def open(self, example, **options):
        return self.repository.open_issue(example.title, example.body, **options)

    def variables(self, app=True):
        """For a `tftriage` command, in this process or another."""
        return self.github.variables(app) | {"TFTRIAGE_GIT_URL": str(self.git_root), "TFTRIAGE_REPOS": REPOSITORY}

    @asynccontextmanager
    async def serve(self, app=True, timings=QUICK, settled=True, **changes):
        """Unless `settled` is False, it has finished starting: the first sync is done."""
        changes = {"git_url": str(self.git_root), "repos": (REPOSITORY,), "port": 0} | changes
        environment = replace(self.github.environment(app), **changes)
        async with running_server(environment, pool=self._pool, timings=timings) as self.server:
            self.github.hooks.url = f"{self.server.url}/webhook"
            if settled:
                await self.idle()
            yield self.server

    async def settle(self):
        """Including the webhooks that the bot's own writes cause."""
        await self.idle()
        while self.github.hooks.outbox:
            assert set(await self.github.hooks.deliver()) == {202}
            await self.idle()

    async def idle(self):
        try:
            await asyncio.wait_for(self.server.until_idle(), PATIENCE)
        except TimeoutError:
            raise AssertionError(f"The server is still busy: {self.read(queue_status)}") from None

    def read(self, function, *arguments):
        """Calls a store function on the running server's database."""
        with self.server.workspace.database.reading() as connection:
            return function(connection, *arguments)


async def eventually(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
