"""Opening SQLite or PostgreSQL, with the schema brought up to date."""

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import ClickException
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, func, inspect, make_url, select
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from bot.common.logs import reason_of

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql

MIGRATIONS = Path(__file__).parent / "migrations"

_MIGRATION_LOCK = int.from_bytes(b"tftriage")
_URL_FORMS = "DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/NAME or sqlite:////PATH/TO/FILE."


class UnusableDatabase(ClickException):
    """Worded for the operator; every command prints it as one line."""


class Database:
    """Blocking and safe to share between threads. Store functions take the connection that these methods give."""

    def __init__(self, url: str) -> None:
        try:
            parsed = make_url(url)
        except (ArgumentError, ValueError):
            raise UnusableDatabase(_URL_FORMS) from None
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        # SQLite's own wait for its one writer sleeps up to 100 ms at a time; this lock is handed over at once.
        self._writer = threading.RLock() if self.is_sqlite else nullcontext()
        try:
            self.engine = _sqlite_engine(parsed) if self.is_sqlite else _postgresql_engine(parsed)
            self._migrate()
        except (DBAPIError, OSError) as error:
            raise UnusableDatabase(f"The database cannot be opened: {reason_of(error)}") from None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self.engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction."""
        with self._writer, self.engine.begin() as connection:
            if self.is_sqlite:  # a deferred transaction that reads and then writes fails at once instead of waiting
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self) -> None:
        revisions = sorted(file.name.partition("_")[0] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))
        with self.reading() as connection:
            migrated = inspect(connection).has_table("alembic_version")
            current = migrated and connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        if current == revisions[-1]:
            return
        if current and current not in revisions:
            raise UnusableDatabase(f"A newer tftriage wrote this database (schema {current}). Upgrade tftriage.")

        from alembic import command, config  # slow to import, and seldom needed

        settings = config.Config()
        settings.set_main_option("script_location", "bot.store:migrations")
        with self.writing() as connection:
            if not self.is_sqlite:  # replicas that start together take turns, and the later ones find nothing to do
                connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            settings.attributes["connection"] = connection
            command.upgrade(settings, "head")


def upsert(connection: Connection, table: Table) -> "sqlite.Insert | postgresql.Insert":
    """An insert that has `on_conflict_do_update` and `on_conflict_do_nothing`, which both databases spell alike."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql  # slow to import

    return postgresql.insert(table)


def _sqlite_engine(url: URL) -> Engine:
    if "GAE_INSTANCE" in os.environ:
        raise UnusableDatabase("App Engine wipes its disk, and SQLite with it. Set DATABASE_URL to PostgreSQL.")
    if not url.database or url.database == ":memory:":
        raise UnusableDatabase(_URL_FORMS)
    file = Path(url.database)
    file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    if not file.exists():  # opening and closing an existing one would drop this process's locks on it
        file.touch(mode=0o600)
    for suffix in ("", "-wal", "-shm"):  # SQLite gives new ones the database's own mode
        with suppress(FileNotFoundError, PermissionError):
            file.with_name(file.name + suffix).chmod(0o600)
    engine = create_engine(url, hide_parameters=True, connect_args={"timeout": 30, "isolation_level": None})

    @event.listens_for(engine, "connect")
    def prepare(connection: Any, _record: object) -> None:
        with file.with_name(f"{file.name}-lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # two processes that switch a new file to WAL at once fail, not wait
            connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")

    return engine


def _postgresql_engine(url: URL) -> Engine:
    if url.get_backend_name() not in {"postgresql", "postgres"}:
        raise UnusableDatabase(_URL_FORMS)
    patience = {"connect_timeout": "5", "tcp_user_timeout": "15000"}  # a server that vanished must not hang a thread
    url = url.set(drivername="postgresql+psycopg", query=patience | dict(url.query))
    engine = create_engine(url, hide_parameters=True, pool_pre_ping=True)

    @event.listens_for(engine, "connect")
    def prepare(connection: Any, _record: object) -> None:
        connection.execute("SET idle_in_transaction_session_timeout = '30s'")  # frees a frozen replica's row locks
        connection.commit()

    return engine
