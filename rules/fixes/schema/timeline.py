"""Finding the release, and the change, at which the answer to a want turns.

A turn counts only where the releases on both sides of it give a definite answer.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from cachetools import LRUCache, cached

from rules.fixes.schema.schemas import Schemas
from rules.fixes.schema.shape import Want
from rules.history import Change
from rules.releases import Release, major_of

MAJORS_BACK = 2  # a judgement: who brings a configuration from further back meets many errors, not one


class Turn(NamedTuple):
    before: Release
    release: Release | None  # None while only the default branch has it


def arrival(schemas: Schemas, wants: Sequence[Want], baseline: Release) -> Turn | None:
    """Where a baseline's successors first have all the wants."""
    releases = [baseline, *schemas.provider.releases.after(baseline.version)]
    if step := _step(schemas, wants, releases, sought=True):
        return Turn(*step)
    unreleased = schemas.have(releases[-1].commit, wants) is False and schemas.coded(schemas.history.head, wants)
    return Turn(releases[-1], None) if unreleased else None


def last_turn(schemas: Schemas, wants: Sequence[Want], baseline: Release, *, to: bool) -> Turn | None:
    """Where a baseline's predecessors last came to have the wants, or to lack them."""
    step = _step(schemas, wants, _predecessors(schemas, baseline), sought=not to)
    return Turn(step[1], step[0]) if step else None


def earlier_revisions(schemas: Schemas, baseline: Release) -> list[str]:
    """Where a name that went before the baseline can be seen."""
    releases = _predecessors(schemas, baseline)
    return [releases[index].commit for index in _stops(releases)]


def later_revisions(schemas: Schemas, baseline: Release | None) -> list[str]:
    """Where a name that came after the baseline can be seen, even if a later major dropped or renamed it."""
    later = schemas.provider.releases.after(baseline.version) if baseline else []
    return [*(later[index].commit for index in _stops(later)), schemas.history.head]


@cached(LRUCache(1024), key=lambda schemas, wants, turn: (schemas.history.head, *wants, turn))
def change_behind(schemas: Schemas, wants: Sequence[Want], turn: Turn) -> Change | None:
    """The first change after which the source has the wants, among those to the packages that it is built from."""
    history = schemas.history
    revision = turn.release.commit if turn.release else history.head
    sources = ((schemas.source(revision, want.subject), want) for want in wants)
    paths = {path for source, want in sources if source for path in source.built_from(want)}
    changes = history.changes(sorted(paths), after=turn.before)
    changes = [change for change in changes if not turn.release or history.holds(turn.release, change)]
    index = bisect_left(changes, True, key=lambda change: schemas.coded(change.commit, wants) is True)
    return changes[index] if index < len(changes) else None


def _predecessors(schemas: Schemas, baseline: Release) -> list[Release]:
    """From the baseline backwards."""
    oldest = major_of(baseline.version) - MAJORS_BACK
    releases = schemas.provider.releases.up_to(baseline.version)
    return [release for release in reversed(releases) if major_of(release.version) >= oldest]


def _stops(releases: list[Release]) -> list[int]:
    """Both ends of each major version. Between them, names are taken to come or go only once."""
    majors = [None, *(major_of(release.version) for release in releases), None]
    return [index for index in range(len(releases)) if len(set(majors[index : index + 3])) > 1]


def _step(
    schemas: Schemas, wants: Sequence[Want], releases: list[Release], *, sought: bool
) -> tuple[Release, Release] | None:
    """The first release past the start with the sought answer, after its neighbour."""

    def found(index: int, ask: Callable[[str, Sequence[Want]], bool | None] = schemas.have) -> bool:
        return ask(releases[index].commit, wants) is sought

    every = range(len(releases))
    for start, end in pairwise(_stops(releases)):
        if found(end):
            index = bisect_left(every, True, start + 1, end, key=lambda index: found(index, schemas.guess))
            if not found(index) or found(index - 1):
                index = bisect_left(every, True, start + 1, end, key=found)
            definite = schemas.have(releases[index - 1].commit, wants) is (not sought)
            return (releases[index - 1], releases[index]) if definite else None
    return None
