"""One repository's issues, found by number or by an exact clue."""

from collections.abc import Iterator, Set
from typing import Literal

from rules.duplicates.known import KnownIssue

Clue = Literal["crash", "place", "ask", "cause", "subject", "attribute", "fix", "marks", "rejects"]


class Tracker:
    def __init__(self) -> None:
        self.issues: dict[int, KnownIssue] = {}
        self._sharing: dict[str, set[int]] = {}

    def add(self, number: int, known: KnownIssue) -> None:
        self.remove(number)
        self.issues[number] = known
        for key in _keys(known):
            self._sharing.setdefault(key, set()).add(number)

    def remove(self, number: int) -> None:
        if known := self.issues.pop(number, None):
            for key in _keys(known):
                self._sharing[key].remove(number)
                if not self._sharing[key]:
                    del self._sharing[key]

    def sharing(self, clue: Clue, *value: object) -> Set[int]:
        """The issues that have a clue. An attribute goes with its resource; `marks` and `rejects` take a number."""
        return self._sharing.get(_key(clue, *value), frozenset())

    def with_crash(self, keys: tuple[str, ...]) -> set[int]:
        """The issues whose thread holds a crash."""
        return {number for key in keys for number in self.sharing("crash", key)}


def _key(clue: Clue, *value: object) -> str:
    return " ".join((clue, *map(str, value)))


def _keys(known: KnownIssue) -> set[str]:
    return {_key(clue, value) for clue, value in _clues(known) if value is not None}


def _clues(known: KnownIssue) -> Iterator[tuple[Clue, object]]:
    yield from (("crash", key) for key in known.crash_keys + known.other_crash_keys)
    yield from (("place", place) for place in (known.crash_place, *known.other_crash_places))
    yield from (("ask", ask) for ask in known.asks)
    yield from (("cause", cause) for cause in known.causes)
    for subject in known.subjects:
        yield "subject", subject
        yield from (("attribute", f"{subject} {name}") for name in known.attributes)
    yield "fix", known.likely_fix and known.likely_fix.commit
    yield "marks", known.duplicate_of
    yield from (("rejects", number) for number in known.corrections.not_duplicates)
