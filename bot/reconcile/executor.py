"""The one place where actions are carried out, and the one that a dry run swaps."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from typing import Any

import structlog
from msgspec import Struct
from sqlalchemy import Connection

from bot.github.client import GitHub
from bot.github.errors import AnswerLost, Refused
from bot.github.writes import is_already_so
from bot.store.actions import Entry, State, drop_action, load_entries, log_action, replace_dry_run, settle_action
from bot.store.asynchronous import AsyncDatabase
from bot.store.repositories import Repository, get_repository, next_revision, update_repository
from rules.actions.actions import Action, AddLabels, CreateLabel, DeleteLabel, Part, SetType
from rules.actions.effects import posted_comment, took_effect
from rules.actions.undo import KINDS_OF
from rules.issue import Issue

StillOurs = Callable[[], Awaitable[object]]  # raises once another worker may have the issue

log = structlog.get_logger()


class WriteContext(Struct, frozen=True, kw_only=True):
    """Which issue is written to, and on what terms."""

    repository: Repository
    number: int
    still_ours: StillOurs
    backlog: bool = False
    run: str | None = None


class Executor:
    _is_dry_run = False

    def __init__(self, database: AsyncDatabase, github: GitHub, context: WriteContext) -> None:
        self._database = database
        self._github = github
        self._context = context

    async def carry_out_plan(
        self, actions: Sequence[Action], parts: Collection[Part], simulated: Iterable[Entry], source: str | None
    ) -> None:
        """`simulated` is what dry runs logged before. The plan for these `parts` takes its place."""
        kinds = tuple(kind for part in parts for kind in KINDS_OF[part])
        earlier = [
            it for it in simulated if not it.asked_by and (not self._context.run or isinstance(it.action, kinds))
        ]
        repeated = {entry.id for entry in earlier if self._is_dry_run and entry.action in actions}
        outdated = {entry.id for entry in earlier} - repeated
        if outdated or (repeated and self._context.run):
            await self._database.write(replace_dry_run, outdated, repeated, self._context.run)
        await self.carry_out(actions, source=source)

    async def carry_out(
        self, actions: Iterable[Action], *, source: str | None = None, asked_by: str | None = None
    ) -> None:
        """In order, stopping at the first that fails; but a label or type that is refused holds back nothing else.

        After AnswerLost, read the issue again and `settle` it.
        """
        context = self._context
        columns: dict[str, Any] = {"repository_id": context.repository.id, "number": context.number, "run": context.run}
        columns |= {"login": await self._github.login(), "source": source, "asked_by": asked_by}
        refused: Refused | None = None
        unmade: set[str] = set()  # adding one would create it, in grey
        for action in actions:
            try:
                if not isinstance(action, AddLabels):
                    await self._perform(action, **columns)
                elif names := tuple(name for name in action.names if name not in unmade):
                    await self._perform(AddLabels(names), **columns)
            except Refused as refusal:
                if isinstance(action, SetType):  # it needs write access; the log keeps it from being tried again
                    continue
                if isinstance(action, CreateLabel):  # the triage role, for one, can add labels and not create them
                    unmade.add(action.name)
                elif not (isinstance(action, AddLabels) and refusal.status == 422):
                    raise
                refused = refusal
        if refused:
            raise refused

    async def settle(self, pending: Iterable[Entry], issue: Issue, repository_labels: Collection[str]) -> None:
        """Records what became of the writes that got no answer."""
        for entry in pending:
            state: State = "done" if took_effect(entry.action, issue, entry.login, repository_labels) else "failed"
            comment_id = posted_comment(entry.action, issue, entry.login)
            await self._database.write(settle_action, entry.id, state, comment_id, entry.error)

    async def _perform(self, action: Action, **columns: Any) -> None:
        context, database = self._context, self._database
        writes = self._github.writes(context.repository, context.still_ours, context.backlog)
        entry_id = await database.write(log_action, action, "pending", **columns)
        try:
            comment_id = await writes.perform(context.number, action)
        except AnswerLost:
            raise
        except Refused as refusal:
            if not is_already_so(action, refusal):
                await database.write(settle_action, entry_id, "failed", error=str(refusal))
                raise
            await database.write(self._finish, entry_id, action, None, by_us=False)
        except Exception:  # a wait, a lost lease or no connection: nothing was sent
            await database.write(drop_action, entry_id)
            raise
        else:
            await database.write(self._finish, entry_id, action, comment_id, by_us=True)
            log.info("action_done", action=type(action).__name__)

    def _finish(self, connection: Connection, entry_id: int, action: Action, comment: int | None, by_us: bool) -> None:
        if isinstance(action, CreateLabel | DeleteLabel):
            _update_labels(connection, self._context.repository.id, action)
        if by_us:
            settle_action(connection, entry_id, "done", comment)
        else:
            drop_action(connection, entry_id)


class DryRunExecutor(Executor):
    _is_dry_run = True

    async def _perform(self, action: Action, **columns: Any) -> None:
        """Nothing changes, so the same is planned each time. It is logged once."""
        earlier = await self._database.read(load_entries, self._context.repository.id, self._context.number)
        if not any(entry.state == "dry_run" and entry.action == action for entry in earlier):
            await self._database.write(log_action, action, "dry_run", **columns)
            log.info("action_skipped_in_dry_run", action=type(action).__name__)


def _update_labels(connection: Connection, repository_id: int, action: CreateLabel | DeleteLabel) -> None:
    next_revision(connection, repository_id)  # locks the row, so that two workers' new labels are both kept
    if repository := get_repository(connection, repository_id):
        others = [name for name in repository.labels if name.casefold() != action.name.casefold()]
        labels = [*others, action.name] if isinstance(action, CreateLabel) else others
        update_repository(connection, repository_id, labels=labels)
