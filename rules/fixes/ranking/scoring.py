"""How well a change answers a complaint. Scores are in points, and a point is meant as about e times the odds."""

import math
from collections.abc import Callable, Iterable

from msgspec import Struct

from rules.fixes.ranking.archive import Archive, Dossier, Touch
from rules.fixes.ranking.complaint import Complaint
from rules.fixes.ranking.terms import is_compound
from rules.fixes.verdict import Candidate
from rules.history import first_release

SHORT_LIST = 8  # changes whose edits are read

MESSAGE = 2.0
CODE = 1.0
COMPOUND = 2.0
SYMPTOM = 1.0
BREADTH = 0.5
INDIRECT = 0.5
ELSEWHERE = 1.0


class Match(Struct, frozen=True, kw_only=True):
    touch: Touch
    prior: float  # from what the change is, whatever the report says
    agreement: float  # from what the two have in common
    said: frozenset[str]  # the report's terms in the change's message
    edited: frozenset[str] = frozenset()  # and in its edited lines
    symptoms: frozenset[str]

    @property
    def score(self) -> float:
        return self.prior + self.agreement


def rank(complaint: Complaint, archive: Archive, prior: Callable[[Touch], float | None]) -> list[Match]:
    """The best few, best first. `prior` gives a change's starting points, or None to leave it out."""
    terms = frozenset(complaint.weights)
    rough = []
    for resource in complaint.resources or (None,):
        dossier = archive.dossier(resource)
        worth = _worth(complaint, dossier)
        for touch in dossier.touches:
            if (points := prior(touch)) is not None:
                summary = touch.summary
                points -= BREADTH * math.log(max(summary.files, 1))
                points -= INDIRECT * (not touch.direct) + ELSEWHERE * touch.elsewhere
                said = terms.intersection(summary.terms)
                agreement = MESSAGE * _total(said, worth) + SYMPTOM * (not complaint.symptoms.isdisjoint(summary.cures))
                rough.append((points + agreement, points, said, touch, worth))
    rough.sort(key=lambda each: -each[0])
    matches: dict[int, Match] = {}
    for _, points, said, touch, worth in rough:
        if len(matches) == SHORT_LIST:
            break
        if touch.summary.change.position not in matches:
            edit = archive.edit(touch)
            edited = terms.intersection(edit.terms)
            symptoms = complaint.symptoms.intersection((*touch.summary.cures, *edit.cures))
            focus = 1 / max(1, math.log10(edit.lines + 1))
            agreement = MESSAGE * _total(said, worth) + CODE * focus * _total(edited, worth) + SYMPTOM * bool(symptoms)
            matches[touch.summary.change.position] = Match(
                touch=touch, prior=points, agreement=agreement, said=said, edited=edited, symptoms=symptoms
            )
    return sorted(matches.values(), key=lambda match: -match.score)


def candidate_of(match: Match, archive: Archive, newer_than: str | None) -> Candidate:
    summary = match.touch.summary
    release = first_release(archive.history, summary.change, newer_than)
    version = release.version if release else None
    return Candidate(commit=summary.change.commit, pr=summary.change.pr, release=version, subject=summary.title)


def _worth(complaint: Complaint, dossier: Dossier) -> dict[str, float]:
    """A term is worth less the more of the resource's changes use it."""
    return {
        term: weight * (COMPOUND if is_compound(term) else 1) / math.sqrt(dossier.mentions.get(term, 1))
        for term, weight in complaint.weights.items()
    }


def _total(terms: Iterable[str], worth: dict[str, float]) -> float:
    """With diminishing returns, since a name and the words in it are one clue."""
    return math.sqrt(math.fsum(worth[term] ** 2 for term in terms))
