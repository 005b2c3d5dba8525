"""Finding the release, and the change, at which the answer to a want turns.

A turn counts only where the releases on both sides of it give a definite answer.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from rules.fixes.schema.schemas import Schemas
from rules.fixes.schema.shape import Want
from rules.history import Change, HistoryError
from rules.releases import Release, major_of

MAJORS_BACK = 2  # a judgement: who brings a configuration from further back meets many errors, not one


class Turn(NamedTuple):
    before: Release
    release: Release | None  # None while only the default branch has it


def arrival(schemas: Schemas, wants: Sequence[Want], baseline: Release) -> Turn | None:
    """Where a baseline's successors first have all the wants."""
    releases = [baseline, *schemas.provider.releases.after(baseline.version)]
    if step := _step(releases, schemas.guess, wants, True):
        return Turn(*step) if _turns(schemas, wants, *step) else _confirmed(schemas, wants, releases, True)
    if not schemas.have(schemas.history.head, wants):
        return None
    if schemas.have(releases[-1].commit, wants) is False:
        return Turn(releases[-1], None)
    return _confirmed(schemas, wants, releases, True)


def last_turn(schemas: Schemas, wants: Sequence[Want], baseline: Release, *, to: bool) -> Turn | None:
    """Where a baseline's predecessors last came to have the wants, or to lack them."""
    oldest = major_of(baseline.version) - MAJORS_BACK
    releases = [each for each in schemas.provider.releases.up_to(baseline.version) if major_of(each.version) >= oldest]
    releases.reverse()
    if not (step := _step(releases, schemas.guess, wants, not to)):
        return None
    lacking, having = reversed(step) if to else step
    if _turns(schemas, wants, lacking, having):
        return Turn(step[1], step[0])
    turn = _confirmed(schemas, wants, releases, not to)
    return Turn(turn.release, turn.before) if turn and turn.release else None


def change_behind(schemas: Schemas, wants: Sequence[Want], turn: Turn) -> Change | None:
    """The first change after which the source has the wants, among those to the packages that it is built from."""
    history = schemas.history
    revision = turn.release.commit if turn.release else history.head
    try:
        sources = ((schemas.source(revision, want.subject), want) for want in wants)
        paths = {path for source, want in sources if source for path in source.built_from(want)}
        changes = history.changes(sorted(paths), after=turn.before)
        changes = [change for change in changes if not turn.release or history.holds(turn.release, change)]
        index = bisect_left(changes, True, key=lambda change: schemas.coded(change.commit, wants) is True)
    except HistoryError:
        return None  # tags alone prove the release, so a clone without the commits between them still answers
    return changes[index] if index < len(changes) else None


def _turns(schemas: Schemas, wants: Sequence[Want], lacking: Release, having: Release) -> bool:
    return schemas.have(lacking.commit, wants) is False and schemas.have(having.commit, wants) is True


def _confirmed(schemas: Schemas, wants: Sequence[Want], releases: list[Release], sought: bool) -> Turn | None:
    step = _step(releases, schemas.have, wants, sought)
    return Turn(*step) if step and schemas.have(step[0].commit, wants) is (not sought) else None


def _step(
    releases: list[Release], ask: Callable[[str, Sequence[Want]], bool | None], wants: Sequence[Want], sought: bool
) -> tuple[Release, Release] | None:
    """The first release past the start with the sought answer, after its neighbour.

    Names come and go with major versions, so each major is bisected by itself.
    """

    def found(release: Release) -> bool:
        return ask(release.commit, wants) is sought

    majors = groupby(range(len(releases)), key=lambda index: major_of(releases[index].version))
    for start, end in pairwise([0, *(max(indexes) for _, indexes in majors)]):
        if end > start and found(releases[end]):
            index = bisect_left(releases, True, start + 1, end, key=found)
            return releases[index - 1], releases[index]
    return None
