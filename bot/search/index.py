"""One repository's issues, searchable for duplicates."""

from bot.search.text import TextIndex
from rules.duplicates.choice import choose
from rules.duplicates.known import KnownIssue
from rules.duplicates.marks import canonical
from rules.duplicates.matches import Duplicates
from rules.duplicates.tracker import Tracker


class IssueIndex:
    """In memory, for one thread at a time."""

    def __init__(self) -> None:
        self._tracker = Tracker()
        self._text = TextIndex()

    def add(self, known: KnownIssue) -> None:
        """Replaces an earlier version of the issue."""
        if known.number is None:
            raise ValueError("a report that was never filed can be searched with, but not added")
        before = self._tracker.issues.get(known.number)
        if before == known:
            return
        self._tracker.add(known.number, known)
        if before and before.text_words == known.text_words:
            return
        if before:
            self._text.remove(known.number)
        self._text.add(known.number, known.text_words)

    def get(self, number: int) -> KnownIssue | None:
        return self._tracker.issues.get(number)

    def remove(self, number: int) -> None:
        if number in self._tracker.issues:
            self._tracker.remove(number)
            self._text.remove(number)

    def duplicates(self, known: KnownIssue, *, below: int | None = None) -> Duplicates:
        """With `below`, only lower numbers are candidates, though a maintainer's mark may lead to any issue."""
        added = self._tracker.issues.get(known.number or 0)
        text = self._text.search(known, below, is_added=added is not None and added.text_words == known.text_words)
        return choose(self._tracker, known, text, below)

    def canonical(self, number: int) -> int:
        """The end of the chain of maintainers' marks."""
        return canonical(self._tracker, number)

    def same_crash(self, known: KnownIssue) -> list[int]:
        """Every other issue that shares a crash with this one, counting traces in comments."""
        return sorted(self._tracker.with_crash(known.crash_keys + known.other_crash_keys) - {known.number})
