"""The later changes most likely to have fixed a bug that left no trace. Ranking earns a hint at most."""

import math
from collections.abc import Iterator

from rules.fixes.ranking.archive import Touch, archive_of
from rules.fixes.ranking.complaint import complaint_of
from rules.fixes.ranking.scoring import Match, candidate_of, rank
from rules.fixes.verdict import Evidence, Question
from rules.history import History
from rules.provider.provider import Provider

CANDIDATES = 3
DISTANCE = 1.0
PURPOSE = {"fix": 1.0, "other": 0.0, "feature": 0.0, "chore": -1.0}


def ranked_fix_evidence(question: Question, provider: Provider, history: History) -> Iterator[Evidence]:
    report = question.report
    if report.provider_crash or (report.kind and report.kind.value != "bug"):
        return
    version = report.provider_version.value if report.provider_version else None
    matches = ranked(question, provider, history)
    if matches:
        archive = archive_of(provider, history)
        candidates = tuple(candidate_of(match, archive, version) for match in matches[:CANDIDATES])
        yield Evidence(kind="ranked", why="These later changes match the report best.", candidates=candidates)


def ranked(question: Question, provider: Provider, history: History) -> list[Match]:
    report = question.report
    release = history.releases.find(report.provider_version.value) if report.provider_version else None
    archive = archive_of(provider, history)
    start = len(history.releases.up_to(release.version)) if release else 0

    def prior(touch: Touch) -> float | None:
        if release and history.holds(release, touch.summary.change):
            return None
        distance = max(touch.shipped - start, 0) + 1 if release else 1
        return PURPOSE[touch.summary.purpose] - DISTANCE * math.log(distance)

    return rank(complaint_of(question, provider), archive, prior)
