"""Where a resource's code is and was: its file, the helpers that it uses, and the paths that they had before."""

import posixpath
import re
import sys
from collections.abc import Iterator

from cachetools import LRUCache, cached

from rules.fixes.ranking.edits import declarations_of, name_of
from rules.go.files import is_go
from rules.history import Change, FileChange, History
from rules.provider.provider import Provider, Resource
from rules.releases import Release

HELPER_DEPTH = 2  # a judgement: an expand function and what it calls; deeper is plumbing
SHARED_LINES = 0.5  # git's own default for calling two files a rename

_CALL = re.compile(r"(?:\b(\w++)\.)?\b([A-Za-z]\w*+)[(,{]")
_FUNCTION = re.compile(r"func (\w+)")
_NAME_FILLERS = {"go", "resource", "arm"}


class Footprints:
    def __init__(self, provider: Provider, history: History) -> None:
        self._history = history
        self._definitions = {each.file for each in (*provider.resources.values(), *provider.data_sources.values())}
        # A move of the whole tree is the origin of every file, and slow to list.
        self._code_touched = cached(LRUCache(20_000, lambda files: len(files) + 10))(self._list_code_touched)
        self._functions = cached(LRUCache(30_000, lambda functions: len(functions) + 10))(self._find_functions)
        self._origin = cached(LRUCache(20_000), lambda path, _: path)(self._find_origin)

    def helpers(self, resource: Resource) -> set[tuple[str, str]]:
        """The path and name of each function that it uses in and below its package, other resources' apart."""
        release = self._history.releases.find(resource.last_release) if resource.last_release else None
        revision = release.commit if release else self._history.head
        if not resource.file:
            return set()
        functions = self._functions(revision, resource.package)
        bodies: dict[str, dict[str, str]] = {}
        users = [(resource.file, (self._history.read(revision, resource.file) or b"").decode(errors="replace"))]
        found: set[tuple[str, str]] = set()
        for depth in range(HELPER_DEPTH):
            used = {
                (path, name)
                for user, code in users
                for package, name in set(_CALL.findall(code))
                if (path := functions.get((package or _package_of(user), name))) and path not in self._definitions
            } - found
            found |= used
            if depth + 1 < HELPER_DEPTH:
                for path in {path for path, _ in used} - bodies.keys():
                    source = self._history.read(revision, path) or b""
                    bodies[path] = {name_of(body): body for body in declarations_of(source)}
                users = [(path, bodies[path].get(name, "")) for path, name in used]
        return found

    def lineage(self, path: str) -> Iterator[tuple[str, list[Change]]]:
        """Each path that the file's code has had, newest first, with the changes made while it was there."""
        current: str | None = path
        moved_at = None
        while current:
            changes = [each for each in self._history.changes([current]) if not moved_at or each.position < moved_at]
            if not changes:
                return
            yield current, changes
            current, moved_at = self._origin(current, changes[0]), changes[0].position

    def source_in(self, release: Release, path: str) -> bytes:
        """The file as the release has it, under whatever path; empty if it came later."""
        for former, changes in self.lineage(path):
            if self._history.holds(release, changes[0]):
                return self._history.read(release.commit, former) or b""
        return b""

    def _list_code_touched(self, change: Change) -> dict[str, FileChange]:
        return {file.path: file for file in self._history.touched(change) if is_go(file.path)}

    def _find_functions(self, revision: str, package: str) -> dict[tuple[str, str], str]:
        lines = self._history.grep(revision, "^func [A-Za-z]", [posixpath.join(package, "**/*.go")])
        return {
            (sys.intern(_package_of(line.path)), match[1]): sys.intern(line.path)
            for line in lines
            if is_go(line.path) and (match := _FUNCTION.match(line.text))
        }

    def _find_origin(self, path: str, creation: Change) -> str | None:
        """The file that this one was renamed from, or split off."""
        touched = self._code_touched(creation)
        created = touched.get(path)
        if not created or not created.new_blob:
            return None
        directory, name = posixpath.split(path)
        deleted = [file for file in touched.values() if not file.new_blob]
        if copy := next((file for file in deleted if file.old_blob == created.new_blob), None):
            return copy.path
        namesakes = [file for file in deleted if file.path.endswith(f"/{name}")]
        if len(namesakes) == 1:
            return namesakes[0].path
        beside = [file for file in touched.values() if file.old_blob and file.path.rpartition("/")[0] == directory]
        sources = {*(namesakes or deleted), *beside}
        for source in sorted(sources, key=lambda file: (-_likeness(path, file.path), file.path))[:2]:
            lines = self._lines(created.new_blob) - self._lines(source.new_blob)
            if len(lines & self._lines(source.old_blob)) > SHARED_LINES * len(lines):
                return source.path
        return None

    def _lines(self, blob: str | None) -> set[bytes]:
        return set(self._history.blob(blob).split(b"\n")) if blob else set()


def _package_of(path: str) -> str:
    return posixpath.basename(posixpath.dirname(path))


def _likeness(path: str, other: str) -> float:
    ours, theirs = _name_words(path), _name_words(other)
    return len(ours & theirs) / (len(ours | theirs) or 1) + (_package_of(path) == _package_of(other)) / 10


def _name_words(path: str) -> set[str]:
    return set(path.rpartition("/")[2].replace(".", "_").split("_")) - _NAME_FILLERS
