"""`rules.history.History`, answered from a clone as it stood when it was opened."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from bot.history.git import Git
from bot.history.mainline import Mainline
from rules.history import Change, FileChange, HistoryError, Line
from rules.releases import Release, Releases, is_version


class GitHistory:
    """One thread at a time. `cache` is a directory for the index; the clone itself is never written."""

    def __init__(self, clone: Path, cache: Path) -> None:
        self._git = Git(clone)
        self._cache = cache
        shallow, self.head = self._git.run("rev-parse", "--is-shallow-repository", self._default_branch()).split()
        self._shallow = shallow == "true"
        self.releases = Releases(self._read_releases())

    @cached_property
    def state(self) -> str:
        """Changes whenever an answer could: a key for caches."""
        tags = " ".join(f"{release.tag}={release.commit}" for release in self.releases)
        return hashlib.sha256(f"{self.head} {self._shallow} {tags}".encode()).hexdigest()[:20]

    def read(self, revision: str, path: str) -> bytes | None:
        content = self._git.read_object(f"{revision}:{path}")
        if content is None and path in self.files(revision, path):
            raise HistoryError(f"the clone lacks {path} at {revision[:10]}")
        return content

    def blob(self, blob_id: str) -> bytes:
        content = self._git.read_object(blob_id)
        if content is None:
            raise HistoryError(f"the clone lacks object {blob_id}")
        return content

    def files(self, revision: str, under: str = "") -> Mapping[str, str]:
        if not under.isprintable() or under.startswith("/") or ".." in under.split("/"):
            return {}
        paths = [f":(top,literal){under}"] if under else []
        listing = self._git.run("ls-tree", "-r", "-z", "--full-tree", "--end-of-options", revision, "--", *paths)
        entries = (entry.split("\t", 1) for entry in listing.split("\0") if entry)
        return {path: fields[12:] for fields, path in entries if fields[7:11] == "blob"}

    def grep(self, revision: str, pattern: str, globs: Sequence[str]) -> list[Line]:
        paths = [f":(top,glob){glob}" for glob in globs]
        if not any(glob.startswith("vendor/") for glob in globs):
            paths.append(":(top,exclude)vendor")
        found = self._git.run("grep", "-nIzE", "-e", pattern, revision, "--", *paths, may_find_nothing=True)
        rows = (row.split("\0", 2) for row in found.split("\n") if row)
        return [Line(path[len(revision) + 1 :], int(number), text) for path, number, text in rows]

    def changes(self, paths: Iterable[str], after: Release | None = None) -> list[Change]:
        return [change for change in self._mainline.changes(paths) if not (after and self.holds(after, change))]

    def touched(self, change: Change) -> list[FileChange]:
        return self._mainline.touched(change)

    def diff(self, change: Change, paths: Sequence[str]) -> str:
        options = ("--format=", "--first-parent", "--unified=0", "--no-renames", "--no-ext-diff", "--no-textconv")
        return self._git.run("show", *options, change.commit, "--", *(f":(top,literal){path}" for path in paths))

    def change_of_pr(self, number: int) -> Change | None:
        return self._mainline.change_of_pr(number)

    def holds(self, release: Release, change: Change) -> bool:
        return self._mainline.holds(release, change)

    def close(self) -> None:
        self._git.close()
        if "_mainline" in self.__dict__:
            self._mainline.close()

    @cached_property
    def _mainline(self) -> Mainline:
        if self._shallow:
            raise HistoryError("the clone is shallow; run `git fetch --unshallow --tags` in it")
        clone_id = hashlib.sha256(bytes(self._git.directory.resolve())).hexdigest()[:16]
        return Mainline(self._git, self.head, self._cache / f"mainline-{clone_id}.sqlite")

    def _default_branch(self) -> str:
        """A working clone may have any branch checked out, but remembers its remote's default."""
        remote = "refs/remotes/origin/HEAD"
        return remote if self._git.directory.name == ".git" and self._git.run("for-each-ref", remote) else "HEAD"

    def _read_releases(self) -> Iterable[Release]:
        fields = "%(refname:strip=2) %(creatordate:unix) %(objectname) %(*objectname)"
        for row in self._git.run("for-each-ref", f"--format={fields}", "refs/tags").splitlines():
            tag, date, *objects = row.split()
            if is_version(tag) and date.isdigit():
                yield Release(tag.removeprefix("v"), tag, objects[-1], datetime.fromtimestamp(int(date), UTC))
