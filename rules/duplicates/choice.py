"""Which issues to state, to hint at and to rank for one report."""

from collections.abc import Iterable, Iterator, Mapping, Set
from heapq import nlargest, nsmallest

from msgspec import Struct, field
from msgspec.structs import replace

from rules.duplicates.known import KnownIssue
from rules.duplicates.likeness import Likeness, Strength, likeness
from rules.duplicates.marks import canonical, chain, marked_as, rejected
from rules.duplicates.matches import Duplicates, Match
from rules.duplicates.pair import Pair
from rules.duplicates.tracker import Tracker
from rules.issue import Corrections

MAX_STATED = 4  # a judgement: the canonical issue, and those that know something of a fix
MAX_HINTED = 3
MAX_RANKED = 10
MAX_PER_CLUE = 15  # a judgement: of a clue that many issues have, the text search finds the older ones that matter


class TextHits(Struct, frozen=True):
    """What a text search found for a report."""

    scores: Mapping[int, float] = field(default_factory=dict)  # about 1 where every word of the report is matched
    common_words: Set[str] = frozenset()  # those of its words that much of the tracker has


class _Candidate(Struct, frozen=True):
    number: int
    canonical: int
    likeness: Likeness


def choose(tracker: Tracker, known: KnownIssue, text: TextHits, below: int | None = None) -> Duplicates:
    refused = rejected(tracker, known)
    barred = {canonical(tracker, number) for number in refused}

    def allowed(numbers: Iterable[int]) -> list[int]:
        earlier = (number for number in numbers if number != known.number and (below is None or number < below))
        return [number for number in earlier if not barred or canonical(tracker, number) not in barred]

    crashes = sorted(allowed(tracker.with_crash(known.crash_keys)))
    informed = _informed(tracker, known, crashes)
    numbers = {*allowed(text.scores), *informed}
    numbers.update(nsmallest(MAX_PER_CLUE, crashes, key=lambda number: _seniority(tracker, canonical(tracker, number))))
    for sharing in _sharing_a_clue(tracker, known):
        numbers.update(nlargest(MAX_PER_CLUE, allowed(sharing)))

    candidates = []
    for number in numbers:
        other = tracker.issues[number]
        # Where a thread was moved to says nothing of a crash that someone posted in passing.
        end = number if known.is_only_in_comments_of(other) else canonical(tracker, number)
        if end != known.number:
            pair = Pair(known, other, text.common_words)
            candidates.append(_Candidate(number, end, likeness(tracker, pair, text.scores.get(number, 0))))
    candidates.sort(key=lambda each: (each.likeness.strength != Strength.STATED, -each.likeness.score, each.number))

    proven = (*_confirmed(tracker, known, refused), *_stated(tracker, known, candidates, informed))
    stated = _distinct(proven)[:MAX_STATED]
    taken = {canonical(tracker, match.number) for match in stated}
    hints = [each for each in candidates if each.likeness.strength == Strength.HINTED and each.canonical not in taken]
    hinted = _distinct(_match(tracker, known, each) for each in hints)[:MAX_HINTED]
    ranked = [match.number for match in stated] + [n for each in candidates for n in (each.canonical, each.number)]
    later = _later_word(tracker, known, barred)
    return Duplicates(stated=stated, hinted=hinted, ranked=tuple(dict.fromkeys(ranked))[:MAX_RANKED], later=later)


def _later_word(tracker: Tracker, known: KnownIssue, barred: set[int]) -> tuple[Match, ...]:
    """No issue is a duplicate of a later one, but what a maintainer says there of the fix holds for both."""
    if known.number is None:
        return ()
    for number in sorted((each for each in tracker.with_crash(known.crash_keys) if each > known.number), reverse=True):
        other = tracker.issues[number]
        if other.corrections.speak_of_fix and known.has_crash_of(other) and canonical(tracker, number) not in barred:
            return (_as_match(number, other, "the same crash", True),)
    return ()


def _sharing_a_clue(tracker: Tracker, known: KnownIssue) -> Iterator[Set[int]]:
    if known.crash_place:
        yield tracker.sharing("place", known.crash_place)
    yield from (tracker.sharing("ask", ask) for ask in known.asks)
    if known.likely_fix:
        yield tracker.sharing("fix", known.likely_fix.commit)
    for subject in known.subjects[:1]:
        yield (on_resource := tracker.sharing("subject", subject))
        yield from (tracker.sharing("cause", cause) & on_resource for cause in known.causes)
        yield from (tracker.sharing("attribute", subject, name) for name in known.headline_attributes)


def _informed(tracker: Tracker, known: KnownIssue, crashes: list[int]) -> list[int]:
    """Reports of the same crash that know something of its fix: people's word first, and the latest of each sort."""

    def knowledge(number: int) -> int:
        other = tracker.issues[number]
        states = {pull.state for pull in other.closing_pulls}
        return 3 if other.corrections.speak_of_fix else 2 if "merged" in states else "open" in states

    informed = [number for number in crashes if knowledge(number) and known.has_crash_of(tracker.issues[number])]
    return nlargest(MAX_STATED, informed, key=lambda number: (knowledge(number), number))


def _confirmed(tracker: Tracker, known: KnownIssue, refused: set[int]) -> Iterator[Match]:
    if mark := marked_as(tracker, known):
        path = chain(tracker, mark)
        if path[-1] != known.number:
            end = next((number for number in reversed(path) if number not in refused), mark)
            other = tracker.issues[end]
            yield _as_match(end, other, "marked by a maintainer", known.has_crash_of(other), confirmed=True)


def _stated(tracker: Tracker, known: KnownIssue, candidates: list[_Candidate], informed: list[int]) -> Iterator[Match]:
    proven = [each for each in candidates if each.likeness.strength == Strength.STATED]
    if not proven:
        return
    equals = [each for each in proven if each.likeness.why == proven[0].likeness.why]
    first = min(equals, key=lambda each: _seniority(tracker, each.canonical))
    yield _match(tracker, known, first)
    by_number = {each.number: each for each in proven}
    for each in (by_number[number] for number in informed if number in by_number):
        yield _as_match(each.number, tracker.issues[each.number], each.likeness.why, True)
    for each in equals:
        if tracker.issues[each.canonical].status == "fixed":
            yield _match(tracker, known, each)


def _seniority(tracker: Tracker, number: int) -> tuple[bool, int]:
    """Among equally good matches, the canonical issue is the oldest that has not been closed without a fix."""
    return tracker.issues[number].status == "closed", number


def _match(tracker: Tracker, known: KnownIssue, candidate: _Candidate) -> Match:
    found, end = tracker.issues[candidate.number], tracker.issues[candidate.canonical]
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
