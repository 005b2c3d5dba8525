"""One look at an issue: read it as it is now, triage it, and write the difference."""

import asyncio
import time
from collections.abc import Collection

from cachetools import TTLCache
from msgspec.structs import replace

from bot.analysis.pipeline import Pipeline
from bot.commands.obeying import Commands
from bot.github.client import GitHub
from bot.github.errors import AnswerLost, Refused, RetryLater, Unavailable
from bot.links import DelayedLog, LogFetcher
from bot.reconcile.executor import DryRunExecutor, Errand, Executor, StillOurs
from bot.reconcile.memory import Memory, forget_issue, recall
from bot.reconcile.sources import Sources
from bot.store.asynchronous import AsyncDatabase
from bot.store.issues import load_triages, save_own_writes
from bot.store.repositories import Repository, get_repository, save_labels
from bot.store.tended import tend
from bot.workspace import Workspace
from rules.actions.actions import PARTS, Part
from rules.actions.effects import labels_after
from rules.actions.outdated import has_missed
from rules.actions.plan import plan
from rules.actions.situation import Situation
from rules.issue import Issue, LinkedLog
from rules.reading.links import log_links
from rules.triage import Triage

# Judgements, in seconds.
SYNC_WAIT = 2
LOST_ANSWER_WAITS = (0.5, 2)  # for a write that may still be landing, before each check
REFETCH_AGE = 60  # anyone can name a version that does not exist, so that fetches no more often
LOG_TRIES = (60, 300)  # from a linked log's first failure to each further try


class Reconciler:
    """Keep one for the process."""

    def __init__(
        self, workspace: Workspace, github: GitHub, logs: LogFetcher | None = None, sources: Sources | None = None
    ) -> None:
        self._workspace = workspace
        self._database = AsyncDatabase(workspace.database)
        self._dry_run = workspace.environment.dry_run
        self._github = github
        self._logs = logs or LogFetcher()
        self._sources = sources or Sources(workspace, github)
        self._log_failed_at: TTLCache[tuple[int, int], float] = TTLCache(10_000, 3600)

    async def look_at(
        self,
        repository: Repository,
        number: int,
        *,
        still_ours: StillOurs,
        prompted: bool = False,
        backlog: bool = False,
        parts: Collection[Part] = PARTS,
        run: str | None = None,
    ) -> list[int]:
        """Returns the issues that need a look because of this one.

        Only the `parts` of an issue for which some look was `prompted` are ever written to; any other look at it just
        refreshes what is stored. A sweep names its `run`, which goes into the action log.
        """
        if prompted:
            await self._database.write(tend, repository.id, number, parts, self._dry_run, run)
        if not (current := await self._database.read(get_repository, repository.id)):
            return []
        if not current.synced_at:
            raise RetryLater(SYNC_WAIT, "the repository's first sync")
        errand = Errand(repository=current, number=number, still_ours=still_ours, backlog=backlog, run=run)
        again: list[int] = []
        for wait in LOST_ANSWER_WAITS:
            try:
                return await self._look(errand, parts) + again
            except AnswerLost:
                again = [number]  # should it land after all, beside its repeat, one more look removes the double
                await asyncio.sleep(wait)
        return await self._look(errand, parts) + again

    async def open_issue(self, errand: Errand) -> tuple[Issue, Executor, Memory] | None:
        """The issue as it is now, with its log settled and the means to write to it. None when it is gone."""
        repository, number = errand.repository, errand.number
        reads = self._github.reads(repository, errand.backlog)
        if not (issue := await reads.issue(number)):
            if await reads.is_gone(number):
                return None
            raise Unavailable("GitHub's REST API has the issue, and its GraphQL API does not yet")
        errand = replace(errand, repository=replace(repository, name=reads.name, github_id=reads.github_id))
        executor = (DryRunExecutor if self._dry_run else Executor)(self._database, self._github, errand)
        memory = await self._database.read(recall, repository, number, self._dry_run)
        if pending := memory.in_state("pending"):
            stock = await reads.labels()
            await self._database.write(save_labels, repository.id, stock)
            await executor.settle(pending, issue, stock.existing)
            memory = await self._database.read(recall, repository, number, self._dry_run)
        return replace(issue, locked=issue.locked or reads.archived), executor, memory

    async def _look(self, errand: Errand, parts: Collection[Part]) -> list[int]:
        repository, number = errand.repository, errand.number
        tracker = self._workspace.tracker(repository)
        if not (opened := await self.open_issue(errand)):
            linked = await asyncio.to_thread(tracker.same_crash, number)
            await self._database.write(forget_issue, repository.id, number)
            return [other for other in linked if other > number]
        issue, executor, memory = opened

        pipeline, is_current = await self._pipeline(repository, memory)
        commands = Commands(self._workspace, self._github, errand, executor)
        issue = await commands.run(issue, pipeline)
        if commands.ran:
            memory = await self._database.read(recall, repository, number, self._dry_run)
        logs, log_wait = await self._linked_logs(errand, issue, pipeline)
        triage = await asyncio.to_thread(tracker.triage, pipeline, issue, logs)
        if triage.report.unknown_version and is_current:
            fetched, is_current = await self._sources.pipeline(repository, REFETCH_AGE)
            if fetched is not pipeline:
                pipeline, triage = fetched, await asyncio.to_thread(tracker.triage, fetched, issue, logs)

        situation = Situation(
            issue=issue,
            triage=triage,
            provider=pipeline.provider,
            login=await self._github.login(),
            done=memory.in_state("done"),
            stock=memory.stock,
            incomplete=not is_current or log_wait is not None,
            asked=commands.insist,
        )
        actions = plan(situation, memory.corrections, memory.parts.intersection(parts))
        try:
            await executor.carry_out(actions, source=pipeline.source.state)
        except Refused:  # it will be refused again, and the commands have run all the same
            await commands.answer(issue)
            raise
        if not self._dry_run and (labels := labels_after(issue.labels, actions)) != issue.labels:
            await self._database.write(save_own_writes, repository.id, replace(issue, labels=labels))
        await commands.answer(issue)
        if log_wait and memory.parts and not errand.run:
            raise RetryLater(log_wait, "a linked log")
        return await self._outdated(errand, issue, memory)

    async def _pipeline(self, repository: Repository, memory: Memory) -> tuple[Pipeline, bool]:
        """No older than the clone that the issue's last write came from, which may have been another replica's."""
        pipeline, is_current = await self._sources.pipeline(repository)
        last = next((entry for entry in reversed(memory.in_state("done")) if entry.source), None)
        if last and is_current and last.source != pipeline.source.state:
            return await self._sources.pipeline(replace(repository, pushed_at=last.at))
        return pipeline, is_current

    async def _linked_logs(
        self, errand: Errand, issue: Issue, pipeline: Pipeline
    ) -> tuple[list[LinkedLog], float | None]:
        """And the seconds after which to try again for those that could not be read just now."""
        follow = pipeline.provider.settings.behaviours.follow_links
        logs = await self._logs.fetch(log_links(issue)) if follow else ()
        read = [log for log in logs if not isinstance(log, DelayedLog)]
        if len(read) < len(logs):
            now = time.monotonic()
            failing_for = now - self._log_failed_at.setdefault((errand.repository.id, errand.number), now)
            if waits := [after - failing_for for after in LOG_TRIES if after > failing_for]:
                return read, waits[0]
        return list(logs), None

    async def _outdated(self, errand: Errand, issue: Issue, memory: Memory) -> list[int]:
        """Only later reports are ever named, so that looks cannot go round in a circle."""
        same = await asyncio.to_thread(self._workspace.tracker(errand.repository).same_crash, errand.number)
        later = [other for other in same if other > errand.number]
        seen: dict[int, Triage] = await self._database.read(load_triages, errand.repository.id, later) if later else {}
        return [it for it in later if it not in seen or has_missed(seen[it].duplicates, issue, memory.corrections)]
