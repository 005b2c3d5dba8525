"""Reaching GitHub from a command."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import click

from bot.environment import Environment
from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.store.asynchronous import AsyncDatabase
from bot.store.repositories import Repository, ensure_repository
from bot.workspace import Workspace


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
