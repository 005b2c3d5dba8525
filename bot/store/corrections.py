"""What people have told the bot about each issue."""

from collections.abc import Collection

from msgspec import json
from sqlalchemy import BigInteger, Column, Connection, LargeBinary, Table, select

from bot.store.database import upsert
from bot.store.metadata import metadata, repository_column
from rules.issue import Corrections

corrections = Table(
    "corrections",
    metadata,
    repository_column(),
    Column("number", BigInteger, primary_key=True),
    Column("corrections", LargeBinary, nullable=False),
)


def load_corrections(connection: Connection, repository_id: int, numbers: Collection[int]) -> dict[int, Corrections]:
    """Holds every number asked for."""
    wanted = select(corrections).where(corrections.c.repository_id == repository_id, corrections.c.number.in_(numbers))
    stored = {row.number: json.decode(row.corrections, type=Corrections) for row in connection.execute(wanted)}
    return dict.fromkeys(numbers, Corrections()) | stored


def save_corrections(connection: Connection, repository_id: int, number: int, value: Corrections) -> None:
    encoded = json.encode(value)
    insert = upsert(connection, corrections).values(repository_id=repository_id, number=number, corrections=encoded)
    connection.execute(
        insert.on_conflict_do_update(index_elements=["repository_id", "number"], set_={"corrections": encoded})
    )
