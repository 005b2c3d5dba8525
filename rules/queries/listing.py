"""The little of an issue and its triage that queries and lists need, small enough to hold a tracker in memory."""

from collections.abc import Collection
from datetime import UTC, datetime

from msgspec import Struct

from rules.fixes.verdict import Verdict
from rules.issue import Issue
from rules.triage import Triage

MAX_TEXT = 2000  # characters that free text searches: more than nearly any report's own prose, and 40 MB at the worst


class Listing(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    number: int
    title: str
    is_open: bool
    author: str | None = None
    created: str | None = None  # days in UTC, as YYYY-MM-DD
    updated: str | None = None
    reactions: int = 0
    comments: int = 0
    labels: tuple[str, ...] = ()  # on GitHub
    missing_labels: tuple[str, ...] = ()  # derived, and not on GitHub yet
    declined_labels: tuple[str, ...] = ()  # derived, and taken off by a person
    service_labels: tuple[str, ...] = ()  # derived, in the repository's spelling
    kind: str | None = None
    resources: tuple[str, ...] = ()
    terraform_version: str | None = None
    provider_version: str | None = None
    panic: str | None = None  # the function at the site of the provider's crash
    verdict: Verdict = "unknown"
    fixed_in: str | None = None
    fixed_by: int | None = None
    pending_prs: tuple[int, ...] = ()
    suspects: tuple[int, ...] = ()  # pull requests that may have brought it in
    removed_in: str | None = None  # the release that removed, on purpose, what the reporter uses
    duplicate_of: int | None = None
    duplicate_status: str | None = None  # that issue's: open, fixed, or closed without a known fix
    text: str = ""  # case-folded


def listing_of(issue: Issue, triage: Triage, declined_labels: Collection[str] = ()) -> Listing:
    """`declined_labels` are those that a person took off, which are therefore not missing."""
    report, fix = triage.report, triage.fix
    settled = {name.casefold() for name in (*issue.labels, *declined_labels)}
    site = report.provider_crash.site if report.provider_crash else None
    resources = tuple(resource.value for resource in report.resources if resource.certain)
    canonical = next(iter(triage.duplicates.stated), None)
    crash = (site and site.function, report.crash and report.crash.message)
    text = " ".join(
        part for part in (issue.title, *resources, *crash, report.prose, *report.errors) if isinstance(part, str)
    )
    return Listing(
        number=issue.number or 0,
        title=issue.title,
        is_open=issue.state == "open",
        author=issue.author,
        created=_day(issue.created_at),
        updated=_day(issue.updated_at),
        reactions=issue.reactions,
        comments=len(issue.comments),
        labels=issue.labels,
        missing_labels=tuple(label.name for label in triage.labels if label.name.casefold() not in settled),
        declined_labels=tuple(label.name for label in triage.labels if label.name.casefold() in declined_labels),
        service_labels=tuple(label.name for label in triage.labels if label.is_service),
        kind=report.kind.value if report.kind else None,
        resources=resources,
        terraform_version=report.terraform_version.value if report.terraform_version else None,
        provider_version=report.provider_version.value if report.provider_version else None,
        panic=site.function if site else None,
        verdict=fix.verdict,
        fixed_in=fix.release,
        fixed_by=fix.pr,
        pending_prs=fix.pending_prs,
        suspects=tuple(suspect.pr for suspect in fix.suspects if suspect.pr),
        removed_in=next((evidence.release for evidence in fix.evidence if evidence.kind == "removed"), None),
        duplicate_of=canonical.number if canonical else None,
        duplicate_status=canonical.status if canonical else None,
        text=" ".join(text[:MAX_TEXT].split()).casefold(),
    )


def _day(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).date().isoformat() if moment else None
