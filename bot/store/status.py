"""What a repository's maintainers should know of how the bot sees it."""

from msgspec import Struct
from sqlalchemy import Boolean, Column, Connection, Table, Text, select

from bot.store.database import upsert
from bot.store.metadata import metadata, repository_column
from bot.store.repositories import get_repository
from rules.provider.provider import Provider

NOT_A_PROVIDER = "This repository is not a Terraform provider, so nothing is written to it."
SETTINGS_UNKNOWN = "This repository's source has not been read yet. Until its settings are known, nothing is written."

statuses = Table(
    "statuses",
    metadata,
    repository_column(),
    Column("is_provider", Boolean, nullable=False),
    Column("settings_problem", Text),
)


class RepositoryStatus(Struct, frozen=True, kw_only=True):
    settings_problem: str | None = None  # what is wrong with its settings file
    no_writes: str | None = None  # why the bot writes nothing there


def save_status(connection: Connection, repository_id: int, provider: Provider) -> None:
    values = {"is_provider": provider.is_provider, "settings_problem": provider.settings_problem}
    insert = upsert(connection, statuses).values(repository_id=repository_id, **values)
    connection.execute(insert.on_conflict_do_update(index_elements=["repository_id"], set_=values))


def load_status(connection: Connection, repository_id: int) -> RepositoryStatus:
    if row := connection.execute(select(statuses).where(statuses.c.repository_id == repository_id)).first():
        no_writes = None if row.is_provider else NOT_A_PROVIDER
        return RepositoryStatus(settings_problem=row.settings_problem, no_writes=no_writes)
    repository = get_repository(connection, repository_id)
    return RepositoryStatus(no_writes=None if repository and repository.settings else SETTINGS_UNKNOWN)
