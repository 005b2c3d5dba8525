"""The changes that may have brought a bug in, when the reporter knows a version that worked."""

from collections.abc import Iterator

from rules.fixes.ranking.archive import Touch, archive_of
from rules.fixes.ranking.complaint import complaint_of
from rules.fixes.ranking.scoring import as_candidate, rank
from rules.fixes.verdict import Evidence, Question
from rules.provider.provider import Provider
from rules.releases import version_key
from rules.source.source import Source

SUSPECTS = 5  # a judgement: what a maintainer will open


def introduced_by_evidence(question: Question, provider: Provider, source: Source) -> Iterator[Evidence]:
    history = source.history
    report = question.report
    if not report.worked_on or not report.provider_version:
        return
    good, bad = history.releases.find(report.worked_on.value), history.releases.find(report.provider_version.value)
    if not good or not bad or version_key(good.version) >= version_key(bad.version):
        return

    def prior(touch: Touch) -> float | None:
        change = touch.summary.change
        return 0 if history.holds(bad, change) and not history.holds(good, change) else None

    archive = archive_of(provider, history)
    complaint = complaint_of(question, provider)
    if complaint.resources and (matches := rank(complaint, archive, prior)):
        yield Evidence(
            kind="introduced_by",
            why=f"It worked on {good.tag} and fails on {bad.tag}, and the resource's code changed in between.",
            suspects=tuple(as_candidate(match, archive, good.version) for match in matches[:SUSPECTS]),
        )
