"""Answering queries over a repository's listings."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter

from msgspec import Struct

from rules.queries.listing import Listing
from rules.queries.matching import Names
from rules.queries.parser import Filter, Phrase, Query, quoted
from rules.queries.qualifiers import QUALIFIERS, SORT_KEYS, Qualifier
from rules.queries.report_counts import recounted, with_counts_of
from rules.releases import is_version
from rules.suggestions import meant

MIN_WORDS_OFFERED = 3  # a judgement: "runtime error:" alone is the start of nearly every panic

_Index = defaultdict[str, set[int]]  # the numbers of the issues that have each value
_ISSUE_NUMBER = re.compile(r"#?([0-9]{1,15})")


class QueryNote(Struct, frozen=True):
    """Why an answer may not be what was meant."""

    message: str  # a sentence in which `backticks` mark code
    corrected: str | None = None  # the query that was probably meant


class Answer(Struct, frozen=True):
    issues: list[Listing]
    grouped_by: str | None = None
    groups: list[tuple[str | None, int]] = []  # each value with its count of issues, largest first; None comes last
    notes: list[QueryNote] = []


class Catalog:
    """A qualifier's values are indexed when it is first used, so a filter tests each distinct value only once."""

    def __init__(self) -> None:
        self._listings: dict[int, Listing] = {}
        self._indexes: dict[str, _Index] = {}  # by qualifier
        self._counts_are_stale = False

    def put(self, number: int, listing: Listing | None) -> None:
        """None removes the issue."""
        old = self._listings.get(number)
        if kept := old and listing and with_counts_of(old, listing):
            self._replace(number, kept)
        else:
            self._replace(number, listing)
            self._counts_are_stale = True

    def answer(self, query: Query) -> Answer:
        if self._counts_are_stale:
            for listing in list(recounted(self._listings)):
                self._replace(listing.number, listing)
            self._counts_are_stale = False
        numbers = set(self._listings)
        for each in query.filters:
            hits = set().union(*(held for value, held in self._index(each.qualifier).items() if each.test(value)))
            numbers = numbers - hits if each.negated else numbers & hits
        issues = [self._listings[number] for number in sorted(numbers, reverse=not query.ascending)]
        for phrase in query.phrases:
            issues = _with_phrase(issues, phrase)
        issues.sort(key=SORT_KEYS[query.sort], reverse=not query.ascending)
        notes = [note for each in query.filters for note in self._unknown_names(each, query.text)]
        if not issues:
            notes += filter(None, (self._unknown_text(phrase, query.text) for phrase in query.phrases))
        if not query.group:
            return Answer(issues, notes=notes)
        return Answer(issues, query.group.name, self._groups(query.group, {issue.number for issue in issues}), notes)

    def _replace(self, number: int, listing: Listing | None) -> None:
        if old := self._listings.pop(number, None):
            for name, index in self._indexes.items():
                for value in _values(QUALIFIERS[name], old):
                    index[value].discard(number)
                    if not index[value]:
                        del index[value]
        if listing:
            self._listings[number] = listing
            for name, index in self._indexes.items():
                _add(index, QUALIFIERS[name], listing)

    def _groups(self, qualifier: Qualifier, numbers: set[int]) -> list[tuple[str | None, int]]:
        index = self._index(qualifier)
        counts: dict[str, tuple[str, int]] = {}  # names match in any letter case, so `Crash` and `crash` are one group
        for value, holders in index.items():
            if count := len(holders & numbers):
                spelling, earlier = counts.get(folded := value.casefold(), (value, 0))
                counts[folded] = max(spelling, value), earlier + count
        groups: list[tuple[str | None, int]] = [*sorted(sorted(counts.values()), key=itemgetter(1), reverse=True)]
        without = numbers.difference(*index.values())
        return [*groups, (None, len(without))] if without else groups

    def _unknown_names(self, condition: Filter, text: str) -> Iterator[QueryNote]:
        """A name that no issue has is more often a typo than a question."""
        qualifier, names = condition.qualifier, condition.qualifier.matcher
        if not isinstance(names, Names):
            return
        known = self._index(qualifier)
        for typed in condition.typed:
            if any(map(names(typed.text), known)):
                continue
            message = f"No issue has `{qualifier.name}:{typed.text.replace('`', '')}`."
            spellings = sorted({spelling for value in known for spelling in names.spellings(value)})
            if guess := meant(typed.text, spellings) or _containing(typed.text, spellings):
                corrected = text[: typed.start] + quoted(guess) + text[typed.end :]
                yield QueryNote(f"{message} Did you mean `{guess.replace('`', '')}`?", corrected)
            else:
                yield QueryNote(message)

    def _unknown_text(self, phrase: Phrase, query: str) -> QueryNote | None:
        """A pasted message often ends in one reporter's ids or in a mistyped qualifier, so its start is offered."""
        issues, typed = list(self._listings.values()), phrase.typed
        if not typed or phrase.negated or _with_phrase(issues, phrase):
            return None
        text = phrase.texts[0]
        message = f"No issue has the text `{text.replace('`', '')}`."
        before, after = query[: typed.start], query[typed.end :]
        if is_version(text):
            return QueryNote(f"{message} Did you mean `provider:{text}`?", f"{before}provider:{text}{after}")
        words = text.partition('"')[0].split()  # a quote cannot be typed inside quotes
        starts = [" ".join(words[: count + 1]) for count in range(len(words))]
        found = bisect_left(starts, True, key=lambda start: not _with_text(issues, start, phrase))
        if found < MIN_WORDS_OFFERED:
            return QueryNote(message)
        start = f"{'panic: ' if phrase.of_panic else ''}{starts[found - 1]}"
        return QueryNote(f"{message} Did you mean `{start.replace('`', '')}`?", f'{before}"{start}"{after}')

    def _index(self, qualifier: Qualifier) -> _Index:
        if qualifier.name not in self._indexes:
            index = self._indexes[qualifier.name] = defaultdict(set)
            for listing in self._listings.values():
                _add(index, qualifier, listing)
        return self._indexes[qualifier.name]


def _containing(typed: str, names: list[str]) -> str | None:
    """For `label:compute` where the label is `service/compute`."""
    return min((name for name in names if typed.casefold() in name.casefold()), key=len, default=None)


def _with_phrase(issues: list[Listing], phrase: Phrase) -> list[Listing]:
    found = [_with_text(issues, text, phrase) for text in phrase.texts]
    if len(found) == 1 and not phrase.negated:
        return found[0]
    numbers = {issue.number for each in found for issue in each}
    return [issue for issue in issues if (issue.number in numbers) != phrase.negated]


def _with_text(issues: list[Listing], text: str, phrase: Phrase) -> list[Listing]:
    if phrase.within == "title":
        return [issue for issue in issues if text in issue.title.casefold()]
    if phrase.within == "body":
        return [issue for issue in issues if issue.text.find(text, len(issue.title)) >= 0]
    if phrase.of_panic:
        return [issue for issue in issues if text in issue.text and (issue.panic or "panic" in issue.text)]
    number = int(typed[1]) if (typed := _ISSUE_NUMBER.fullmatch(text)) else None
    return [issue for issue in issues if text in issue.text or issue.number == number]


def _add(index: _Index, qualifier: Qualifier, listing: Listing) -> None:
    for value in _values(qualifier, listing):
        index[value].add(listing.number)


def _values(qualifier: Qualifier, listing: Listing) -> set[str]:
    return {str(value) for value in qualifier.values(listing) if value is not None}
