"""The names that a resource takes, and the things that a report can want of it."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from rules.provider.provider import Subject

Path = tuple[str, ...]


class Want(Struct, frozen=True):
    """With no path, the resource itself; with a value, that the argument accepts it."""

    subject: Subject
    path: Path = ()
    value: str | None = None
    settable: bool = False  # an attribute that can only be read will not do


class Wishes(Struct, frozen=True):
    wants: tuple[Want, ...]
    clear: bool = True  # False when the report may be asking for more than these


class Shape(Struct, frozen=True):
    """A resource, block or argument in one revision."""

    children: dict[str, "Shape"] = {}
    complete: bool = True  # False when it may have more children than could be read
    read_only: bool = False
    exists: bool = True
    unplaced: frozenset[str] = frozenset()  # names that it may have, at any depth

    def has(self, path: Path, settable: bool = False) -> bool | None:
        if not path:
            return self.exists and not (settable and self.read_only)
        if self.unplaced.issuperset(path) and (len(path) > 1 or path[0] not in self.children):
            return None
        if path[0] in self.children:
            return self.children[path[0]].has(path[1:], settable)
        return False if self.complete else None

    def is_block(self, path: Path) -> bool:
        """Of a path that it has."""
        return self.children[path[0]].is_block(path[1:]) if path else bool(self.children)

    def paths(self) -> Iterator[Path]:
        for name, shape in self.children.items():
            yield (name,)
            yield from ((name, *path) for path in shape.paths())


ABSENT = Shape(exists=False)
OPAQUE = Shape(complete=False)
ARGUMENT = Shape()
ATTRIBUTE = Shape(read_only=True)


def all_hold(answers: Iterable[bool | None]) -> bool | None:
    """`all`, where None is an answer that cannot be told."""
    result: bool | None = True
    for answer in answers:
        if answer is False:
            return False
        result = result and answer
    return result
