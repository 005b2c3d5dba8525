"""Running an issue's commands while it is reconciled: `run` before its triage, and `answer` after.

Each step is stored before the next begins, and the action log shows which writes were made. So an attempt that is cut
short at any point is carried on by the next one, and repeats nothing.
"""

import asyncio
from collections import defaultdict

import structlog
from msgspec.structs import replace
from sqlalchemy import Connection

from bot.github.client import GitHub
from bot.github.errors import GitHubError, Refused, RetryLater
from bot.reconcile.executor import Executor, WriteContext
from bot.reconcile.lookups import Lookups
from bot.reconcile.restore import Replay, can_write, save_outcome
from bot.store import job_kinds
from bot.store.actions import load_entries
from bot.store.asynchronous import AsyncDatabase
from bot.store.commands import (
    Record,
    advance_command,
    count_recent_replies,
    drop_command,
    finish_commands,
    load_commands,
)
from bot.store.issues import issue_numbers
from bot.store.jobs import Lane, request_jobs
from bot.triage.pipeline import Pipeline
from bot.triage.workspace import Workspace
from rules.actions.actions import Action
from rules.actions.comments import doubled_comments
from rules.actions.effects import issue_after, took_effect
from rules.actions.markers import REPLY, our_comments
from rules.commands import replies
from rules.commands.command import Outcome
from rules.commands.deciding import decide, failure, refusal
from rules.commands.table import COMMANDS
from rules.issue import Issue

log = structlog.get_logger()


class Commands:
    def __init__(self, workspace: Workspace, github: GitHub, context: WriteContext, executor: Executor) -> None:
        self._workspace = workspace
        self._database = AsyncDatabase(workspace.database)
        self._dry_run = workspace.environment.dry_run
        self._github = github
        self._context = context
        self._executor = executor
        self._acted: list[tuple[Record, Outcome]] = []
        self._replayed = False
        self.hold_writes = False  # a command that has not run yet may forbid what the triage would write
        self._undecided: GitHubError | None = None

    @property
    def ran(self) -> bool:
        return self._replayed or bool(self._acted)

    @property
    def insist(self) -> bool:
        return any(outcome.insists for _, outcome in self._acted)

    async def run(self, issue: Issue, pipeline: Pipeline) -> Issue:
        """Returns the issue as they left it. One that cannot be decided holds back those after it."""
        repository, login = self._context.repository, await self._github.login()
        lookups = Lookups(self._workspace, self._github.reads(repository), repository, pipeline)
        if can_write(pipeline):
            self._replayed = await Replay(self._database, lookups, repository, pipeline, login).run(issue)
        stored = await self._database.read(load_commands, repository.id, self._context.number)
        records = [record for record in stored if record.state not in ("past", "finished")]
        not_replayed = [record for record in stored if record.state == "past"]  # GitHub would not tell a role
        if self._context.run:  # a sweep runs none, since undoing it must not undo what people asked for
            self.hold_writes = _may_switch_off(not_replayed) or any(COMMANDS[it.line.name].lasts for it in records)
            return issue
        self.hold_writes = _may_switch_off(not_replayed)
        issue = await self._without_doubled_replies(issue)
        records.sort(key=lambda record: record.state == "waiting")
        for position, record in enumerate(records):
            if record.state == "waiting":
                try:
                    decided = await self._decide(record, issue, lookups, pipeline)
                except GitHubError as error:
                    self._undecided = error
                    self.hold_writes |= _may_switch_off(records[position:])
                    break
                if not decided:
                    continue
                record = await self._database.write(self._store_decision, decided)
            if record.state == "decided":
                record, issue = await self._act(record, issue)
            assert record.outcome
            self._acted.append((record, record.outcome))
        return issue

    async def answer(self, issue: Issue) -> None:
        """Reacts and replies. If GitHub kept a command from being decided, raises that error, so the job is retried."""
        together = defaultdict(list)
        for record, outcome in self._acted:
            together[record.comment_id, record.recorded_at].append((record, outcome))
        for acted in together.values():
            heard = [(record, outcome) for record, outcome in acted if outcome.result != "switched_off"]
            replied = bool(heard) and not issue.locked and await self._respond(heard, issue)
            await self._database.write(self._finish, acted, replied, await self._taught(acted))
        if self._undecided:
            raise self._undecided

    async def _decide(self, record: Record, issue: Issue, lookups: Lookups, pipeline: Pipeline) -> Record | None:
        if not (can_write(pipeline) and pipeline.provider.settings.behaviours.commands):
            return replace(record, outcome=Outcome(result="switched_off"))
        if not await lookups.still_stands(record, issue):
            await self._database.write(drop_command, record.id)
            return None
        is_triager = await lookups.is_triager(record.actor)
        if not (outcome := refusal(record.line, record.actor == issue.author, is_triager)):
            context = await lookups.context(record, issue, is_triager)
            # A query reads stored triages, which lack the corrections just made. Other commands triage for themselves.
            if record.line.name == "query" and any(earlier.corrections for _, earlier in self._acted):
                await asyncio.to_thread(context.triage)
            outcome = await asyncio.to_thread(decide, record.line, context)
        return replace(record, outcome=outcome, is_triager=is_triager)

    def _store_decision(self, connection: Connection, record: Record) -> Record:
        repository_id, number, outcome = self._context.repository.id, record.number, record.outcome
        assert outcome
        last_entry = max((entry.id for entry in load_entries(connection, repository_id, number)), default=0)
        record = replace(record, state="decided" if outcome.actions else "acted", after_entry=last_entry)
        if not advance_command(connection, record, was="waiting"):
            raise RetryLater(1, "another worker that has this command")
        save_outcome(connection, repository_id, number, outcome, self._dry_run)
        return record

    async def _act(self, record: Record, issue: Issue) -> tuple[Record, Issue]:
        outcome = record.outcome
        assert outcome
        for action in outcome.actions:
            try:
                is_new = await self._write_once(action, record)
            except Refused as refused:
                outcome = replace(outcome, result="refused_by_github", reply=failure("mistake", f"{refused}").reply)
                break
            if is_new and not self._dry_run:
                issue = issue_after(issue, [action])
        record = replace(record, state="acted", outcome=outcome)
        await self._database.write(advance_command, record, was="decided")
        return record, issue

    async def _respond(self, heard: list[tuple[Record, Outcome]], issue: Issue) -> bool:
        """Says whether there was a reply."""
        first, repository_id = heard[0][0], self._context.repository.id
        key = replies.reply_key(first.comment_id, first.line)
        reply = replies.reply(key, [(record.line, outcome) for record, outcome in heard], issue)
        recent = await self._database.read(count_recent_replies, repository_id, first.actor)
        allowed = replies.may_reply(recent, first.is_triager)
        reaction = replies.reaction(first.comment_id, [outcome for _, outcome in heard], bool(reply) and not allowed)
        login = await self._github.login()
        is_posted = key in our_comments(issue, login)
        writes: list[Action] = [reply] if reply and allowed and not is_posted else []
        if not took_effect(reaction, issue, login, ()):
            writes.append(reaction)
        for write in writes:
            try:
                await self._write_once(write, first)
            except Refused as refused:  # as when the comment was deleted meanwhile
                log.warning("command_not_answered", reason=str(refused))
        return bool(reply) and allowed

    async def _write_once(self, action: Action, record: Record) -> bool:
        """False when an earlier attempt made it."""
        entries = await self._database.read(load_entries, self._context.repository.id, record.number)
        if any(it.id > record.after_entry and it.state == "done" and it.action == action for it in entries):
            return False
        await self._executor.carry_out([action], asked_by=record.actor)
        return True

    async def _taught(self, acted: list[tuple[Record, Outcome]]) -> set[int]:
        """The other issues whose triage these corrections can change."""
        if not (corrections := [outcome.corrections for _, outcome in acted if outcome.corrections]):
            return set()
        repository = self._context.repository
        others = set(
            await asyncio.to_thread(self._workspace.stored_issues(repository).same_crash, self._context.number)
        )
        others.update(corrections[-1].not_duplicates)
        others.intersection_update(await self._database.read(issue_numbers, repository.id, only_open=True))
        return others.union(*(outcome.other_corrections for _, outcome in acted))

    def _finish(
        self, connection: Connection, acted: list[tuple[Record, Outcome]], replied: bool, taught: set[int]
    ) -> None:
        finish_commands(connection, [record.id for record, _ in acted], replied)
        request_jobs(
            connection, [job_kinds.reconcile(self._context.repository.id, number, Lane.BACKLOG) for number in taught]
        )
        for record, outcome in acted:
            log.info("command_run", command=record.line.name, result=outcome.result)

    async def _without_doubled_replies(self, issue: Issue) -> Issue:
        doubles = [] if issue.locked else doubled_comments(issue, await self._github.login(), REPLY)
        await self._executor.carry_out(doubles)
        gone = {double.comment_id for double in doubles}
        return replace(issue, comments=tuple(comment for comment in issue.comments if comment.id not in gone))


def _may_switch_off(records: list[Record]) -> bool:
    return any(record.line.name == "triage off" for record in records)
