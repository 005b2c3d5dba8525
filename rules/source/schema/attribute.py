"""One attribute of a resource, alike whichever SDK declares it and whether it was read from Go or from a page."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

AttributePath = tuple[str, ...]  # from the resource down, without list indexes

MAX_NESTING = 12  # azurerm's deepest block is at 7; some schemas nest in themselves without end


class Lines(NamedTuple):
    path: str
    first: int
    last: int


class Attribute(ABC):
    """An argument, an exported attribute, a block or a whole resource."""

    @property
    @abstractmethod
    def type(self) -> str:
        """Terraform's: "string", "number", "bool", "list", "set", "map", "object" or "dynamic". Empty if unknown."""

    @property
    @abstractmethod
    def required(self) -> bool: ...

    @property
    @abstractmethod
    def read_only(self) -> bool: ...

    @property
    @abstractmethod
    def description(self) -> str: ...

    @property
    @abstractmethod
    def deprecation(self) -> str | None:
        """The provider's message, which may be empty. None unless it is deprecated."""

    @property
    @abstractmethod
    def values(self) -> tuple[str, ...]:
        """The allowed values that are spelled out."""

    @property
    @abstractmethod
    def children(self) -> Mapping[str, "Attribute"]: ...

    @property
    @abstractmethod
    def complete(self) -> bool:
        """Whether `children` is known to be all of them."""

    @abstractmethod
    def accepts(self, value: str) -> bool | None:
        """None where it cannot be told."""

    @property
    def declared_at(self) -> Lines | None:
        """In the Go source."""
        return None

    def lacks(self, path: AttributePath) -> bool:
        """Whether a path that starts with none of its children is known not to exist."""
        return self.complete

    def at(self, path: AttributePath) -> "Attribute | None":
        child = self.children.get(path[0]) if path else self
        return child.at(path[1:]) if child and path else child

    def has(self, path: AttributePath, *, settable: bool = False) -> bool | None:
        """None where it cannot be told."""
        if not path:
            return not (settable and self.read_only)
        if child := self.children.get(path[0]):
            return child.has(path[1:], settable=settable)
        return False if self.lacks(path) else None

    def walk(self) -> Iterator[tuple[AttributePath, "Attribute"]]:
        """Everything below it, the least nested first."""
        level: list[tuple[AttributePath, Attribute]] = [((), self)]
        for _ in range(MAX_NESTING):
            level = [((*path, name), child) for path, each in level for name, child in each.children.items()]
            yield from level


class LazyChildren(Mapping[str, Attribute]):
    """Each is read when it is first asked for. Some resources have thousands, and most questions are about one."""

    def __init__(self, names: Iterable[str], read: Callable[[str], Attribute]) -> None:
        self._found: dict[str, Attribute | None] = dict.fromkeys(names)
        self._read = read

    def __getitem__(self, name: str) -> Attribute:
        found = self._found[name] = self._found[name] or self._read(name)
        return found

    def __contains__(self, name: object) -> bool:
        return name in self._found

    def __iter__(self) -> Iterator[str]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)


def all_hold(answers: Iterable[bool | None]) -> bool | None:
    """`all`, where None is an answer that cannot be told."""
    result: bool | None = True
    for answer in answers:
        if answer is False:
            return False
        result = result and answer
    return result
