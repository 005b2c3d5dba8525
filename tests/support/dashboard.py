"""The dashboard as its visitors meet it."""

from contextlib import asynccontextmanager

import aiohttp
from msgspec.structs import replace
from yarl import URL

from bot.demo.example import REPOSITORY
from bot.store.issues import known_since, save_readings, save_triages
from bot.store.repositories import find_repository
from rules.issue import Case, Issue
from rules.triage import Reading, Triage

HOME = f"/repos/{REPOSITORY}"
HOSTILE = "=1+1 <img src=x onerror=alert(1)> \"'><script>alert(2)</script> {{7*7}} | @everyone [a](javascript:alert(3))"


@asynccontextmanager
async def client(url, **options):
    """Keeps cookies, as a browser does."""
    async with aiohttp.ClientSession(url, cookie_jar=aiohttp.CookieJar(unsafe=True), **options) as session:
        yield session


async def sign_in(session, github, login, back_to=HOME):
    session.cookie_jar.update_cookies({"user_session": login}, URL(github.web_url))
    return await session.get("/login", params={"next": back_to})


async def page(session, path, status=200, **options):
    response = await session.get(path, **options)
    assert response.status == status, await response.text()
    return await response.text()


def change(world, function, *arguments, **options):
    with world.server.workspace.database.writing() as connection:
        function(connection, find_repository(connection, REPOSITORY).id, *arguments, **options)


def stored_in(server):
    with server.workspace.database.reading() as connection:
        return find_repository(connection, REPOSITORY)


def plant(world, reports):
    """Stores issues 10, 11 and so on, each with a state, a report and a fix."""
    for number, (state, report, fix) in enumerate(reports, 10):
        issue = Issue(number=number, title=f"Planted {number}", state=state)
        known = world.read(lambda connection: next(known_since(connection, stored_in(world.server).id, 0)))[2]
        change(world, save_readings, [Reading(Case(issue), report, replace(known, number=number))])
        change(world, save_triages, [(issue, Triage(report=report, fix=fix))])
