"""A query's answer and the sweep's lists, as pages and as files."""

import re
from collections import Counter

from aiohttp import web

from bot.web.paging import Paging
from bot.web.visit import Visit
from rules.queries.parser import QueryError
from rules.queries.results import answer_summary, answer_table
from rules.queries.worklists import WORKLISTS
from rules.tables import Table, as_csv, as_markdown

_NUMBER = re.compile(r"\s*#?([0-9]{1,15})\s*")


def results(visit: Visit) -> web.Response:
    query = visit.request.query.get("q", "is:open")
    try:
        answer = visit.answer(query)
    except QueryError as error:
        fault = re.match(r"\S*", query[error.position :])
        return visit.render("bad_query.html", 400, query=query, error=error, fault=fault and fault[0])
    if "format" in visit.request.query:
        return _file(visit, answer_table(answer), "issues")
    rows = len(answer.groups if answer.grouped_by else answer.issues)
    paging, number = Paging(visit.request, rows), _NUMBER.fullmatch(query)
    return visit.render(
        "results.html",
        query=query,
        summary=answer_summary(answer, rows).removesuffix("."),
        answer=paging.of_answer(answer),
        largest=answer.groups[0][1] if answer.groups else 0,
        paging=paging,
        named=number and visit.overview.issues.get(int(number[1])),
        unsorted=_without(query, "sort"),
        ungrouped=_without(query, "group"),
    )


def worklist(visit: Visit) -> web.Response:
    if not (chosen := WORKLISTS.get(visit.request.match_info["key"])):
        raise web.HTTPNotFound(text="There is no such list.")
    rows = chosen.arrange(visit.answer(chosen.query).issues)
    if "format" in visit.request.query:
        return _file(visit, chosen.table(rows), chosen.key)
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


def _without(query: str, directive: str) -> str:
    terms = re.findall(r'(?:"[^"]*"|\S)+', query)
    return " ".join(term for term in terms if not term.lower().startswith(f"{directive}:"))
