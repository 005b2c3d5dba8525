"""The JSON API. Its records are those of `tftriage query --json` and `tftriage check --json`."""

from aiohttp import web

from bot.triage_json import triage_json
from bot.web.paging import Paging, count_parameter
from bot.web.rendering import json
from bot.web.visit import Visit
from rules.queries.parser import QueryError
from rules.queries.results import answer_records

PER_PAGE = 100
MAX_PER_PAGE = 1000


def search(visit: Visit) -> web.Response:
    try:
        answer = visit.answer(visit.request.query.get("q", ""))
    except QueryError as error:
        return json({"message": error.message, "position": error.position}, 400)
    name, total = ("groups", len(answer.groups)) if answer.grouped_by else ("issues", len(answer.issues))
    paging = Paging(visit.request, total, count_parameter(visit.request, "per_page", PER_PAGE, MAX_PER_PAGE))
    return json({"total": total, "next": paging.next, name: answer_records(paging.of_answer(answer))})


def issue(visit: Visit) -> web.Response:
    found, triage = visit.triaged()
    return json(triage_json(found.number, triage) | {"title": found.title, "state": found.state})
