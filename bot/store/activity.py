"""What the bot has done in a repository, what it would do, and what people corrected: the dashboard's reads."""

from collections import defaultdict
from typing import Any

import msgspec
from sqlalchemy import Connection, func, select

from bot.store.actions import Entry, actions
from bot.store.commands import commands
from bot.store.managed_issues import managed_issues
from rules.actions.actions import CreateLabel
from rules.commands.table import COMMANDS, is_correction

# A dry run keeps only its current plan for each issue. What a command asked for is history, like a real write.
_IS_PLANNED = (actions.c.state == "dry_run") & actions.c.asked_by.is_(None)
_CREATES_LABEL = actions.c.kind == CreateLabel.__name__


def count_log(connection: Connection, repository_id: int) -> int:
    logged = select(func.count()).where(actions.c.repository_id == repository_id, ~_IS_PLANNED)
    return connection.execute(logged).scalar_one()


def load_log(connection: Connection, repository_id: int, start: int, count: int) -> list[Entry]:
    """Newest first."""
    ids = select(actions.c.id).where(actions.c.repository_id == repository_id, ~_IS_PLANNED)
    return _entries(connection, actions.c.id.in_(ids.order_by(actions.c.id.desc()).limit(count).offset(start)))[::-1]


def planned_issues(connection: Connection, repository_id: int) -> list[int]:
    """Those on which a dry run would write, the latest plan first."""
    wanted = select(actions.c.number).where(actions.c.repository_id == repository_id, _IS_PLANNED, ~_CREATES_LABEL)
    return list(connection.scalars(wanted.group_by(actions.c.number).order_by(func.max(actions.c.id).desc())))


def load_plans(connection: Connection, repository_id: int, numbers: list[int]) -> dict[int, list[Entry]]:
    """What a dry run would write on each issue. Creating a label is done to the repository, so it is left out."""
    plans: dict[int, list[Entry]] = {number: [] for number in numbers}
    wanted = (actions.c.repository_id == repository_id, actions.c.number.in_(numbers), _IS_PLANNED, ~_CREATES_LABEL)
    for entry in _entries(connection, *wanted):
        plans[entry.number].append(entry)
    return plans


def planned_labels(connection: Connection, repository_id: int) -> list[str]:
    """The labels that a dry run would create, each once."""
    wanted = select(actions.c.action["name"].as_string()).where(
        actions.c.repository_id == repository_id, _IS_PLANNED, _CREATES_LABEL
    )
    return sorted(connection.scalars(wanted.distinct()))


def ever_managed_numbers(connection: Connection, repository_id: int) -> set[int]:
    """Those that the bot was asked to write to, in a dry run too."""
    return set(
        connection.scalars(
            select(managed_issues.c.number).where(managed_issues.c.repository_id == repository_id).distinct()
        )
    )


def load_correcting_commands(connection: Connection, repository_id: int) -> dict[str, list[int]]:
    """For each command that corrected the bot, its issue each time, newest first."""
    wanted = select(commands.c.name, commands.c.number, commands.c.line).where(
        commands.c.repository_id == repository_id, commands.c.result == "done", commands.c.name.in_(list(COMMANDS))
    )
    issues = defaultdict(list)
    for name, number, line in connection.execute(wanted.order_by(commands.c.id.desc())):
        if is_correction(name, line.get("argument", "")):
            issues[name].append(number)
    return {name: issues[name] for name in COMMANDS if name in issues}


def _entries(connection: Connection, *conditions: Any) -> list[Entry]:
    rows = connection.execute(select(actions).where(*conditions).order_by(actions.c.id))
    return [msgspec.convert(row, Entry, from_attributes=True) for row in rows]
