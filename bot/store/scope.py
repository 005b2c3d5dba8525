"""Which repositories the server works for."""

from sqlalchemy import Connection

from bot.common.environment import Environment
from bot.store.repositories import Repository, all_repositories, ensure_repository, update_repository


def is_served(environment: Environment, repository: Repository) -> bool:
    """One that TFTRIAGE_REPOS names in full stays served when it is renamed or transferred."""
    return environment.serves(repository.name) or repository.listed_as in environment.repos


def served_repositories(connection: Connection, environment: Environment) -> list[Repository]:
    return [repository for repository in all_repositories(connection) if is_served(environment, repository)]


def take_on(
    connection: Connection, name: str, github_id: int | None, installation_id: int | None, listed_as: str | None = None
) -> Repository:
    repository = ensure_repository(connection, name, github_id, installation_id)
    if listed_as and listed_as != repository.listed_as:
        update_repository(connection, repository.id, listed_as=listed_as)
    return repository
