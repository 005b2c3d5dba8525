"""The action log: each write to GitHub, recorded before it is sent."""

import time
from collections import defaultdict
from collections.abc import Collection
from typing import Any, Literal

import msgspec
from sqlalchemy import JSON, BigInteger, Column, Connection, Float, Index, Integer, Table, Text, select

from bot.store.metadata import metadata, repository_column
from rules.actions.actions import Action, CreateLabel, DeleteLabel, Done
from rules.actions.undo import KINDS_OF, UNDO
from rules.label import RepositoryLabels

# `pending` is sent or about to be, with no answer yet; it is settled when the issue is next read.
State = Literal["pending", "done", "failed", "dry_run"]

actions = Table(
    "actions",
    metadata,
    Column("id", Integer, primary_key=True),
    repository_column(primary_key=False),
    Column("number", BigInteger, nullable=False),
    Column("at", Float, nullable=False),
    Column("kind", Text, nullable=False),  # the action's class
    Column("state", Text, nullable=False),
    Column("login", Text, nullable=False),
    Column("asked_by", Text),
    Column("run", Text),
    Column("source", Text),
    Column("comment_id", BigInteger),
    Column("error", Text),
    Column("action", JSON, nullable=False),
    Index(None, "repository_id", "number"),
    Index(None, "repository_id", "kind"),
    Index(None, "run"),
    sqlite_autoincrement=True,  # ids give the order
)


class Entry(Done, frozen=True, kw_only=True):
    id: int
    repository_id: int
    number: int
    state: State
    run: str | None  # the sweep that it was part of
    source: str | None  # the state of the clone that it was concluded from
    error: str | None


def log_action(connection: Connection, action: Action, state: State, /, **columns: Any) -> int:
    values = {"at": time.time(), "kind": type(action).__name__, "action": msgspec.to_builtins(action), "state": state}
    entry_id: int = connection.execute(actions.insert().values(values | columns).returning(actions.c.id)).scalar_one()
    return entry_id


def settle_action(
    connection: Connection, entry_id: int, state: State, comment_id: int | None = None, error: str | None = None
) -> None:
    settled = actions.update().where(actions.c.id == entry_id, actions.c.state != "done")
    connection.execute(settled.values(state=state, comment_id=comment_id, error=error))


def drop_action(connection: Connection, entry_id: int) -> None:
    """For one that was never sent, or found nothing to do."""
    connection.execute(actions.delete().where(actions.c.id == entry_id))


def replace_dry_run(
    connection: Connection, outdated: Collection[int], repeated: Collection[int], run: str | None
) -> None:
    """Drops what a dry run would no longer write, and counts what it still would as the present run's."""
    connection.execute(actions.delete().where(actions.c.id.in_(outdated)))
    if run:
        connection.execute(actions.update().where(actions.c.id.in_(repeated)).values(run=run))


def drop_actions_of(connection: Connection, repository_id: int, number: int) -> None:
    """For a deleted issue. What was done to the repository's own labels outlives it."""
    of_issue = actions.delete().where(actions.c.repository_id == repository_id, actions.c.number == number)
    connection.execute(of_issue.where(actions.c.kind.not_in((CreateLabel.__name__, DeleteLabel.__name__))))


def load_entries(connection: Connection, repository_id: int, number: int) -> list[Entry]:
    """An issue's log, oldest first."""
    return _entries(connection, actions.c.repository_id == repository_id, actions.c.number == number)


def was_reopened_by_undo(connection: Connection, repository_id: int, number: int) -> bool:
    """Whether our last write to the issue's state was an undo's, within the last hour."""
    changes = [it for it in load_entries(connection, repository_id, number) if isinstance(it.action, KINDS_OF["close"])]
    return bool(changes) and changes[-1].asked_by == UNDO and time.time() - changes[-1].at < 3600


def load_done(connection: Connection, repository_id: int, numbers: Collection[int]) -> defaultdict[int, list[Entry]]:
    done = defaultdict(list)
    wanted = (actions.c.repository_id == repository_id, actions.c.number.in_(numbers), actions.c.state == "done")
    for entry in _entries(connection, *wanted):
        done[entry.number].append(entry)
    return done


def load_created_labels(connection: Connection, repository_id: int) -> RepositoryLabels:
    """The repository_labels, without `existing`. A label that we deleted again may be created again."""
    created: dict[str, float] = {}
    wanted = select(actions.c.kind, actions.c.action, actions.c.at).where(
        actions.c.repository_id == repository_id,
        actions.c.kind.in_((CreateLabel.__name__, DeleteLabel.__name__)),
        actions.c.state == "done",
    )
    for kind, action, at in connection.execute(wanted.order_by(actions.c.id)):
        if kind == CreateLabel.__name__:
            created[action["name"]] = at
        else:
            created.pop(action["name"], None)
    now = time.time()  # an entry far ahead of it is from before the clock was corrected
    return RepositoryLabels(created=tuple(created), created_today=sum(abs(now - at) < 86400 for at in created.values()))


def _entries(connection: Connection, *conditions: Any) -> list[Entry]:
    rows = connection.execute(select(actions).where(*conditions).order_by(actions.c.id))
    return [msgspec.convert(row, Entry, from_attributes=True) for row in rows]
