"""What every replica does on a timer: keeping periodic jobs coming, pruning, and keeping its own caches."""

import asyncio
import time

from sqlalchemy import Connection

from bot.github.client import GitHub
from bot.intake.server.readiness import Readiness
from bot.intake.server.workers import Timings
from bot.store import job_kinds
from bot.store.asynchronous import AsyncDatabase
from bot.store.clock import mend_future_times
from bot.store.inbox import prune_deliveries
from bot.store.jobs import JobRequest, request_jobs, schedule_job
from bot.store.repositories import Repository, get_repository, served_repositories
from bot.triage.workspace import Workspace


class Housekeeping:
    def __init__(
        self, workspace: Workspace, github: GitHub, store: AsyncDatabase, ready: Readiness, timings: Timings
    ) -> None:
        self._workspace = workspace
        self._github = github
        self._store = store
        self._ready = ready
        self._timings = timings

    async def catch_up(self) -> None:
        """At start-up, after downtime of unknown length."""
        await self._store.write(mend_future_times)
        served = await self._store.read(served_repositories, self._workspace.environment)
        await self._store.write(request_jobs, self._periodic(served))

    async def tick(self) -> None:
        await self._store.write(mend_future_times)
        served = await self._store.read(served_repositories, self._workspace.environment)
        await self._store.write(self._schedule, served)
        await self._store.write(prune_deliveries, time.time() - self._timings.keep_deliveries)
        for repository in served:
            self._ready.check(repository)
        for cached in self._ready.cached():
            now = await self._store.read(get_repository, cached.id)
            if not now or now.name.lower() != cached.name.lower():  # clones are kept by name
                await asyncio.to_thread(self._workspace.forget, cached)
                self._ready.forget(cached)

    def _schedule(self, connection: Connection, served: list[Repository]) -> None:
        for request, interval in sorted(self._periodic(served).items(), key=lambda each: each[0].key):
            schedule_job(connection, request, interval)

    def _periodic(self, served: list[Repository]) -> dict[JobRequest, float]:
        timings = self._timings
        periodic = {job_kinds.DISCOVER: timings.discover_every}
        if self._github.is_app:  # GitHub lists failed deliveries only to an App
            periodic[job_kinds.REDELIVER] = timings.redeliver_every
        for repository in served:
            periodic[job_kinds.sync(repository.id)] = timings.sync_every if repository.synced_at else 0
            if repository.synced_at:
                periodic[job_kinds.reexamine(repository.id)] = timings.reexamine_every
        return periodic
