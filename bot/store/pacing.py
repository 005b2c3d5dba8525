"""The last hour's writes to GitHub, which all replicas count against one allowance."""

from collections.abc import Sequence

from sqlalchemy import JSON, Column, Connection, Float, Table, Text, case

from bot.store.database import upsert
from bot.store.metadata import metadata

pacing = Table(
    "pacing",
    metadata,
    Column("account", Text, primary_key=True),
    Column("writes", JSON, nullable=False, default=[]),
    Column("paused_until", Float, nullable=False),
)

Write = tuple[float, int]  # when, and to which repository


def lock_writes(connection: Connection, account: str, pause_until: float = 0) -> tuple[list[Write], float]:
    """An account's writes, oldest first, and the end of its pause. Other replicas wait until this one commits."""
    later = case((pacing.c.paused_until > pause_until, pacing.c.paused_until), else_=pause_until)
    insert = upsert(connection, pacing).values(account=account, paused_until=pause_until)
    locked = insert.on_conflict_do_update(index_elements=["account"], set_={"paused_until": later})
    row = connection.execute(locked.returning(pacing.c.writes, pacing.c.paused_until)).one()
    return [(at, repository_id) for at, repository_id in row.writes], row.paused_until


def save_writes(connection: Connection, account: str, writes: Sequence[Write]) -> None:
    """After a write was allowed, so any pause is over."""
    connection.execute(pacing.update().where(pacing.c.account == account).values(writes=list(writes), paused_until=0))
