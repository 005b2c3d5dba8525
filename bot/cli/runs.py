"""What `sweep --apply` and `undo` share: reaching GitHub, and saying what was written."""

from collections import Counter
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

import click

from bot.environment import Environment
from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.store.asynchronous import AsyncDatabase
from bot.store.repositories import Repository, ensure_repository
from bot.workspace import Workspace
from rules.actions import actions
from rules.actions.actions import Action

_WORDS: dict[type[Action], tuple[str, str]] = {
    actions.CreateLabel: ("label", "created"),
    actions.AddLabels: ("label", "added"),
    actions.RemoveLabel: ("label", "removed"),
    actions.DeleteLabel: ("label", "deleted"),
    actions.PostComment: ("comment", "posted"),
    actions.EditComment: ("comment", "edited"),
    actions.DeleteComment: ("comment", "deleted"),
}


def require_credentials(environment: Environment) -> None:
    if not GitHub(environment).has_credentials:
        raise click.ClickException("Set TFTRIAGE_GITHUB_TOKEN, or TFTRIAGE_APP_ID and TFTRIAGE_PRIVATE_KEY.")


@asynccontextmanager
async def connected(workspace: Workspace, repository: Repository) -> AsyncIterator[tuple[GitHub, Repository]]:
    """With the repository as GitHub knows it, which one loaded from a file is not yet."""
    try:
        async with GitHub(workspace.environment, workspace.database) as github:
            found = await github.find_repository(repository.name)
            database = AsyncDatabase(workspace.database)
            yield github, await database.write(ensure_repository, found.name, found.github_id, found.installation_id)
    except GitHubError as error:
        raise click.ClickException(str(error)) from None


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def tally(writes: Iterable[Action], dry_run: bool) -> str:
    counts: Counter[type[Action]] = Counter()
    for write in writes:
        counts[type(write)] += len(write.names) if isinstance(write, actions.AddLabels) else 1
    done = ", ".join(f"{counted(counts[kind], noun)} {verb}" for kind, (noun, verb) in _WORDS.items() if counts[kind])
    if dry_run:
        return f"dry run, so nothing was written{f'; otherwise {done}' if done else ''}"
    return done or "nothing was written"


def fail_if_any(failed: list[int]) -> None:
    if failed:
        raise click.ClickException(f"{counted(len(failed), 'issue')} could not be done. Run this again to go on.")
