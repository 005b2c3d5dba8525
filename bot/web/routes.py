"""Every address of the dashboard. None reaches a repository except through `_visit`."""

import asyncio
from collections.abc import Callable

from aiohttp import web

from bot.store.asynchronous import AsyncDatabase
from bot.store.repositories import Repository, all_repositories
from bot.web import api
from bot.web.access.door import Door, Visitor
from bot.web.guard import Handler, guarded
from bot.web.overviews import Overviews
from bot.web.pages import activity, issue, overview, panics, paste, search
from bot.web.rendering import ASSETS, html, json
from bot.web.sources import Sources
from bot.web.visit import Visit
from bot.workspace import Workspace

Page = Callable[[Visit], web.Response]

PAGES_AT_ONCE = 3  # the other threads and database connections are for the webhook and the workers

_REPOSITORY = r"/repos/{owner:[A-Za-z0-9_-]+}/{name:\.*[A-Za-z0-9_-][A-Za-z0-9_.-]*}"
_ISSUE = "/issues/{number:[0-9]{1,15}}"
PAGES: dict[str, Page] = {
    _REPOSITORY: overview.show,
    f"{_REPOSITORY}/": overview.show,
    f"{_REPOSITORY}/issues": search.results,
    f"{_REPOSITORY}{_ISSUE}": issue.show,
    f"{_REPOSITORY}/lists/{{key}}": search.worklist,
    f"{_REPOSITORY}/panics": panics.show,
    f"{_REPOSITORY}/activity": activity.show,
    f"{_REPOSITORY}/paste": paste.form,
    f"/api{_REPOSITORY}/issues": api.search,
    f"/api{_REPOSITORY}{_ISSUE}": api.issue,
}


class Dashboard:
    def __init__(self, workspace: Workspace, door: Door, sources: Sources) -> None:
        self._workspace = workspace
        self._door = door
        self._sources = sources
        self._overviews = Overviews(workspace)
        self._threads = asyncio.Semaphore(PAGES_AT_ONCE)
        self._pastes = paste.Pastes()

    def routes(self) -> list[web.RouteDef]:
        handlers: dict[str, Handler] = {
            "/": self._front_page,
            "/api/repos": self._list_repositories,
            "/static/{name}": _asset,
            **{path: self._in_thread(page) for path, page in PAGES.items()},
            "/{area:repos|api}/{rest:.*}": self._nothing,
        }
        reads = [web.get(path, guarded(handler)) for path, handler in handlers.items()]
        return [web.post(f"{_REPOSITORY}/paste", guarded(self._paste)), *reads]

    def _in_thread(self, page: Page) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            visit = await self._visit(request)
            async with self._threads:
                return await asyncio.to_thread(page, visit)

        return handle

    async def _visit(self, request: web.Request) -> Visit:
        visitor = self._door.admit(request)
        repository = await visitor.find(f"{request.match_info['owner']}/{request.match_info['name']}")
        if not repository:
            raise web.HTTPNotFound(text="No repository of this name is here, or you cannot read it.")
        return Visit(request, visitor.login, repository, self._workspace, self._sources, self._overviews)

    async def _paste(self, request: web.Request) -> web.Response:
        return await self._pastes.triage(await self._visit(request))

    async def _front_page(self, request: web.Request) -> web.Response:
        visitor = self._door.admit(request)
        repositories = await self._visible(visitor)
        if len(repositories) == 1 and "all" not in request.query:
            return web.Response(status=302, headers={"Location": f"/repos/{repositories[0].name}"})
        return html("repositories.html", repositories=repositories, login=visitor.login)

    async def _list_repositories(self, request: web.Request) -> web.Response:
        return json({"repositories": [each.name for each in await self._visible(self._door.admit(request))]})

    async def _nothing(self, request: web.Request) -> web.Response:
        self._door.admit(request)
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
