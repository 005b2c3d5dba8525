"""Reaching GitHub from a command."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import click

from bot.common.environment import Environment
from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.store.asynchronous import AsyncDatabase
from bot.store.database import Database
from bot.store.repositories import Repository, all_repositories, ensure_repository
from bot.triage.workspace import Workspace


def require_credentials(environment: Environment, alternative: str = "") -> None:
    if not GitHub(environment).has_credentials:
        advice = "Set TFTRIAGE_GITHUB_TOKEN, or TFTRIAGE_APP_ID and TFTRIAGE_PRIVATE_KEY"
        raise click.ClickException(f"{advice}; or {alternative}." if alternative else f"{advice}.")


@asynccontextmanager
async def connected(workspace: Workspace, name: str) -> AsyncIterator[tuple[GitHub, Repository]]:
    """With the repository as GitHub knows it, which one loaded from a file is not yet."""
    try:
        async with GitHub(workspace.environment, workspace.database) as github:
            found = await github.find_repository(name)
            database = AsyncDatabase(workspace.database)
            yield github, await database.write(ensure_repository, found.name, found.github_id, found.installation_id)
    except GitHubError as error:
        raise click.ClickException(str(error)) from None


def stored_repository(database: Database, name: str | None) -> Repository:
    """The one named, or the only one there is."""
    with database.reading() as connection:
        stored = all_repositories(connection)
    matching = [repository for repository in stored if not name or repository.name.lower() == name.lower()]
    if len(matching) == 1:
        return matching[0]
    if matching:
        raise click.UsageError(f"Choose with --repo among {', '.join(repository.name for repository in stored)}.")
    raise click.ClickException(f"No issues are stored yet. Run `tftriage sync --repo {name or 'OWNER/NAME'}` first.")
