"""One issue's triage, with its evidence and all that was done to it."""

from aiohttp import web

from bot.store.actions import load_entries
from bot.store.commands import load_commands
from bot.store.corrections import load_corrections
from bot.web.visit import Visit


def show(visit: Visit) -> web.Response:
    issue, triage = visit.triaged()
    number = issue.number or 0
    with visit.workspace.database.reading() as connection:
        entries = load_entries(connection, visit.repository.id, number)
        commands = load_commands(connection, visit.repository.id, number)
        corrections = load_corrections(connection, visit.repository.id, [number])[number]
    return visit.render(
        "issue.html",
        issue=issue,
        triage=triage,
        listing=visit.overview.issues.get(number),
        repeats=visit.answer(f"duplicate-of:{number}").issues,
        entries=entries,
        commands=commands,
        corrections=corrections,
    )
