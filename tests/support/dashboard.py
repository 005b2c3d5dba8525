"""The dashboard as its visitors meet it."""

from contextlib import asynccontextmanager

import aiohttp
from yarl import URL

from bot.demo.example import REPOSITORY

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
