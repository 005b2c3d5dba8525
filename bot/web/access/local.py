"""No login, for the person at this machine."""

from aiohttp import web

from bot.store.asynchronous import AsyncDatabase
from bot.store.database import Database
from bot.store.repositories import Repository, find_repository


def is_local(request: web.Request) -> bool:
    """On any port, so that a forwarded one works."""
    name, _, port = request.headers.get("Host", "").lower().partition(":")
    return name in ("127.0.0.1", "localhost") and (not port or port.isdecimal())


class LocalDoor:
    """It is its own only visitor."""

    login: str | None = None

    def __init__(self, database: Database) -> None:
        self._database = AsyncDatabase(database)

    def admit(self, request: web.Request) -> "LocalDoor":
        if not is_local(request):  # any site can point a name of its own at 127.0.0.1, and then read the answers
            raise web.HTTPForbidden(text="This dashboard answers only as `127.0.0.1` or `localhost`.")
        return self

    async def find(self, name: str) -> Repository | None:
        return await self._database.read(find_repository, name)
