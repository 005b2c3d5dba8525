"""Who is asking, and which repositories they may see. `login.py` answers that on a server."""

from typing import Protocol

from aiohttp import web

from bot.store.asynchronous import AsyncDatabase
from bot.store.database import Database
from bot.store.repositories import Repository, find_repository


class Visitor(Protocol):
    login: str | None

    async def find(self, name: str) -> Repository | None:
        """None alike for a repository that is not stored and for one that they may not see."""

    async def may_read_code(self, name: str) -> bool:
        """Of a repository that they have found."""


class Authenticator(Protocol):
    async def authenticate(self, request: web.Request) -> Visitor:
        """Raises the HTTP error that turns the request away."""


class LocalVisitor:
    """The person at this machine, who needs no login and sees every repository. It is its own Authenticator."""

    login: str | None = None

    def __init__(self, database: Database) -> None:
        self._database = AsyncDatabase(database)

    async def authenticate(self, request: web.Request) -> Visitor:
        if not is_local(request):  # any site can point a name of its own at 127.0.0.1, and then read the answers
            raise web.HTTPForbidden(text="This dashboard answers only as `127.0.0.1` or `localhost`.")
        return self

    async def find(self, name: str) -> Repository | None:
        return await self._database.read(find_repository, name)

    async def may_read_code(self, name: str) -> bool:
        return True


def is_local(request: web.Request) -> bool:
    """On any port, so that a forwarded one works."""
    name, _, port = request.headers.get("Host", "").lower().partition(":")
    return name in ("127.0.0.1", "localhost") and (not port or port.isdecimal())
