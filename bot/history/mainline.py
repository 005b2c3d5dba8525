"""An index of the default branch's first-parent line: which change touched which file, and what each release holds.

Asking git for one file's log walks the whole history each time. One walk into SQLite makes every later question a
lookup, shared by all processes. It is a cache: delete it and it is rebuilt.
"""

import re
import sqlite3
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import astuple

from bot.history.git import TIME_LIMIT, Git
from bot.history.log import read_log
from rules.go.files import is_go
from rules.history import Change, FileChange, HistoryError
from rules.releases import Release

FORMAT = 2  # part of the index's file name; raise it when what is stored changes
_BATCH = 1000  # changes read at once; azurerm's whole log would take 200 MB

_SCHEMA = """
CREATE TABLE IF NOT EXISTS change (
    position INTEGER PRIMARY KEY, id TEXT UNIQUE, subject TEXT, body TEXT, pr INTEGER, authored INTEGER
);
CREATE INDEX IF NOT EXISTS change_pr ON change (pr);
CREATE TABLE IF NOT EXISTS touch (
    position INTEGER, path TEXT, old_blob BLOB, new_blob BLOB, PRIMARY KEY (position, path)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS touch_path ON touch (path, position);
"""
_PARENT = re.compile(rb"\nparent ([0-9a-f]+)")
_PICKED = re.compile(r"cherry picked from commit ([0-9a-f]{40,64})")
_REVERTED = re.compile(r"This reverts commit ([0-9a-f]{40,64})")


class _Contents(NamedTuple):
    branch_point: int  # the last change of the line that is an ancestor of the release; -1 when none is
    picked: frozenset[Hashable] = frozenset()  # the identities of the commits that it has beyond that


class Mainline:
    def __init__(self, git: Git, head: str, index_file: Path) -> None:
        self._git = git
        self._head = head
        self._contents: dict[str, _Contents] = {}
        index_file.parent.mkdir(parents=True, exist_ok=True)
        self._index = sqlite3.connect(index_file, timeout=TIME_LIMIT, isolation_level=None, check_same_thread=False)
        try:
            self._index.executescript(_SCHEMA)
            self._tip = self._catch_up()
        except sqlite3.DatabaseError as error:
            self.close()
            raise HistoryError(f"the index {index_file} cannot be used ({error}); delete it") from error

    def changes(self, paths: Iterable[str]) -> list[Change]:
        found = {}
        for path in paths:
            last = path + "\U0010ffff" if path.endswith("/") else path
            for row in self._index.execute(
                "SELECT * FROM change WHERE position <= ? AND position IN"
                " (SELECT position FROM touch WHERE path BETWEEN ? AND ?)",
                (self._tip, path, last),
            ):
                found[row[0]] = Change(*row)
        return [found[position] for position in sorted(found)]

    def revisions(self, path: str) -> list[tuple[Change, FileChange]]:
        rows = self._index.execute(
            "SELECT change.*, path, old_blob, new_blob FROM touch JOIN change USING (position)"
            " WHERE path = ? AND position <= ? ORDER BY position",
            (path, self._tip),
        )
        return [(Change(*row[:-3]), _file_change(row[-3:])) for row in rows]

    def touched(self, change: Change) -> list[FileChange]:
        rows = self._index.execute("SELECT path, old_blob, new_blob FROM touch WHERE position = ?", (change.position,))
        return [_file_change(row) for row in rows]

    def change_of_pr(self, number: int) -> Change | None:
        row = self._index.execute("SELECT * FROM change WHERE pr = ? AND position <= ?", (number, self._tip)).fetchone()
        return Change(*row) if row else None

    def holds(self, release: Release, change: Change) -> bool:
        branch_point, picked = self._contents.get(release.commit) or self._read_contents(release.commit)
        return change.position <= branch_point or (bool(picked) and not picked.isdisjoint(_identities(change)))

    def branch_point(self, release: Release) -> int:
        return (self._contents.get(release.commit) or self._read_contents(release.commit)).branch_point

    def close(self) -> None:
        self._index.close()

    def _read_contents(self, commit: str) -> _Contents:
        position = self._position_of(commit)
        self._contents[commit] = self._side_branch(commit) if position is None else _Contents(position)
        return self._contents[commit]

    def _side_branch(self, commit: str) -> _Contents:
        branch_point = self._last_ancestor_on_line(commit)
        if branch_point < 0:
            return _Contents(branch_point)
        (base,) = self._index.execute("SELECT id FROM change WHERE position = ?", (branch_point,)).fetchone()
        picks: dict[str, set[Hashable]] = {}
        for change, files in read_log(self._git, commit, f"^{base}"):
            for reverted in _REVERTED.findall(change.body):
                picks.pop(reverted, None)
            sources = {*_PICKED.findall(change.body), *self._same_edit(files, branch_point)}
            picks[change.commit] = {*_identities(change), *sources}
        return _Contents(branch_point, frozenset().union(*picks.values()))

    def _last_ancestor_on_line(self, commit: str) -> int:
        """`git merge-base` would walk the line from its head. This reads only the branch's own few commits."""
        last, pending, seen = -1, [commit], {commit}
        while pending:
            if (position := self._position_of(current := pending.pop())) is not None:
                last = max(last, position)
                continue
            if not (found := self._git.read_object(current)):
                raise HistoryError(f"the clone lacks commit {current}")
            parents = {parent.decode() for parent in _PARENT.findall(found[1].partition(b"\n\n")[0])} - seen
            seen |= parents
            pending += parents
        return last

    def _same_edit(self, files: list[FileChange], after: int) -> list[str]:
        """The later changes that make the very same edit to the same Go files, whatever their message."""
        edit = _go_edit(files)
        if not edit:
            return []
        first = min(edit, key=lambda file: file.path)
        alike = (change for change, file in self.revisions(first.path) if file == first and change.position > after)
        return [change.commit for change in alike if _go_edit(self.touched(change)) <= edit]

    def _position_of(self, commit: str) -> int | None:
        row = self._index.execute("SELECT position FROM change WHERE id = ?", (commit,)).fetchone()
        return int(row[0]) if row else None

    def _catch_up(self) -> int:
        """Extends the index to the head, dropping whatever a rewritten branch left behind."""
        if (tip := self._position_of(self._head)) is not None:
            return tip
        line = self._git.run("rev-list", "--first-parent", "--reverse", self._head).split()
        with self._index:
            self._index.execute("BEGIN IMMEDIATE")
            indexed = [commit for (commit,) in self._index.execute("SELECT id FROM change ORDER BY position")]
            shared = sum(ours == theirs for ours, theirs in zip(indexed, line, strict=False))
            if shared < len(line):
                self._index.execute("DELETE FROM change WHERE position >= ?", (shared,))
                self._index.execute("DELETE FROM touch WHERE position >= ?", (shared,))
                for start in range(shared, len(line), _BATCH):
                    last = line[min(start + _BATCH, len(line)) - 1]
                    self._extend(f"{line[start - 1]}..{last}" if start else last, start)
        return len(line) - 1

    def _extend(self, span: str, start: int) -> None:
        for change, files in read_log(self._git, "--first-parent", span):
            position = start + change.position
            self._index.execute("INSERT INTO change VALUES (?, ?, ?, ?, ?, ?)", (position, *astuple(change)[1:]))
            rows = [(position, file.path, _packed(file.old_blob), _packed(file.new_blob)) for file in files]
            # Names that are not UTF-8 can decode to the same text.
            self._index.executemany("INSERT OR IGNORE INTO touch VALUES (?, ?, ?, ?)", rows)


def _identities(change: Change) -> tuple[Hashable, ...]:
    """What a cherry-pick can have in common with its source. It keeps the author's date."""
    return change.commit, (change.authored, change.subject), change.pr or change.commit


def _go_edit(files: list[FileChange]) -> set[FileChange]:
    return {file for file in files if is_go(file.path)}


def _packed(blob: str | None) -> bytes | None:
    return bytes.fromhex(blob) if blob else None


def _file_change(row: tuple[Any, ...]) -> FileChange:
    path, old, new = row
    return FileChange(path, old and old.hex(), new and new.hex())
