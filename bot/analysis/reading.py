"""What the first half of a triage hands to the second."""

from msgspec import Struct

from rules.duplicates.known import KnownIssue
from rules.issue import Case
from rules.reading.report import Report


class Reading(Struct, frozen=True):
    case: Case  # its logs cut down to the part that holds a crash
    report: Report
    known: KnownIssue
