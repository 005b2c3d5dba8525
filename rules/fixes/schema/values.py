"""What a Go expression can come to, besides Python's own strings, numbers, booleans, lists and None."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tree_sitter import Node

from rules.fixes.schema.packages import File


class Unreadable(Exception):
    """The code does something that cannot be followed without running it."""


UNKNOWN = object()


@dataclass(slots=True)
class Scope:
    file: File
    variables: dict[str, object] = field(default_factory=dict)


@dataclass(slots=True)
class Function:
    node: Node
    scope: Scope


@dataclass(slots=True)
class Validator:
    """A call to one of the validation functions that are known by name."""

    name: str
    arguments: list[object]


@dataclass(slots=True)
class Deferred:
    work: Callable[[], object]


@dataclass(slots=True)
class Table:
    """A map or a struct. An entry is worked out when it is first read, since most never are."""

    entries: dict[object, object] = field(default_factory=dict)
    complete: bool = True  # False once it may hold entries that could not be read
    type_name: str = ""  # as written in `file`
    file: File | None = None

    def get(self, key: object) -> object:
        value = self.entries.get(key, None if self.complete else UNKNOWN)
        if isinstance(value, Deferred):
            value = self.entries[key] = value.work()
        return value
