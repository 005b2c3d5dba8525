"""What a resource's source says that it takes at one revision."""

from collections.abc import Iterator
from functools import cached_property

from cachetools import LRUCache, cached

from rules.fixes.schema.definitions import SWITCHED_OFF, Definitions
from rules.fixes.schema.interpreter import Interpreter
from rules.fixes.schema.packages import Packages
from rules.fixes.schema.shape import ABSENT, ARGUMENT, ATTRIBUTE, OPAQUE, Path, Shape, Want
from rules.fixes.schema.validators import VALIDATORS, accepts
from rules.fixes.schema.values import UNKNOWN, Function, Table
from rules.history import Change, History
from rules.provider.provider import Resource, Subject
from rules.reading.arguments import MAX_DEPTH

_MAPS = ("Schema", "SchemaFunc", "Arguments", "Attributes", "Blocks")  # the fields that hold a block's names
_ELEMENTS = ("Elem", "NestedObject")  # those that hold what a list is made of
_CHECKS = ("ValidateFunc", "ValidateDiagFunc", "Validators")


class Source:
    def __init__(self, history: History, revision: str, repository: str, subject: Subject, resource: Resource) -> None:
        self._history = history
        self._subject = subject
        self._resource = resource
        self._packages = Packages(history, revision, repository)
        self._go = Interpreter(self._packages, VALIDATORS)

    def shape(self, along: Path | None = None) -> Shape | None:
        """None where no definition was found, which a move can cause as well as absence.

        `along` a path it is many times quicker, and good only for asking about that path.
        """
        if self._definition is SWITCHED_OFF:
            return ABSENT
        return None if self._definition is None else self._shape(self._definition, 0, along)

    def accepts(self, path: Path, value: str) -> bool | None:
        entry = self._definition
        for name in path:
            maps = list(self._maps(entry))
            holder = next((each for each in maps if isinstance(each, Table) and name in each.entries), None)
            if not holder:
                return None
            entry = holder.get(name)
        checks = [
            each.get(field) if isinstance(each, Table) else UNKNOWN for each in _layers(entry) for field in _CHECKS
        ]
        return accepts(checks, value)

    def built_from(self, want: Want) -> set[str]:
        """The paths whose changes can alter the answer. A vendored package changes along with go.mod."""
        self.accepts(want.path, want.value or "")
        return {"go.mod" if each.startswith("vendor/") else f"{each}/" for each in self._packages.consulted}

    @cached_property
    def _definition(self) -> object:
        definitions = Definitions(self._packages, self._go)
        for directory in _homes(self._history, self._resource):
            if (found := definitions.find(self._subject, directory, self._resource.file)) is not None:
                return found
        return None

    def _maps(self, entry: object) -> Iterator[object]:
        for layer in _layers(entry):
            for field in _MAPS:
                found = layer.get(field) if isinstance(layer, Table) else UNKNOWN
                if found is not None:
                    yield self._go.call(found) if isinstance(found, Function) else found

    def _shape(self, entry: object, depth: int, along: Path | None) -> Shape:
        if not isinstance(entry, Table) or depth > MAX_DEPTH:
            return OPAQUE
        children: dict[str, Shape] = {}
        complete = True
        for names in self._maps(entry):
            complete &= isinstance(names, Table) and names.complete
            if isinstance(names, Table):
                wanted = [name for name in names.entries if along is None or name in along[:1]]
                children |= {str(name): self._shape(names.get(name), depth + 1, along and along[1:]) for name in wanted}
        read_only = entry.get("Computed") is True and not (entry.get("Optional") or entry.get("Required"))
        if complete and not children:
            return ATTRIBUTE if read_only else ARGUMENT
        return Shape(children, complete, read_only)


def _layers(entry: object) -> Iterator[object]:
    yield entry
    if isinstance(entry, Table):
        yield from (entry.get(field) for field in _ELEMENTS if entry.entries.get(field))


def _homes(history: History, resource: Resource) -> Iterator[str]:
    """The resource's package, and then the directories that its file was moved from."""
    yield resource.package
    path, seen = resource.file, {resource.file}
    while path and (changes := history.changes([path])):
        directory = path.rpartition("/")[0]
        earlier = [each for each in _moved_from(history, changes[0], path) if each not in seen]
        path = max(earlier, key=lambda each: len(set(each.split("/")) & set(directory.split("/"))), default=None)
        seen.add(path)
        if path and path.rpartition("/")[0] != directory:
            yield path.rpartition("/")[0]


@cached(LRUCache(10_000), key=lambda _, creation, path: (creation.commit, path))
def _moved_from(history: History, creation: Change, path: str) -> list[str]:
    """Cached, because a move of the whole tree is the origin of every file, and slow to list."""
    touched, name = history.touched(creation), path.rpartition("/")[2]
    blob = next(each.new_blob for each in touched if each.path == path)
    deleted = (each for each in touched if not each.new_blob)
    return [each.path for each in deleted if each.old_blob == blob or each.path.endswith(f"/{name}")]
