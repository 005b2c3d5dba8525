"""Every address of the dashboard, and what each answer passes through. Only `_visit` reaches a repository."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from http import HTTPStatus

import structlog
from aiohttp import web
from sqlalchemy.exc import SQLAlchemyError

from bot.common.logs import describe
from bot.github.errors import GitHubError, Refused
from bot.store.asynchronous import AsyncDatabase
from bot.store.repositories import Repository, all_repositories
from bot.triage.workspace import Workspace
from bot.web.access import Authenticator, Visitor
from bot.web.clones import ProviderClones
from bot.web.pages import activity, issue, overview, paste, search
from bot.web.rendering import ASSETS, html, json
from bot.web.visit import Overviews, Visit
from rules.issue import Issue

Handler = Callable[[web.Request], Awaitable[web.Response]]
Page = Callable[[Visit], web.Response]

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self';"
        " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # addresses hold the names of private repositories
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
PAGES_AT_ONCE = 3  # the other threads and database connections are for the webhook and the workers

_REPOSITORY = r"/repos/{owner:[A-Za-z0-9_-]+}/{name:\.*[A-Za-z0-9_-][A-Za-z0-9_.-]*}"
_ISSUE = "/issues/{number:[0-9]{1,15}}"
PAGES: dict[str, Page] = {
    _REPOSITORY: overview.show,
    f"{_REPOSITORY}/": overview.show,
    f"{_REPOSITORY}/issues": search.results,
    f"{_REPOSITORY}{_ISSUE}": issue.show,
    f"{_REPOSITORY}/lists/{{key}}": search.worklist,
    f"{_REPOSITORY}/panics": overview.panic_sites,
    f"{_REPOSITORY}/errors": overview.framework_errors,
    f"{_REPOSITORY}/activity": activity.show,
    f"{_REPOSITORY}/backtest": activity.backtest,
    f"{_REPOSITORY}/paste": paste.form,
    f"/api{_REPOSITORY}/issues": search.as_json,
    f"/api{_REPOSITORY}{_ISSUE}": issue.as_json,
}

# What an error page shows of the request that failed.
_LOGIN = web.RequestKey[str | None]("login")
_PASTED = web.RequestKey[Issue]("pasted")

log = structlog.get_logger()


class Dashboard:
    def __init__(self, workspace: Workspace, authenticator: Authenticator, clones: ProviderClones) -> None:
        self._workspace = workspace
        self._authenticator = authenticator
        self._clones = clones
        self._overviews = Overviews(workspace)
        self._threads = asyncio.Semaphore(PAGES_AT_ONCE)
        self._pastes = paste.Pastes()

    def routes(self) -> list[web.RouteDef]:
        handlers: dict[str, Handler] = {
            "/": self._front_page,
            "/api/repos": self._list_repositories,
            "/static/{name}": _asset,
            **{path: self._in_thread(page) for path, page in PAGES.items()},
        }
        reads = [web.get(path, guarded(handler)) for path, handler in handlers.items()]
        pastes = web.post(f"{_REPOSITORY}/paste", guarded(self._paste))
        return [pastes, *reads, web.route("*", "/{rest:.*}", guarded(self._unknown_address))]

    def _in_thread(self, page: Page) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            visit = await self._visit(request)
            async with self._threads:
                return await asyncio.to_thread(page, visit)

        return handle

    async def _visitor(self, request: web.Request) -> Visitor:
        visitor = await self._authenticator.authenticate(request)
        request[_LOGIN] = visitor.login
        return visitor

    async def _visit(self, request: web.Request) -> Visit:
        visitor = await self._visitor(request)
        name = f"{request.match_info['owner']}/{request.match_info['name']}"
        if not (repository := await visitor.find(name)):
            raise web.HTTPNotFound(text="No repository of this name is here, or you cannot read it.")
        sees_code = await visitor.may_read_code(name)
        return Visit(request, visitor.login, sees_code, repository, self._workspace, self._clones, self._overviews)

    async def _paste(self, request: web.Request) -> web.Response:
        pasted = request[_PASTED] = await paste.read_form(request)  # first, so that any refusal can hand it back
        return await self._pastes.triage(await self._visit(request), pasted)

    async def _front_page(self, request: web.Request) -> web.Response:
        visitor = await self._visitor(request)
        repositories = await self._visible(visitor)
        if len(repositories) == 1 and "all" not in request.query:
            return web.Response(status=302, headers={"Location": f"/repos/{repositories[0].name}"})
        return html("repositories.html", repositories=repositories, login=visitor.login)

    async def _list_repositories(self, request: web.Request) -> web.Response:
        return json({"repositories": [each.name for each in await self._visible(await self._visitor(request))]})

    async def _unknown_address(self, request: web.Request) -> web.Response:
        with suppress(web.HTTPError):  # signing in would not make the page exist
            await self._visitor(request)
        raise web.HTTPNotFound(text="There is no such page.")

    async def _visible(self, visitor: Visitor) -> list[Repository]:
        stored = await AsyncDatabase(self._workspace.database).read(all_repositories)
        found = await asyncio.gather(*map(visitor.find, sorted({each.name.lower() for each in stored})))
        return [each for each in found if each]


async def _asset(request: web.Request) -> web.Response:
    if request.match_info["name"] not in ASSETS:
        raise web.HTTPNotFound(text="There is no such file.")
    body, kind = ASSETS[request.match_info["name"]]
    return web.Response(body=body, content_type=kind, charset="utf-8", headers={"Cache-Control": "max-age=604800"})


def guarded(handler: Handler) -> Handler:
    """Refuses forms from other sites, words errors as pages or JSON, and adds the security headers."""

    async def handle(request: web.Request) -> web.Response:
        try:
            if request.method == "POST" and _is_cross_site(request):
                raise web.HTTPForbidden(text="This form was sent from another site.")
            response = await handler(request)
        except web.HTTPError as error:
            response = _error(request, error.status, error.text or "")
        except (GitHubError, SQLAlchemyError) as error:
            response = _failure(request, error)
        response.headers.update(HEADERS | dict(response.headers))
        return response

    return handle


def _is_cross_site(request: web.Request) -> bool:
    """A request with neither header comes from no browser, and so carries nobody else's cookies."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site != "same-origin"
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.host


def _failure(request: web.Request, error: Exception) -> web.Response:
    if isinstance(error, Refused) and error.status == 401:
        return _error(request, 401, "GitHub does not accept this token.")
    log.warning("dashboard_unavailable", error=describe(error))
    if isinstance(error, GitHubError):
        return _error(request, 503, "GitHub cannot confirm your access just now. Please try again shortly.")
    return _error(request, 503, "The database is unavailable. Please try again shortly.")


def _error(request: web.Request, status: int, message: str) -> web.Response:
    if request.path.startswith("/api/"):
        response = json({"message": message}, status)
    elif status == 401:
        response = html("sign_in.html", status, back_to=request.raw_path, pasted=request.get(_PASTED))
    else:
        shown = {"heading": HTTPStatus(status).phrase, "login": request.get(_LOGIN), "pasted": request.get(_PASTED)}
        response = html("error.html", status, problem=message, **shown)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
