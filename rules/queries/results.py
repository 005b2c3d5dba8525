"""An answer as a table for people, and as records for programs."""

from typing import Any

from msgspec.structs import asdict

from rules.markup import counted
from rules.queries.catalog import Answer
from rules.queries.listing import Listing
from rules.queries.qualifiers import services
from rules.tables import Cell, IssueNumber, Table

NO_VALUE = "(none)"
_NOT_PUBLIC = ("text", "service_labels", "crashes", "crash_keys", "panic_scope", "version_is_guess", "first_report")


def answer_table(answer: Answer, limit: int | None = None) -> Table:
    if answer.grouped_by:
        return Table(
            (answer.grouped_by, "issues"), [(value or NO_VALUE, count) for value, count in answer.groups[:limit]]
        )
    header = ("number", "title", "state", "service", "provider", "verdict", "fixed in", "reactions")
    return Table(header, [_row(issue) for issue in answer.issues[:limit]])


def answer_records(answer: Answer, limit: int | None = None) -> list[dict[str, Any]]:
    if answer.grouped_by:
        return [{answer.grouped_by: value, "count": count} for value, count in answer.groups[:limit]]
    return [listing_record(issue) for issue in answer.issues[:limit]]


def answer_summary(answer: Answer, shown: int) -> str:
    issues = counted(len(answer.issues), "issue")
    if answer.grouped_by:
        issues += f" in {counted(len(answer.groups), 'group')}"
    rows = len(answer.groups if answer.grouped_by else answer.issues)
    return f"{issues}; the first {shown:,} are shown." if shown < rows else f"{issues}."


def listing_record(listing: Listing) -> dict[str, Any]:
    record = {name: value for name, value in asdict(listing).items() if name not in _NOT_PUBLIC}
    record["state"] = "open" if record.pop("is_open") else "closed"
    return record


def _row(issue: Listing) -> tuple[Cell, ...]:
    return (
        IssueNumber(issue.number),
        issue.title,
        "open" if issue.is_open else "closed",
        ", ".join(services(issue)),
        issue.provider_version,
        None if issue.verdict == "unknown" else issue.verdict,
        issue.fixed_in,
        issue.reactions,
    )
