"""Choosing among the repositories in the database."""

import click

from bot.store.database import Database
from bot.store.repositories import Repository, all_repositories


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
