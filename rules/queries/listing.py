"""The little of an issue and its triage that queries and lists need, small enough to hold a tracker in memory."""

from collections.abc import Collection
from datetime import UTC, datetime

from msgspec import Struct

from rules.fixes.verdict import Verdict
from rules.issue import Issue
from rules.labels.panic import site_scope
from rules.triage import Triage

MAX_TEXT = 2000  # characters that free text searches: more than nearly any report's own prose, and 40 MB at the worst


class Listing(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    number: int
    title: str
    is_open: bool
    author: str | None = None
    assignees: tuple[str, ...] = ()
    type: str | None = None  # GitHub's issue type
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
    version_is_guess: bool = False
    crashes: bool = False  # the provider does, though the trace may be cut short of its site
    panic: str | None = None  # the function at the site of the provider's crash
    panic_scope: str = ""  # what tells it from other functions of that name, such as its service
    crash_keys: tuple[str, ...] = ()
    fingerprints: tuple[str, ...] = ()  # of its framework errors
    verdict: Verdict = "unknown"
    fixed_in: str | None = None
    fixed_by: int | None = None
    pending_prs: tuple[int, ...] = ()
    suspects: tuple[int, ...] = ()  # pull requests that may have brought it in
    suspect_commits: tuple[str, ...] = ()  # the same, for changes that had no pull request
    answer: str | None = None  # the reporter's, after trying the release that the bot named
    latest_version: str | None = None  # a later version on which they say that it still happens
    removed_in: str | None = None  # the release that removed, on purpose, what the reporter uses
    duplicate_of: int | None = None
    duplicate_status: str | None = None  # that issue's: open, fixed, or closed without a known fix
    also_duplicates: tuple[int, ...] = ()  # the other issues that it is stated to repeat
    text: str = ""  # case-folded, starting with the title
    # These depend on other issues, so they are never stored: `report_counts.py` works them out.
    reports: int = 0  # how many issues have its crash or framework error
    first_report: int | None = None  # the oldest of those
    first_seen: str | None = None  # the lowest provider version among them
    is_new: bool = False  # that is the newest release that any issue names

    @property
    def panic_site(self) -> str | None:
        return self.panic and site_name(self.panic_scope, self.panic)


def site_name(scope: str, function: str) -> str:
    """A name that no other function has: "compute.expandDisks", "storage/migration.V0ToV1.UpgradeFunc"."""
    return f"{scope}/{function}" if scope else function


def listing_of(issue: Issue, triage: Triage, declined_labels: Collection[str] = ()) -> Listing:
    """`declined_labels` are those that a person took off, which are therefore not missing."""
    report, fix = triage.report, triage.fix
    settled = {name.casefold() for name in (*issue.labels, *declined_labels)}
    site = report.provider_crash.site if report.provider_crash else None
    resources = tuple(resource.value for resource in report.resources)
    canonical = next(iter(triage.duplicates.stated), None)
    crash = (
        f"{site.function} {site.file.rpartition('/')[2]}:{site.line}" if site else "",
        f"panic: {report.crash.message or ''}" if report.crash else "",
    )
    prose = report.prose[: MAX_TEXT // 2] if report.errors else report.prose  # a long story must not push them out
    text = " ".join(filter(None, (issue.title, *resources, *crash, prose, *report.errors)))
    return Listing(
        number=issue.number or 0,
        title=issue.title,
        is_open=issue.state == "open",
        author=issue.author,
        assignees=issue.assignees,
        type=issue.type,
        created=_day(issue.created_at),
        updated=_day(issue.updated_at),
        reactions=issue.reactions,
        comments=len(issue.comments) + issue.unread_comments,
        labels=issue.labels,
        missing_labels=tuple(label.name for label in triage.labels if label.name.casefold() not in settled),
        declined_labels=tuple(label.name for label in triage.labels if label.name.casefold() in declined_labels),
        service_labels=tuple(label.name for label in triage.labels if label.is_service),
        kind=report.kind.value if report.kind else None,
        resources=resources,
        terraform_version=report.terraform_version.value if report.terraform_version else None,
        provider_version=report.provider_version.value if report.provider_version else None,
        version_is_guess=bool(report.provider_version and not report.certain_version),
        crashes=report.provider_crash is not None,
        panic=site.function if site else None,
        panic_scope=site_scope(site) if site else "",
        crash_keys=report.provider_crash.keys if report.provider_crash else (),
        fingerprints=tuple(dict.fromkeys(error.fingerprint for error in report.framework_errors)),
        verdict=fix.verdict,
        fixed_in=fix.release,
        fixed_by=fix.pr,
        pending_prs=fix.pending_prs,
        suspects=tuple(suspect.pr for suspect in fix.suspects if suspect.pr),
        suspect_commits=tuple(suspect.commit for suspect in fix.suspects if not suspect.pr),
        answer=fix.answer,
        latest_version=fix.latest_version,
        removed_in=next((evidence.release for evidence in fix.evidence if evidence.kind == "removed"), None),
        duplicate_of=canonical.number if canonical else None,
        duplicate_status=canonical.status if canonical else None,
        also_duplicates=tuple(match.number for match in triage.duplicates.stated[1:]),
        text=searchable(text[:MAX_TEXT]),
    )


def searchable(text: str) -> str:
    """As free text is compared: in one letter case, and with single spaces."""
    return " ".join(text.split()).casefold()


def _day(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).date().isoformat() if moment else None
