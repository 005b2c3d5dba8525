"""Triaging a pasted report against the stored issues. Nothing is stored or written."""

import asyncio

from aiohttp import web

from bot.web.visit import Visit
from rules.issue import Issue

MAX_FORM = 1_000_000  # bytes as sent, which holds the longest issue that GitHub takes
MAX_WAITING = 4


def form(visit: Visit) -> web.Response:
    return visit.render("paste.html", issue=Issue(title=""), triage=None, problem=None)


class Pastes:
    """One at a time, since they share the analysis processes with real issues."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._waiting = 0

    async def triage(self, visit: Visit) -> web.Response:
        issue = await _pasted(visit.request)
        if not (issue.title or issue.body.strip()):
            return await _again(visit, issue, 400, "Paste a report first.")
        if self._waiting >= MAX_WAITING:
            return await _again(visit, issue, 429, "Other reports are being read. Please try again in a moment.")
        self._waiting += 1
        try:
            async with self._turn:
                if visit.sources.fetch:
                    await visit.sources.fetch(visit.repository)
                return await asyncio.to_thread(_triaged, visit, issue)
        finally:
            self._waiting -= 1


async def _pasted(request: web.Request) -> Issue:
    if request.content_type != "application/x-www-form-urlencoded":
        raise web.HTTPUnsupportedMediaType(text="Send `title` and `body` as a form.")
    try:
        fields = await request.clone(client_max_size=MAX_FORM).post()
    except web.HTTPRequestEntityTooLarge:
        advice = f"A pasted report can be at most {MAX_FORM // 1_000_000} MB. `tftriage check` reads longer ones."
        raise web.HTTPRequestEntityTooLarge(MAX_FORM, text=advice) from None
    except (LookupError, ValueError):
        raise web.HTTPBadRequest(text="The form is not UTF-8 text.") from None
    return Issue(title=str(fields.get("title", "")).strip(), body=str(fields.get("body", "")).replace("\r\n", "\n"))


async def _again(visit: Visit, issue: Issue, status: int, problem: str) -> web.Response:
    return await asyncio.to_thread(visit.render, "paste.html", status, issue=issue, triage=None, problem=problem)


def _triaged(visit: Visit, issue: Issue) -> web.Response:
    triage = visit.workspace.tracker(visit.repository).preview(visit.sources.pipeline(visit.repository), issue)
    return visit.render("paste.html", issue=issue, triage=triage, problem=None)
