"""Reconciling one issue: read it as it is now, triage it, and write the difference."""

import asyncio
import time
from collections.abc import Collection
from functools import partial

from cachetools import TTLCache
from msgspec.structs import replace

from bot.github.client import GitHub
from bot.github.errors import AnswerLost, Refused, RetryLater, Unavailable
from bot.github.links.fetcher import DelayedLog, LogFetcher
from bot.reconcile.commands import Commands
from bot.reconcile.executor import DryRunExecutor, Executor, StillOurs, WriteContext
from bot.reconcile.issue_state import IssueState, forget_issue, load_issue_state
from bot.reconcile.restore import can_write, restore_writes_to
from bot.reconcile.sources import SourceFetcher
from bot.store.asynchronous import AsyncDatabase
from bot.store.issues import load_triages, save_own_writes
from bot.store.managed_issues import manage_issue, save_managed_since
from bot.store.repositories import Repository, get_repository, save_labels
from bot.triage.pipeline import Pipeline
from bot.triage.workspace import Workspace
from rules.actions.actions import MANAGED_PARTS, Part
from rules.actions.effects import issue_after
from rules.actions.notices import marked_original
from rules.actions.plan import plan
from rules.actions.recorded import has_unlogged_writes
from rules.actions.situation import Situation
from rules.actions.undo import forgetting_undos
from rules.duplicates.matches import Duplicates
from rules.issue import Corrections, Issue, LinkedLog
from rules.reading.links import log_links
from rules.triage import Triage

# Judgements, in seconds.
SYNC_WAIT = 2
SETTINGS_WAIT = 60
LOST_ANSWER_WAITS = (0.5, 2)  # for a write that may still be landing, before each check
REFETCH_AGE = 60  # anyone can name a version that does not exist, so that fetches no more often
LOG_TRIES = (60, 300)  # from a linked log's first failure to each further try


class Reconciler:
    """Keep one for the process."""

    def __init__(
        self,
        workspace: Workspace,
        github: GitHub,
        logs: LogFetcher | None = None,
        sources: SourceFetcher | None = None,
        wait_for_sync: bool = True,
    ) -> None:
        """Without `wait_for_sync`, an issue is triaged against whichever others are stored so far."""
        self._workspace = workspace
        self._database = AsyncDatabase(workspace.database)
        self._dry_run = workspace.environment.dry_run
        self._github = github
        self._logs = logs or LogFetcher()
        self._sources = sources or SourceFetcher(workspace, github)
        self._wait_for_sync = wait_for_sync
        self._log_failed_at: TTLCache[tuple[int, int], float] = TTLCache(10_000, 3600)

    async def reconcile(
        self,
        repository: Repository,
        number: int,
        *,
        still_ours: StillOurs,
        prompted: bool = False,
        backlog: bool = False,
        parts: Collection[Part] = MANAGED_PARTS,
        run: str | None = None,
    ) -> list[int]:
        """Returns the issues that must be reconciled because of this one.

        The bot looks after `parts` of an issue from the first time that it is `prompted` to. Until then this only
        refreshes what is stored. A sweep names its `run`, which goes into the action log.
        """
        if prompted and (managed := MANAGED_PARTS.intersection(parts)):
            await self._database.write(manage_issue, repository.id, number, managed, self._dry_run, run)
        if not (current := await self._database.read(get_repository, repository.id)):
            return []
        if self._wait_for_sync and not current.synced_at:
            raise RetryLater(SYNC_WAIT, "the repository's first sync")
        pipeline, _ = await self._sources.pipeline(current)
        if pipeline.provider.is_provider and not can_write(pipeline):
            raise RetryLater(SETTINGS_WAIT, "the repository's settings, which are in its source")
        context = WriteContext(repository=current, number=number, still_ours=still_ours, backlog=backlog, run=run)
        again: list[int] = []
        for wait in LOST_ANSWER_WAITS:
            try:
                return await self._attempt(context, parts) + again
            except AnswerLost:
                again = [number]  # the lost write may still land beside its repeat; another pass removes the double
                await asyncio.sleep(wait)
        return await self._attempt(context, parts) + again

    async def open_issue(self, context: WriteContext) -> tuple[Issue, Executor, IssueState] | None:
        """The issue as it is now, with its log settled and the means to write to it. None when it is gone."""
        repository, number = context.repository, context.number
        reads = self._github.reads(repository, context.backlog)
        if not (issue := await reads.issue(number)):
            if await reads.is_gone(number):
                return None
            raise Unavailable("GitHub's REST API has the issue, and its GraphQL API does not yet")
        context = replace(context, repository=replace(repository, name=reads.name, github_id=reads.github_id))
        executor = (DryRunExecutor if self._dry_run else Executor)(self._database, self._github, context)
        state = await self._state(context)
        if pending := state.in_state("pending"):
            repository_labels = await reads.labels()
            await self._database.write(save_labels, repository.id, repository_labels)
            await executor.settle(pending, issue, repository_labels.existing)
            state = await self._state(context)
        return replace(issue, locked=issue.locked or reads.archived), executor, state

    async def _attempt(self, context: WriteContext, parts: Collection[Part]) -> list[int]:
        repository, number = context.repository, context.number
        tracker = self._workspace.stored_issues(repository)
        if not (opened := await self.open_issue(context)):
            linked = await asyncio.to_thread(tracker.same_crash, number)
            await self._database.write(forget_issue, repository.id, number)
            return [other for other in linked if other > number]
        issue, executor, state = opened

        pipeline, is_current = await self._pipeline(repository, state)
        commands = Commands(self._workspace, self._github, context, executor)
        issue = await commands.run(issue, pipeline)
        logs, log_wait = await self._linked_logs(context, issue, pipeline)
        triage = await asyncio.to_thread(tracker.triage, pipeline, issue, logs)
        if triage.report.unknown_version and is_current:
            fetched, is_current = await self._sources.pipeline(repository, REFETCH_AGE)
            if fetched is not pipeline:
                pipeline, triage = fetched, await asyncio.to_thread(tracker.triage, fetched, issue, logs)

        login = await self._github.login()
        if is_restored := has_unlogged_writes(issue, triage, login, state.entries, state.parts):
            await self._database.write(restore_writes_to, repository.id, issue, triage, login)
        if commands.ran or is_restored:
            state = await self._state(context)
        incomplete = not is_current or log_wait is not None or not repository.synced_at
        situation = state.situation(
            issue, triage, pipeline.provider, login, incomplete=incomplete, asked=commands.insist
        )
        if context.run:  # a dry run leaves the log as it is, and must still show what a real one would write
            situation = replace(situation, done=forgetting_undos(situation.done))
        if "comments" in state.parts and situation.managed_since != state.managed_since:
            await self._database.write(save_managed_since, repository.id, number, situation.managed_since)
        # "close" is never among the parts that the bot looks after: it counts only while a sweep asks for it.
        may_write = can_write(pipeline) and not commands.hold_writes
        writable = [part for part in parts if part in state.parts or part == "close"] if may_write else []
        actions = plan(await self._with_original(situation, context, pipeline, writable), writable)
        try:
            await executor.carry_out_plan(actions, parts, state.in_state("dry_run"), pipeline.snapshot.state)
        except Refused:  # it will be refused again, and the commands have run all the same
            await commands.answer(issue)
            raise
        if not self._dry_run and (written := issue_after(issue, actions)) != issue:
            await self._database.write(save_own_writes, repository.id, written)
        await commands.answer(issue)
        if log_wait and state.parts and not context.run:
            raise RetryLater(log_wait, "a linked log")
        return await self._outdated(context, issue, state)

    async def _state(self, context: WriteContext) -> IssueState:
        return await self._database.read(load_issue_state, context.repository, context.number, self._dry_run)

    async def _with_original(
        self, situation: Situation, context: WriteContext, pipeline: Pipeline, parts: Collection[Part]
    ) -> Situation:
        """Adds what the plan needs to know of the issue that this one duplicates."""
        reads = self._github.reads(context.repository, context.backlog)
        triage_of = partial(self._workspace.stored_issues(context.repository).triage_of_original, pipeline)
        found = None
        if "close" in parts and (stated := situation.triage.duplicates.stated):
            # Asked of GitHub, since the store can be behind, and closing an issue in favour of a closed one is a loss.
            if original := await reads.issue(stated[0].number):
                situation = replace(situation, original=original)
                found = await asyncio.to_thread(triage_of, stated[0].number, original)
        elif "comments" in parts and (number := marked_original(situation.triage)):
            found = await asyncio.to_thread(triage_of, number)
            if not found and (original := await reads.issue(number)):
                found = await asyncio.to_thread(triage_of, number, original)
        return situation.with_original(found) if found else situation

    async def _pipeline(self, repository: Repository, state: IssueState) -> tuple[Pipeline, bool]:
        """No older than the clone that the issue's last write came from, which may have been another replica's."""
        pipeline, is_current = await self._sources.pipeline(repository)
        last = next((entry for entry in reversed(state.in_state("done")) if entry.source), None)
        if last and is_current and last.source != pipeline.snapshot.state:
            return await self._sources.pipeline(replace(repository, pushed_at=min(last.at, time.time())))
        return pipeline, is_current

    async def _linked_logs(
        self, context: WriteContext, issue: Issue, pipeline: Pipeline
    ) -> tuple[list[LinkedLog], float | None]:
        """Returns the logs, and the seconds to wait before trying again if one could not be read just now."""
        follow = pipeline.provider.is_provider and pipeline.provider.settings.behaviours.follow_links
        logs = await self._logs.fetch(log_links(issue)) if follow else ()
        read = [log for log in logs if not isinstance(log, DelayedLog)]
        if len(read) < len(logs):
            now = time.monotonic()
            failing_for = now - self._log_failed_at.setdefault((context.repository.id, context.number), now)
            if waits := [after - failing_for for after in LOG_TRIES if after > failing_for]:
                return read, waits[0]
        return list(logs), None

    async def _outdated(self, context: WriteContext, issue: Issue, state: IssueState) -> list[int]:
        """The later reports of this crash that need a new triage. Never earlier ones, or two would loop."""
        repository, number = context.repository, context.number
        same = await asyncio.to_thread(self._workspace.stored_issues(repository).same_crash, number)
        later = [other for other in same if other > number]
        seen: dict[int, Triage] = await self._database.read(load_triages, repository.id, later) if later else {}
        return [it for it in later if it not in seen or _has_missed(seen[it].duplicates, issue, state.corrections)]


def _has_missed(seen: Duplicates, earlier: Issue, corrections: Corrections) -> bool:
    """Whether a later report of a crash was triaged without knowing how this earlier one stands."""
    for match in seen.stated:
        if match.number == earlier.number:
            then = (match.status == "open", match.closing_pulls, match.corrections)
            return then != (earlier.state == "open", earlier.closing_pulls, corrections)
    # Only the first few reports of a common crash are listed, so not being among them means nothing.
    return earlier.number not in seen.ranked and not any(match.number < (earlier.number or 0) for match in seen.stated)
