"""The issues that the bot was asked to write to, and so keeps true. It leaves all others as they are.

A dry run has rows of its own, so that switching it off does not start writing to all that it saw.
"""

from collections.abc import Collection

from sqlalchemy import BigInteger, Boolean, Column, Connection, Table, Text, select

from bot.store.database import upsert
from bot.store.issues import issues
from bot.store.metadata import metadata, repository_column
from rules.actions.actions import Part

tended = Table(
    "tended",
    metadata,
    repository_column(),
    Column("number", BigInteger, primary_key=True),
    Column("part", Text, primary_key=True),
    Column("dry_run", Boolean, primary_key=True),
    Column("run", Text),  # the sweep that asked, if nothing else has
    Column("newest_release", Text),  # the newest stable one when the bot began; only later ones earn a notice
)


def tend(
    connection: Connection, repository_id: int, number: int, parts: Collection[Part], dry_run: bool, run: str | None
) -> None:
    row = {"repository_id": repository_id, "number": number, "dry_run": dry_run, "run": run}
    insert = upsert(connection, tended).values([row | {"part": part} for part in sorted(parts)])
    key = list(tended.primary_key)
    connection.execute(
        insert.on_conflict_do_nothing() if run else insert.on_conflict_do_update(index_elements=key, set_={"run": None})
    )


def tended_parts(connection: Connection, repository_id: int, number: int, dry_run: bool) -> set[Part]:
    wanted = select(tended.c.part).where(tended.c.repository_id == repository_id, tended.c.number == number)
    return set(connection.scalars(wanted if dry_run else wanted.where(~tended.c.dry_run)))


def tended_numbers(connection: Connection, repository_id: int) -> list[int]:
    """Those that are open."""
    same = (issues.c.repository_id == tended.c.repository_id) & (issues.c.number == tended.c.number)
    wanted = select(tended.c.number).join(issues, same).where(tended.c.repository_id == repository_id, issues.c.is_open)
    return list(connection.scalars(wanted.distinct().order_by(tended.c.number)))


def stop_tending(connection: Connection, repository_id: int, number: int) -> None:
    connection.execute(tended.delete().where(tended.c.repository_id == repository_id, tended.c.number == number))
