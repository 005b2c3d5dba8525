"""`rules.history.History`, answered from a clone as it stood when it was opened."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from cachetools import LRUCache
from msgspec.structs import replace

from bot.history.git import Git
from bot.history.log import read_log
from bot.history.mainline import FORMAT, Mainline
from rules.history import Change, FileChange, HistoryError, Line
from rules.releases import Release, Releases, is_prerelease, is_version

BLOB_CACHE_BYTES = 12 << 20  # every revision of a much-edited resource file, which one verdict reads several times
SWEEP_FILES = 200  # a change this large lies in the past of many files, and is slow to list
TOUCHED_CACHE_FILES = 25_000  # some 9 MB
MAX_DEPTH = 40  # of a path; azurerm's deepest vendored file is not half as deep


class GitHistory:
    """One thread at a time. `cache` is a directory for the index; the clone itself is never written."""

    def __init__(self, clone: Path, cache: Path) -> None:
        self._git = Git(clone)
        self._cache = cache
        self._blobs: LRUCache[str, bytes] = LRUCache(BLOB_CACHE_BYTES, getsizeof=len)
        self._touched: LRUCache[int, list[FileChange]] = LRUCache(TOUCHED_CACHE_FILES, getsizeof=len)
        shallow, self.head = self._git.run("rev-parse", "--is-shallow-repository", self._default_branch()).split()
        self._shallow = shallow == "true"
        self.releases = Releases(self._read_releases())

    @cached_property
    def state(self) -> str:
        """Changes whenever an answer could: a key for caches."""
        tags = " ".join(f"{release.tag}={release.commit}" for release in self.releases)
        return hashlib.sha256(f"{self.head} {self._shallow} {tags}".encode()).hexdigest()[:20]

    def read(self, revision: str, path: str) -> bytes | None:
        if not _is_plain(path):
            return None
        found = self._entry(revision, path)
        return found[1] if found and found[0] == "blob" else None

    def blob(self, blob_id: str) -> bytes:
        if (content := self._blobs.get(blob_id)) is None:
            if not (found := self._git.read_object(blob_id)):
                raise HistoryError(f"the clone lacks object {blob_id}")
            content = found[1]
            if len(content) < BLOB_CACHE_BYTES // 8:
                self._blobs[blob_id] = content
        return content

    def files(self, revision: str, under: str = "") -> Mapping[str, str]:
        if not _is_plain(under):
            return {}
        paths = [f":(top,literal){under}"] if under else []
        listing = self._git.run("ls-tree", "-r", "-z", "--full-tree", "--end-of-options", revision, "--", *paths)
        entries = (entry.split("\t", 1) for entry in listing.split("\0") if entry)
        return {path: fields[12:] for fields, path in entries if fields[7:11] == "blob"}

    def files_in(self, revision: str, directory: str) -> Mapping[str, str]:
        found = self._entry(revision, directory) if _is_plain(directory) else None
        tree = found[1] if found and found[0] == "tree" else b""
        entries = re.findall(rb"(\d+) ([^\0]+)\0(.{%d})" % (len(revision) // 2), tree, re.DOTALL)  # mode, name, id
        prefix = f"{directory}/" if directory else ""
        return {prefix + name.decode(errors="replace"): blob.hex() for mode, name, blob in entries if mode[:2] == b"10"}

    def grep(self, revision: str, pattern: str, globs: Sequence[str]) -> list[Line]:
        paths = [f":(top,glob){glob}" for glob in globs]
        if not any(glob.startswith("vendor/") for glob in globs):
            paths.append(":(top,exclude)vendor")
        found = self._git.run("grep", "-nIzE", "-e", pattern, revision, "--", *paths, may_find_nothing=True)
        rows = (row.split("\0", 2) for row in found.split("\n") if row)
        return [Line(path[len(revision) + 1 :], int(number), text) for path, number, text in rows]

    def changes(self, paths: Iterable[str], after: Release | None = None) -> list[Change]:
        return [change for change in self._mainline.changes(paths) if not (after and self.holds(after, change))]

    def revisions(self, path: str) -> list[tuple[Change, FileChange]]:
        return self._mainline.revisions(path)

    def merged(self, change: Change) -> list[tuple[Change, list[FileChange]]]:
        if not self._git.read_object(f"{change.commit}^2"):
            return []
        steps = read_log(self._git, "--first-parent", f"{change.commit}^1..{change.commit}^2")
        return [(replace(step, position=change.position), files) for step, files in steps]

    def touched(self, change: Change) -> list[FileChange]:
        if (files := self._touched.get(change.position)) is None:
            files = self._mainline.touched(change)
            if SWEEP_FILES <= len(files) <= TOUCHED_CACHE_FILES:
                self._touched[change.position] = files
        return files

    def change_of_pr(self, number: int) -> Change | None:
        return self._mainline.change_of_pr(number)

    def holds(self, release: Release, change: Change) -> bool:
        return self._mainline.holds(release, change)

    def is_stray(self, release: Release) -> bool:
        following = [each for each in self.releases.after(release.version) if not is_prerelease(each.version)][:2]
        branch_point = self._mainline.branch_point
        # Two must disagree with it, since a single one could be the stray.
        return len(following) == 2 and all(0 <= branch_point(each) < branch_point(release) for each in following)

    def close(self) -> None:
        self._git.close()
        if "_mainline" in self.__dict__:
            self._mainline.close()

    @cached_property
    def _mainline(self) -> Mainline:
        if self._shallow:
            raise HistoryError("the clone is shallow; run `git fetch --unshallow --tags` in it")
        clone_id = hashlib.sha256(bytes(self._git.directory.resolve())).hexdigest()[:16]
        return Mainline(self._git, self.head, self._cache / f"mainline{FORMAT}-{clone_id}.sqlite")

    def _entry(self, revision: str, path: str) -> tuple[str, bytes] | None:
        """Git says "missing" both of a path that the revision lacks and of an object that the clone lacks."""
        if found := self._git.read_object(f"{revision}:{path}"):
            return found
        directory, _, name = path.rpartition("/")
        parent = self._entry(revision, directory) if path else None
        listed = (
            parent and parent[0] == "tree" and re.search(rb"(?<!160000) %s\0" % re.escape(name.encode()), parent[1])
        )
        if listed or not path:
            raise HistoryError(f"the clone lacks {path or 'the tree'} at {revision[:10]}")
        return None

    def _default_branch(self) -> str:
        """A working clone may have any branch checked out, but remembers its remote's default."""
        remote = "refs/remotes/origin/HEAD"
        return remote if self._git.directory.name == ".git" and self._git.run("for-each-ref", remote) else "HEAD"

    def _read_releases(self) -> Iterable[Release]:
        fields = "%(refname:strip=2) %(creatordate:unix) %(objecttype) %(objectname) %(*objecttype) %(*objectname)"
        for row in self._git.run("for-each-ref", f"--format={fields}", "refs/tags").splitlines():
            tag, date, *objects = row.split()
            if is_version(tag) and date.isdigit() and objects[-2] == "commit":
                yield Release(tag.removeprefix("v"), tag, objects[-1], datetime.fromtimestamp(int(date), UTC))


def _is_plain(path: str) -> bool:
    """Paths come from pasted traces. Git reads `.` and `..` as relative to a working directory, or stops."""
    segments = path.removesuffix("/").split("/") if path else []
    return path.isprintable() and len(segments) <= MAX_DEPTH and {"", ".", ".."}.isdisjoint(segments)
