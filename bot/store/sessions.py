"""The dashboard's sign-ins that have not ended. Who signed in, and their token, are only in the encrypted cookie."""

import secrets
import time

from sqlalchemy import Column, Connection, Float, Table, Text, select

from bot.store.metadata import metadata

sessions = Table(
    "sessions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("expires_at", Float, nullable=False),
)


def begin_session(connection: Connection, lifetime: float) -> str:
    """Returns the new session's id, and clears away the expired ones."""
    now, session_id = time.time(), secrets.token_urlsafe()
    connection.execute(sessions.delete().where(sessions.c.expires_at < now))
    connection.execute(sessions.insert().values(id=session_id, expires_at=now + lifetime))
    return session_id


def has_session(connection: Connection, session_id: str) -> bool:
    return connection.scalar(select(sessions.c.id).where(sessions.c.id == session_id)) is not None


def end_session(connection: Connection, session_id: str) -> None:
    connection.execute(sessions.delete().where(sessions.c.id == session_id))
