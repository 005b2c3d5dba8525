"""How well a change answers a complaint, in points. A point stands for roughly e times the odds.

The weights are round numbers, chosen on model-labelled azurerm reports.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from rules.fixes.ranking.archive import Archive, Touch
from rules.fixes.ranking.complaint import Complaint
from rules.fixes.verdict import Candidate, candidate_of
from rules.language.symptoms import CRASH
from rules.language.terms import is_compound

SHORT_LIST = 12  # the changes whose edits are read

# For what the report and the change have in common:
MESSAGE = 2.0  # terms in its message or changelog entry
CODE = 1.0  # terms in its edited lines
SYMPTOM = 1.0  # it says that it cures the kind of bug that the report shows
SYMPTOM_IN_CODE = 0.5  # or its edited lines look like such a cure
COMPOUND = 2.0  # a whole name counts this many times a word
RARITY = 0.5  # a term's worth falls with this power of the number of the resource's changes that use it
# Against a change:
BREADTH = 0.5  # for each e-fold of Go files: fixes are small, sweeps are not
INDIRECT = 0.5  # it edits only a helper, and does not name the resource
UNUSED = 2.0  # and there only functions that the resource does not use
ELSEWHERE = 1.0  # it names other resources only
OTHER_CRASH = 1.0  # it cures a crash, and the report has none
UNRELATED = 2.0  # in full with nothing in common, and not at all from one point of agreement


class Match(Struct, frozen=True, kw_only=True):
    touch: Touch
    prior: float  # from what the change is
    agreement: float  # from what it has in common with the report
    said: frozenset[str]  # the report's terms in its message
    edited: frozenset[str]  # and in its edited lines
    symptoms: frozenset[str]

    @property
    def score(self) -> float:
        return self.prior + self.agreement - UNRELATED * max(0, 1 - self.agreement)


def rank(complaint: Complaint, archive: Archive, prior: Callable[[Touch], float | None]) -> list[Match]:
    """The best few, best first. `prior` gives a change's starting points, or None to leave it out."""
    terms = frozenset(complaint.weights)
    rough = []
    for resource in (*complaint.resources, None) if complaint.is_vague else complaint.resources:
        dossier = archive.dossier(resource)
        shared = [terms.intersection(touch.summary.terms) for touch in dossier.touches]
        worth = _worth(complaint, Counter(chain.from_iterable(shared)))
        for touch, said in zip(dossier.touches, shared, strict=True):
            if (start := prior(touch)) is not None:
                points = start - _against(touch, complaint)
                cures = not complaint.symptoms.isdisjoint(touch.summary.cures)
                hope = points + (MESSAGE * _total(said, worth) if said else 0) + SYMPTOM * cures
                rough.append((hope, points, said, touch, dossier, worth))
    rough.sort(key=lambda each: -each[0])

    matches: dict[str, Match] = {}
    for _, points, said, touch, dossier, worth in rough:
        if len(matches) == SHORT_LIST:
            break
        if touch.summary.change.commit not in matches:
            edit = archive.edit(touch)
            if not touch.direct and edit.declarations and set(edit.declarations).isdisjoint(dossier.helpers):
                points -= UNUSED
            edited = terms.intersection(edit.terms)
            stated = complaint.symptoms.intersection(touch.summary.cures)
            symptoms = stated or complaint.symptoms.intersection(edit.cures)
            focus = 1 / max(1, math.log10(edit.lines + 1))  # a long edit mentions more by chance
            cure = SYMPTOM if stated else SYMPTOM_IN_CODE * bool(symptoms)
            agreement = MESSAGE * _total(said, worth) + CODE * focus * _total(edited, worth) + cure
            matches[touch.summary.change.commit] = Match(
                touch=touch, prior=points, agreement=agreement, said=said, edited=edited, symptoms=symptoms
            )
    return sorted(matches.values(), key=lambda match: -match.score)


def as_candidate(match: Match, archive: Archive, newer_than: str | None) -> Candidate:
    summary = match.touch.summary
    return replace(candidate_of(summary.change, archive.history, newer_than), subject=summary.title)


def _against(touch: Touch, complaint: Complaint) -> float:
    return (
        BREADTH * math.log(touch.summary.files or 1)
        + INDIRECT * (not touch.direct)
        + ELSEWHERE * touch.elsewhere
        + OTHER_CRASH * (CRASH in touch.summary.cures and CRASH not in complaint.symptoms)
    )


def _worth(complaint: Complaint, mentions: Counter[str]) -> dict[str, float]:
    return {
        term: weight * (COMPOUND if is_compound(term) else 1) / mentions.get(term, 1) ** RARITY
        for term, weight in complaint.weights.items()
    }


def _total(terms: Iterable[str], worth: dict[str, float]) -> float:
    """With diminishing returns, since a name and the words in it are one clue."""
    return math.sqrt(math.fsum(worth[term] ** 2 for term in terms))
