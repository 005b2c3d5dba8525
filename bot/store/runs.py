"""Runs: each time that a sweep was asked to write to GitHub."""

import secrets
import time
from typing import Literal

import msgspec
from msgspec import Struct
from sqlalchemy import Boolean, Column, Connection, Float, Table, Text, select

from bot.store.actions import actions
from bot.store.managed_issues import managed_issues
from bot.store.metadata import metadata, repository_column
from rules.actions.actions import Action, CreateLabel, Part
from rules.actions.undo import KINDS_OF, UNDO

State = Literal["unfinished", "finished", "undoing", "undone"]

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    repository_column(primary_key=False),
    Column("part", Text, nullable=False),
    Column("dry_run", Boolean, nullable=False),
    Column("started_at", Float, nullable=False),
    Column("state", Text, nullable=False),
)


class Run(Struct, frozen=True, kw_only=True):
    id: str
    repository_id: int
    part: Part
    dry_run: bool
    started_at: float
    state: State = "unfinished"


def all_runs(connection: Connection) -> list[Run]:
    """The newest first."""
    rows = connection.execute(select(runs).order_by(runs.c.started_at.desc()))
    return [msgspec.convert(row, Run, from_attributes=True) for row in rows]


def begin_run(connection: Connection, repository_id: int, part: Part, dry_run: bool) -> Run:
    """One that was stopped part-way goes on under its id, so that one undo takes back all of it."""
    for run in all_runs(connection):
        if (run.repository_id, run.part, run.dry_run, run.state) == (repository_id, part, dry_run, "unfinished"):
            return run
    run_id = f"{part}-{secrets.token_hex(3)}"
    run = Run(id=run_id, repository_id=repository_id, part=part, dry_run=dry_run, started_at=time.time())
    connection.execute(runs.insert().values(msgspec.structs.asdict(run)))
    return run


def set_run_state(connection: Connection, run: Run, state: State) -> None:
    connection.execute(runs.update().where(runs.c.id == run.id).values(state=state))


def may_go_on(connection: Connection, run: Run) -> bool:
    """False once it is being undone."""
    return bool(connection.scalar(select(runs.c.state).where(runs.c.id == run.id)) == "unfinished")


def release_issue(connection: Connection, run: Run, number: int) -> None:
    """The server stops looking after an issue that the run gave it. What it wrote there counts as the run's."""
    for_the_run = (
        managed_issues.c.repository_id == run.repository_id,
        managed_issues.c.number == number,
        managed_issues.c.run == run.id,
    )
    if not connection.execute(managed_issues.delete().where(*for_the_run)).rowcount:
        return
    follow_ups = actions.update().where(
        actions.c.repository_id == run.repository_id,
        actions.c.number == number,
        actions.c.kind.in_(kind.__name__ for kind in KINDS_OF[run.part]),
        actions.c.at >= run.started_at,
        actions.c.run.is_(None),
        actions.c.asked_by.is_(None),
    )
    connection.execute(follow_ups.values(run=run.id))


def issues_of(connection: Connection, run: Run) -> list[int]:
    written = select(actions.c.number).where(actions.c.run == run.id)
    return sorted(
        connection.scalars(written.union(select(managed_issues.c.number).where(managed_issues.c.run == run.id)))
    )


def labels_created(connection: Connection, run: Run) -> dict[str, int]:
    """Each with the issue for which it was made."""
    wanted = select(actions.c.action, actions.c.number).where(
        actions.c.run == run.id, actions.c.kind == CreateLabel.__name__, actions.c.state == "done"
    )
    return {action["name"]: number for action, number in connection.execute(wanted)}


def writes_of(connection: Connection, run_id: str, dry_run: bool) -> list[Action]:
    """Those made, or in a dry run those that would have been."""
    state = "dry_run" if dry_run else "done"
    wanted = select(actions.c.action).where(actions.c.run == run_id, actions.c.state == state)
    return msgspec.convert(list(connection.scalars(wanted.order_by(actions.c.id))), list[Action])


def lift_undo(connection: Connection, run: Run, number: int) -> None:
    """The server never repeats what was undone. A new run may, since a maintainer asks for it."""
    undone = actions.update().where(
        actions.c.repository_id == run.repository_id,
        actions.c.number == number,
        actions.c.kind.in_(kind.__name__ for kind in KINDS_OF[run.part]),
        actions.c.asked_by == UNDO,
    )
    connection.execute(undone.values(asked_by=None))
