"""One repository's issues, found by number, by an exact clue, or by following maintainers' marks."""

from bisect import bisect_left, insort
from typing import Literal

from rules.duplicates.known import KnownIssue

Clue = Literal["crash", "place", "fingerprint", "ask", "cause", "subject", "attribute", "marks", "rejects"]


class ClueIndex:
    def __init__(self) -> None:
        self.issues: dict[int, KnownIssue] = {}
        self._sharing: dict[str, list[int]] = {}

    def add(self, number: int, known: KnownIssue) -> None:
        self.remove(number)
        self.issues[number] = known
        for key in _keys(known):
            insort(self._sharing.setdefault(key, []), number)

    def remove(self, number: int) -> None:
        if known := self.issues.pop(number, None):
            for key in _keys(known):
                self._sharing[key].remove(number)
                if not self._sharing[key]:
                    del self._sharing[key]

    def sharing(self, clue: Clue, value: str | int, below: int | None = None) -> list[int]:
        """The issues that have a clue, oldest first. An attribute's value is "SUBJECT NAME"."""
        numbers = self._sharing.get(f"{clue} {value}", [])
        return numbers[: None if below is None else bisect_left(numbers, below)]

    def with_crash(self, keys: tuple[str, ...]) -> list[int]:
        """The issues whose thread holds a crash, oldest first."""
        return sorted({number for key in keys for number in self.sharing("crash", key)})

    def marked_as(self, known: KnownIssue) -> int | None:
        """The issue that this one duplicates, unless that is gone or either of the two has rejected the other."""
        number = known.duplicate_of
        if number is None or number not in self.issues or number in known.corrections.not_duplicates:
            return None
        return None if known.number in self.issues[number].corrections.not_duplicates else number

    def chain(self, number: int) -> list[int]:
        """From an issue to its canonical one. A loop ends at its oldest issue, wherever it is entered."""
        seen = {number: None}
        while (known := self.issues.get(number)) and (following := self.marked_as(known)):
            if following in seen:
                path = list(seen)
                return path[: path.index(min(path[path.index(following) :])) + 1]
            number = following
            seen[number] = None
        return list(seen)

    def canonical(self, number: int) -> int:
        known = self.issues.get(number)
        return self.chain(number)[-1] if known and known.duplicate_of else number

    def rejected(self, known: KnownIssue) -> set[int]:
        """The issues set apart from this one or from any that is marked the same as it, in either direction."""
        numbers = set(known.corrections.not_duplicates)
        for relative in self._marked_the_same(known):
            numbers.update(self.sharing("rejects", relative))
            if relative != known.number:
                numbers.update(self.issues[relative].corrections.not_duplicates)
        return numbers

    def _marked_the_same(self, known: KnownIssue) -> set[int]:
        waiting = [number for number in (known.number, self.marked_as(known)) if number is not None]
        found = set(waiting)
        while waiting:
            number = waiting.pop()
            linked = {each for each in self.sharing("marks", number) if self.marked_as(self.issues[each])}
            if number != known.number and (parent := self.marked_as(self.issues[number])):
                linked.add(parent)
            waiting += linked - found
            found |= linked
        return found


def _keys(known: KnownIssue) -> set[str]:
    clues: dict[Clue, tuple[str | int | None, ...]] = {
        "crash": known.crash_keys + known.other_crash_keys,
        "place": (known.crash_place, *known.other_crash_places),
        "fingerprint": known.fingerprints,
        "ask": known.asks,
        "cause": known.causes,
        "subject": known.subjects,
        "attribute": tuple(f"{subject} {name}" for subject in known.subjects for name in known.attributes),
        "marks": (known.duplicate_of,),
        "rejects": known.corrections.not_duplicates,
    }
    return {f"{clue} {value}" for clue, values in clues.items() for value in values if value is not None}
