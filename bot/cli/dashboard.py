"""`tftriage dashboard`."""

import asyncio
import os
import signal
from contextlib import closing
from pathlib import Path

import click

from bot.cli.options import RepositoryName, find_clone
from bot.cli.repositories import stored_repository
from bot.common.environment import read_environment
from bot.store.repositories import all_repositories
from bot.triage.workspace import Workspace
from bot.web.hosting import local_dashboard

DEFAULT_PORT = 8081  # beside the server's


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, show_default=True, help="0 is any free one."
)
@click.option(
    "--source",
    metavar="DIR|URL",
    help="A clone of the provider, for its releases and for pasted reports. Default: the cache's, if there is one.",
)
@click.option("--no-source", is_flag=True, help="Give pasted reports only the answers that need no source.")
@click.option("--repo", type=RepositoryName(), help="Whose clone --source is, when several repositories are stored.")
def command(port: int, source: str | None, no_source: bool, repo: str | None) -> None:
    """Serve the dashboard of the stored issues on 127.0.0.1, with no login."""
    environment = read_environment()
    with closing(Workspace(environment)) as workspace:
        clones: dict[int, Path | None] = {}
        if source:
            repository = stored_repository(workspace.database, repo)
            clones[repository.id] = find_clone(environment, repository.name, source, no_source)
        elif no_source:
            with workspace.database.reading() as connection:
                clones = {repository.id: None for repository in all_repositories(connection)}
        asyncio.run(serve_dashboard(workspace, port, clones))


async def serve_dashboard(workspace: Workspace, port: int, clones: dict[int, Path | None] | None = None) -> None:
    stop = asyncio.Event()
    for each in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(each, stop.set)
    try:
        async with local_dashboard(workspace, port, clones) as url:
            click.echo(f"The dashboard is at {url} until you press Ctrl-C.")
            await stop.wait()
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise click.ClickException(f"Cannot listen on port {port}: {reason}. Choose one with --port.") from None
