"""Loading a repository's issues into the database and triaging them. It writes nothing to GitHub."""

import asyncio
import re
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import timedelta
from functools import partial
from pathlib import Path

import structlog
from msgspec import Struct, msgpack
from sqlalchemy import Connection

from bot.common.batches import batches
from bot.github.client import GitHub
from bot.github.errors import GitHubError, RetryLater
from bot.github.reads import IssueBatch
from bot.intake.backlog.learning import learn_labels
from bot.reconcile.issue_state import forget_issue
from bot.reconcile.restore import restore_corrections, restore_writes
from bot.store.asynchronous import AsyncDatabase
from bot.store.issues import issue_numbers, load_cases, stale_numbers
from bot.store.managed_issues import managed_open_numbers
from bot.store.repositories import Repository, ensure_repository, save_labels, update_repository
from bot.store.syncs import Progress, Round, load_progress, save_progress
from bot.triage.pipeline import Pipeline
from bot.triage.workspace import Workspace
from rules.history import HistoryError
from rules.issue import Issue
from rules.triage import Reading

FULL_EVERY = 7 * 86400  # seconds; a reaction, for one, does not mark an issue as updated
OVERLAP = timedelta(minutes=1)  # by which GitHub's lists may lag behind its writes
STEP = 400  # issues between two notes of progress, and so the most that a kill can cost
RETRIED_AT_ONCE = 20  # unreadable issues; if all fail again the rest wait, so that many cannot spend the budget

OnProgress = Callable[[str, int, int | None], None]

log = structlog.get_logger()


class Allowance(Struct, frozen=True):
    """How much one call may do, for a caller that cannot wait for a rate limit and keeps no issue's text."""

    issues: int
    all_or_nothing: bool = False  # the caller does not keep its progress either, so a part would be wasted


class Synced(Struct, frozen=True):
    issues: int  # that are stored now
    triaged: int
    deleted: int = 0
    unreadable: int = 0


async def sync_repository(
    workspace: Workspace,
    github: GitHub,
    repository: Repository,
    pipeline: Pipeline | None = None,
    *,
    retriage: bool = False,
    allowance: Allowance | None = None,
    on_progress: OnProgress = lambda *_: None,
) -> Synced:
    """Goes on where the last call stopped, as it does with RetryLater at a rate limit.

    With `retriage`, open issues are triaged again if the provider's source has changed. It raises RetryLater at
    the end of an `allowance` too.
    """
    if not pipeline:
        try:
            pipeline = await asyncio.to_thread(workspace.pipeline, repository, await github.git_token(repository))
        except HistoryError as error:
            log.warning("source_unavailable", reason=str(error))
            pipeline = await asyncio.to_thread(workspace.pipeline_as_it_is, repository)
    database = AsyncDatabase(workspace.database)
    progress = await database.read(load_progress, repository.id)
    if not progress.round:
        is_due = not progress.full_at or (not allowance and abs(time.time() - progress.full_at) > FULL_EVERY)
        progress.round = Round(is_full=is_due, newest=progress.newest)
        if not repository.synced_at and not progress.full_at:  # nothing has been triaged without it
            progress.source = pipeline.snapshot.state
    with closing(_Readings(workspace.environment.home / "cache")) as readings:
        sync = _Sync(workspace, github, repository, pipeline, readings, progress, on_progress)
        reads = sync.reads
        try:
            deleted = await sync.match_numbers(total=await sync.fetch(allowance))
            for name in dict.fromkeys((repository.name, reads.name)):
                # The row under the old name gets GitHub's id first, so that the new name finds the same row.
                await database.write(ensure_repository, name, reads.github_id)
            await database.write(save_labels, repository.id, await reads.labels())
        except GitHubError:
            if allowance and not allowance.all_or_nothing:
                await sync.triage_closed()
            raise
        triaged = await sync.conclude(retriage, allowance)
    stored = len(await database.read(issue_numbers, repository.id))
    if triaged == stored:
        await asyncio.to_thread(workspace.stored_issues(repository).note_all_triaged, pipeline)
    return Synced(stored, triaged, deleted, len(progress.unreadable))


def load_issues(
    workspace: Workspace, repository: Repository, pipeline: Pipeline, issues: list[Issue], on_progress: OnProgress
) -> Synced:
    """Blocking. Adds issues from elsewhere to those stored, with no network. It empties `issues`, to free them."""
    tracker, database = workspace.stored_issues(repository), workspace.database
    issues[:] = {issue.number: issue for issue in issues}.values()
    with database.writing() as connection:
        if not load_progress(connection, repository.id).full_at:  # else GitHub's own list is known
            seen = (*(name for issue in issues for name in issue.labels), *repository.labels)
            update_repository(connection, repository.id, labels=sorted({it.casefold(): it for it in seen}.values()))
        if repository.synced_at and not pipeline.snapshot.clone:  # what a source once told must not be lost
            issues[:] = _changed(connection, repository.id, issues)
    # Issues on one resource read the same history, so they go together. This is a guess, which costs no reading.
    first_name = re.compile(rf"{re.escape(pipeline.provider.prefix)}[a-z]\w*|\Z")
    issues.sort(key=lambda it: (first_name.findall(it.title + it.body)[0], it.number), reverse=True)
    count = len(issues)
    with closing(_Readings(workspace.environment.home / "cache")) as readings:
        for done, reading in enumerate(tracker.record(pipeline, (issues.pop() for _ in range(count))), 1):
            readings.add([reading])
            on_progress("Reading issues", done, count)
        learn_labels(database, repository.id, pipeline.provider)
        for done, _ in enumerate(tracker.conclude(pipeline, readings.of(tracker.by_subject(readings.numbers))), 1):
            on_progress("Triaging", done, count)
    with database.writing() as connection:
        update_repository(connection, repository.id, synced_at=time.time())
        stored = len(issue_numbers(connection, repository.id))
    if count == stored:
        tracker.note_all_triaged(pipeline)
    return Synced(stored, count)


def _changed(connection: Connection, repository_id: int, issues: list[Issue]) -> list[Issue]:
    changed = []
    for step in batches(issues, STEP):
        stored = load_cases(connection, repository_id, [issue.number or 0 for issue in step])
        for issue in step:
            case = stored.get(issue.number or 0)
            if not case or case.issue != (issue.without_text() if case.issue.redacted else issue):
                changed.append(issue)
    return changed


def _stop_if_too_many(allowance: Allowance | None, issues: int) -> None:
    if allowance and allowance.all_or_nothing and issues > allowance.issues:
        raise RetryLater(0, "a run that keeps its progress")


class _Readings:
    """What was read from each issue, kept in a temporary file until all are searchable and it can be triaged."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._places: dict[int, tuple[int, int]] = {}  # by number: offset and length
        self.numbers = self._places.keys()

    def add(self, readings: Iterable[Reading]) -> None:
        for reading in readings:
            offset = self._file.seek(0, 2)
            self._places[reading.known.number or 0] = offset, self._file.write(msgpack.encode(reading))

    def of(self, numbers: Iterable[int]) -> Iterator[Reading]:
        for offset, length in (self._places[number] for number in numbers if number in self._places):
            self._file.seek(offset)
            yield msgpack.decode(self._file.read(length), type=Reading)

    def close(self) -> None:
        self._file.close()


class _Sync:
    """Everything is recorded before anything is concluded, since an issue's duplicates can be on any page."""

    def __init__(
        self,
        workspace: Workspace,
        github: GitHub,
        repository: Repository,
        pipeline: Pipeline,
        readings: _Readings,
        progress: Progress,
        show: OnProgress,
    ) -> None:
        assert progress.round
        self._workspace = workspace
        self._database = AsyncDatabase(workspace.database)
        self._tracker = workspace.stored_issues(repository)
        self._id = repository.id
        self._pipeline = pipeline
        self._github = github
        self._repository = repository
        self.reads = github.reads(repository, backlog=True)
        self._readings = readings
        self._show = show
        self._progress = progress
        self._round = progress.round

    async def fetch(self, allowance: Allowance | None) -> int:
        """Returns how many issues the repository has."""
        this, newest, before = self._round, self._progress.newest, self._round.fetched
        since = newest - OVERLAP if newest and not this.is_full else None
        unreadable = self._progress.unreadable
        for numbers in batches(list(unreadable), RETRIED_AT_ONCE):
            await self._fetch_some(numbers)
            if unreadable.keys() >= set(numbers):  # the others have their turn in later syncs
                break
        while True:  # a resumed round that had reached the end also learns what has changed since
            page = await self.reads.changed_issues(since, this.cursor)
            _stop_if_too_many(allowance, page.matching - this.fetched)
            await self._record(page)
            this.cursor, this.fetched = page.cursor or this.cursor, this.fetched + len(page.issues)
            this.newest = max(filter(None, (this.newest, *(issue.updated_at for issue in page.issues))), default=None)
            await self._save()
            self._show("Fetching issues", this.fetched, page.matching)
            if page.is_last:
                return page.total
            if allowance and this.fetched - before >= allowance.issues:
                raise RetryLater(0, "the next run")

    async def match_numbers(self, total: int) -> int:
        """GitHub lists no deletions, but its count shows them. Returns how many there were."""
        known = {*await self._database.read(issue_numbers, self._id), *self._progress.unreadable}
        if len(known) == total:
            return 0
        self._show("Looking for deleted issues", 0, None)
        present = await self.reads.issue_numbers()
        deleted = [number for number in known - present if await self.reads.is_gone(number)]
        for number in deleted:
            self._progress.unreadable.pop(number, None)
            await self._database.write(forget_issue, self._id, number)
        await self._fetch_some(sorted(present - known))  # transferred in, with their old dates
        return len(deleted)

    async def conclude(self, retriage: bool, allowance: Allowance | None) -> int:
        this, progress, source = self._round, self._progress, self._pipeline.snapshot.state
        gained_source = source is not None and progress.source is None
        outdated: set[int] = set()
        if gained_source or (retriage and source and source != progress.source):
            outdated.update(await self._database.read(issue_numbers, self._id, only_open=not gained_source))
            progress.source = source
        if source and not self._pipeline.provider.problem:
            outdated |= await self._database.read(stale_numbers, self._id)
        # The issues that we write to are left to the server, which must see their triage change.
        this.untriaged |= outdated.difference(await self._database.read(managed_open_numbers, self._id))
        _stop_if_too_many(allowance, len(this.untriaged))
        if this.is_full or gained_source:
            await asyncio.to_thread(learn_labels, self._workspace.database, self._id, self._pipeline.provider)
        count = await self._triage(this.untriaged)
        await self._database.write(self._finish)
        return count

    async def triage_closed(self) -> None:
        """While their text is at hand. Open ones wait, and are fetched again, so that their duplicates are right."""
        await self._database.write(save_labels, self._id, await self.reads.labels())
        still_open = await self._database.read(issue_numbers, self._id, only_open=True)
        await self._triage(self._readings.numbers - set(still_open))

    async def _triage(self, chosen: Collection[int]) -> int:
        restore = partial(restore_corrections, self._workspace, self._github, self._repository, self._pipeline)
        await restore(chosen)  # first for all, since a command can be about another issue
        numbers = await asyncio.to_thread(self._tracker.by_subject, sorted(chosen))
        if numbers and not self._pipeline.snapshot.state:
            self._progress.source = None
        for done, step in enumerate(batches(numbers, STEP)):
            stored = await self._database.read(load_cases, self._id, step)
            if redacted := [number for number, case in stored.items() if case.issue.redacted]:
                await self._fetch_some(redacted)
                await restore(redacted)
            await asyncio.to_thread(self._triage_step, step)
            await restore_writes(self._workspace, self._github, self._repository, step)
            self._round.untriaged.difference_update(step)
            await self._save()
            self._show("Triaging", done * STEP + len(step), len(numbers))
        return len(numbers)

    def _triage_step(self, numbers: list[int]) -> None:
        """An issue is read again only if it was read by an earlier call, or has changed since."""
        with self._workspace.database.reading() as connection:
            stored = load_cases(connection, self._id, numbers)
        readings = {
            it.known.number: it for it in self._readings.of(numbers) if it.case == stored.get(it.known.number or 0)
        }
        unread = [number for number in numbers if number not in readings]
        readings |= {it.known.number: it for it in self._tracker.reread(self._pipeline, unread)}
        for _ in self._tracker.conclude(self._pipeline, (readings[number] for number in numbers if number in readings)):
            pass

    async def _fetch_some(self, numbers: Sequence[int]) -> None:
        for step in batches(numbers, STEP):
            batch = await self.reads.issues(step)
            for number in step:  # one that fails again goes to the back of the line
                self._progress.unreadable.pop(number, None)
            await self._record(batch, even_unchanged=True)

    async def _record(self, batch: IssueBatch, even_unchanged: bool = False) -> None:
        for issue in batch.issues:
            self._progress.unreadable.pop(issue.number or 0, None)
        for number, reason in batch.unreadable.items():
            log.warning("issue_unreadable", issue=number, reason=reason)
            self._progress.unreadable[number] = reason
        changed = batch.issues if even_unchanged else await self._database.read(_changed, self._id, batch.issues)
        if changed:
            if not self._pipeline.snapshot.state:
                self._progress.source = None
            self._round.untriaged.update(issue.number or 0 for issue in changed)
            await self._save()  # first, because once they are stored they no longer look changed
            await asyncio.to_thread(self._readings.add, self._tracker.record(self._pipeline, changed))

    async def _save(self) -> None:
        await self._database.write(save_progress, self._id, self._progress)

    def _finish(self, connection: Connection) -> None:
        now, progress = time.time(), self._progress
        progress.newest, progress.round = self._round.newest, None
        if self._round.is_full:
            progress.full_at = now
        update_repository(connection, self._id, synced_at=now)
        save_progress(connection, self._id, progress)
