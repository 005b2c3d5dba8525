"""Writing a sweep's findings to GitHub, by reconciling each issue as a server does."""

import math
from collections.abc import Sequence
from functools import partial

from sqlalchemy import Connection

from bot.github.client import GitHub
from bot.history.clones import MAX_AGE
from bot.intake.backlog.for_each_issue import Listener, for_each_issue
from bot.intake.backlog.sweep import Findings
from bot.reconcile.executor import StillOurs
from bot.reconcile.issue_state import load_issue_state
from bot.reconcile.reconciler import Reconciler
from bot.reconcile.sources import SourceFetcher
from bot.store import job_kinds
from bot.store.asynchronous import AsyncDatabase
from bot.store.issues import load_cases, load_triages
from bot.store.jobs import Lane, request_jobs
from bot.store.repositories import Repository
from bot.store.runs import Run, lift_undo, may_go_on, set_run_state
from bot.triage.pipeline import Pipeline
from bot.triage.workspace import Workspace
from rules.actions.actions import Action, CloseAsDuplicate, CloseAsFixed, Part
from rules.actions.plan import plan
from rules.actions.undo import forgetting_undos


class _SweptSource(SourceFetcher):
    """What is written comes from the same source as what was shown."""

    def __init__(self, workspace: Workspace, github: GitHub, repository: Repository, pipeline: Pipeline) -> None:
        super().__init__(workspace, github)
        self._pipeline = pipeline
        self._began_current = pipeline.snapshot.is_current(repository.pushed_at)

    def is_current(self, repository: Repository) -> bool:
        """A paced run takes hours, so only a push makes its clone out of date."""
        return self._began_current and self._pipeline.snapshot.is_current(repository.pushed_at, math.inf)

    async def pipeline(self, repository: Repository, max_age: float = MAX_AGE) -> tuple[Pipeline, bool]:
        return self._pipeline, self.is_current(repository)


def chosen_numbers(findings: Findings, part: Part) -> list[int]:
    """In the order shown. An old issue gets a comment only for a finding, since each one notifies its subscribers."""
    lists = (rows for worklist, rows in findings.items() if worklist.is_finding or part != "comments")
    return list(dict.fromkeys(row.number for rows in lists for row in rows if row.is_open))


class SweepWriter:
    def __init__(self, workspace: Workspace, github: GitHub, repository: Repository, pipeline: Pipeline) -> None:
        self._database = AsyncDatabase(workspace.database)
        self._github = github
        self._repository = repository
        self._provider = pipeline.provider
        self._source = _SweptSource(workspace, github, repository, pipeline)
        self._reconciler = Reconciler(workspace, github, sources=self._source)

    async def outstanding(self, numbers: Sequence[int], part: Part) -> dict[int, list[Action]]:
        """Those with something left to write, going by what is stored. A run that goes on thus skips what it did."""
        login = await self._github.login()
        planned = await self._database.read(lambda it: {each: self._planned(it, each, part, login) for each in numbers})
        if part == "close":  # the maintainer confirms this list, so it holds only what is to be closed
            return {number: actions for number, (actions, _) in planned.items() if any(map(_closes, actions))}
        return {number: actions for number, (actions, is_unsettled) in planned.items() if actions or is_unsettled}

    async def apply(self, run: Run, numbers: Sequence[int], listener: Listener) -> list[int]:
        """Returns the issues that failed."""
        database, repository = self._database, self._repository

        async def visit(number: int, still_ours: StillOurs) -> None:
            if not await database.read(may_go_on, run):
                return
            if not run.dry_run:
                await database.write(lift_undo, run, number)
            reconcile = partial(
                self._reconciler.reconcile, repository, number, still_ours=still_ours, backlog=True, run=run.id
            )
            further = await reconcile(prompted=True, parts=[run.part])
            if not run.dry_run:  # no webhook may come to store what was written, or to remove a double
                await reconcile(parts=[run.part])
            await database.write(
                request_jobs, [job_kinds.reconcile(repository.id, each, Lane.BACKLOG) for each in further]
            )

        failed = await for_each_issue(
            database,
            repository.id,
            numbers,
            visit,
            "Closing" if run.part == "close" else f"Applying {run.part}",
            listener,
        )
        if not failed and await database.read(may_go_on, run):
            await database.write(set_run_state, run, "finished")
        return failed

    def _planned(self, connection: Connection, number: int, part: Part, login: str) -> tuple[list[Action], bool]:
        """Returns the writes, and whether an earlier one is still without an answer from GitHub."""
        state = load_issue_state(connection, self._repository, number, dry_run=False)
        case = load_cases(connection, self._repository.id, [number]).get(number)
        triage = load_triages(connection, self._repository.id, [number]).get(number)
        if not case or not triage:
            return [], False
        stated = [match.number for match in triage.duplicates.stated[:1]] if part == "close" else []
        originals = load_cases(connection, self._repository.id, stated).values() if stated else ()
        their_triages = load_triages(connection, self._repository.id, stated).values() if stated else ()
        situation = state.situation(
            case.issue,
            triage,
            self._provider,
            login,
            done=forgetting_undos(state.in_state("done")),
            original=next((original.issue for original in originals), None),
            original_fix=next((each.fix for each in their_triages), None),
            incomplete=not self._source.is_current(self._repository),
        )
        return plan(situation, [part]), bool(state.in_state("pending"))


def _closes(action: Action) -> bool:
    return isinstance(action, CloseAsFixed | CloseAsDuplicate)
