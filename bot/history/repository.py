"""`rules.history.History`, answered from a clone as it stood when it was opened."""

import re
import sys
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from datetime import datetime
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from cachetools import LRUCache

from bot.history.commits import read_commits
from bot.history.git import Git
from bot.history.graph import CHANGE, DEFAULT_LINE, HEAD_BIT, INSIDE
from bot.history.index import FORMAT, CommitIndex
from bot.history.refs import Refs, read_refs
from rules.history import Change, FileChange, HistoryError, Line
from rules.releases import Release, Releases, is_prerelease

if TYPE_CHECKING:
    from bot.history.objects import Objects

SWEEP_FILES = 200  # a change this large lies in the past of many files, and is slow to list
TOUCHED_CACHE_FILES = 25_000  # some 9 MB
MAX_DEPTH = 40  # of a path; azurerm's deepest vendored file is not half as deep


class GitHistory:
    """One thread at a time. `cache` is a directory for the index; the clone itself is never written."""

    def __init__(self, clone: Path, cache: Path, refs: Refs | None = None) -> None:
        self._git = Git(clone)
        self._cache = cache
        self._touched: LRUCache[int, list[FileChange]] = LRUCache(TOUCHED_CACHE_FILES, getsizeof=len)
        self._refs = refs or read_refs(self._git)
        self.head, self.releases = self._refs.head, Releases(self._refs.releases())
        self._last_position = sys.maxsize
        self._release_bits = ~HEAD_BIT
        self._later_bits: dict[str, int] = {}

    def read(self, revision: str, path: str) -> bytes | None:
        return self.blob(blob_id) if (blob_id := self.blob_id(revision, path)) else None

    def blob(self, blob_id: str) -> bytes:
        return self._objects.content(blob_id)

    def blob_id(self, revision: str, path: str) -> str | None:
        return self._objects.blob_id(revision, path) if _is_plain(path) else None

    def tree_id(self, revision: str, directory: str) -> str | None:
        return self._objects.tree_id(revision, directory.removesuffix("/")) if _is_plain(directory) else None

    def tree(self, tree_id: str) -> Mapping[str, str]:
        return self._objects.entries(tree_id)

    def files(self, revision: str, under: str) -> Mapping[str, str]:
        if not _is_plain(under):
            return {}
        listing = self._git.run("ls-tree", "-rz", "--full-tree", "--end-of-options", revision, f":(top,literal){under}")
        entries = (entry.split("\t", 1) for entry in listing.split("\0") if entry)
        return {path: fields[12:] for fields, path in entries if fields[7:11] == "blob"}

    def files_in(self, revision: str, directory: str) -> Mapping[str, str]:
        prefix, tree_id = f"{directory}/" if directory else "", self.tree_id(revision, directory)
        return {prefix + name: blob for name, blob in self.tree(tree_id).items() if name[-1] != "/"} if tree_id else {}

    def grep(self, revision: str, pattern: str, globs: Sequence[str]) -> list[Line]:
        paths = [f":(top,glob){glob}" for glob in globs]
        if not any(glob.startswith("vendor/") for glob in globs):
            paths.append(":(top,exclude)vendor")
        found = self._git.run("grep", "-nIzE", "-e", pattern, revision, "--", *paths, may_find_nothing=True)
        rows = (row.split("\0", 2) for row in found.split("\n") if row)
        return [Line(path[len(revision) + 1 :], int(number), text) for path, number, text in rows]

    def changes(self, paths: Iterable[str], after: Release | None = None, until: Release | None = None) -> list[Change]:
        def is_wanted(change: Change) -> bool:
            if after and not self.follows(after, change):
                return False
            return self.holds(until, change) if until else bool(after) or self._is_on_default_branch(change.position)

        return [change for change in self.edits(paths) if is_wanted(change)]

    def edits(self, paths: Iterable[str]) -> dict[Change, list[FileChange]]:
        kinds, merges = self._index.graph.kinds, self._index.graph.merges
        found: dict[Change, list[FileChange]] = {}
        for path in dict.fromkeys(paths):
            edits = self._index.edits(path)
            edited = {(change.position, file.path) for change, file in edits}
            for change, file in edits:
                # An edit that its merge does not show was undone on the branch, or was already on the line.
                top = change.position
                while merges[top] >= 0 and (merges[top], file.path) in edited:
                    top = merges[top]
                if kinds[change.position] == CHANGE and merges[top] < 0 and self._exists(change.position):
                    found.setdefault(change, []).append(file)
        return dict(sorted(found.items(), key=lambda item: item[0].position))

    def revisions(self, path: str, release: Release | None = None) -> list[tuple[Change, FileChange]]:
        graph = self._index.graph
        line = graph.release_lines[release.commit] if release else DEFAULT_LINE
        by_merge: dict[int, list[tuple[Change, FileChange]]] = {}
        for change, file in sorted(self._index.edits(path), key=lambda edit: edit[0].position):
            position = change.position
            if graph.lines[position] == line and graph.kinds[position] != INSIDE:
                merge = graph.merges[position]
                if merge >= 0 or self._exists(position):
                    by_merge.setdefault(merge, []).extend(_chained((change, file), by_merge.pop(position, [])))
        return by_merge.get(-1, [])

    def merged(self, change: Change, path: str) -> list[tuple[Change, FileChange]]:
        merges = self._index.graph.merges
        inside = takewhile(lambda each: 0 <= merges[each] <= change.position, range(change.position - 1, -1, -1))
        steps = sorted(each for each in inside if merges[each] == change.position)
        edits = zip(steps, self._index.touched(steps, path), strict=True)
        return [(self._index.change(step), file) for step, files in edits for file in files]

    def touched(self, change: Change) -> list[FileChange]:
        if (files := self._touched.get(change.position)) is None:
            [files] = self._index.touched([change.position])
            if SWEEP_FILES <= len(files) <= TOUCHED_CACHE_FILES:
                self._touched[change.position] = files
        return files

    def renames(self, change: Change) -> Mapping[str, str]:
        return self._index.renames(change)

    def change_of_pr(self, number: int) -> Change | None:
        graph = self._index.graph
        found = (each for each in self._index.with_pr(number) if graph.kinds[each.position] != INSIDE)
        return min(
            (each for each in found if self._exists(each.position)),
            key=lambda each: (graph.lines[each.position], each.position),
            default=None,
        )

    def holds(self, release: Release, change: Change) -> bool:
        index = self._index
        return bool(index.holders[change.position] & index.bits[release.commit])

    def follows(self, release: Release, change: Change) -> bool:
        if (later := self._later_bits.get(release.version)) is None:
            later = self._later_bits[release.version] = self._bits(self.releases.after(release.version))
        is_coming = self._index.holders[change.position] & later or self._is_on_default_branch(change.position)
        return bool(is_coming) and not self.holds(release, change)

    def is_stray(self, release: Release) -> bool:
        stable = (each for each in self.releases.after(release.version) if not is_prerelease(each.version))
        following = list(islice(stable, 6))
        points = self._index.graph.branch_points
        # Several must disagree with it, since one or two of them could be the strays.
        earlier = sum(0 <= points[each.commit] < points[release.commit] for each in following)
        return earlier >= max(2, len(following) / 2)

    def until(self, moment: datetime) -> "GitHistory":
        graph = self._index.graph
        position = graph.default_line[max(bisect_right(graph.landed, moment.timestamp()) - 1, 0)]
        earlier = copy(self)
        earlier._last_position = min(position, self._last_position)
        earlier.head = self._index.change(earlier._last_position).commit
        earlier.releases = Releases(release for release in self.releases if release.date <= moment)
        earlier._release_bits = self._bits(earlier.releases)
        earlier._later_bits = {}
        return earlier

    def patch(self, commit: str, paths: Sequence[str]) -> str:
        """The commit's diff against its first parent within some pathspecs, spacing aside. It needs no index."""
        options = (
            "--format=",
            "--diff-merges=first-parent",
            "-M",
            "--ignore-all-space",
            "--no-ext-diff",
            "--no-textconv",
        )
        return self._git.run("show", *options, f"{_checked(commit)}^{{commit}}", "--", *paths)

    def title(self, commit: str) -> str:
        """A merge's subject names only the branch, and GitHub puts the pull request's title below it."""
        [found] = read_commits(self._git, [_checked(commit)])
        is_merge = found.subject.startswith("Merge pull request") and found.body
        return found.body.partition("\n")[0] if is_merge else found.subject

    def close(self) -> None:
        for name in ("_objects", "_index"):
            if name in self.__dict__:
                self.__dict__[name].close()

    @cached_property
    def _objects(self) -> "Objects":
        from bot.history.objects import Objects  # libgit2 is large, and the server itself seldom reads a file

        return Objects(self._git)

    @cached_property
    def _index(self) -> CommitIndex:
        if self._refs.is_shallow:
            raise HistoryError("the clone is shallow; run `git fetch --unshallow --tags` in it")
        commits = [release.commit for release in self.releases]
        path = self._cache / f"commits{FORMAT}.sqlite"
        return CommitIndex(self._git, self._objects, path, self._refs.state, self.head, commits)

    def _bits(self, releases: Iterable[Release]) -> int:
        return sum({self._index.bits[release.commit] for release in releases})

    def _is_on_default_branch(self, position: int) -> bool:
        return position <= self._last_position and bool(self._index.holders[position] & HEAD_BIT)

    def _exists(self, position: int) -> bool:
        """False for what came after the moment at which the history is cut."""
        return self._is_on_default_branch(position) or bool(self._index.holders[position] & self._release_bits)


def _chained(
    merged: tuple[Change, FileChange], inside: list[tuple[Change, FileChange]]
) -> list[tuple[Change, FileChange]]:
    """The edits inside a merge, if they lead from the file as it was to the file as the merge left it."""
    whole = merged[1]
    chain, blob = [], whole.new_blob
    for change, file in reversed(inside):
        if file.new_blob == blob:
            chain.append((change, file))
            blob = file.old_blob
    if chain and blob == whole.old_blob:
        return chain[::-1]
    return [(inside[0][0], whole) if len(inside) == 1 else merged]


def _checked(commit: str) -> str:
    if not re.fullmatch("[0-9a-f]{7,64}", commit):
        raise HistoryError("not a commit's id")
    return commit


def _is_plain(path: str) -> bool:
    """Paths come from pasted traces. Git reads `.` and `..` as relative to a working directory."""
    segments = path.removesuffix("/").split("/") if path else []
    return path.isprintable() and len(segments) <= MAX_DEPTH and {"", ".", ".."}.isdisjoint(segments)


def changed_paths(clone: Path, old: str, new: str) -> list[str]:
    """The files that differ between two commits."""
    listing = Git(clone).run("diff-tree", "-r", "-z", "--name-only", "--no-renames", _checked(old), _checked(new))
    return [path for path in listing.split("\0") if path]
