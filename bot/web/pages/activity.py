"""What the bot has done, or would have done, and how often people corrected it."""

from collections.abc import Callable

import msgspec
from aiohttp import web
from sqlalchemy import Connection, func, select

from bot.store.actions import Entry, actions
from bot.store.corrections import corrections, load_corrections
from bot.web.paging import Paging
from bot.web.visit import Visit
from rules.actions.actions import AddLabels, PostComment
from rules.issue import Corrections

_CORRECTIONS: dict[str, Callable[[Corrections], object]] = {
    "Verdict rejected": lambda each: each.not_fixed,
    "Fix recorded": lambda each: each.fixed_in or each.fixed_by_pr,
    "Duplicate rejected": lambda each: each.not_duplicates,
    "Duplicate recorded": lambda each: each.duplicate_of,
    "Version corrected": lambda each: each.provider_version,
    "Service corrected": lambda each: each.service_label,
    "Told to leave it alone": lambda each: each.paused,
}


def show(visit: Visit) -> web.Response:
    ours = actions.c.repository_id == visit.repository.id
    with visit.workspace.database.reading() as connection:
        paging = Paging(visit.request, connection.scalar(select(func.count()).select_from(actions).where(ours)) or 0)
        ids = select(actions.c.id).where(ours).order_by(actions.c.id.desc()).limit(paging.size).offset(paging.start)
        rows = connection.execute(select(actions).where(actions.c.id.in_(ids)).order_by(actions.c.id.desc()))
        entries = [msgspec.convert(row, Entry, from_attributes=True) for row in rows]
        answered = _answered(connection, visit.repository.id)
        kinds = _corrected(connection, visit.repository.id)
    kinds["Label taken off"] = [each.number for each in visit.overview.issues.values() if each.declined_labels]
    corrected = {number for numbers in kinds.values() for number in numbers}
    return visit.render(
        "activity.html",
        entries=entries,
        paging=paging,
        kinds=kinds,
        corrected=len(corrected),
        answered=len(answered),
        answered_and_corrected=len(answered & corrected),
    )


def _answered(connection: Connection, repository_id: int) -> set[int]:
    """The issues that the bot labelled or commented on of its own accord."""
    wanted = select(actions.c.number).where(
        actions.c.repository_id == repository_id,
        actions.c.kind.in_((AddLabels.__name__, PostComment.__name__)),
        actions.c.state == "done",
        actions.c.asked_by.is_(None),
    )
    return set(connection.scalars(wanted).all())


def _corrected(connection: Connection, repository_id: int) -> dict[str, list[int]]:
    """The issues with each kind of correction, newest first."""
    numbers = connection.scalars(select(corrections.c.number).where(corrections.c.repository_id == repository_id))
    stored = load_corrections(connection, repository_id, sorted(numbers, reverse=True))
    return {kind: [number for number, each in stored.items() if has(each)] for kind, has in _CORRECTIONS.items()}
