"""Triaging a pasted report against the stored issues. Nothing is stored or written."""

import asyncio

from aiohttp import web

from bot.web.pages.issue import evidence_of
from bot.web.visit import Visit
from rules.issue import Issue
from rules.reading.links import log_links

MAX_TEXT = 1_000_000  # characters: fifteen times the longest issue that GitHub takes
# A character takes up to twelve bytes in a form, so no text within the limit is refused for its encoding.
MAX_FORM = 12 * MAX_TEXT + 100
MAX_WAITING = 4

TOO_LONG = f"A pasted report can have at most {MAX_TEXT:,} characters. `tftriage check` reads longer ones."


def form(visit: Visit) -> web.Response:
    return _page(visit, Issue(title=""))


async def read_form(request: web.Request) -> Issue:
    if request.content_type != "application/x-www-form-urlencoded":
        raise web.HTTPUnsupportedMediaType(text="Send `title` and `body` as a form.")
    try:
        fields = await request.clone(client_max_size=MAX_FORM).post()
    except web.HTTPRequestEntityTooLarge:
        raise web.HTTPRequestEntityTooLarge(MAX_FORM, text=f"{TOO_LONG} Go back to find your text.") from None
    except (LookupError, ValueError):
        raise web.HTTPBadRequest(text="The form is not UTF-8 text.") from None
    return Issue(title=str(fields.get("title", "")).strip(), body=str(fields.get("body", "")).replace("\r\n", "\n"))


class Pastes:
    """One at a time, since they share the analysis processes with real issues."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._waiting = 0

    async def triage(self, visit: Visit, pasted: Issue) -> web.Response:
        if refusal := self._refusal(pasted):
            return await asyncio.to_thread(_page, visit, pasted, *refusal)
        self._waiting += 1
        try:
            async with self._turn:
                if visit.clones.fetch:
                    await visit.clones.fetch(visit.repository)
                return await asyncio.to_thread(_triaged, visit, pasted)
        finally:
            self._waiting -= 1

    def _refusal(self, pasted: Issue) -> tuple[int, str] | None:
        if (length := len(pasted.title) + len(pasted.body)) > MAX_TEXT:
            return 413, f"This has {length:,} characters. {TOO_LONG}"
        if not (pasted.title or pasted.body.strip()):
            return 400, "Paste a report first."
        if self._waiting >= MAX_WAITING:
            return 429, "Other reports are being read. Please try again in a moment."
        return None


def _triaged(visit: Visit, pasted: Issue) -> web.Response:
    triage = visit.workspace.stored_issues(visit.repository).preview(visit.clones.pipeline(visit.repository), pasted)
    response = _page(visit, pasted, triage=triage, unread_links=log_links(pasted), **evidence_of(visit, triage))
    # Without JavaScript this is the answer to a POST, which Back can show again only from the browser's own cache.
    response.headers["Cache-Control"] = "private, no-cache"
    return response


def _page(visit: Visit, pasted: Issue, status: int = 200, problem: str | None = None, **result: object) -> web.Response:
    return visit.render(
        "paste.html", status, pasted=pasted, problem=problem, limit=MAX_TEXT, too_long=TOO_LONG, **result
    )
