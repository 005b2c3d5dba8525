"""Starting and stopping the whole server."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, closing

import structlog

from bot.common.environment import Environment
from bot.common.listening import listening
from bot.common.logs import failure
from bot.github.client import GitHub
from bot.intake.server import router
from bot.intake.server.application import build_application
from bot.intake.server.group_commit import Intake
from bot.intake.server.handlers import JobHandlers
from bot.intake.server.housekeeping import Housekeeping
from bot.intake.server.metrics import Metrics
from bot.intake.server.queue_status import queue_status
from bot.intake.server.readiness import Readiness
from bot.intake.server.workers import Timings, Workers, wait_for
from bot.store.asynchronous import AsyncDatabase
from bot.triage.pool import FOR_SERVER, AnalystPool
from bot.triage.workspace import Workspace

DEFAULT_TIMINGS = Timings()

log = structlog.get_logger()


class Server:
    """Made by `running_server`."""

    def __init__(self, workspace: Workspace, github: GitHub, timings: Timings) -> None:
        self.workspace = workspace
        self.url = ""
        self._github = github
        self._timings = timings
        self._login: str | None = None
        self._metrics = Metrics()
        # Threads of its own: a lease must be renewed while others wait on a clone.
        self._threads = ThreadPoolExecutor(4, "queue")
        self._store = AsyncDatabase(workspace.database, self._threads)
        self._intake = Intake(workspace.database)
        self._router = router.Router(workspace, timings)
        self._ready = Readiness(workspace, github, self._store, timings)
        self._housekeeping = Housekeeping(workspace, github, self._store, self._ready, timings)
        handlers = JobHandlers(workspace, github, self._store, self._ready, self._metrics)
        self._workers = Workers(self._store, handlers.run, self._ready.preparing, timings, self._metrics)

    async def until_idle(self) -> None:
        """Until nothing is running, due or waiting to be retried, on any replica. Work set aside does not count."""
        while (await self._store.read(queue_status)).waiting:  # noqa: ASYNC110
            await asyncio.sleep(0.03)

    async def _start(self, stack: AsyncExitStack, host: str | None) -> None:
        """The stack unwinds in reverse, so deliveries are still taken while the workers drain."""
        stack.callback(self._threads.shutdown, wait=False, cancel_futures=True)
        stack.callback(self._ready.close)
        await self._housekeeping.catch_up()
        timings = self._timings
        for loop in (
            self._intake.run,
            lambda: self._workers.run(self._intake.lull),
            lambda: _repeat(self._route, 0, timings.poll),
            lambda: _repeat(self._housekeeping.tick, timings.housekeeping_every, timings.housekeeping_every),
            lambda: _repeat(self._learn_login, timings.discover_every, timings.housekeeping_every),
        ):
            stack.push_async_callback(_cancel, asyncio.ensure_future(loop()))
        application = build_application(self.workspace, self._github, self._store, self._intake, self._metrics)
        self.url = await stack.enter_async_context(listening(application, self.workspace.environment.port, host))
        stack.push_async_callback(self._workers.drain)

    async def _route(self) -> None:
        self._intake.committed.clear()
        await self._intake.lull()
        routed = await asyncio.to_thread(self._router.route, self._login)
        if routed:
            self._workers.wake()
        if routed < router.BATCH:
            await wait_for(self._intake.committed, self._timings.poll)

    async def _learn_login(self) -> None:
        """Until it is known, each of our own events costs a job that finds nothing to do."""
        self._login = await self._github.login()


@asynccontextmanager
async def running_server(
    environment: Environment,
    *,
    host: str | None = "127.0.0.1",
    pool: AnalystPool | None = None,
    timings: Timings = DEFAULT_TIMINGS,
) -> AsyncIterator[Server]:
    """Listens on `environment.port`, or on a free port when that is 0. A `host` of None is every interface."""
    async with AsyncExitStack() as stack:
        pool = pool or stack.enter_context(closing(AnalystPool(FOR_SERVER)))
        workspace = await asyncio.to_thread(Workspace, environment, pool)
        stack.callback(workspace.close)
        github = GitHub(environment, workspace.database)
        stack.push_async_callback(github.close)
        server = Server(workspace, github, timings)
        await server._start(stack, host)
        yield server


async def _repeat(step: Callable[[], Awaitable[None]], pause: float, pause_after_failure: float) -> None:
    while True:
        try:
            await step()
        except Exception as error:
            log.error("step_failed", step=step.__name__.lstrip("_"), **failure(error))
            await asyncio.sleep(pause_after_failure)
        else:
            await asyncio.sleep(pause)


async def _cancel(task: asyncio.Future[None]) -> None:
    task.cancel()
    await asyncio.wait([task])
