"""A query's answer and the sweep's lists, as pages, as files and as JSON."""

import re
from collections import Counter

from aiohttp import web
from msgspec.structs import replace

from bot.web.pages.overview import new_on_release
from bot.web.rendering import json
from bot.web.visit import Paging, Visit, count_parameter
from rules.queries.catalog import Answer
from rules.queries.parser import QueryError, parse_query, rewritten
from rules.queries.results import answer_records, answer_summary, answer_table
from rules.queries.worklists import WORKLISTS
from rules.tables import Table, as_csv, as_markdown

PER_PAGE = 100  # in the API
MAX_PER_PAGE = 1000


def results(visit: Visit) -> web.Response:
    query, saved = visit.request.query.get("q", "is:open"), visit.repository.saved_queries
    try:
        answer = visit.answer(query)
    except QueryError as error:
        fault = re.match(r"\S*", query[error.position :])
        return visit.render("bad_query.html", 400, query=query, error=error, fault=fault and fault[0])
    if "format" in visit.request.query:
        return _file(visit, answer_table(answer), "issues")
    rows = len(answer.groups if answer.grouped_by else answer.issues)
    paging = Paging(visit.request, rows)
    return visit.render(
        "results.html",
        query=query,
        summary=answer_summary(answer, rows).removesuffix("."),
        answer=_one_page(answer, paging),
        largest=max((count for value, count in answer.groups if value), default=1),
        paging=paging,
        sorted_by=parse_query(query, saved).sort,
        rewritten=lambda directive, value: rewritten(query, directive, value, saved),
    )


def as_json(visit: Visit) -> web.Response:
    """Its records are those of `tftriage query --json`."""
    try:
        answer = visit.answer(visit.request.query.get("q", ""))
    except QueryError as error:
        return json({"message": error.message, "position": error.position}, 400)
    name, total = ("groups", len(answer.groups)) if answer.grouped_by else ("issues", len(answer.issues))
    paging = Paging(visit.request, total, count_parameter(visit.request, "per_page", PER_PAGE, MAX_PER_PAGE))
    notes = {"notes": [note.message for note in answer.notes]} if answer.notes else {}
    return json({"total": total, "next": paging.next, name: answer_records(_one_page(answer, paging))} | notes)


def worklist(visit: Visit) -> web.Response:
    if not (chosen := WORKLISTS.get(visit.request.match_info["key"])):
        raise web.HTTPNotFound(text="There is no such list.")
    rows = chosen.arrange(visit.answer(chosen.query).issues)
    if "format" in visit.request.query:
        return _file(visit, chosen.table(rows), chosen.key)
    if chosen.key == "new-on-release":
        return new_on_release(visit, chosen)
    paging = Paging(visit.request, len(rows))
    return visit.render(
        "worklist.html",
        query=chosen.query,
        worklist=chosen,
        total=len(rows),
        issues=paging.of(rows),
        clusters=Counter(map(chosen.cluster, rows)) if chosen.cluster else None,
        paging=paging,
    )


def _file(visit: Visit, table: Table, name: str) -> web.Response:
    match visit.request.query["format"]:
        case "csv":
            attachment = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
            return web.Response(text=as_csv(table), content_type="text/csv", headers=attachment)
        case "markdown":  # shown, not saved: it is for pasting into a comment
            return web.Response(text=as_markdown(table, f"{visit.github}/issues") + "\n")
    raise web.HTTPBadRequest(text="`format` takes `csv` or `markdown`.")


def _one_page(answer: Answer, paging: Paging) -> Answer:
    return replace(answer, issues=list(paging.of(answer.issues)), groups=list(paging.of(answer.groups)))
