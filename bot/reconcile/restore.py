"""Rebuilding from GitHub what an empty or old database lacks: past commands' corrections, and the bot's own writes.

Nothing here writes to GitHub.
"""

import asyncio
import time
from collections.abc import Iterable

import structlog
from msgspec.structs import replace
from sqlalchemy import Connection

from bot.common.batches import batches
from bot.github.client import GitHub
from bot.github.errors import Refused
from bot.reconcile.lookups import Lookups
from bot.store.actions import load_entries, log_action
from bot.store.asynchronous import AsyncDatabase
from bot.store.commands import (
    Record,
    advance_command,
    load_commands,
    mark_as_past,
    move_commands,
    place_of_comment,
    record_commands,
)
from bot.store.corrections import save_corrections
from bot.store.issues import load_cases, load_triages
from bot.store.managed_issues import manage_issue
from bot.store.repositories import Repository, get_repository
from bot.triage.pipeline import Pipeline
from bot.triage.workspace import Workspace
from rules.actions.actions import MANAGED_PARTS, AddLabels
from rules.actions.recorded import may_show_writes, parts_written, unlogged_labels
from rules.commands import recorded
from rules.commands.command import Outcome
from rules.commands.deciding import decide, refusal
from rules.commands.table import COMMANDS
from rules.issue import Issue
from rules.triage import Triage

# Judgements, in seconds.
MAX_MISSED_AGE = 7 * 86400  # by then a command's writer has done it by hand, or thought better of it
MAX_DELIVERY_DELAY = 3600  # an unanswered command that is younger may still be delivered

log = structlog.get_logger()


async def restore_corrections(
    workspace: Workspace, github: GitHub, repository: Repository, pipeline: Pipeline, numbers: Iterable[int]
) -> list[int]:
    """For a sync, once these issues are recorded and before they are triaged. Returns those that it recorded again."""
    database, changed = AsyncDatabase(workspace.database), []
    with_labels = await database.read(get_repository, repository.id)  # the sync has just read them
    repository = with_labels or repository
    lookups = Lookups(workspace, github.reads(repository, backlog=True), repository, pipeline)
    since = _commands_since(repository) if repository.served_since else time.time() - MAX_DELIVERY_DELAY
    for batch in batches(sorted(numbers) if can_write(pipeline) else ()):
        for issue in await database.read(_with_commands, repository.id, batch):
            replay = Replay(database, lookups, repository, pipeline, await github.login())
            if await replay.run(issue, since):
                changed.append(issue.number or 0)
    await asyncio.to_thread(list, workspace.stored_issues(repository).reread(pipeline, changed))
    return changed


async def restore_writes(workspace: Workspace, github: GitHub, repository: Repository, numbers: Iterable[int]) -> None:
    """For a sync, once these issues are triaged."""

    def restore(connection: Connection, issues: list[Issue], login: str) -> None:
        triages = load_triages(connection, repository.id, [issue.number or 0 for issue in issues])
        for issue in issues:
            if triage := triages.get(issue.number or 0):
                restore_writes_to(connection, repository.id, issue, triage, login)

    database = AsyncDatabase(workspace.database)
    for batch in batches(numbers):
        issues = [case.issue for case in (await database.read(load_cases, repository.id, batch)).values()]
        if any(map(may_show_writes, issues)):
            login = await github.login()
            if written_to := [issue for issue in issues if may_show_writes(issue, login) and not issue.redacted]:
                await database.write(restore, written_to, login)


def restore_writes_to(connection: Connection, repository_id: int, issue: Issue, triage: Triage, login: str) -> None:
    """Logs the labels that are provably ours, and goes on looking after what we had written."""
    number = issue.number or 0
    entries = [entry for entry in load_entries(connection, repository_id, number) if entry.state != "dry_run"]
    labels = unlogged_labels(issue, triage, login, entries)
    for change in labels:
        at = change.at.timestamp() if change.at else time.time()
        columns = {"repository_id": repository_id, "number": number, "login": login, "at": at}
        log_action(connection, AddLabels((change.name,)), "done", **columns)
    # If the log has writes of our own, the database already knows what we look after. An undo may have ended that.
    if all(entry.asked_by for entry in entries) and (parts := parts_written(issue, login, labels)):
        manage_issue(connection, repository_id, number, parts, dry_run=False, run=None)


def can_write(pipeline: Pipeline) -> bool:
    """Only a provider is written to, and only once its settings are known."""
    provider = pipeline.provider
    return provider.is_provider and (provider.settings_read or pipeline.snapshot.settings is not None)


def _commands_since(repository: Repository) -> float:
    now = time.time()
    return max(min(repository.served_since or now, now), now - MAX_MISSED_AGE)


def _with_commands(connection: Connection, repository_id: int, numbers: list[int]) -> list[Issue]:
    issues = (case.issue for case in load_cases(connection, repository_id, numbers).values())
    return [issue for issue in issues if recorded.comments_with_commands(issue)]


class Replay:
    """Records the commands in an issue's comments that the database lacks, and replays the past ones."""

    def __init__(
        self, database: AsyncDatabase, lookups: Lookups, repository: Repository, pipeline: Pipeline, login: str
    ) -> None:
        self._database = database
        self._lookups = lookups
        self._repository = repository
        self._obeys = pipeline.provider.settings.behaviours.commands
        self._login = login

    async def run(self, issue: Issue, since: float | None = None) -> bool:
        """Says whether any was replayed. With `since`, unanswered commands after it are left unrecorded."""
        records = await self._record(issue, since)
        past = [record for record in records if record.state == "past"]
        corrected = (it.written_at for it in records if it.outcome and it.outcome.corrections)
        last_corrected = max(corrected, default=0)
        for record in past:
            try:
                is_outdated = record.written_at < last_corrected
                replayed = record if is_outdated else await self._decide(record, issue)
            except Refused as refused:  # a token without push access may not ask for roles
                log.warning("commands_not_restored", issue=issue.number, reason=str(refused))
                break
            await self._database.write(self._store, replayed, issue)
        return bool(past)

    async def _record(self, issue: Issue, since: float | None) -> list[Record]:
        repository_id, number = self._repository.id, issue.number or 0
        records = await self._database.read(load_commands, repository_id, number)
        begun = {record.comment_id for record in records if record.state != "waiting"}
        delivered = {record.comment_id for record in records} - begun
        found = recorded.find_commands(issue, self._login, since or _commands_since(self._repository), begun)
        known = {(record.comment_id, record.line.key) for record in records if record.state != "waiting"}
        wanted = [
            each
            for each in (await asyncio.to_thread(list, found) if issue.comments else ())
            if any((each.comment.id, line.key) not in known for line in each.lines)
            and (each.is_past or not (since or each.comment.id in delivered))
        ]

        def record(connection: Connection) -> list[Record]:
            for each in wanted:
                comment, state = each.comment, "past" if each.is_past else "waiting"
                if comment.id in delivered and recorded.is_answered(comment) and not comment.edited_at:
                    mark_as_past(connection, comment.id)  # its event is handled a second time
                elif (place := place_of_comment(connection, comment.id)) and place != (repository_id, number):
                    move_commands(connection, place, (repository_id, number))  # no event has told of the transfer yet
                written = comment.edited_at if comment.id in begun else comment.created_at
                columns = {"actor": comment.author, "written_at": written and written.timestamp()}
                record_commands(connection, repository_id, number, comment.id, each.lines, state=state, **columns)
            return load_commands(connection, repository_id, number)

        return await self._database.write(record) if wanted else records

    async def _decide(self, record: Record, issue: Issue) -> Record:
        """Comes back without an outcome where there is nothing to restore."""
        line, login = record.line, self._login
        comment = next((each for each in issue.comments if each.id == record.comment_id), None)
        is_answered = comment is not None and recorded.is_answered(comment)
        if not COMMANDS[line.name].lasts or not (self._obeys or is_answered or record.is_triager):
            return record
        if comment and recorded.was_refused(line, comment, issue, login):
            return record
        if issue.transferred_at and record.written_at <= issue.transferred_at.timestamp():
            line = recorded.after_transfer(line)
        is_triager = record.is_triager or bool(comment and recorded.proves_triager(line, comment, issue, login))
        is_triager = is_triager or await self._lookups.is_triager(record.actor)
        if refusal(line, record.actor == issue.author, is_triager):
            return record
        context = await self._lookups.context(replace(record, line=line), issue, is_triager)
        # The issue's labels and duplicate mark are today's. What they were then cannot be known.
        then = replace(issue, labels=context.conventions.existing, state="open", duplicate_of=None)
        outcome = await asyncio.to_thread(decide, line, replace(context, issue=then))
        return replace(record, outcome=replace(outcome, manages=outcome.manages and is_answered), is_triager=is_triager)

    def _store(self, connection: Connection, record: Record, issue: Issue) -> None:
        outcome = record.outcome or Outcome(result="switched_off")
        if not advance_command(connection, replace(record, state="finished", outcome=outcome), was="past"):
            return
        save_outcome(connection, self._repository.id, record.number, outcome, dry_run=False)
        added = [name for action in outcome.actions if isinstance(action, AddLabels) for name in action.names]
        if names := tuple(name for name in added if name in issue.labels):  # they are that person's, and not ours
            columns = {"repository_id": self._repository.id, "number": record.number, "login": self._login}
            log_action(connection, AddLabels(names), "done", asked_by=record.actor, at=record.written_at, **columns)


def save_outcome(connection: Connection, repository_id: int, number: int, outcome: Outcome, dry_run: bool) -> None:
    """Stores what a command teaches."""
    changed = outcome.other_corrections | ({number: outcome.corrections} if outcome.corrections else {})
    for corrected, corrections in sorted(changed.items()):
        save_corrections(connection, repository_id, corrected, corrections)
    if outcome.manages:
        manage_issue(connection, repository_id, number, MANAGED_PARTS, dry_run, None)
