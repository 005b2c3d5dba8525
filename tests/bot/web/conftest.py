import os
import shutil
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import Error, async_playwright

from bot.web.hosting import local_dashboard
from tests.support.dashboard import HOSTILE, client
from tests.support.fake_github.endpoints.login import Login
from tests.support.server import FIXED_CRASH, PLAIN_BUG, PRESENT_CRASH, SAME_CRASH

CHROMIUM_OPTIONS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def login(github):
    return Login(github)


@pytest.fixture
def serve(world, login):
    """Starts the server with the App's login configured."""

    @asynccontextmanager
    async def serving(**changes):
        async with world.serve(**login.settings | changes) as server:
            login.callback_url = f"{server.url}/login/callback"
            yield server

    return serving


@pytest.fixture
async def server(world, serve):
    """Issues 1 and 2 are one fixed crash, 3 is a crash still present, 4 a plain bug, and 5 has a hostile title."""
    async with serve() as running:
        for example in (FIXED_CRASH, SAME_CRASH, PRESENT_CRASH, PLAIN_BUG):
            world.open(example)
        world.repository.open_issue(HOSTILE, PRESENT_CRASH.body, labels=['<b>"bold"</b>'])
        await world.settle()
        yield running


@pytest.fixture
async def local_url(server):
    async with local_dashboard(server.workspace) as url:
        yield url


@pytest.fixture
async def local(local_url):
    async with client(local_url) as session:
        yield session


@pytest.fixture
async def browser():
    path = os.environ.get("TFTRIAGE_TEST_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    async with async_playwright() as playwright:
        try:
            launched = await playwright.chromium.launch(executable_path=path, args=CHROMIUM_OPTIONS)
        except Error as error:
            how = "Put `chromium` on PATH, name it in TFTRIAGE_TEST_CHROMIUM, or run `playwright install chromium`."
            pytest.fail(f"Chromium cannot be started. {how}\n{error}", pytrace=False)
        yield launched
        await launched.close()
