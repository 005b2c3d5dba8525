"""`tftriage setup`."""

import asyncio
import os
import secrets
import webbrowser
from pathlib import Path
from urllib.parse import urlsplit

import click
from msgspec.structs import replace

from bot.environment import SETTINGS_FILE, read_environment, repos_of
from bot.github.errors import GitHubError
from bot.server.validate_config import REPOS_ENTRY
from bot.setup.registration import register, set_webhook_secret, settings_text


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
