"""Each command that was ever seen, and how far it has come. Times are seconds since the epoch."""

import hashlib
import time
from collections.abc import Collection, Sequence
from typing import Any, Literal

import msgspec
from msgspec import Struct
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Connection,
    Float,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    func,
    null,
    select,
)

from bot.store.database import upsert
from bot.store.metadata import metadata, repository_column
from rules.commands.command import Outcome
from rules.commands.lines import CommandLine
from rules.commands.table import COMMANDS

# `decided`: its corrections are stored. `acted`: its writes are made. `finished`: it is answered.
# `past`: it was given to a bot with another database, or in another repository, and is to be replayed without writes.
State = Literal["past", "waiting", "decided", "acted", "finished"]

commands = Table(
    "commands",
    metadata,
    Column("id", Integer, primary_key=True),
    repository_column(primary_key=False),
    Column("number", BigInteger, nullable=False),
    Column("comment_id", BigInteger, nullable=False),
    Column("digest", Text, nullable=False),  # of its text, which can be too long for PostgreSQL to index
    Column("name", Text, nullable=False),
    Column("line", JSON, nullable=False),
    Column("actor", Text, nullable=False),
    Column("written_at", Float, nullable=False),  # GitHub's
    Column("recorded_at", Float, nullable=False),  # shared by those that are answered together
    Column("state", Text, nullable=False),
    Column("result", Text),
    Column("outcome", JSON),
    Column("is_triager", Boolean, nullable=False, default=False),
    Column("after_entry", Integer, nullable=False, default=0),  # its writes follow this one in the action log
    Column("replied_at", Float),
    UniqueConstraint("comment_id", "digest"),
    Index(None, "repository_id", "number"),
    Index(None, "repository_id", "actor", "replied_at"),
    sqlite_autoincrement=True,  # ids give the order
)


class Record(Struct, frozen=True, kw_only=True):
    id: int
    number: int
    comment_id: int
    line: CommandLine
    actor: str
    written_at: float
    recorded_at: float
    state: State
    outcome: Outcome | None
    is_triager: bool
    after_entry: int


def record_commands(
    connection: Connection,
    repository_id: int,
    number: int,
    comment_id: int,
    lines: Sequence[CommandLine],
    **columns: Any,
) -> None:
    """Takes `actor`, `written_at` and perhaps `state`. A command that is known already is dropped."""
    shared = {"repository_id": repository_id, "number": number, "comment_id": comment_id, "recorded_at": time.time()}
    rows = [
        {"digest": hashlib.sha256(line.key.encode()).hexdigest(), "name": line.name, "line": msgspec.to_builtins(line)}
        | {"state": "waiting", **shared, **columns}
        for line in lines
    ]
    if rows:
        connection.execute(upsert(connection, commands).on_conflict_do_nothing(), rows)


def load_commands(connection: Connection, repository_id: int, number: int) -> list[Record]:
    """An issue's, in the order in which they were written."""
    wanted = select(commands).where(commands.c.repository_id == repository_id, commands.c.number == number)
    rows = connection.execute(wanted.order_by(commands.c.written_at, commands.c.comment_id, commands.c.id))
    return [msgspec.convert(row, Record, from_attributes=True, str_keys=True) for row in rows]


def advance_command(connection: Connection, record: Record, was: State) -> bool:
    """Stores it as it now is. False when another worker has moved it on since it `was`."""
    assert record.outcome
    advance = commands.update().where(commands.c.id == record.id, commands.c.state == was)
    advance = advance.values(
        state=record.state,
        result=record.outcome.result,
        outcome=msgspec.to_builtins(record.outcome, str_keys=True),
        is_triager=record.is_triager,
        after_entry=record.after_entry,
    )
    return connection.execute(advance).rowcount == 1


def mark_as_past(connection: Connection, comment_id: int) -> None:
    waiting = commands.update().where(commands.c.comment_id == comment_id, commands.c.state == "waiting")
    connection.execute(waiting.values(state="past"))


def place_of_comment(connection: Connection, comment_id: int) -> tuple[int, int] | None:
    """The repository's id and the issue's number under which its commands are recorded."""
    wanted = select(commands.c.repository_id, commands.c.number).where(commands.c.comment_id == comment_id)
    row = connection.execute(wanted).first()
    return (row.repository_id, row.number) if row else None


def move_commands(connection: Connection, origin: tuple[int, int], target: tuple[int, int]) -> None:
    """For a transferred issue; each place is a repository's id and a number. The new one replays what still applies."""
    lasting = [name for name, command in COMMANDS.items() if command.survives_transfer]
    obeyed = commands.update().where(
        commands.c.repository_id == origin[0],
        commands.c.number == origin[1],
        commands.c.name.in_(lasting),
        commands.c.result == "done",
    )
    connection.execute(
        obeyed.values(repository_id=target[0], number=target[1], state="past", outcome=null(), result=None)
    )


def drop_command(connection: Connection, record_id: int) -> None:
    """For one that was taken back before it ran."""
    connection.execute(commands.delete().where(commands.c.id == record_id, commands.c.state == "waiting"))


def drop_commands_of(connection: Connection, repository_id: int, number: int) -> None:
    """For a deleted issue, since they hold what people typed."""
    connection.execute(commands.delete().where(commands.c.repository_id == repository_id, commands.c.number == number))


def finish_commands(connection: Connection, record_ids: Collection[int], replied: bool) -> None:
    connection.execute(commands.update().where(commands.c.id.in_(record_ids)).values(state="finished"))
    if replied:
        connection.execute(commands.update().where(commands.c.id == min(record_ids)).values(replied_at=time.time()))


def count_recent_replies(connection: Connection, repository_id: int, actor: str) -> int:
    """In the last hour. A time further ahead than that is from before the clock was corrected."""
    is_recent = commands.c.replied_at.between(time.time() - 3600, time.time() + 3600)
    to_actor = (commands.c.repository_id == repository_id, commands.c.actor == actor, is_recent)
    return connection.execute(select(func.count()).where(*to_actor)).scalar_one()
