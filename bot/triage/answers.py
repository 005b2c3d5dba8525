"""A disk cache of what was worked out from one state of a clone, shared by all processes."""

import hashlib
import pickle
import sqlite3
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from msgspec import msgpack

import bot.history
import rules
from bot.history.cache import CacheFile
from bot.triage.snapshot import Snapshot

MAX_ANSWERS = 50_000  # above the largest tracker, so that a sweep finds what the sync worked out

_TABLES = "PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS answer (key BLOB UNIQUE, value BLOB)"

T = TypeVar("T")


class Answers:
    def __init__(self, snapshot: Snapshot, name: str) -> None:
        self._state = f"{snapshot.repository} {snapshot.state} {code_fingerprint()}"
        self._file = CacheFile(snapshot.cache / f"{name}.sqlite", _TABLES)

    def get(self, question: object, work_out: Callable[[], T], is_whole: Callable[[T], bool] = lambda _: True) -> T:
        """An answer that is not whole is not kept, so that it does not outlive what went wrong."""
        key = hashlib.sha256(msgpack.encode((self._state, question))).digest()
        row = self._file.use(lambda store: store.execute("SELECT value FROM answer WHERE key = ?", (key,)).fetchone())
        if row:
            with suppress(zlib.error):  # its checksum shows damage that SQLite cannot see
                stored: T = pickle.loads(zlib.decompress(row[0]))
                return stored
        answer = work_out()

        def keep(store: sqlite3.Connection) -> None:
            value = zlib.compress(pickle.dumps(answer), level=1)
            newest = store.execute("REPLACE INTO answer VALUES (?, ?)", (key, value)).lastrowid
            if newest and newest > MAX_ANSWERS:
                store.execute("DELETE FROM answer WHERE rowid <= ?", (newest - MAX_ANSWERS,))

        if is_whole(answer):
            self._file.use(keep)
        return answer


@cache
def code_fingerprint() -> str:
    """An upgrade or an edit of the rules outdates every answer."""
    folders = (Path(rules.__path__[0]), Path(bot.history.__path__[0]))
    files = sorted(path for folder in folders for pattern in ("*.py", "*.yml") for path in folder.rglob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
