"""The issues that the bot looks after, by keeping their labels or comments up to date. It writes to no others.

A dry run has rows of its own, so that switching it off does not start writing to all that it saw.
"""

from collections.abc import Collection

from sqlalchemy import BigInteger, Boolean, Column, Connection, Table, Text, select

from bot.store.database import upsert
from bot.store.issues import issues
from bot.store.metadata import metadata, repository_column
from rules.actions.actions import Part

managed_issues = Table(
    "tended",
    metadata,
    repository_column(),
    Column("number", BigInteger, primary_key=True),
    Column("part", Text, primary_key=True),
    Column("dry_run", Boolean, primary_key=True),
    Column("run", Text),  # the sweep that asked, if nothing else has
    Column("newest_release", Text),  # the newest stable one when the bot began; only later ones earn a notice
)


def manage_issue(
    connection: Connection, repository_id: int, number: int, parts: Collection[Part], dry_run: bool, run: str | None
) -> None:
    row = {"repository_id": repository_id, "number": number, "dry_run": dry_run, "run": run}
    insert = upsert(connection, managed_issues).values([row | {"part": part} for part in sorted(parts)])
    key = list(managed_issues.primary_key)
    connection.execute(
        insert.on_conflict_do_nothing() if run else insert.on_conflict_do_update(index_elements=key, set_={"run": None})
    )


def load_managed(
    connection: Connection, repository_id: int, number: int, dry_run: bool
) -> tuple[set[Part], str | None]:
    """The parts that the bot looks after, and the newest stable release when it began to."""
    wanted = select(managed_issues).where(
        managed_issues.c.repository_id == repository_id, managed_issues.c.number == number
    )
    rows = connection.execute(wanted.order_by(managed_issues.c.dry_run)).all()
    rows = [row for row in rows if dry_run or not row.dry_run]
    return {row.part for row in rows}, next((row.newest_release for row in rows if row.part == "comments"), None)


def save_managed_since(connection: Connection, repository_id: int, number: int, release: str | None) -> None:
    unset = (
        managed_issues.c.repository_id == repository_id,
        managed_issues.c.number == number,
        managed_issues.c.newest_release.is_(None),
    )
    connection.execute(
        managed_issues.update().where(*unset, managed_issues.c.part == "comments").values(newest_release=release)
    )


def commented_numbers(connection: Connection, repository_id: int, closed_since: float) -> set[int]:
    """Those whose comments the bot looks after. A closed one counts if it has changed since then."""
    same = (issues.c.repository_id == managed_issues.c.repository_id) & (issues.c.number == managed_issues.c.number)
    wanted = select(managed_issues.c.number).join(issues, same).where(managed_issues.c.repository_id == repository_id)
    is_recent = issues.c.is_open | (issues.c.updated_at >= closed_since)
    return set(connection.scalars(wanted.where(managed_issues.c.part == "comments", is_recent)))


def managed_open_numbers(connection: Connection, repository_id: int) -> list[int]:
    """Those that are open."""
    same = (issues.c.repository_id == managed_issues.c.repository_id) & (issues.c.number == managed_issues.c.number)
    wanted = (
        select(managed_issues.c.number)
        .join(issues, same)
        .where(managed_issues.c.repository_id == repository_id, issues.c.is_open)
    )
    return list(connection.scalars(wanted.distinct().order_by(managed_issues.c.number)))


def stop_managing(connection: Connection, repository_id: int, number: int) -> None:
    connection.execute(
        managed_issues.delete().where(
            managed_issues.c.repository_id == repository_id, managed_issues.c.number == number
        )
    )
