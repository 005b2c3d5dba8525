"""The work that replicas share. Times are seconds since the epoch.

A subject, such as one issue, has one row: requests for it merge, and its lease lets one worker at a time have it.
"""

import secrets
import time
from collections.abc import Collection, Iterable
from enum import IntEnum
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Float,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    case,
    func,
    select,
)

from bot.store.database import upsert
from bot.store.metadata import metadata

LEASE_SKEW = 120  # seconds by which replicas' clocks and leases may differ

jobs = Table(
    "jobs",
    metadata,
    Column("key", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("repository_id", Integer, ForeignKey("repositories.id", ondelete="CASCADE")),
    Column("number", BigInteger),
    Column("lane", Integer, nullable=False),
    Column("prompted", Boolean, nullable=False),
    Column("delivery", Text),
    Column("requests", BigInteger, nullable=False),  # shows whether it was asked for again while it ran
    Column("requested_at", Float),  # empty for periodic work whose time has not come
    Column("run_at", Float),  # empty once it is set aside
    Column("lease", Text),
    Column("leased_until", Float, nullable=False, default=0),
    Column("attempts", Integer, nullable=False, default=0),
    Column("error", Text),
    Index(None, "lane", "repository_id", "run_at"),
)


class Lane(IntEnum):
    """Each has workers of its own, so nothing in one waits for another."""

    LIVE = 0  # someone has just done something on the issue
    BACKLOG = 1
    CHORES = 2  # one repository's long work
    UPKEEP = 3  # work for no repository in particular


class JobRequest(Struct, frozen=True, kw_only=True):
    kind: str
    lane: Lane
    repository_id: int | None = None
    number: int | None = None
    prompted: bool = False  # by the issue's own event, and not only to refresh what is known
    delivery: str | None = None  # the latest that asked for it

    @property
    def key(self) -> str:
        return ":".join(str(part) for part in (self.kind, self.repository_id, self.number) if part is not None)


class Job(JobRequest, frozen=True, kw_only=True):
    requests: int
    requested_at: float | None
    run_at: float | None
    lease: str | None
    attempts: int
    error: str | None


def request_jobs(connection: Connection, requests: Iterable[JobRequest], at: float | None = None) -> None:
    """A request merges into the one that waits, hurrying it and reviving it if it was set aside."""
    now = time.time()
    rows = [_row(request, at or now, now) for request in sorted(requests, key=lambda request: request.key)]
    insert = upsert(connection, jobs)
    new = insert.excluded
    merged = {
        "lane": case((new.lane < jobs.c.lane, new.lane), else_=jobs.c.lane),
        "prompted": jobs.c.prompted | new.prompted,
        "delivery": func.coalesce(new.delivery, jobs.c.delivery),
        "requests": jobs.c.requests + 1,
        "requested_at": func.coalesce(jobs.c.requested_at, new.requested_at),
        "run_at": case((jobs.c.run_at < new.run_at, jobs.c.run_at), else_=new.run_at),
        "attempts": case((jobs.c.run_at.is_(None), 0), else_=jobs.c.attempts),
    }
    if rows:
        connection.execute(insert.on_conflict_do_update(index_elements=["key"], set_=merged), rows)


def schedule_job(connection: Connection, request: JobRequest, delay: float) -> None:
    """Leaves alone one that is due by then, so every replica can keep periodic work coming."""
    run_at = time.time() + delay
    is_later = jobs.c.requested_at.is_(None) & (jobs.c.run_at > run_at)  # as after the clock was set back
    insert = upsert(connection, jobs).values(_row(request, None, run_at))
    connection.execute(insert.on_conflict_do_update(index_elements=["key"], set_={"run_at": run_at}, where=is_later))


def claim_job(
    connection: Connection, lane: Lane, lease_seconds: float, after: int = 0, skipping: Collection[int] = ()
) -> Job | None:
    """Leases the longest-waiting job of the first repository past `after` that has one, so repositories take turns.

    The attempt is counted here, so that a job that kills its process is also set aside in the end.
    """
    now = time.time()
    due = (
        select(jobs.c.key)
        .where(jobs.c.lane == lane, jobs.c.run_at <= now, _is_free(now, lease_seconds))
        .where(func.coalesce(jobs.c.repository_id, 0).not_in(skipping))
        .order_by(jobs.c.repository_id, jobs.c.run_at)
        .limit(1)
        .with_for_update(skip_locked=True)
    )
    if not (key := connection.scalar(due.where(jobs.c.repository_id > after)) or connection.scalar(due)):
        return None
    lease = jobs.update().where(jobs.c.key == key)
    lease = lease.values(
        lease=secrets.token_hex(8),
        leased_until=now + lease_seconds,
        attempts=jobs.c.attempts + 1,
        requested_at=func.coalesce(jobs.c.requested_at, now),
    )
    return msgspec.convert(connection.execute(lease.returning(jobs)).one(), Job, from_attributes=True)


def lease_job(connection: Connection, request: JobRequest, lease_seconds: float) -> tuple[Job | None, bool]:
    """Leases one job from outside the queue, so that a command and a server never work on one issue at once.

    None while a worker has it. Also says whether the queue wants it done.
    """
    schedule_job(connection, request, 0)
    now = time.time()
    free = jobs.update().where(jobs.c.key == request.key, _is_free(now, lease_seconds))
    lease = free.values(lease=secrets.token_hex(8), leased_until=now + lease_seconds, attempts=jobs.c.attempts + 1)
    row = connection.execute(lease.returning(jobs)).first()
    return (msgspec.convert(row, Job, from_attributes=True), row.requested_at is not None) if row else (None, True)


def renew_lease(connection: Connection, job: Job, lease_seconds: float) -> bool:
    """False when another worker has taken the job."""
    renew = jobs.update().where(_held(job)).values(leased_until=time.time() + lease_seconds)
    return connection.execute(renew).rowcount == 1


def finish_job(connection: Connection, job: Job) -> bool:
    """It runs again if it was asked for meanwhile. False when another worker has taken it."""
    if connection.execute(jobs.delete().where(_held(job), jobs.c.requests == job.requests)).rowcount:
        return True
    now = time.time()
    return _release(connection, job, attempts=0, error=None, requested_at=now, run_at=now)


def defer_job(connection: Connection, job: Job, delay: float, reason: str | None = None) -> bool:
    """Puts it off without counting the attempt."""
    return _release(connection, job, attempts=job.attempts - 1, error=reason, run_at=time.time() + delay)


def fail_job(connection: Connection, job: Job, error: str, retry_in: float | None) -> bool:
    """Without `retry_in`, it is set aside."""
    return _release(connection, job, error=error, run_at=None if retry_in is None else time.time() + retry_in)


def waiting_jobs(connection: Connection) -> dict[Lane, tuple[int, float]]:
    """For each lane with work that is running, due or to be retried: how much, and when the oldest was asked for."""
    since = func.coalesce(jobs.c.requested_at, jobs.c.run_at)
    waiting = select(jobs.c.lane, func.count(), func.min(since)).where(jobs.c.run_at.is_not(None), since <= time.time())
    return {Lane(lane): (count, oldest) for lane, count, oldest in connection.execute(waiting.group_by(jobs.c.lane))}


def troubled_jobs(connection: Connection) -> list[Job]:
    """Those that were put off or failed last time, including those set aside."""
    rows = connection.execute(select(jobs).where(jobs.c.error.is_not(None)).order_by(jobs.c.requested_at))
    return [msgspec.convert(row, Job, from_attributes=True) for row in rows]


def _row(request: JobRequest, requested_at: float | None, run_at: float) -> dict[str, Any]:
    fields = {name: getattr(request, name) for name in JobRequest.__struct_fields__}
    return fields | {"key": request.key, "requests": 1, "requested_at": requested_at, "run_at": run_at}


def _is_free(now: float, lease_seconds: float) -> ColumnElement[bool]:
    """A lease that ends too far ahead was taken before the clock was set back. A live holder would have renewed it."""
    return (jobs.c.leased_until <= now) | (jobs.c.leased_until > now + lease_seconds + LEASE_SKEW)


def _held(job: Job) -> ColumnElement[bool]:
    return (jobs.c.key == job.key) & (jobs.c.lease == job.lease)


def _release(connection: Connection, job: Job, **columns: Any) -> bool:
    release = jobs.update().where(_held(job)).values(lease=None, leased_until=0, **columns)
    return connection.execute(release).rowcount == 1
