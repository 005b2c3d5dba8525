"""`tftriage setup`."""

import asyncio
import json
import os
import secrets
import webbrowser
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import click
import msgspec
import yaml
from aiohttp import web
from msgspec import Struct
from msgspec.structs import replace

from bot.common.environment import GITHUB_API_URL, SETTINGS_FILE, Environment, read_environment, repos_of
from bot.common.listening import listening
from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.intake.server.validate_config import REPOS_ENTRY


def _public_url(text: str) -> str:
    url = text.strip().rstrip("/").removesuffix("/webhook")
    parts = urlsplit(url if "://" in url else f"https://{url}")
    if parts.scheme not in {"https", "http"} or not parts.hostname or parts.query or parts.fragment or " " in url:
        raise click.BadParameter("give the address at which GitHub can reach the server, as https://HOST")
    return parts.geturl()


def _repos(text: str) -> str:
    if not repos_of(text) or not all(REPOS_ENTRY.fullmatch(entry) for entry in repos_of(text)):
        raise click.BadParameter("give OWNER/NAME or OWNER, or several with commas between")
    return text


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


@click.command()
@click.option("--url", type=_public_url, metavar="URL", prompt="The server's public URL", help="As GitHub reaches it.")
@click.option("--repos", type=_repos, metavar="OWNER/NAME,...", prompt="Repositories (OWNER/NAME)", help="To serve.")
@click.option("--output", type=click.Path(path_type=Path), help=f"Instead of {SETTINGS_FILE} in TFTRIAGE_HOME.")
@click.option("--app-engine", is_flag=True, help="Write secrets.yaml, which app.yaml includes.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="For the local page, to forward it over SSH.")
@click.option("--browser/--no-browser", default=True, help="Open the page, or only print its address.")
def command(url: str, repos: str, output: Path | None, app_engine: bool, port: int, browser: bool) -> None:
    """Register a GitHub App with the least permissions, and write its settings to a file that only you can read."""
    environment = replace(read_environment(), repos=repos_of(repos))
    usual = environment.home / SETTINGS_FILE
    file = output or (Path("secrets.yaml") if app_engine else usual)

    def show(address: str) -> None:
        click.echo(f"Open this page to register the App: {address}")
        if browser:
            asyncio.get_running_loop().run_in_executor(None, webbrowser.open, address)

    try:
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        # Before registering, since GitHub hands the key over only once.
        with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as private:
            try:
                registered = asyncio.run(register(environment, url, port, show))
            except BaseException:
                file.unlink()
                raise
            app = replace(registered, webhook_secret=registered.webhook_secret or secrets.token_hex(32))
            private.write(settings_text(environment, app, app_engine))
    except FileExistsError:
        raise click.ClickException(f"{file} exists, and may hold a key. Move it away, or use --output.") from None
    except OSError as error:
        raise click.ClickException(str(error)) from None

    if not registered.webhook_secret:
        try:
            asyncio.run(set_webhook_secret(environment, app))
        except GitHubError as error:
            click.echo(f"The webhook has no secret yet ({error}).")
            click.echo(f"In the App's settings on GitHub, set it to TFTRIAGE_WEBHOOK_SECRET from {file}.")
    if app_engine:
        start = "Fill in DATABASE_URL there and the Cloud SQL instance in app.yaml, then run `gcloud app deploy`."
    elif file.absolute() == usual:
        start = "Run `tftriage doctor`, then `tftriage serve`. Every command reads that file."
    else:
        start = f"Pass it to Docker with --env-file or Compose's env_file, or move it to {usual}."
    click.echo(f"Wrote {file}.\n1. Install the App: {app.install_url}\n2. {start}")
    click.echo("3. It starts in dry-run. When you like what it would do, set TFTRIAGE_DRY_RUN to 0 and restart it.")
