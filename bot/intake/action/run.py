"""One run: learn what has changed, handle the event as the server would, and make up for runs that never came."""

import asyncio
import time
from datetime import UTC, datetime
from functools import partial

from msgspec import Struct
from sqlalchemy import Connection

from bot.common.batches import batches
from bot.common.logs import describe
from bot.github.client import GitHub
from bot.github.errors import GitHubError, RetryLater
from bot.intake import reexamine
from bot.intake.action.summary import JobSummary
from bot.intake.backlog.sync import Allowance, sync_repository
from bot.intake.catch_up import look_at_changes
from bot.intake.events import EVENTS, concerns_us, is_our_own
from bot.intake.payloads import Payload
from bot.reconcile.reconciler import Reconciler
from bot.store import job_kinds
from bot.store.asynchronous import AsyncDatabase
from bot.store.clock import mend_future_times
from bot.store.issues import changed_since, issue_numbers, load_cases
from bot.store.jobs import (
    Job,
    Lane,
    claim_job,
    defer_job,
    fail_job,
    finish_job,
    lease_job,
    renew_lease,
    request_jobs,
    troubled_jobs,
)
from bot.store.managed_issues import managed_issues, managed_open_numbers
from bot.store.redaction import redacted_numbers, restore_text
from bot.store.repositories import (
    Repository,
    ensure_repository,
    get_repository,
    note_push,
    save_labels,
    update_repository,
)
from bot.triage.pipeline import Pipeline
from bot.triage.workspace import Workspace
from rules.actions.markers import our_comments
from rules.history import HistoryError

# All are judgements. Runs take turns, so whatever one does, a new issue waits for.
RESERVE = 0.3  # of the token's hourly budget, left by long work to new issues and the repository's other workflows
SYNC_PER_RUN = Allowance(5000)  # about 250 of the hour's 1,000 points
SYNC_IN_ISSUE_RUN = Allowance(500, all_or_nothing=True)  # GitHub does not let such a run save the cache
RECENT_PAGES, RECENT_PAGE = 10, 20  # of the newest changes, while the sync is not done; each page costs one point
WRITING_TIME = 600  # seconds after which the rest of the queue is left to the next run
SHORT_WAIT = 10  # seconds; a wait up to this is sat through
LEASE = 90  # seconds; it matters only where DATABASE_URL names a database that others use
ATTEMPTS = 5  # runs in which an issue may fail before it is set aside
CATCH_UP = 7 * 86400  # seconds that a run from an empty cache looks back at most, unless `since` is given


class WorkflowEvent(Struct, frozen=True, kw_only=True):
    name: str
    payload: Payload
    repository: str
    repository_id: int | None
    is_rerun: bool

    @property
    def is_about_an_issue(self) -> bool:
        return self.name in ("issues", "issue_comment")

    @property
    def is_ignored(self) -> bool:
        """A pull request's comment, for one. Events that the server does not get, such as `schedule`, are not."""
        return self.name in EVENTS and not concerns_us(self.name, self.payload)

    @property
    def may_repeat_a_command(self) -> bool:
        """An earlier attempt may have run it, and neither an edited comment nor a locked issue would show that."""
        issue, comment = self.payload.issue, self.payload.comment
        return self.is_rerun and bool(issue and comment and (self.payload.action == "edited" or issue.locked))


class WorkflowRun:
    def __init__(self, workspace: Workspace, github: GitHub, event: WorkflowEvent, summary: JobSummary) -> None:
        self._workspace = workspace
        self._store = AsyncDatabase(workspace.database)
        self._github = github
        self._event = event
        self._summary = summary
        self._reconciler = Reconciler(workspace, github, wait_for_sync=False)
        self._started = time.time()
        self._id = 0

    async def handle(self, since: float | None, retriage: bool = False) -> None:
        """`since` is where the backlog ends. With `retriage`, the sync also brings open issues' verdicts up to date."""
        await self._store.write(self._begin, await self._github.login(), since)
        pipeline = await self._pipeline()
        is_caught_up = await self._sync(pipeline, retriage)
        await self._store.write(self._queue_changes, await self._github.login(), is_caught_up)
        if issue := self._event.payload.issue:  # first, whatever else is waiting
            job, _ = await self._store.write(lease_job, job_kinds.reconcile(self._id, issue.number, Lane.LIVE), LEASE)
            if job:
                await self._reconcile(job)
        await self._empty_queue(Lane.LIVE)
        if not self._event.is_about_an_issue:
            await self._reexamine(pipeline)
            await self._empty_queue(Lane.BACKLOG)

    async def fetch_text(self, only_open: bool) -> None:
        """For a command that reads the stored issues again. Of closed ones, only the newest."""
        numbers = await self._store.read(issue_numbers, self._id, only_open)
        await self._fetch_text(numbers if only_open else numbers[-SYNC_PER_RUN.issues :])

    def _begin(self, connection: Connection, login: str, since: float | None) -> None:
        event = self._event
        repository = ensure_repository(connection, event.repository, event.repository_id)
        self._id = repository.id
        self._summary.begin(connection, repository.id)
        mend_future_times(connection)
        note_push(connection, repository.id)  # a push's own run may have been cancelled, or saved nothing
        request_jobs(connection, [job for job in troubled_jobs(connection) if job.run_at])  # no need to wait any more
        ends_dry_run = not self._workspace.environment.dry_run and _forget_dry_run(connection, repository.id)
        if since is not None and (since != repository.served_since or ends_dry_run):
            update_repository(connection, repository.id, served_since=since, caught_up_at=since)
        if event.is_about_an_issue and not is_our_own(event.payload, login) and not event.may_repeat_a_command:
            handle = EVENTS[event.name].handle
            assert handle
            request_jobs(connection, handle(connection, repository, event.payload))

    async def _repository(self) -> Repository:
        repository = await self._store.read(get_repository, self._id)
        assert repository
        return repository

    async def _pipeline(self) -> Pipeline:
        repository = await self._repository()
        try:
            return await asyncio.to_thread(
                self._workspace.pipeline, repository, await self._github.git_token(repository)
            )
        except HistoryError as error:
            self._summary.fail(f"The source cannot be fetched: {error}")
            return await asyncio.to_thread(self._workspace.pipeline_as_it_is, repository)

    async def _sync(self, pipeline: Pipeline, retriage: bool) -> bool:
        """Says whether all recent changes are now stored."""
        allowance = SYNC_IN_ISSUE_RUN if self._event.is_about_an_issue else SYNC_PER_RUN
        repository = await self._repository()
        try:
            synced = await sync_repository(
                self._workspace, self._github, repository, pipeline, retriage=retriage, allowance=allowance
            )
        except RetryLater:
            pass
        except GitHubError as error:
            self._summary.fail(f"The sync failed: {error}")
        else:
            self._summary.note_sync(synced)
            return True
        await self._store.write(update_repository, self._id, synced_at=None)  # so that nothing is withdrawn
        self._summary.note_unfinished_sync(len(await self._store.read(issue_numbers, self._id)))
        return await self._fetch_recent(repository, pipeline)

    async def _fetch_recent(self, repository: Repository, pipeline: Pipeline) -> bool:
        """The sync goes from the oldest change to the newest, so it has not come to what this run is here for."""
        reads, tracker = (
            self._github.reads(repository, page_size=RECENT_PAGE),
            self._workspace.stored_issues(repository),
        )
        await self._store.write(save_labels, self._id, await reads.labels())
        since, cursor = datetime.fromtimestamp(repository.caught_up_at or self._started - CATCH_UP, UTC), None
        for _ in range(RECENT_PAGES):
            page = await reads.changed_issues(since, cursor)
            await asyncio.to_thread(list, tracker.record(pipeline, page.issues))
            if page.is_last:
                return True
            cursor = page.cursor
        return False

    def _queue_changes(self, connection: Connection, login: str, is_caught_up: bool) -> None:
        repository = get_repository(connection, self._id)
        assert repository
        backlog_ends = repository.served_since or self._first_seen_at(connection, login)
        look_at_changes(connection, repository, backlog_ends, self._started if is_caught_up else 0)

    def _first_seen_at(self, connection: Connection, login: str) -> float:
        """With no cache and no `since`, only our own comments show that the workflow ran before today."""
        times = [self._started]
        recent = changed_since(connection, self._id, self._started - CATCH_UP)  # while no sync has found the others
        for batch in batches({*managed_open_numbers(connection, self._id), *recent}):
            for case in load_cases(connection, self._id, batch).values():
                ours = (comments[0] for comments in our_comments(case.issue, login).values())
                times += [comment.created_at.timestamp() for comment in ours if comment.created_at]
        return max(min(times), self._started - CATCH_UP)

    async def _reexamine(self, pipeline: Pipeline) -> None:
        """Only the issues that the bot writes to, since each one's text has to be fetched again."""
        repository, login = await self._repository(), await self._github.login()
        examination = await asyncio.to_thread(reexamine.Reexamination, self._workspace, repository, pipeline, login)
        numbers = await asyncio.to_thread(examination.managed_numbers) if pipeline.snapshot.clone else []
        await self._fetch_text(numbers)
        for batch in batches(numbers):
            await asyncio.to_thread(examination.run, batch)

    async def _fetch_text(self, numbers: list[int]) -> None:
        reads = self._github.reads(await self._repository(), backlog=True)
        for batch in batches(await self._store.read(redacted_numbers, self._id, numbers)):
            await self._store.write(restore_text, self._id, (await reads.issues(batch)).issues)

    async def _empty_queue(self, lane: Lane) -> None:
        deadline = time.monotonic() + WRITING_TIME
        while time.monotonic() < deadline and (job := await self._store.write(claim_job, lane, LEASE)):
            await self._reconcile(job)

    async def _reconcile(self, job: Job) -> None:
        assert job.number is not None
        reconcile = partial(
            self._reconciler.reconcile,
            await self._repository(),
            job.number,
            still_ours=partial(self._store.write, renew_lease, job, LEASE),
            prompted=job.prompted,
            backlog=job.lane == Lane.BACKLOG,
        )
        self._summary.note_issue(job.number)
        while True:
            try:
                further = await reconcile()
            except RetryLater as wait:
                if wait.seconds <= SHORT_WAIT and time.time() < self._started + WRITING_TIME:
                    await asyncio.sleep(wait.seconds)
                    continue
                self._summary.note_issue(job.number, f"It is left to a later run, which waits for {wait.reason}.")
                await self._store.write(defer_job, job, max(wait.seconds, WRITING_TIME), describe(wait))
            except Exception as error:  # one issue's fault must not cost the others their turn
                self._summary.fail(f"#{job.number}: {describe(error)}")
                retry_in = WRITING_TIME if job.attempts < ATTEMPTS else None
                await self._store.write(fail_job, job, describe(error), retry_in)
            else:
                await self._store.write(finish_job, job)
                await self._store.write(
                    request_jobs, [job_kinds.reconcile(self._id, number, job.lane) for number in further]
                )
            return


def _forget_dry_run(connection: Connection, repository_id: int) -> bool:
    """Says whether a dry run had passed over any issue that a real one would have written to."""
    return (
        connection.execute(
            managed_issues.delete().where(managed_issues.c.repository_id == repository_id, managed_issues.c.dry_run)
        ).rowcount
        > 0
    )
