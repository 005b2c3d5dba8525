"""What each kind of job does."""

import asyncio
import time

import structlog

from bot.common.batches import batches
from bot.common.logs import describe
from bot.github.client import GitHub
from bot.github.errors import RetryLater
from bot.intake import reexamine
from bot.intake.backlog.sync import sync_repository
from bot.intake.catch_up import look_at_changes, redeliver
from bot.intake.server.discovery import discover
from bot.intake.server.metrics import Metrics
from bot.intake.server.readiness import Readiness
from bot.reconcile.executor import StillOurs
from bot.reconcile.reconciler import Reconciler
from bot.store import job_kinds
from bot.store.asynchronous import AsyncDatabase
from bot.store.issues import load_triages
from bot.store.job_kinds import NotNow
from bot.store.jobs import Job, Lane, request_jobs
from bot.store.repositories import Repository, get_repository, is_served
from bot.triage.workspace import Workspace

log = structlog.get_logger()


class JobHandlers:
    def __init__(
        self, workspace: Workspace, github: GitHub, store: AsyncDatabase, ready: Readiness, metrics: Metrics
    ) -> None:
        self._workspace = workspace
        self._github = github
        self._store = store
        self._ready = ready
        self._metrics = metrics
        self._reconciler = Reconciler(workspace, github)
        self._redeliver_since = 0.0

    async def run(self, job: Job, still_ours: StillOurs) -> None:
        try:
            if job.kind == job_kinds.DISCOVER.kind:
                await discover(self._workspace.environment, self._github, self._store)
            elif job.kind == job_kinds.REDELIVER.kind:
                await self._redeliver()
            elif repository := await self._repository_of(job):
                structlog.contextvars.bind_contextvars(repository=repository.name)
                do = {"look": self._reconcile, "sync": self._sync, "reexamine": self._reexamine}[job.kind]
                await do(repository, job, still_ours)
        except RetryLater as wait:
            raise NotNow(wait.seconds, describe(wait)) from None

    async def _redeliver(self) -> None:
        """Only a process's first walk through GitHub's list goes back all three days."""
        started = time.time()
        await redeliver(self._github, self._store, self._redeliver_since if self._redeliver_since < started else 0)
        self._redeliver_since = started - 3600  # a delivery can be listed minutes late

    async def _repository_of(self, job: Job) -> Repository | None:
        """None once it has been uninstalled, or taken out of TFTRIAGE_REPOS."""
        repository = await self._store.read(get_repository, job.repository_id or 0)
        return repository if repository and is_served(self._workspace.environment, repository) else None

    async def _reconcile(self, repository: Repository, job: Job, still_ours: StillOurs) -> None:
        assert job.number is not None
        if not self._ready.check(repository):
            if not repository.synced_at:
                await self._store.write(request_jobs, [job_kinds.sync(repository.id)])
            raise NotNow(0)  # a replica that has the clone may take it meanwhile
        further = await self._reconciler.reconcile(
            repository, job.number, still_ours=still_ours, prompted=job.prompted, backlog=job.lane == Lane.BACKLOG
        )
        if further:
            await self._store.write(
                request_jobs, [job_kinds.reconcile(repository.id, each, Lane.BACKLOG) for each in further]
            )
        if job.prompted and job.delivery and job.requested_at:
            self._metrics.time_to_triage.observe(time.time() - job.requested_at)
            for triage in (await self._store.read(load_triages, repository.id, [job.number])).values():
                self._metrics.verdicts.labels(triage.fix.verdict).inc()
                log.info("triaged", verdict=triage.fix.verdict, degraded=triage.degraded)

    async def _sync(self, repository: Repository, job: Job, _still_ours: StillOurs) -> None:
        started = time.time()
        await sync_repository(self._workspace, self._github, repository)
        await self._store.write(look_at_changes, repository, job.requested_at or started, started)

    async def _reexamine(self, repository: Repository, _job: Job, still_ours: StillOurs) -> None:
        token = await self._github.git_token(repository)
        pipeline = await asyncio.to_thread(self._workspace.pipeline, repository, token)
        login = await self._github.login()
        examination = await asyncio.to_thread(reexamine.Reexamination, self._workspace, repository, pipeline, login)
        for batch in batches(await asyncio.to_thread(examination.numbers), reexamine.BATCH):
            await still_ours()
            await asyncio.to_thread(examination.run, batch)
