"""Getting a repository ready on this replica, without holding a worker or a lease while that takes minutes."""

import asyncio
from contextlib import suppress

import structlog

from bot.common.logs import describe
from bot.github.client import GitHub
from bot.intake.server.workers import Timings
from bot.store.asynchronous import AsyncDatabase
from bot.store.repositories import Repository, get_repository
from bot.triage.workspace import Workspace

log = structlog.get_logger()


class Readiness:
    def __init__(self, workspace: Workspace, github: GitHub, store: AsyncDatabase, timings: Timings) -> None:
        self._workspace = workspace
        self._github = github
        self._store = store
        self._timings = timings
        self._attempted: dict[tuple[int, str], Repository] = {}  # a renamed repository needs a new clone
        self._clones_at_once = asyncio.Semaphore(4)
        self.preparing: dict[int, asyncio.Task[None]] = {}

    def check(self, repository: Repository) -> bool:
        """Starts preparing one that is not ready. After a failed clone it counts as ready, and each job decides."""
        if repository.id in self.preparing:
            return False
        if repository.synced_at and (repository.id, repository.name) in self._attempted:
            return True
        task = self.preparing[repository.id] = asyncio.create_task(self._prepare(repository))
        task.add_done_callback(lambda _: self.preparing.pop(repository.id))
        return False

    def cached(self) -> list[Repository]:
        return list(self._attempted.values())

    def forget(self, repository: Repository) -> None:
        del self._attempted[repository.id, repository.name]

    def close(self) -> None:
        for task in self.preparing.values():
            task.cancel()

    async def _prepare(self, repository: Repository) -> None:
        try:
            async with self._clones_at_once:
                token = await self._github.git_token(repository)
                await asyncio.to_thread(self._workspace.pipeline, repository, token)
            await asyncio.to_thread(self._workspace.stored_issues(repository).catch_up)
        except Exception as error:
            log.warning("source_unavailable", repository=repository.name, error=describe(error))
        self._attempted[repository.id, repository.name] = repository
        with suppress(Exception):  # the next check starts over
            while (now := await self._store.read(get_repository, repository.id)) and not now.synced_at:  # noqa: ASYNC110
                await asyncio.sleep(self._timings.poll / 4)
