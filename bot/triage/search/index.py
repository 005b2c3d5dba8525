"""One repository's issues, searchable for duplicates."""

from functools import cached_property
from typing import TYPE_CHECKING

from rules.duplicates.clues import ClueIndex
from rules.duplicates.known import KnownIssue, upgraded
from rules.duplicates.matches import Duplicates
from rules.duplicates.selection import select

if TYPE_CHECKING:
    from bot.triage.search.text import TextIndex


class IssueIndex:
    """In memory, for one thread at a time."""

    def __init__(self) -> None:
        self._clues = ClueIndex()

    @cached_property
    def _text(self) -> "TextIndex":
        from bot.triage.search.text import TextIndex  # numpy is slow to import, and checking one report needs no index

        return TextIndex()

    def add(self, known: KnownIssue) -> None:
        """Replaces an earlier version of the issue."""
        if known.number is None:
            raise ValueError("a report that was never filed can be searched with, but not added")
        number, known = known.number, upgraded(known)
        if self._clues.issues.get(number) != known:
            self._clues.add(number, known)
            self._text.add(number, known.terms)

    def get(self, number: int) -> KnownIssue | None:
        return self._clues.issues.get(number)

    def remove(self, number: int) -> None:
        self._clues.remove(number)
        self._text.remove(number)

    def duplicates(self, known: KnownIssue, *, below: int | None = None) -> Duplicates:
        """With `below`, only lower numbers are searched and counted, though a maintainer's word may lead to any."""
        return select(self._clues, self._text, upgraded(known), below) if self._clues.issues else Duplicates()

    def canonical(self, number: int) -> int:
        """The end of the chain of maintainers' marks."""
        return self._clues.canonical(number)

    def same_crash(self, known: KnownIssue) -> list[int]:
        """Every other issue that shares a crash with this one, counting traces in comments."""
        keys = known.crash_keys + known.other_crash_keys
        return [number for number in self._clues.with_crash(keys) if number != known.number]
