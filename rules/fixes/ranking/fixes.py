"""The later changes most likely to have fixed a bug that left no trace. Ranking earns a hint at most."""

import math
from collections.abc import Iterator

from rules.fixes.ranking.archive import Archive, Touch, archive_of
from rules.fixes.ranking.complaint import Complaint, complaint_of
from rules.fixes.ranking.hints import claims_to_fix, deserves_hint, may_get_hint, reason
from rules.fixes.ranking.scoring import Match, as_candidate, rank
from rules.fixes.verdict import Candidate, Evidence, Question
from rules.history import History
from rules.provider.provider import Provider
from rules.releases import Release
from rules.source.source import Source

CANDIDATES = 3

DISTANCE = 0.75  # points lost for each e-fold of releases: most fixes that come at all come within a few
PURPOSE = {"fix": 1.0, "feature": 0.0, "other": 0.0, "chore": -1.0}
CLAIM = 10.0  # for naming this issue as fixed, which outweighs any likeness of words


def ranked_fix_evidence(question: Question, provider: Provider, source: Source) -> Iterator[Evidence]:
    history = source.history
    report = question.report
    if (report.crash and report.crash.origin) or report.unknown_version:
        return
    if report.kind and report.kind.value != "bug" and not report.provider_version:
        return  # with a version it may be a bug worded as a wish, so maintainers still get candidates
    baseline = _baseline(question, history)
    complaint = complaint_of(question, provider)
    archive = archive_of(provider, history)
    matches = _later_matches(question, complaint, baseline, archive)
    if not matches:
        return
    newer_than = baseline.version if baseline else None
    candidates = tuple(as_candidate(match, archive, newer_than) for match in matches[:CANDIDATES])
    if not baseline or not deserves_hint(matches, question, complaint, baseline, archive):
        yield Evidence(kind="ranked", why="These changes are the closest to the report.", candidates=candidates)
        return
    yield Evidence(
        kind="ranked",
        verdict="possibly_fixed",
        why=reason(matches[0], question, complaint, archive),
        release=candidates[0].release,
        pr=candidates[0].pr,
        commit=candidates[0].commit,
        candidates=candidates,
    )


def likely_fix(question: Question, provider: Provider, source: Source) -> Candidate | None:
    """The change that a report would be hinted, which also ties it to other reports of its bug."""
    found = ranked_fix_evidence(question, provider, source) if may_get_hint(question.report) else ()
    return next((each.candidates[0] for each in found if each.verdict == "possibly_fixed"), None)


def _later_matches(question: Question, complaint: Complaint, baseline: Release | None, archive: Archive) -> list[Match]:
    """The changes that the baseline lacks, best first; without one, all of them."""
    next_release = len(archive.history.releases.up_to(baseline.version)) if baseline else 0

    def prior(touch: Touch) -> float | None:
        if baseline and archive.history.holds(baseline, touch.summary.change):
            return None
        distance = max(touch.shipped - next_release, 0) + 1 if baseline else 1
        claim = CLAIM * claims_to_fix(touch, question.issue, archive)
        return claim + PURPOSE[touch.summary.purpose] - DISTANCE * math.log(distance)

    return rank(complaint, archive, prior)


def _baseline(question: Question, history: History) -> Release | None:
    """The reporter's release, or else the newest when they wrote."""
    if version := question.report.provider_version:
        return history.releases.find(version.value)
    return history.releases.newest_at(question.issue.created_at) if question.issue.created_at else None
