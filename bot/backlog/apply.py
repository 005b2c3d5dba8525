"""Writing a sweep's findings to GitHub, by the same looks that a server takes."""

import time
from collections.abc import Sequence
from functools import partial

from sqlalchemy import Connection

from bot.analysis.pipeline import Pipeline
from bot.backlog.rounds import Listener, go_round
from bot.backlog.sweep import Findings
from bot.github.client import GitHub
from bot.history.clones import MAX_AGE
from bot.reconcile.executor import StillOurs
from bot.reconcile.memory import recall
from bot.reconcile.reconciler import Reconciler
from bot.reconcile.sources import Sources
from bot.server import work
from bot.store.asynchronous import AsyncDatabase
from bot.store.issues import load_cases, load_triages
from bot.store.jobs import Lane, request_jobs
from bot.store.repositories import Repository
from bot.store.runs import Run, lift_undo, may_go_on, set_run_state
from bot.workspace import Workspace
from rules.actions.actions import Part
from rules.actions.plan import plan
from rules.actions.situation import Situation
from rules.actions.undo import forgetting_undos


class _SweptSource(Sources):
    """What is written comes from the same source as what was shown."""

    def __init__(self, workspace: Workspace, github: GitHub, repository: Repository, pipeline: Pipeline) -> None:
        super().__init__(workspace, github)
        self._pipeline = pipeline
        cached = workspace.clone(repository)
        is_fresh = pipeline.source.clone == cached.path and cached.fetched_at > time.time() - MAX_AGE
        self._fetched_at = cached.fetched_at if is_fresh else 0

    def is_current(self, repository: Repository) -> bool:
        """Someone's own clone can be of any age, so what is concluded from it may add but never take away."""
        return self._fetched_at > (repository.pushed_at or 0)

    async def pipeline(self, repository: Repository, max_age: float = MAX_AGE) -> tuple[Pipeline, bool]:
        return self._pipeline, self.is_current(repository)


def chosen_numbers(findings: Findings, part: Part) -> list[int]:
    """In the order shown. An old issue gets a comment only for a finding, since each one notifies its subscribers."""
    lists = (rows for worklist, rows in findings.items() if worklist.is_finding or part == "labels")
    return list(dict.fromkeys(row.number for rows in lists for row in rows))


class Application:
    def __init__(self, workspace: Workspace, github: GitHub, repository: Repository, pipeline: Pipeline) -> None:
        self._database = AsyncDatabase(workspace.database)
        self._github = github
        self._repository = repository
        self._provider = pipeline.provider
        self._source = _SweptSource(workspace, github, repository, pipeline)
        self._reconciler = Reconciler(workspace, github, sources=self._source)

    async def outstanding(self, numbers: Sequence[int], part: Part) -> list[int]:
        """Those with something left to write, going by what is stored. A run that goes on thus skips what it did."""
        login = await self._github.login()
        return await self._database.read(lambda it: [each for each in numbers if self._has_work(it, each, part, login)])

    async def apply(self, run: Run, numbers: Sequence[int], listener: Listener) -> list[int]:
        """Returns the issues that failed."""
        database, repository = self._database, self._repository

        async def visit(number: int, still_ours: StillOurs) -> None:
            if not await database.read(may_go_on, run):
                return
            if not run.dry_run:
                await database.write(lift_undo, run, number)
            look = partial(
                self._reconciler.look_at, repository, number, still_ours=still_ours, backlog=True, run=run.id
            )
            further = await look(prompted=True, parts=[run.part])
            if not run.dry_run:  # no webhook may come to store what was written, or to remove a double
                await look(parts=[run.part])
            await database.write(request_jobs, [work.look(repository.id, each, Lane.BACKLOG) for each in further])

        failed = await go_round(database, repository.id, numbers, visit, f"Applying {run.part}", listener)
        if not failed and await database.read(may_go_on, run):
            await database.write(set_run_state, run, "finished")
        return failed

    def _has_work(self, connection: Connection, number: int, part: Part, login: str) -> bool:
        memory = recall(connection, self._repository, number, dry_run=False)
        case = load_cases(connection, self._repository.id, [number]).get(number)
        triage = load_triages(connection, self._repository.id, [number]).get(number)
        if not case or not triage:
            return False
        situation = Situation(
            issue=case.issue,
            triage=triage,
            provider=self._provider,
            login=login,
            done=forgetting_undos(memory.in_state("done")),
            stock=memory.stock,
            incomplete=not self._source.is_current(self._repository),
        )
        return bool(memory.in_state("pending") or plan(situation, memory.corrections, [part]))
