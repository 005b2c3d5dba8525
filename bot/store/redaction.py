"""Taking reporters' text out of the stored issues, and putting it back, for a database that strangers can read."""

from collections.abc import Iterable

from msgspec import json
from msgspec.structs import replace
from sqlalchemy import Connection, bindparam, func, select

from bot.common.batches import batches
from bot.store.inbox import inbox
from bot.store.issues import issues, load_cases
from rules.issue import Case, Issue
from rules.queries.listing import Listing
from rules.reading.report import Report
from rules.triage import Triage

_REDACTED = b'"redacted":true'  # inside a JSON string the quotes would be escaped, so no reporter can type this


def redact_issues(connection: Connection, revisions: dict[int, int]) -> None:
    """For SQLite. `revisions` are the repositories' at the last time: any later write can have brought text back."""
    connection.execute(inbox.delete())
    for repository_id in connection.scalars(select(issues.c.repository_id).distinct()).all():
        here = issues.c.repository_id == repository_id
        has_text = (issues.c.revision > revisions.get(repository_id, 0)) | (
            func.instr(issues.c.snapshot, _REDACTED) == 0
        )
        numbers = connection.scalars(select(issues.c.number).where(here, has_text, issues.c.snapshot.is_not(None)))
        for batch in batches(numbers.all()):
            rows = [
                {
                    "issue": row.number,
                    "snapshot": json.encode(_case(json.decode(row.snapshot, type=Case))),
                    "triage": row.triage and json.encode(_triage(json.decode(row.triage, type=Triage))),
                    "listing": row.listing and json.encode(_listing(json.decode(row.listing, type=Listing))),
                }
                for row in connection.execute(select(issues).where(here, issues.c.number.in_(batch))).all()
            ]
            connection.execute(issues.update().where(here, issues.c.number == bindparam("issue")), rows)


def redacted_numbers(connection: Connection, repository_id: int, numbers: Iterable[int]) -> list[int]:
    """In the order given."""
    found = []
    for batch in batches(numbers):
        cases = load_cases(connection, repository_id, batch)
        found += [number for number in batch if number in cases and cases[number].issue.redacted]
    return found


def restore_text(connection: Connection, repository_id: int, fetched: list[Issue]) -> None:
    """Each keeps its triage, and also its time of update, so that the next sync notices if it has changed."""
    stored = load_cases(connection, repository_id, [issue.number or 0 for issue in fetched])
    for issue in (issue for issue in fetched if issue.number in stored):
        row = issues.update().where(issues.c.repository_id == repository_id, issues.c.number == issue.number)
        case = stored[issue.number or 0]
        case = replace(case, issue=replace(issue, updated_at=case.issue.updated_at))
        connection.execute(row.values(snapshot=json.encode(case)))


def _case(case: Case) -> Case:
    return Case(case.issue.without_text(), corrections=case.corrections)


def _triage(triage: Triage) -> Triage:
    """The report's fields are listed, so that a new one is left out until someone has thought about it."""
    report, crash = triage.report, triage.report.crash
    kept = Report(
        kind=report.kind,
        terraform_version=report.terraform_version,
        provider_version=report.provider_version,
        worked_on=report.worked_on,
        resources=report.resources,
        data_sources=report.data_sources,
        crash=crash and replace(crash, message=None, frames=(crash.site,) if crash.site else ()),
        follow_ups=report.follow_ups,
        needs=report.needs,
        framework_errors=report.framework_errors,  # attributes' names, and never their values
    )
    return replace(triage, report=kept)


def _listing(listing: Listing) -> Listing:
    return replace(listing, text=" ".join((listing.title, *listing.resources, listing.panic or "")).casefold())
