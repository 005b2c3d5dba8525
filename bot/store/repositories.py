"""The repositories that the bot knows. Times are seconds since the epoch."""

import time
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import JSON, BigInteger, Column, Connection, Float, Integer, Table, Text, select

from bot.common.environment import Environment
from bot.store.database import upsert
from bot.store.metadata import metadata
from rules.label import Conventions, RepositoryLabels
from rules.provider.settings import Settings

repositories = Table(
    "repositories",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),  # the name in lower case, as GitHub compares it
    Column("name", Text, nullable=False),
    Column("github_id", BigInteger, unique=True),
    Column("installation_id", BigInteger),
    Column("labels", JSON, nullable=False, default=[]),
    Column("archived_labels", JSON, nullable=False, default=[]),
    Column("learned_services", JSON, nullable=False, default={}),
    Column("settings", JSON),
    Column("revision", BigInteger, nullable=False, default=0),
    Column("synced_at", Float),
    Column("pushed_at", Float),
    Column("listed_as", Text),
    Column("caught_up_at", Float),
    Column("served_since", Float),
    sqlite_autoincrement=True,  # caches are keyed by id, so a deleted repository's is never used again
)


class Repository(Struct, frozen=True, kw_only=True):
    id: int
    name: str
    github_id: int | None
    installation_id: int | None
    labels: tuple[str, ...]  # the label names that exist on GitHub
    learned_services: dict[str, str]
    settings: Settings | None  # as last read from its source, for when there is no clone or only an old one
    revision: int  # rises with every change to its issues
    synced_at: float | None  # None until the first sync is done
    pushed_at: float | None  # a clone fetched before this is out of date
    archived_labels: tuple[str, ...] = ()  # not among `labels`: they can be neither added nor created
    listed_as: str | None = None  # its entry in TFTRIAGE_REPOS, which keeps it served after a rename
    caught_up_at: float | None = None  # the server has asked for a look at every issue that changed before this
    served_since: float | None = None  # when a server first synced it; older comments hold no commands for us

    @property
    def saved_queries(self) -> dict[str, str]:
        return self.settings.queries if self.settings else {}

    @property
    def conventions(self) -> Conventions:
        return Conventions(existing=self.labels, services=self.learned_services)


def ensure_repository(
    connection: Connection, name: str, github_id: int | None = None, installation_id: int | None = None
) -> Repository:
    """Finds or adds it. GitHub's id decides where it is known, so a rename or transfer keeps the issues."""
    namesake = find_repository(connection, name)
    known = _one(connection, repositories.c.github_id == github_id) if github_id else namesake
    if namesake and namesake != known and (known or namesake.github_id):
        # The name has passed to another repository; the old holder's next event brings its new one.
        update_repository(connection, namesake.id, key=f"{name.lower()}#{namesake.id}")
        namesake = None
    if not (known := known or namesake):
        connection.execute(
            upsert(connection, repositories).values(key=name.lower(), name=name).on_conflict_do_nothing()
        )
        known = find_repository(connection, name)
        assert known
    news = {"name": name if github_id else None, "github_id": github_id, "installation_id": installation_id}
    news = {column: value for column, value in news.items() if value and value != getattr(known, column)}
    owner = known.name.lower().partition("/")[0]
    if github_id and installation_id and name.lower().partition("/")[0] != owner:
        if installation_id == known.installation_id:  # the account was renamed
            news["listed_as"] = known.listed_as or owner
        elif "/" not in (known.listed_as or "/"):  # it was transferred away from the account that is served
            news["listed_as"] = None
    if news or not namesake:
        update_repository(connection, known.id, key=name.lower(), **news)
    return msgspec.structs.replace(known, **news)


def find_repository(connection: Connection, name: str) -> Repository | None:
    return _one(connection, repositories.c.key == name.lower())


def get_repository(connection: Connection, repository_id: int) -> Repository | None:
    return _one(connection, repositories.c.id == repository_id)


def all_repositories(connection: Connection) -> list[Repository]:
    rows = connection.execute(select(repositories).order_by(repositories.c.key))
    return [msgspec.convert(row, Repository, from_attributes=True) for row in rows]


def update_repository(connection: Connection, repository_id: int, /, **columns: Any) -> None:
    connection.execute(repositories.update().where(repositories.c.id == repository_id).values(columns))


def save_labels(connection: Connection, repository_id: int, repository_labels: RepositoryLabels) -> None:
    update_repository(
        connection, repository_id, labels=repository_labels.existing, archived_labels=repository_labels.archived
    )


def save_settings(connection: Connection, repository_id: int, settings: Settings) -> None:
    update_repository(connection, repository_id, settings=msgspec.to_builtins(settings))


def note_push(connection: Connection, repository_id: int) -> None:
    update_repository(connection, repository_id, pushed_at=time.time())


def delete_repository(connection: Connection, repository_id: int) -> None:
    connection.execute(repositories.delete().where(repositories.c.id == repository_id))


def next_revision(connection: Connection, repository_id: int) -> int:
    """The row stays locked until commit, so revisions become visible in order and a catch-up skips none."""
    bump = repositories.update().where(repositories.c.id == repository_id).values(revision=repositories.c.revision + 1)
    revision: int = connection.execute(bump.returning(repositories.c.revision)).scalar_one()
    return revision


def _one(connection: Connection, condition: Any) -> Repository | None:
    row = connection.execute(select(repositories).where(condition)).first()
    return msgspec.convert(row, Repository, from_attributes=True) if row else None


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
