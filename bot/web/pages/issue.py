"""One issue's triage, with its evidence and all that was done to it."""

from typing import Any

from aiohttp import web

from bot.store.actions import load_entries
from bot.store.commands import load_commands
from bot.store.corrections import load_corrections
from bot.store.issues import load_cases, load_triages
from bot.web.evidence import FixInCode, ReportMarks
from bot.web.rendering import json
from bot.web.visit import Visit
from rules.actions.actions import CreateLabel
from rules.issue import Case
from rules.triage import Triage
from rules.triage_json import triage_json


def show(visit: Visit) -> web.Response:
    case, triage = _named_issue(visit)
    issue, number = case.issue, case.issue.number or 0
    with visit.workspace.database.reading() as connection:
        entries = load_entries(connection, visit.repository.id, number)
        commands = load_commands(connection, visit.repository.id, number)
        corrections = load_corrections(connection, visit.repository.id, [number])[number]
    planned = [entry for entry in entries if entry.state == "dry_run" and not entry.asked_by]
    return visit.render(
        "issue.html",
        issue=issue,
        logs=[log for log in case.logs if log.text],
        triage=triage,
        listing=visit.overview.issues.get(number),
        repeats=visit.answer(f"duplicate-of:{number}").issues,
        planned=[entry for entry in planned if not isinstance(entry.action, CreateLabel)],  # Activity lists those once
        entries=[entry for entry in entries if entry not in planned],
        commands=commands,
        corrections=corrections,
        **evidence_of(visit, triage),
    )


def as_json(visit: Visit) -> web.Response:
    """The record of `tftriage check --json`."""
    case, triage = _named_issue(visit)
    return json(triage_json(case.issue.number, triage) | {"title": case.issue.title, "state": case.issue.state})


def evidence_of(visit: Visit, triage: Triage) -> dict[str, Any]:
    """What `triage.html` needs beside the triage."""
    panic_link = visit.panic_link(triage.report)
    place = panic_link or triage.fix.attribute
    code = visit.clones.fix_in_code(visit.repository, triage, place) if visit.sees_code else FixInCode()
    return {"marks": ReportMarks(triage), "panic_link": panic_link, "code": code}


def _named_issue(visit: Visit) -> tuple[Case, Triage]:
    number = int(visit.request.match_info["number"])
    with visit.workspace.database.reading() as connection:
        case = load_cases(connection, visit.repository.id, [number]).get(number)
        triage = load_triages(connection, visit.repository.id, [number]).get(number)
    if not case or not triage:
        raise web.HTTPNotFound(text=f"No issue #{number} has been triaged here.")
    return case, triage
