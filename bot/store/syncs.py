"""How far each repository's sync has come, so that one that was killed goes on where it stopped."""

from datetime import datetime

from msgspec import Struct, field, json
from sqlalchemy import Column, Connection, LargeBinary, Table, select

from bot.store.database import upsert
from bot.store.metadata import metadata, repository_column

syncs = Table("syncs", metadata, repository_column(), Column("progress", LargeBinary, nullable=False))


class Round(Struct, kw_only=True):
    """A sync that has begun."""

    is_full: bool
    cursor: str | None = None
    fetched: int = 0
    newest: datetime | None = None
    untriaged: set[int] = field(default_factory=set)


class Progress(Struct, kw_only=True):
    newest: datetime | None = None  # the latest update that the last finished sync saw, by GitHub's clock
    full_at: float | None = None  # when the last full one finished
    source: str | None = None  # the state of the clone that it triaged with
    round: Round | None = None
    unreadable: dict[int, str] = field(default_factory=dict)  # issues that GitHub failed to give, and its reason


def load_progress(connection: Connection, repository_id: int) -> Progress:
    stored = connection.scalar(select(syncs.c.progress).where(syncs.c.repository_id == repository_id))
    return json.decode(stored, type=Progress) if stored else Progress()


def save_progress(connection: Connection, repository_id: int, progress: Progress) -> None:
    encoded = json.encode(progress)
    insert = upsert(connection, syncs).values(repository_id=repository_id, progress=encoded)
    connection.execute(insert.on_conflict_do_update(index_elements=["repository_id"], set_={"progress": encoded}))
