"""Leasing one named job from outside the queue, so that a command and a server never work on one issue at once."""

import secrets
import time

import msgspec
from sqlalchemy import Connection

from bot.store.jobs import Job, Request, jobs, schedule_job


def lease_job(connection: Connection, request: Request, lease_seconds: float) -> tuple[Job | None, bool]:
    """None while a worker has it. Also says whether the queue wants it done."""
    schedule_job(connection, request, 0)
    now = time.time()
    free = jobs.update().where(jobs.c.key == request.key, jobs.c.leased_until <= now)
    lease = free.values(lease=secrets.token_hex(8), leased_until=now + lease_seconds, attempts=jobs.c.attempts + 1)
    row = connection.execute(lease.returning(jobs)).first()
    return (msgspec.convert(row, Job, from_attributes=True), row.requested_at is not None) if row else (None, True)
