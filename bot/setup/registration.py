"""GitHub's manifest flow: a page on this machine sends the manifest, and GitHub sends back a code for the secrets."""

import asyncio
import json
import secrets
from collections.abc import Callable
from html import escape
from urllib.parse import quote

import msgspec
from aiohttp import web
from msgspec import Struct
from msgspec.structs import replace

from bot.environment import Environment
from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.listening import listening
from bot.setup.manifest import app_manifest

_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="light dark">
<title>Set up tftriage</title><body style="font: 1.1rem/1.5 system-ui; max-width: 38rem; margin: 4rem auto">
<h1>Set up tftriage</h1>{}</body></html>"""
_FORM = """<p>GitHub will show the App's name for you to confirm. The App must belong to the account that owns the
repositories.</p><form method="post"><input type="hidden" name="manifest" value="{manifest}">
<p><button formaction="{organization}">Register it for the organization {owner}</button></p>
<p><button formaction="{personal}">Register it for my own account</button></p></form>"""


class App(Struct, frozen=True):
    id: int
    html_url: str
    pem: str
    webhook_secret: str
    client_id: str
    client_secret: str

    @property
    def install_url(self) -> str:
        return f"{self.html_url}/installations/new"


async def register(environment: Environment, public_url: str, port: int, show: Callable[[str], None]) -> App:
    """Calls `show` with the address to open in a browser, and waits."""
    state = secrets.token_urlsafe()  # also the page's path, so that no other site or user can read it
    owners = list(dict.fromkeys(entry.partition("/")[0] for entry in environment.repos))
    registered: asyncio.Future[App] = asyncio.get_running_loop().create_future()

    async def start(_request: web.Request) -> web.Response:
        new = f"settings/apps/new?state={state}"
        fields = {
            "manifest": json.dumps(app_manifest(public_url, owners, f"{local_url}/registered")),
            "organization": f"{environment.web_url}/organizations/{owners[0]}/{new}",
            "personal": f"{environment.web_url}/{new}",
            "owner": owners[0],
        }
        return _page(_FORM.format_map({name: escape(value) for name, value in fields.items()}))

    async def finish(request: web.Request) -> web.Response:
        if not secrets.compare_digest(request.query.get("state", "").encode(), state.encode()) or registered.done():
            return _page("<p>This registration was not started here.</p>", 403)
        try:
            app = await _exchange(environment, request.query.get("code", ""))
        except GitHubError as error:
            return _page(f"<p>{escape(str(error))}. Reload this page to try again.</p>", 502)
        registered.set_result(app)
        return _page(f'<p>Registered. Now <a href="{escape(app.install_url)}">install the App</a>.</p>')

    application = web.Application()
    application.add_routes([web.get(f"/{state}", start), web.get("/registered", finish)])
    async with listening(application, port) as local_url:
        show(f"{local_url}/{state}")
        return await registered


async def _exchange(environment: Environment, code: str) -> App:
    async with GitHub(replace(environment, app_id=None, github_token=None)) as anonymous:
        answer = await anonymous.api().post(f"/app-manifests/{quote(code, safe='')}/conversions", data=b"")
    return msgspec.convert(answer, App)


def _page(content: str, status: int = 200) -> web.Response:
    return web.Response(status=status, text=_PAGE.format(content), content_type="text/html")
