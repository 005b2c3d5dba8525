"""The issue type that a repository's people give to each kind of report."""

from collections.abc import Mapping

from sqlalchemy import Column, Connection, Table, Text, select

from bot.store.database import upsert
from bot.store.metadata import metadata, repository_column

issue_types = Table(
    "issue_types",
    metadata,
    repository_column(),
    Column("kind", Text, primary_key=True),
    Column("name", Text, nullable=False),
)


def save_issue_types(connection: Connection, repository_id: int, by_kind: Mapping[str, str]) -> None:
    connection.execute(issue_types.delete().where(issue_types.c.repository_id == repository_id))
    if rows := [{"repository_id": repository_id, "kind": kind, "name": name} for kind, name in by_kind.items()]:
        connection.execute(upsert(connection, issue_types).on_conflict_do_nothing(), rows)


def load_issue_types(connection: Connection, repository_id: int) -> dict[str, str]:
    rows = connection.execute(select(issue_types).where(issue_types.c.repository_id == repository_id))
    return {row.kind: row.name for row in rows}
