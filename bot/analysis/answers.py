"""A disk cache of what was worked out from one state of a clone, shared by all processes."""

import hashlib
import pickle
import sqlite3
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

import bot.history
import rules
from bot.analysis.snapshot import Snapshot

MAX_ANSWERS = 50_000  # above the largest tracker, so that a sweep finds what the sync worked out

T = TypeVar("T")


class Answers:
    def __init__(self, snapshot: Snapshot) -> None:
        self._state = f"{snapshot.repository} {snapshot.state} {_code_fingerprint()}"
        snapshot.cache.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._store = sqlite3.connect(snapshot.cache / "answers.sqlite", timeout=30, isolation_level=None)
        self._store.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS answer (key BLOB UNIQUE, value BLOB)"
        )

    def get(self, question: object, work_out: Callable[[], T]) -> T:
        key = hashlib.sha256(msgspec.msgpack.encode((self._state, question))).digest()
        if row := self._store.execute("SELECT value FROM answer WHERE key = ?", (key,)).fetchone():
            stored: T = pickle.loads(row[0])
            return stored
        answer = work_out()
        newest = self._store.execute("REPLACE INTO answer VALUES (?, ?)", (key, pickle.dumps(answer))).lastrowid
        self._store.execute("DELETE FROM answer WHERE rowid <= ? - ?", (newest, MAX_ANSWERS))
        return answer


@cache
def _code_fingerprint() -> int:
    """An upgrade or an edit of the rules outdates every answer."""
    folders = (Path(rules.__path__[0]), Path(bot.history.__path__[0]))
    files = (path for folder in folders for path in folder.rglob("*.*") if path.suffix != ".pyc")
    return sum(path.stat().st_mtime_ns for path in files)
