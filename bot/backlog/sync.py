"""Loading a repository's issues into the database and triaging them. It writes nothing to GitHub."""

import asyncio
import re
import time
from collections.abc import Callable, Sequence
from datetime import timedelta

import structlog
from msgspec import Struct
from sqlalchemy import Connection

from bot.analysis.pipeline import Pipeline
from bot.backlog.learning import learn_labels
from bot.batches import batches
from bot.github.client import GitHub
from bot.github.reads import Reads
from bot.reconcile.memory import forget_issue
from bot.reconcile.sources import pipeline_as_it_is
from bot.store.asynchronous import AsyncDatabase
from bot.store.issues import issue_numbers, load_cases
from bot.store.repositories import Repository, ensure_repository, save_labels, update_repository
from bot.store.syncs import Progress, Round, load_progress, save_progress
from bot.store.tended import tended_numbers
from bot.workspace import Workspace
from rules.history import HistoryError
from rules.issue import Issue

FULL_EVERY = 7 * 86400  # seconds; a reaction, for one, does not mark an issue as updated
OVERLAP = timedelta(minutes=1)  # by which GitHub's lists may lag behind its writes
STEP = 400  # issues between two notes of progress, and so the most that a kill can cost

OnProgress = Callable[[str, int, int | None], None]

log = structlog.get_logger()


class Synced(Struct, frozen=True):
    issues: int  # that are stored now
    triaged: int
    deleted: int = 0


async def sync_repository(
    workspace: Workspace,
    github: GitHub,
    repository: Repository,
    pipeline: Pipeline | None = None,
    *,
    retriage: bool = False,
    on_progress: OnProgress = lambda *_: None,
) -> Synced:
    """Goes on where the last call stopped, as it does with RetryLater at a rate limit.

    With `retriage`, open issues are triaged again if the provider's source has changed.
    """
    if not pipeline:
        try:
            pipeline = await asyncio.to_thread(workspace.pipeline, repository, await github.git_token(repository))
        except HistoryError as error:
            log.warning("source_unavailable", reason=str(error))
            pipeline = await asyncio.to_thread(pipeline_as_it_is, workspace, repository)
    database, reads = AsyncDatabase(workspace.database), github.reads(repository, backlog=True)
    sync = _Sync(workspace, repository, pipeline, await database.read(load_progress, repository.id), on_progress)
    deleted = await sync.match_numbers(reads, total=await sync.fetch(reads))
    for name in dict.fromkeys((repository.name, reads.name)):  # the old name learns the id, by which the new finds it
        await database.write(ensure_repository, name, reads.github_id)
    await database.write(save_labels, repository.id, await reads.labels())
    triaged = await sync.conclude(retriage)
    return Synced(len(await database.read(issue_numbers, repository.id)), triaged, deleted)


def load_issues(
    workspace: Workspace, repository: Repository, pipeline: Pipeline, issues: Sequence[Issue], on_progress: OnProgress
) -> Synced:
    """Blocking. Adds issues from elsewhere to those stored, with no network."""
    tracker, database = workspace.tracker(repository), workspace.database
    by_number = {issue.number or 0: issue for issue in issues}
    loading = [by_number[number] for number in sorted(by_number)]
    with database.writing() as connection:
        if not load_progress(connection, repository.id).full_at:  # else GitHub's own list is known
            seen = (*(name for issue in issues for name in issue.labels), *repository.labels)
            update_repository(connection, repository.id, labels=sorted({it.casefold(): it for it in seen}.values()))
        if repository.synced_at and not pipeline.source.clone:  # what a source once told must not be lost
            loading = _changed(connection, repository.id, loading)
    readings = {}
    # Issues on one resource read the same history, so they go together. This is a guess, which costs no reading.
    first_name = re.compile(rf"{re.escape(pipeline.provider.prefix)}[a-z]\w*|\Z")
    for reading in tracker.record(pipeline, sorted(loading, key=lambda it: first_name.findall(it.title + it.body)[0])):
        readings[reading.known.number or 0] = reading
        on_progress("Reading issues", len(readings), len(loading))
    learn_labels(database, repository.id, pipeline.provider)
    for done, _ in enumerate(tracker.conclude(pipeline, map(readings.pop, tracker.by_subject(readings))), 1):
        on_progress("Triaging", done, len(loading))
    with database.writing() as connection:
        update_repository(connection, repository.id, synced_at=time.time())
        return Synced(len(issue_numbers(connection, repository.id)), len(loading))


def _changed(connection: Connection, repository_id: int, issues: list[Issue]) -> list[Issue]:
    changed = []
    for step in batches(issues, STEP):
        stored = load_cases(connection, repository_id, [issue.number or 0 for issue in step])
        changed += [it for it in step if it.number not in stored or stored[it.number].issue != it]
    return changed


class _Sync:
    """Everything is recorded before anything is concluded, since an issue's duplicates can be on any page."""

    def __init__(
        self, workspace: Workspace, repository: Repository, pipeline: Pipeline, progress: Progress, show: OnProgress
    ) -> None:
        self._workspace = workspace
        self._database = AsyncDatabase(workspace.database)
        self._tracker = workspace.tracker(repository)
        self._id = repository.id
        self._pipeline = pipeline
        self._show = show
        self._progress = progress
        is_full = time.time() - (progress.full_at or 0) > FULL_EVERY
        self._round = progress.round = progress.round or Round(is_full=is_full, newest=progress.newest)

    async def fetch(self, reads: Reads) -> int:
        """Returns how many issues the repository has."""
        this, newest = self._round, self._progress.newest
        since = newest - OVERLAP if newest and not this.is_full else None
        while True:  # a resumed round that had reached the end also learns what has changed since
            page = await reads.changed_issues(since, this.cursor)
            await self._record(page.issues)
            this.cursor, this.fetched = page.cursor or this.cursor, this.fetched + len(page.issues)
            this.newest = max(filter(None, (this.newest, *(issue.updated_at for issue in page.issues))), default=None)
            await self._save()
            self._show("Fetching issues", this.fetched, page.matching)
            if page.is_last:
                return page.total

    async def match_numbers(self, reads: Reads, total: int) -> int:
        """GitHub lists no deletions, but its count shows them. Returns how many there were."""
        stored = set(await self._database.read(issue_numbers, self._id))
        if len(stored) == total:
            return 0
        self._show("Looking for deleted issues", 0, None)
        present = await reads.issue_numbers()
        deleted = [number for number in stored - present if await reads.is_gone(number)]
        for number in deleted:
            await self._database.write(forget_issue, self._id, number)
        for number in sorted(present - stored):  # transferred in, with its old dates
            if issue := await reads.issue(number):
                await self._record([issue])
        return len(deleted)

    async def conclude(self, retriage: bool) -> int:
        this, progress, source = self._round, self._progress, self._pipeline.source.state
        gained_source = source is not None and progress.source is None
        if gained_source or (retriage and source and source != progress.source):
            # The issues that we write to are left to the server, which must see their triage change.
            stale = set(await self._database.read(issue_numbers, self._id, only_open=not gained_source))
            this.untriaged |= stale.difference(await self._database.read(tended_numbers, self._id))
            progress.source = source
        if not source and this.untriaged:
            progress.source = None
        if this.is_full or gained_source:
            await asyncio.to_thread(learn_labels, self._workspace.database, self._id, self._pipeline.provider)
        numbers = await asyncio.to_thread(self._tracker.by_subject, sorted(this.untriaged))
        for step in batches(numbers, STEP):
            triages = self._tracker.conclude(self._pipeline, self._tracker.reread(self._pipeline, step))
            await asyncio.to_thread(list, triages)
            this.untriaged.difference_update(step)
            await self._save()
            self._show("Triaging", len(numbers) - len(this.untriaged), len(numbers))
        await self._database.write(self._finish)
        return len(numbers)

    async def _record(self, issues: list[Issue]) -> None:
        if changed := await self._database.read(_changed, self._id, issues):
            self._round.untriaged.update(issue.number or 0 for issue in changed)
            await self._save()  # first, because once they are stored they no longer look changed
            await asyncio.to_thread(list, self._tracker.record(self._pipeline, changed))

    async def _save(self) -> None:
        await self._database.write(save_progress, self._id, self._progress)

    def _finish(self, connection: Connection) -> None:
        now, progress = time.time(), self._progress
        full_at = now if self._round.is_full else progress.full_at
        finished = Progress(newest=self._round.newest, full_at=full_at, source=progress.source)
        update_repository(connection, self._id, synced_at=now)
        save_progress(connection, self._id, finished)
