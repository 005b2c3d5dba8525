"""GitHub's manifest flow: a page on this machine sends the manifest, and GitHub sends back a code for the secrets."""

import asyncio
import json
import secrets
from collections.abc import Callable
from html import escape
from typing import Any
from urllib.parse import quote

import msgspec
import yaml
from aiohttp import web
from msgspec import Struct
from msgspec.structs import replace

from bot.environment import GITHUB_API_URL, Environment
from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.listening import listening

PERMISSIONS = {
    "issues": "write",  # labels, comments and reactions
    "contents": "read",  # cloning, and the push and release events
    "metadata": "read",  # people's roles, and the label and repository events
}
LONGEST_NAME = 34
SUBSCRIPTIONS = ("issues", "issue_comment", "label", "push", "release", "repository")
CLOUD_SQL_URL = "postgresql://USER:PASSWORD@/DATABASE?host=/cloudsql/PROJECT:REGION:INSTANCE"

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
    webhook_secret: str | None = None  # GitHub does not always make one
    client_id: str | None = None
    client_secret: str | None = None

    @property
    def install_url(self) -> str:
        return f"{self.html_url}/installations/new"


def app_manifest(public_url: str, owner: str, redirect_url: str) -> dict[str, Any]:
    """The App that tftriage needs, and no more."""
    return {
        "name": f"tftriage-{owner}"[:LONGEST_NAME],  # names are unique across GitHub, and its form can change this
        "description": "Triages this Terraform provider's issues.",
        "url": public_url,
        "hook_attributes": {"url": f"{public_url}/webhook"},
        "callback_urls": [f"{public_url}/login/callback"],
        "redirect_url": redirect_url,
        # Only the owner's members can sign in with a private App. Strangers who install this one are not served.
        "public": True,
        "default_permissions": PERMISSIONS,
        "default_events": SUBSCRIPTIONS,
    }


async def register(environment: Environment, public_url: str, port: int, show: Callable[[str], None]) -> App:
    """Calls `show` with the address to open in a browser, and waits."""
    state = secrets.token_urlsafe()  # also the page's path, so that no other site or user can read it
    owner = environment.repos[0].partition("/")[0]
    registered: asyncio.Future[App] = asyncio.get_running_loop().create_future()

    async def start(_request: web.Request) -> web.Response:
        new = f"settings/apps/new?state={state}"
        fields = {
            "manifest": json.dumps(app_manifest(public_url, owner, f"{local_url}/registered")),
            "organization": f"{environment.web_url}/organizations/{owner}/{new}",
            "personal": f"{environment.web_url}/{new}",
            "owner": owner,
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


async def set_webhook_secret(environment: Environment, app: App) -> None:
    async with GitHub(replace(environment, app_id=str(app.id), private_key=app.pem)) as github:
        await github.api().patch("/app/hook/config", data={"secret": app.webhook_secret})


def settings_text(environment: Environment, app: App, for_app_engine: bool) -> str:
    """Unquoted and one line a value, which is all that `docker run --env-file` reads."""
    settings = {
        "TFTRIAGE_DRY_RUN": "1",
        "TFTRIAGE_REPOS": ",".join(environment.repos),
        "TFTRIAGE_APP_ID": str(app.id),
        "TFTRIAGE_WEBHOOK_SECRET": app.webhook_secret,
        "TFTRIAGE_CLIENT_ID": app.client_id or "",
        "TFTRIAGE_CLIENT_SECRET": app.client_secret or "",
        "TFTRIAGE_PRIVATE_KEY": "\\n".join(app.pem.splitlines()),
    }
    if environment.api_url != GITHUB_API_URL:
        settings["TFTRIAGE_GITHUB_API_URL"] = environment.api_url
    heading = "# tftriage's secrets. Set TFTRIAGE_DRY_RUN to 0 to let it write to GitHub.\n"
    if for_app_engine:
        return heading + yaml.safe_dump({"env_variables": {"DATABASE_URL": CLOUD_SQL_URL} | settings}, sort_keys=False)
    return heading + "".join(f"{name}={value}\n" for name, value in settings.items())


async def _exchange(environment: Environment, code: str) -> App:
    async with GitHub(replace(environment, app_id=None, github_token=None)) as anonymous:
        answer = await anonymous.api().post(f"/app-manifests/{quote(code, safe='')}/conversions", data=b"")
    return msgspec.convert(answer, App)


def _page(content: str, status: int = 200) -> web.Response:
    return web.Response(status=status, text=_PAGE.format(content), content_type="text/html")
