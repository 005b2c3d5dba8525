"""Webhook deliveries, from their acknowledgement until they are pruned. Times are seconds since the epoch."""

import time
from collections.abc import Collection, Sequence

import msgspec
from msgspec import Struct
from sqlalchemy import Column, Connection, Float, Integer, LargeBinary, Table, Text, func, select

from bot.store.database import upsert
from bot.store.metadata import metadata

inbox = Table(
    "inbox",
    metadata,
    Column("guid", Text, primary_key=True),  # GitHub's, which a redelivery keeps
    Column("event", Text, nullable=False),
    Column("received_at", Float, nullable=False),
    Column("run_at", Float, index=True),  # empty once it is finished or set aside
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("error", Text),
    Column("payload", LargeBinary),  # empty once it is finished
)


class Delivery(Struct, frozen=True):
    guid: str
    event: str
    payload: bytes
    received_at: float
    attempts: int = 0
    error: str | None = None


def add_deliveries(connection: Connection, deliveries: Sequence[Delivery]) -> None:
    """A repeat is dropped."""
    rows = [
        {"guid": d.guid, "event": d.event, "payload": d.payload, "received_at": d.received_at, "run_at": d.received_at}
        for d in sorted(deliveries, key=lambda delivery: delivery.guid)  # one order, so that replicas cannot deadlock
    ]
    connection.execute(upsert(connection, inbox).on_conflict_do_nothing(), rows)


def lock_due_deliveries(connection: Connection, limit: int) -> list[Delivery]:
    """Oldest first. Other replicas pass them over until this transaction ends."""
    due = select(inbox).where(inbox.c.run_at <= time.time()).order_by(inbox.c.run_at).limit(limit)
    return [
        msgspec.convert(row, Delivery, from_attributes=True)
        for row in connection.execute(due.with_for_update(skip_locked=True))
    ]


def finish_deliveries(connection: Connection, guids: Collection[str]) -> None:
    connection.execute(inbox.update().where(inbox.c.guid.in_(guids)).values(run_at=None, payload=None, error=None))


def fail_delivery(connection: Connection, delivery: Delivery, error: str, retry_in: float | None) -> None:
    """Without `retry_in`, it is set aside."""
    run_at = None if retry_in is None else time.time() + retry_in
    failed = inbox.update().where(inbox.c.guid == delivery.guid)
    connection.execute(failed.values(attempts=delivery.attempts + 1, error=error, run_at=run_at))


def received(connection: Connection, guids: Collection[str]) -> set[str]:
    return set(connection.scalars(select(inbox.c.guid).where(inbox.c.guid.in_(guids))))


def waiting_deliveries(connection: Connection) -> tuple[int, float | None]:
    """How many, and when the oldest came."""
    waiting = select(func.count(), func.min(inbox.c.received_at)).where(inbox.c.run_at.is_not(None))
    count, oldest = connection.execute(waiting).one()
    return count, oldest


_SET_ASIDE = inbox.c.run_at.is_(None) & inbox.c.error.is_not(None)


def deliveries_set_aside(connection: Connection) -> list[Delivery]:
    rows = connection.execute(select(inbox).where(_SET_ASIDE).order_by(inbox.c.received_at))
    return [msgspec.convert(row, Delivery, from_attributes=True) for row in rows]


def requeue_delivery(connection: Connection, guid: str) -> None:
    connection.execute(inbox.update().where(_SET_ASIDE, inbox.c.guid == guid).values(run_at=time.time(), attempts=0))


def prune_deliveries(connection: Connection, received_before: float) -> None:
    connection.execute(inbox.delete().where(inbox.c.payload.is_(None), inbox.c.received_at < received_before))
