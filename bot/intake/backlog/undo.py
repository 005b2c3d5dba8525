"""Taking a run back."""

from bot.github.client import GitHub
from bot.intake.backlog.for_each_issue import Listener, for_each_issue
from bot.reconcile.executor import StillOurs, WriteContext
from bot.reconcile.reconciler import Reconciler
from bot.store.asynchronous import AsyncDatabase
from bot.store.issues import save_own_writes
from bot.store.repositories import Repository
from bot.store.runs import Run, issues_of, labels_created, release_issue, set_run_state
from bot.triage.workspace import Workspace
from rules.actions.actions import DeleteLabel
from rules.actions.undo import UNDO, plan_undo


class Undoing:
    """Safe to stop and start again: each step plans from the issue as it is."""

    def __init__(self, workspace: Workspace, github: GitHub, repository: Repository, run: Run) -> None:
        self._database = AsyncDatabase(workspace.database)
        self._dry_run = workspace.environment.dry_run
        self._reads = github.reads(repository, backlog=True)
        self._api = github.api(repository.name)
        self._reconciler = Reconciler(workspace, github)
        self._repository = repository
        self._run = run
        self.id = f"undo-{run.id}"  # in the action log

    async def undo(self, listener: Listener) -> list[int]:
        """Returns the issues that failed."""
        database, repository_id = self._database, self._repository.id
        if not self._dry_run:
            await database.write(set_run_state, self._run, "undoing")
        numbers = await database.read(issues_of, self._run)
        failed = await for_each_issue(database, repository_id, numbers, self._restore, "Undoing", listener)
        if not failed:
            numbers = sorted(set((await database.read(labels_created, self._run)).values()))
            failed = await for_each_issue(
                database, repository_id, numbers, self._delete_labels, "Deleting labels", listener
            )
        if not failed and not self._dry_run:
            await database.write(set_run_state, self._run, "undone")
        return failed

    async def _restore(self, number: int, still_ours: StillOurs) -> None:
        if not self._dry_run:
            await self._database.write(release_issue, self._run, number)
        if not (opened := await self._reconciler.open_issue(self._context(number, still_ours))):
            return
        issue, executor, state = opened
        done = state.in_state("done")
        unwanted = [entry for entry in done if entry.run == self._run.id]
        plan = plan_undo(issue, unwanted, done, state.repository_labels.existing, paused=state.corrections.paused)
        await executor.carry_out(plan, asked_by=UNDO)
        if restored := await self._reads.issue(number):
            await self._database.write(save_own_writes, self._repository.id, restored)

    async def _delete_labels(self, number: int, still_ours: StillOurs) -> None:
        """Those that the run made for this issue. Deleting one strips it from everything, so it must be out of use."""
        created = await self._database.read(labels_created, self._run)
        unused = [name for name, made_for in created.items() if made_for == number and not await self._is_used(name)]
        if unused and (opened := await self._reconciler.open_issue(self._context(number, still_ours))):
            await opened[1].carry_out(map(DeleteLabel, unused), asked_by=UNDO)

    async def _is_used(self, label: str) -> bool:
        """On any issue or pull request. GitHub reads a comma as separating two labels, so it cannot be asked then."""
        url = f"/repos/{self._repository.name}/issues?state=all&per_page=1{{&labels}}"
        return "," in label or bool(await self._api.getitem(url, {"labels": label}))

    def _context(self, number: int, still_ours: StillOurs) -> WriteContext:
        return WriteContext(
            repository=self._repository, number=number, still_ours=still_ours, backlog=True, run=self.id
        )
