"""TFTRIAGE_HOME as the workflow's cache, which pull requests from forks can restore."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import structlog
from msgspec.structs import replace

from bot.common.environment import DATABASE_FILE, Environment
from bot.store.database import Database, UnusableDatabase
from bot.store.redaction import redact_issues
from bot.store.repositories import all_repositories

log = structlog.get_logger()


@contextmanager
def working_copy(environment: Environment) -> Iterator[Environment]:
    """A run works on a private copy of the database. Only what is left after redaction goes back to the home.

    A database that DATABASE_URL names elsewhere is in no cache, and is used as it is.
    """
    cached = environment.home / DATABASE_FILE
    try:
        if environment.database_url != f"sqlite:///{cached}":
            yield environment
            return
        with tempfile.TemporaryDirectory(prefix="tftriage-") as folder:
            copy = Path(folder, DATABASE_FILE)
            with closing(_open_copy(cached, copy)) as database:
                with database.reading() as connection:
                    revisions = {each.id: each.revision for each in all_repositories(connection)}
                try:
                    yield replace(environment, database_url=f"sqlite:///{copy}")
                finally:
                    _save(database, revisions, cached)
    finally:
        for answers in environment.home.glob("cache/*/answers*"):  # they are about reports, and quote them
            answers.unlink()


def _open_copy(cached: Path, copy: Path) -> Database:
    try:
        for file in cached.parent.glob(f"{cached.name}*"):  # with its write-ahead log, if another command left one
            shutil.copy(file, copy.parent)
        return Database(f"sqlite:///{copy}")
    except UnusableDatabase as error:  # damaged, or written by a newer release; GitHub has all that matters
        log.warning("cached_database_dropped", reason=error.message)
        for file in copy.parent.iterdir():
            file.unlink()
        return Database(f"sqlite:///{copy}")


def _save(database: Database, revisions: dict[int, int], cached: Path) -> None:
    with database.writing() as connection:
        redact_issues(connection, revisions)
    new = cached.with_name("saving.sqlite")
    new.unlink(missing_ok=True)
    new.touch(0o600)
    with closing(sqlite3.connect(database.engine.url.database or "")) as source:
        source.execute("VACUUM INTO ?", (str(new),))  # a plain copy would hold the old text in its unused pages
    for leftover in cached.parent.glob(f"{cached.name}-*"):
        leftover.unlink()
    new.replace(cached)
