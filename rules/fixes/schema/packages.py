"""Finding a Go declaration by name at one revision, parsing nothing but the declaration itself."""

import re
from collections.abc import Iterator

from cachetools import LRUCache, cached
from msgspec import Struct
from tree_sitter import Node

from rules.go.files import is_go
from rules.go.syntax import parse, text
from rules.history import History

# gofmt starts each top-level declaration, and nothing else, at the margin.
_DECLARATION = re.compile(rb"\n(?:func (?:\((?:\w+ )?\*?(\w+)\) )?(\w+)|(?:var|const|type) (?:(\w+)|\())")
_GROUP_MEMBER = re.compile(rb"\n\t(\w+)")
_IMPORT = re.compile(rb'\n(?:import |\t)(?:(\w+) )?"([^"\n]+)"')
_SNAKE_CASE = re.compile(rb'"[a-z0-9]*+_\w++"')
_MAJOR_SUFFIX = re.compile(r"/v\d+$")


class _Outline(Struct, frozen=True):
    imports: dict[str, str]  # the name that the file uses, to the import path
    spans: dict[str, tuple[int, int]]  # "name" or "Type.Method", to where its declaration lies
    strings: str  # those of its string literals that could name a resource, run together


class File(Struct, frozen=True):
    path: str
    blob: str

    @property
    def directory(self) -> str:
        return self.path.rpartition("/")[0]


class Declaration(Struct, frozen=True):
    file: File
    node: Node  # a function, a method, or one specification of a `const`, `var` or `type`


# Blob ids name content, so these hold for any repository. Sized for a few of azurerm's largest packages.
_OUTLINES: LRUCache[str, _Outline] = LRUCache(1000)
# The file that declared a name at some revision. Trying it first saves reading the rest of the package at the next.
_LAST_SEEN: LRUCache[tuple[str, str], str] = LRUCache(5000)


class Packages:
    """The provider's own packages and its vendored ones."""

    def __init__(self, history: History, revision: str, repository: str) -> None:
        self._history = history
        self._revision = revision
        # The repository's name marks its own packages, whatever the host, owner or major version.
        self._own = re.compile(rf".*?/{re.escape(repository.rpartition('/')[2])}(?:/v\d+)?/(.+)", re.IGNORECASE)
        self.consulted: set[str] = set()  # the directories that were looked into

    def files(self, directory: str) -> list[File]:
        self.consulted.add(directory)
        return _go_files(self._history, self._revision, directory)

    def imported(self, file: File, name: str) -> str | None:
        """The import path that a name stands for in a file."""
        return self._outline(file).imports.get(name)

    def directory_of(self, import_path: str) -> str:
        own = self._own.fullmatch(import_path)
        return own[1] if own else f"vendor/{import_path}"

    def find(self, name: str, directory: str, near: File | None = None) -> Declaration | None:
        for file in self._likeliest_first(name, directory, near):
            if span := self._outline(file).spans.get(name):
                _LAST_SEEN[directory, name] = file.path
                node = self._nodes(file, *span).get(name.rpartition(".")[2])
                return Declaration(file, node) if node else None
        return None

    def mentions(self, file: File, token: str) -> Iterator[tuple[Declaration, Node]]:
        """Each place where a file's code has this identifier, or this snake_case string with its quotes."""
        outline = self._outline(file)
        if token.startswith('"') and token not in outline.strings:
            return
        source = self._history.blob(file.blob)
        for match in re.finditer(re.escape(token.encode()), source):
            for start, end in {span for span in outline.spans.values() if span[0] <= match.start() < span[1]}:
                for declared in self._nodes(file, start, end).values():
                    node = declared.descendant_for_byte_range(match.start() - start, match.end() - start)
                    if node and text(node) == token:
                        yield Declaration(file, declared), node

    def _likeliest_first(self, name: str, directory: str, near: File | None) -> Iterator[File]:
        if near:
            yield near
        files, last_seen = self.files(directory), _LAST_SEEN.get((directory, name))
        yield from (file for file in files if file.path == last_seen)
        yield from files

    def _outline(self, file: File) -> _Outline:
        if file.blob not in _OUTLINES:
            _OUTLINES[file.blob] = _outline_of(self._history.blob(file.blob))
        return _OUTLINES[file.blob]

    def _nodes(self, file: File, start: int, end: int) -> dict[str, Node]:
        return _parsed(self._history.blob(file.blob)[start:end])[1]


# By text, since most declarations outlive many revisions of their file. A tree takes some 40 times its text.
@cached(LRUCache(200_000, getsizeof=lambda parsed: parsed[0]))
def _parsed(declaration: bytes) -> tuple[int, dict[str, Node]]:
    root = parse(declaration + b"\n")
    return len(declaration), {} if root.has_error else dict(_named(root))


@cached(LRUCache(10_000, getsizeof=lambda files: len(files) + 1), key=lambda _, *where: where)
def _go_files(history: History, revision: str, directory: str) -> list[File]:
    listed = history.files_in(revision, directory).items()
    found = (File(path, blob) for path, blob in listed if is_go(path))
    # Generated SDKs keep their enums in one file among hundreds.
    return sorted(found, key=lambda file: not file.path.endswith(("/constants.go", "/enums.go")))


def _outline_of(source: bytes) -> _Outline:
    starts = list(_DECLARATION.finditer(source))
    imports = {}
    for alias, path in _IMPORT.findall(source, 0, starts[0].start() if starts else len(source)):
        imports[alias.decode() or _MAJOR_SUFFIX.sub("", path.decode()).rpartition("/")[2]] = path.decode()
    spans = {}
    for match, following in zip(starts, [*starts[1:], None], strict=False):
        span = match.start(), following.start() if following else len(source)
        name = b".".join(filter(None, match.groups()))
        for each in [name] if name else _GROUP_MEMBER.findall(source, *span):
            spans[each.decode()] = span
    return _Outline(imports, spans, b"".join(set(_SNAKE_CASE.findall(source))).decode())


def _named(node: Node) -> Iterator[tuple[str, Node]]:
    for child in node.named_children:
        if name := child.child_by_field_name("name"):
            yield text(name), child
        else:
            yield from _named(child)
