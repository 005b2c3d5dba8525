"""The little of an issue and its triage that queries and lists need, small enough to hold a tracker in memory."""

from msgspec import Struct

from rules.fixes.verdict import Verdict
from rules.issue import Issue
from rules.triage import Triage


class Listing(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    number: int
    title: str
    is_open: bool
    labels: tuple[str, ...] = ()  # on GitHub
    derived_labels: tuple[str, ...] = ()
    resources: tuple[str, ...] = ()
    provider_version: str | None = None
    verdict: Verdict = "unknown"
    fixed_in: str | None = None


def listing_of(issue: Issue, triage: Triage) -> Listing:
    report = triage.report
    return Listing(
        number=issue.number or 0,
        title=issue.title,
        is_open=issue.state == "open",
        labels=issue.labels,
        derived_labels=tuple(label.name for label in triage.labels),
        resources=tuple(resource.value for resource in report.resources),
        provider_version=report.provider_version and report.provider_version.value,
        verdict=triage.fix.verdict,
        fixed_in=triage.fix.release,
    )
