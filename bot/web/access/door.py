"""What the routes need to know of a visitor, however they came in."""

from typing import Protocol

from aiohttp import web

from bot.store.repositories import Repository


class Visitor(Protocol):
    login: str | None

    async def find(self, name: str) -> Repository | None:
        """None alike for a repository that is not stored and for one that they may not see."""


class Door(Protocol):
    def admit(self, request: web.Request) -> Visitor:
        """Raises the HTTP error that turns the request away."""
