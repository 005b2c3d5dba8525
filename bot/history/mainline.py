"""An index of the default branch's first-parent line: which change touched which file, and what each release holds.

Asking git for one file's log walks the whole history each time. One walk into SQLite makes every later question a
lookup, shared by all processes. It is a cache: delete it and it is rebuilt.
"""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from bot.history.git import TIME_LIMIT, Git
from rules.history import Change, FileChange
from rules.releases import Release

_SCHEMA = """
CREATE TABLE IF NOT EXISTS change (position INTEGER PRIMARY KEY, id TEXT UNIQUE, subject TEXT, body TEXT, pr INTEGER);
CREATE INDEX IF NOT EXISTS change_pr ON change (pr);
CREATE TABLE IF NOT EXISTS touch (
    position INTEGER, path TEXT, old_blob BLOB, new_blob BLOB, PRIMARY KEY (position, path)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS touch_path ON touch (path, position);
"""
_PULL_REQUEST = re.compile(r"^Merge pull request #(\d{1,9})|\(#(\d{1,9})\)\s*$")


def pull_request_of(subject: str) -> int | None:
    match = _PULL_REQUEST.search(subject)
    return int(match[1] or match[2]) if match else None


class Mainline:
    def __init__(self, git: Git, head: str, index_file: Path) -> None:
        self._git = git
        self._head = head
        index_file.parent.mkdir(parents=True, exist_ok=True)
        self._index = sqlite3.connect(index_file, timeout=TIME_LIMIT, isolation_level=None, check_same_thread=False)
        self._index.executescript(_SCHEMA)
        self._tip = self._catch_up()
        self._contents: dict[str, tuple[int, frozenset[str | int]]] = {}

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

    def touched(self, change: Change) -> list[FileChange]:
        rows = self._index.execute("SELECT path, old_blob, new_blob FROM touch WHERE position = ?", (change.position,))
        return [FileChange(path, old and old.hex(), new and new.hex()) for path, old, new in rows]

    def change_of_pr(self, number: int) -> Change | None:
        row = self._index.execute("SELECT * FROM change WHERE pr = ? AND position <= ?", (number, self._tip)).fetchone()
        return Change(*row) if row else None

    def holds(self, release: Release, change: Change) -> bool:
        if release.commit not in self._contents:
            self._contents[release.commit] = self._contents_of(release.commit)
        branch_point, picked = self._contents[release.commit]
        return change.position <= branch_point or change.pr in picked or change.commit in picked

    def close(self) -> None:
        self._index.close()

    def _contents_of(self, commit: str) -> tuple[int, frozenset[str | int]]:
        """Where a release left the line, and the pull requests and commits that were picked onto it afterwards."""
        if (position := self._position_of(commit)) is not None:
            return position, frozenset()
        # The oldest change that is no ancestor of the release has the branch point as its parent.
        lacking = self._git.run("rev-list", "--first-parent", self._head, f"^{commit}").split()
        branch_point = self._tip - len(lacking)
        beyond = [f"^{lacking[-1]}^"] if lacking and branch_point >= 0 else [f"^{self._head}"]
        picked: set[str | int] = set()
        for message in self._git.run("log", "-z", "--format=%B", commit, *beyond).split("\0"):
            picked.update(re.findall(r"cherry picked from commit ([0-9a-f]{40,64})", message))
            if pr := pull_request_of(message.partition("\n")[0]):
                picked.add(pr)
        return branch_point, frozenset(picked)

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
                self._extend(line, shared)
        return len(line) - 1

    def _extend(self, line: list[str], start: int) -> None:
        span = f"{line[start - 1]}..{self._head}" if start else self._head
        options = ("--first-parent", "--reverse", "--raw", "--no-renames", "--no-abbrev", "--sparse", "--full-history")
        log = self._git.run("log", *options, "--format=%x00%s%x00%b%x00", span, "--", ".", ":!vendor").split("\0")
        for position, offset in enumerate(range(1, len(log), 3), start):
            subject, body, raw = log[offset : offset + 3]
            row = (position, line[position], subject, body.strip(), pull_request_of(subject))
            self._index.execute("INSERT INTO change VALUES (?, ?, ?, ?, ?)", row)
            self._index.executemany("INSERT INTO touch VALUES (?, ?, ?, ?)", _touches(position, raw))


def _touches(position: int, raw: str) -> Iterator[tuple[int, str, bytes | None, bytes | None]]:
    for entry in raw.split("\n"):
        if entry:
            fields, _, path = entry.partition("\t")
            _, _, old, new, status = fields.split()
            yield (
                position,
                path,
                None if status == "A" else bytes.fromhex(old),
                None if status == "D" else bytes.fromhex(new),
            )
