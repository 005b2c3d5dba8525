"""Answering queries over a repository's listings."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from rules.queries.listing import Listing
from rules.queries.parser import Query
from rules.queries.qualifiers import SORT_KEYS, Qualifier

_Postings = defaultdict[str, set[int]]


class Answer(Struct, frozen=True):
    issues: list[Listing]
    grouped_by: str | None = None
    groups: list[tuple[str, int]] = []  # each value with its count of issues, largest first


class Catalog:
    """A qualifier's values are indexed when it is first used, so a filter tests each distinct value only once."""

    def __init__(self) -> None:
        self._listings: dict[int, Listing] = {}
        self._postings: dict[Qualifier, _Postings] = {}

    def put(self, number: int, listing: Listing | None) -> None:
        """None removes the issue."""
        if old := self._listings.pop(number, None):
            for qualifier, postings in self._postings.items():
                for value in _values(qualifier, old):
                    postings[value].discard(number)
        if listing:
            self._listings[number] = listing
            for qualifier, postings in self._postings.items():
                _post(postings, qualifier, listing)

    def answer(self, query: Query) -> Answer:
        numbers = set(self._listings)
        for each in query.filters:
            postings = self._postings_of(each.qualifier).items()
            hits = set().union(*(held for value, held in postings if any(test(value) for test in each.tests)))
            numbers = numbers - hits if each.negated else numbers & hits
        issues = [self._listings[number] for number in sorted(numbers, reverse=not query.ascending)]
        for phrase in query.phrases:
            issues = [issue for issue in issues if (phrase.text in issue.text) != phrase.negated]
        issues.sort(key=SORT_KEYS[query.sort], reverse=not query.ascending)
        if not query.group:
            return Answer(issues)
        numbers = {issue.number for issue in issues}
        counts = ((value, len(held & numbers)) for value, held in self._postings_of(query.group).items())
        groups = sorted((group for group in counts if group[1]), key=lambda group: (-group[1], group[0]))
        return Answer(issues, query.group.name, groups)

    def _postings_of(self, qualifier: Qualifier) -> _Postings:
        if qualifier not in self._postings:
            postings = self._postings[qualifier] = defaultdict(set)
            for listing in self._listings.values():
                _post(postings, qualifier, listing)
        return self._postings[qualifier]


def _post(postings: _Postings, qualifier: Qualifier, listing: Listing) -> None:
    for value in _values(qualifier, listing):
        postings[value].add(listing.number)


def _values(qualifier: Qualifier, listing: Listing) -> Iterator[str]:
    return (str(value) for value in qualifier.values(listing) if value is not None)
