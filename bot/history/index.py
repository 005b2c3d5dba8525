"""An index of every commit that the default branch or a release has, and of the files that each change touched.

Asking git for one file's log walks the whole history each time. One walk into SQLite makes every later question a
lookup. A commit never changes, so a fetch only adds to the index, and a rewritten branch leaves nothing wrong in it.
"""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from cachetools import LRUCache
from msgspec import DecodeError, msgpack
from msgspec.structs import astuple

from bot.common.batches import batches
from bot.history.cache import CacheFile
from bot.history.commits import Commit, read_commits, read_diffs, read_parents, read_renames
from bot.history.git import Git
from bot.history.graph import Graph, GraphBuilder, bits_of
from rules.history import Change, FileChange, HistoryError
from rules.source.declarations import is_go

if TYPE_CHECKING:
    from bot.history.objects import Objects

T = TypeVar("T")

FORMAT = 3  # part of the index's file name; raise it when what is stored changes
_BATCH = 500  # commits read at once; azurerm's whole log would take 200 MB
_EDITS_KEPT = 8_000  # many verdicts ask about go.mod and shared helpers, which have the longest histories
_GRAPHS_KEPT = 3  # processes may still be working on the states before a fetch
_PICK_DISTANCE = 10  # a judgement: a fix is picked onto a patch branch within a few edits of its file

_TABLES = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS commits (
    row INTEGER PRIMARY KEY, id TEXT UNIQUE, subject TEXT, body TEXT, pr INTEGER, pr_is_retyped INTEGER,
    authored INTEGER, committed INTEGER, parent TEXT, is_diffed INTEGER DEFAULT 0, renames BLOB
);
CREATE INDEX IF NOT EXISTS commits_pr ON commits (pr) WHERE pr NOT NULL;
CREATE TABLE IF NOT EXISTS files (
    row INTEGER, path TEXT, old_blob BLOB, new_blob BLOB, PRIMARY KEY (row, path)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS graphs (state TEXT UNIQUE, graph BLOB);
"""
_LAST_CHARACTER = "\U0010ffff"
_CHANGE = "row, id, subject, body, authored"


class CommitIndex:
    """For one state of a clone. It names commits by their position in `graph`."""

    def __init__(
        self, git: Git, objects: "Objects", path: Path, state: str, head: str, release_commits: Sequence[str]
    ) -> None:
        self._git, self._objects, self._state, self._head = git, objects, state, head
        self._file = CacheFile(path, _TABLES)
        self._loaded_from: sqlite3.Connection | None = None
        self._edits: LRUCache[str, list[tuple[Change, FileChange]]] = LRUCache(_EDITS_KEPT, lambda it: len(it) + 1)
        self.bits = bits_of(release_commits)
        self.graph: Graph = self._use(lambda _: self.graph)
        sets = [int(holders, 16) for holders in self.graph.holder_sets]
        self.holders = [sets[index] for index in self.graph.holders]

    def edits(self, path: str) -> list[tuple[Change, FileChange]]:
        """Of a file, or of everything below a path that ends in `/`."""
        if (known := self._edits.get(path)) is not None:
            return known
        query = (
            f"SELECT {_CHANGE}, path, old_blob, new_blob FROM files JOIN commits USING (row) WHERE path BETWEEN ? AND ?"
        )
        rows = self._select(query, path, path + _LAST_CHARACTER if path.endswith("/") else path)
        found = [(change, _file_change(row[5:])) for row in rows if (change := self._change(row))]
        if len(found) < _EDITS_KEPT:
            self._edits[path] = found
        return found

    def change(self, position: int) -> Change:
        query = f"SELECT {_CHANGE} FROM commits WHERE row = ?"
        change = self._use(lambda index: self._change(index.execute(query, (self._rows[position],)).fetchone()))
        assert change
        return change

    def with_pr(self, number: int) -> list[Change]:
        rows = self._select(f"SELECT {_CHANGE} FROM commits WHERE pr = ?", number)
        return [change for row in rows if (change := self._change(row)) and change.pr == number]

    def touched(self, positions: Sequence[int], path: str | None = None) -> list[list[FileChange]]:
        """The commits inside a pull request are seldom asked about, so they are diffed only then."""

        def read(index: sqlite3.Connection) -> list[list[FileChange]]:
            rows = [self._rows[position] for position in positions]
            query = "SELECT row, id, parent FROM commits WHERE row = ? AND NOT is_diffed"
            if missing := [found for row in rows for found in index.execute(query, (row,))]:
                with index:
                    index.execute("BEGIN IMMEDIATE")
                    self._add_diffs(index, missing)
            return [_files(index, row, path) for row in rows]

        return self._use(read)

    def renames(self, change: Change) -> dict[str, str]:
        """Finding them reads every added and deleted file, so it too is done at first need."""
        [(parent, stored)] = self._select("SELECT parent, renames FROM commits WHERE id = ?", change.commit)
        if stored is None:
            stored = msgpack.encode(read_renames(self._git, f"{change.commit} {parent}".strip()))
            self._select("UPDATE commits SET renames = ? WHERE id = ?", stored, change.commit)
        return msgpack.decode(stored, type=dict[str, str])

    def close(self) -> None:
        self._file.close()

    def _change(self, row: Sequence[Any]) -> Change | None:
        """None for a commit that another state of the clone has."""
        position = self._positions[row[0]] if row[0] < len(self._positions) else -1
        if position < 0:
            return None
        return Change(
            position, row[1], row[2], row[3], self.graph.prs[position], row[4], position in self.graph.releasing
        )

    def _select(self, query: str, *values: object) -> list[Any]:
        return self._use(lambda index: index.execute(query, values).fetchall())

    def _use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        def when_loaded(index: sqlite3.Connection) -> T:
            if index is not self._loaded_from:  # at first, and after a damaged file was replaced
                self._load(index)
            return work(index)

        try:
            return self._file.use(when_loaded)
        except sqlite3.Error as error:
            raise HistoryError(f"the history's index cannot be used: {error}") from error

    def _load(self, index: sqlite3.Connection) -> None:
        if not (stored := self._stored(index)):
            with index:
                index.execute("BEGIN IMMEDIATE")
                stored = self._stored(index) or self._build(index)  # another process may have built it meanwhile
            index.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # or the journal stays as large as the index
        self._rows: list[int]
        self._rows, self.graph = stored
        self._positions = [-1] * (max(self._rows) + 1)
        for position, row in enumerate(self._rows):
            self._positions[row] = position
        self._loaded_from = index

    def _stored(self, index: sqlite3.Connection) -> tuple[list[int], Graph] | None:
        found = index.execute("SELECT graph FROM graphs WHERE state = ?", (self._state,)).fetchone()
        try:
            return msgpack.decode(found[0], type=tuple[list[int], Graph]) if found else None
        except DecodeError:
            return None

    def _build(self, index: sqlite3.Connection) -> tuple[list[int], Graph]:
        parents = read_parents(self._git, (self._head, *self.bits))
        known = {commit for (commit,) in index.execute("SELECT id FROM commits")}
        new = batches((commit for commit in reversed(parents) if commit not in known), 10 * _BATCH)
        with ThreadPoolExecutor(2) as threads:
            for read in threads.map(lambda batch: list(read_commits(self._git, batch)), new):
                index.executemany(
                    "INSERT INTO commits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 0, NULL)",
                    ((*astuple(each), "".join(parents[each.id][:1])) for each in read),
                )
        rows: dict[str, int] = {}
        commits: dict[str, Commit] = {}
        undiffed = {}
        for row, *fields, parent, is_diffed, _ in index.execute("SELECT * FROM commits"):
            rows[fields[0]], commits[fields[0]] = row, Commit(*fields)
            if not is_diffed:
                undiffed[fields[0]] = row, fields[0], parent
        builder = GraphBuilder(parents, commits, self._head, self.bits)
        self._add_diffs(index, (undiffed[commit] for commit in builder.visible if commit in undiffed))
        index.execute("CREATE INDEX IF NOT EXISTS files_path ON files (path)")  # quicker once the rows are there
        graph = builder.build(
            edits_go=lambda commit: bool(_go_files(index, rows[commit])),
            same_edits=lambda commit: self._same_edits(index, rows[commit]),
        )
        built = [rows[commit] for commit in builder.order], graph
        newest = index.execute("REPLACE INTO graphs VALUES (?, ?)", (self._state, msgpack.encode(built))).lastrowid
        index.execute("DELETE FROM graphs WHERE rowid <= ? - ?", (newest, _GRAPHS_KEPT))
        return built

    def _add_diffs(self, index: sqlite3.Connection, commits: Iterable[tuple[int, str, str]]) -> None:
        def diff(batch: list[tuple[int, str, str]]) -> list[tuple[int, str, bytes | None, bytes | None]]:
            rows = {commit: row for row, commit, _ in batch}
            diffs = read_diffs(self._git, (f"{commit} {parent}".strip() for _, commit, parent in batch))
            return [(rows[commit], each.path, _packed(each.old_blob), _packed(each.new_blob)) for commit, each in diffs]

        with ThreadPoolExecutor(2) as threads:  # git diffs the next batches while this one is stored
            for group in batches(batches(commits, _BATCH), 8):
                for batch, files in zip(group, threads.map(diff, group), strict=True):
                    # Names that are not UTF-8 can decode to the same text.
                    index.executemany("INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?)", files)
                    index.executemany("UPDATE commits SET is_diffed = 1 WHERE row = ?", (each[:1] for each in batch))

    def _same_edits(self, index: sqlite3.Connection, row: int) -> Iterator[str]:
        """The commits that add and remove the very same lines of Go, whatever their message."""
        if not (edit := _go_files(index, row)):
            return
        nearest = index.execute(
            "SELECT row, id FROM files JOIN commits USING (row) WHERE path = ? AND row != ?"
            " ORDER BY abs(committed - (SELECT committed FROM commits WHERE row = ?)) LIMIT ?",
            (min(edit), row, row, _PICK_DISTANCE),
        )
        for other, commit in nearest.fetchall():
            theirs = _go_files(index, other)
            if all(path in edit and self._is_same(file, edit[path]) for path, file in theirs.items()):
                yield commit

    def _is_same(self, one: FileChange, other: FileChange) -> bool:
        return one == other or self._changed_lines(one) == self._changed_lines(other)

    def _changed_lines(self, file: FileChange) -> tuple[Counter[bytes], Counter[bytes]]:
        blobs = file.old_blob, file.new_blob
        old, new = (Counter(self._objects.content(blob).split(b"\n") if blob else ()) for blob in blobs)
        return old - new, new - old


def _files(index: sqlite3.Connection, row: int, path: str | None = None) -> list[FileChange]:
    """All that a commit touches, or only one."""
    query = "SELECT path, old_blob, new_blob FROM files WHERE row = ? AND path BETWEEN ? AND ?"
    return list(map(_file_change, index.execute(query, (row, path or "", path or _LAST_CHARACTER))))


def _go_files(index: sqlite3.Connection, row: int) -> dict[str, FileChange]:
    return {file.path: file for file in _files(index, row) if is_go(file.path)}


def _packed(blob: str | None) -> bytes | None:
    return bytes.fromhex(blob) if blob else None


def _file_change(row: Sequence[Any]) -> FileChange:
    path, old, new = row
    return FileChange(path, old and old.hex(), new and new.hex())
