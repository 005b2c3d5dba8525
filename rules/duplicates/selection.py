"""Which issues to state, to hint at and to rank for one report."""

from collections.abc import Collection, Iterable, Iterator
from heapq import nlargest, nsmallest
from itertools import islice
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from rules.duplicates.clues import ClueIndex
from rules.duplicates.known import KnownIssue
from rules.duplicates.likeness import ReportComparer, ReportLikeness, Strength
from rules.duplicates.matches import Duplicates, Match
from rules.duplicates.terms import hashed
from rules.issue import Corrections

MAX_STATED = 4  # a judgement: the canonical issue, and those that know something of a fix
MAX_HINTED = 3
MAX_RANKED = 10
MAX_BY_TEXT = 30  # a judgement: three times what is ranked, as other clues reorder them
MAX_PER_CLUE = 15  # a judgement: of a clue that many issues have, the text search finds the older ones that matter


class TextSearch(Protocol):
    def similar(self, terms: bytes, below: int | None, limit: int, also: Collection[int]) -> dict[int, float]: ...

    def common(self, words: list[str], below: int | None) -> set[str]: ...


class _Compared(Struct, frozen=True):
    number: int
    canonical: int
    likeness: ReportLikeness


def select(index: ClueIndex, text: TextSearch, known: KnownIssue, below: int | None) -> Duplicates:
    refused = index.rejected(known)
    barred = {index.canonical(number) for number in refused}

    def allowed(numbers: Iterable[int]) -> Iterator[int]:
        earlier = (number for number in numbers if number != known.number and (below is None or number < below))
        return (number for number in earlier if not barred or index.canonical(number) not in barred)

    crashes = list(allowed(index.with_crash(known.crash_keys)))
    informed = _knowing_of_a_fix(index, known, crashes)
    numbers = {*informed}
    for same in (crashes, *(allowed(each) for each in _sharing_an_exact_clue(index, known, below))):
        numbers.update(nsmallest(MAX_PER_CLUE, same, key=lambda number: _seniority(index, index.canonical(number))))
    for sharing in _sharing_a_lead(index, known, below):
        numbers.update(islice(allowed(reversed(sharing)), MAX_PER_CLUE))
    similarity = text.similar(known.terms, below, MAX_BY_TEXT, numbers)
    numbers.update(allowed(similarity))

    comparison = ReportComparer(known, index, below, text.common(known.title_words.split(), below))
    compared = []
    for number in numbers:
        other = index.issues[number]
        # A thread that is marked as a duplicate is marked for its own report, not for a trace in its comments.
        end = number if known.is_only_in_comments_of(other) else index.canonical(number)
        if end != known.number:
            compared.append(_Compared(number, end, comparison.likeness(other, similarity.get(number, 0))))
    compared.sort(key=lambda each: (each.likeness.strength != Strength.STATED, -each.likeness.score, each.number))

    stated = _distinct((*_confirmed(index, known, refused), *_stated(index, known, compared, informed)))[:MAX_STATED]
    taken = {index.canonical(match.number) for match in stated}
    hints = [each for each in compared if each.likeness.strength == Strength.HINTED and each.canonical not in taken]
    hinted = _distinct(_match(index, known, each) for each in hints)[:MAX_HINTED]
    ranked = [match.number for match in stated] + [n for each in compared for n in (each.canonical, each.number)]
    later = _later_correction(index, known, barred)
    return Duplicates(stated=stated, hinted=hinted, ranked=tuple(dict.fromkeys(ranked))[:MAX_RANKED], later=later)


def _sharing_an_exact_clue(index: ClueIndex, known: KnownIssue, below: int | None) -> Iterator[list[int]]:
    """Each of these can state a duplicate, so the oldest that have it matter."""
    yield from (index.sharing("fingerprint", each, below) for each in known.fingerprints)
    yield from (index.sharing("ask", each, below) for each in known.asks)


def _sharing_a_lead(index: ClueIndex, known: KnownIssue, below: int | None) -> Iterator[list[int]]:
    """These count for more the nearer two reports are in time, so the newest that have them matter."""
    if known.crash_place:
        yield index.sharing("place", known.crash_place, below)
    for subject in known.subjects[:1]:
        yield index.sharing("subject", subject, below)
        for cause in known.causes:
            yield [each for each in index.sharing("cause", cause, below) if subject in index.issues[each].subjects]
        for name in hashed(known.headline_attributes):
            yield index.sharing("attribute", f"{subject} {name}", below)


def _knowing_of_a_fix(index: ClueIndex, known: KnownIssue, crashes: list[int]) -> list[int]:
    """Reports of the same crash that know something of its fix: people's word first, and the latest of each sort."""

    def knowledge(number: int) -> int:
        other = index.issues[number]
        states = {pull.state for pull in other.closing_pulls}
        return 3 if other.corrections.speak_of_fix else 2 if "merged" in states else "open" in states

    informed = [number for number in crashes if knowledge(number) and known.has_crash_of(index.issues[number])]
    return nlargest(MAX_STATED, informed, key=lambda number: (knowledge(number), number))


def _later_correction(index: ClueIndex, known: KnownIssue, barred: set[int]) -> tuple[Match, ...]:
    """No issue is a duplicate of a later one, but what a maintainer says there of the fix holds for both."""
    for number in reversed(index.with_crash(known.crash_keys)):
        if known.number is None or number <= known.number:
            break
        other = index.issues[number]
        if other.corrections.speak_of_fix and known.has_crash_of(other) and index.canonical(number) not in barred:
            return (_as_match(number, other, "the same crash", True),)
    return ()


def _confirmed(index: ClueIndex, known: KnownIssue, refused: set[int]) -> Iterator[Match]:
    if mark := index.marked_as(known):
        path = index.chain(mark)
        if path[-1] != known.number:
            end = next((number for number in reversed(path) if number not in refused), mark)
            other = index.issues[end]
            yield _as_match(end, other, "marked by a maintainer", known.has_crash_of(other), confirmed=True)


def _stated(index: ClueIndex, known: KnownIssue, compared: list[_Compared], informed: list[int]) -> Iterator[Match]:
    proven = [each for each in compared if each.likeness.strength == Strength.STATED]
    if not proven:
        return
    equals = [each for each in proven if each.likeness.why == proven[0].likeness.why]
    first = min(equals, key=lambda each: _seniority(index, each.canonical))
    yield _match(index, known, first)
    by_number = {each.number: each for each in proven}
    for each in (by_number[number] for number in informed if number in by_number):
        yield _as_match(each.number, index.issues[each.number], each.likeness.why, True)
    for each in equals:
        if index.issues[each.canonical].status == "fixed":
            yield _match(index, known, each)


def _seniority(index: ClueIndex, number: int) -> tuple[bool, int]:
    """Among equally good matches, the canonical issue is the oldest that has not been closed without a fix."""
    return index.issues[number].status == "closed", number


def _match(index: ClueIndex, known: KnownIssue, candidate: _Compared) -> Match:
    found, end = index.issues[candidate.number], index.issues[candidate.canonical]
    why = candidate.likeness.why
    if known.is_only_in_comments_of(found):
        # Whatever fixed that issue was meant for its own report.
        status = "open" if found.status == "open" else "closed"
        found = replace(found, status=status, closing_pulls=(), corrections=Corrections(), provider_version=None)
        return _as_match(candidate.number, found, why, False)
    if found is not end and not known.has_crash_of(end):
        why = f"{why}, in one of its duplicates"
    shares_crash = known.has_crash_of(end) or (known.has_crash_of(found) and not end.crash_keys)
    return _as_match(candidate.canonical, end, why, shares_crash)


def _as_match(number: int, other: KnownIssue, why: str, shares_crash: bool, confirmed: bool = False) -> Match:
    return Match(
        number=number,
        title=other.title,
        status=other.status,
        locked=other.locked,
        why=why,
        same_crash=shares_crash,
        confirmed=confirmed,
        provider_version=other.provider_version,
        closing_pulls=other.closing_pulls,
        corrections=other.corrections,
    )


def _distinct(matches: Iterable[Match]) -> tuple[Match, ...]:
    first: dict[int, Match] = {}
    for match in matches:
        first.setdefault(match.number, match)
    return tuple(first.values())
