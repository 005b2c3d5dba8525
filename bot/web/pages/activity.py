"""What the bot has done, or would have done, and how often people corrected it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

import msgspec
from aiohttp import web
from sqlalchemy import Connection, func, select

from bot.store.actions import Entry, actions
from bot.store.commands import commands, count_corrections
from bot.store.tended import tended
from bot.web.paging import Paging
from bot.web.visit import Visit
from rules.queries.listing import Listing


def show(visit: Visit) -> web.Response:
    repository_id = visit.repository.id
    listings = visit.overview.issues.values()
    ours = actions.c.repository_id == repository_id
    with visit.workspace.database.reading() as connection:
        paging = Paging(visit.request, connection.execute(select(func.count()).where(ours)).scalar_one())
        ids = select(actions.c.id).where(ours).order_by(actions.c.id.desc()).limit(paging.size).offset(paging.start)
        rows = connection.execute(select(actions).where(actions.c.id.in_(ids)).order_by(actions.c.id.desc()))
        entries = [msgspec.convert(row, Entry, from_attributes=True) for row in rows]
        kinds = _corrections(connection, repository_id, listings)
        looked_after = select(func.count(tended.c.number.distinct())).where(
            tended.c.repository_id == repository_id, ~tended.c.dry_run
        )
        corrected = looked_after.where(tended.c.number.in_({number for _, _, numbers in kinds for number in numbers}))
        counts: dict[str, Any] = {
            "looked_after": connection.scalar(looked_after),
            "corrected": connection.scalar(corrected),
        }
    return visit.render("activity.html", entries=entries, paging=paging, kinds=kinds, **counts)


def _corrections(
    connection: Connection, repository_id: int, listings: Iterable[Listing]
) -> list[tuple[str, int, list[int]]]:
    """Each kind that people used, how often, and on which issues."""
    counts = count_corrections(connection, repository_id)
    issues = _issues_by_command(connection, repository_id, counts)
    kinds = [(f"`/{name}`", count, issues[name]) for name, count in counts.items() if count]
    if declined := [each for each in listings if each.declined_labels]:
        count = sum(len(each.declined_labels) for each in declined)
        kinds.append(("Label taken off", count, [each.number for each in declined]))
    return kinds


def _issues_by_command(connection: Connection, repository_id: int, names: Collection[str]) -> dict[str, list[int]]:
    """Those on which each took effect, newest first."""
    wanted = select(commands.c.name, commands.c.number).where(
        commands.c.repository_id == repository_id, commands.c.result == "done", commands.c.name.in_(list(names))
    )
    issues = defaultdict(list)
    for name, number in connection.execute(wanted.distinct().order_by(commands.c.number.desc())):
        issues[name].append(number)
    return issues
