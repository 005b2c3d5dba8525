"""A SQLite file that all processes share, and that can be thrown away."""

import logging
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_WAIT = 300  # seconds for another process, which may be indexing a whole history
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class CacheFile:
    def __init__(self, path: Path, tables: str) -> None:
        self._path = path
        self._tables = tables
        self._connection: sqlite3.Connection | None = None
        self._inode = 0

    def use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """SQLite finds damage only on the page that it reads. The work is then done again, on an empty file."""
        try:
            return work(self._connection or self._connect())
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGED:
                raise
            self._discard(error)
        return work(self._connect())

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._connection = sqlite3.connect(self._path, timeout=_WAIT, isolation_level=None, check_same_thread=False)
        self._inode = self._path.stat().st_ino
        self._connection.executescript(f"PRAGMA synchronous = NORMAL; {self._tables}")
        return self._connection

    def _discard(self, error: Exception) -> None:
        is_ours = self._path.exists() and self._path.stat().st_ino == self._inode  # else another process replaced it
        self.close()
        if is_ours:
            logging.getLogger(__name__).warning("The cache %s is damaged (%s), and is rebuilt.", self._path, error)
            for file in self._path.parent.glob(f"{self._path.name}*"):  # with its journal
                file.unlink(missing_ok=True)
