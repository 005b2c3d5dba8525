"""Everything that the bot concludes about one issue."""

from msgspec import Struct

from rules.duplicates.known import KnownIssue
from rules.duplicates.matches import Duplicates
from rules.fixes.verdict import Fix
from rules.issue import Case
from rules.label import Label
from rules.reading.report import Report


class Reading(Struct, frozen=True):
    case: Case  # its logs cut down to the part that holds a crash
    report: Report
    known: KnownIssue


class Triage(Struct, frozen=True, kw_only=True, omit_defaults=True):
    report: Report
    labels: tuple[Label, ...] = ()
    duplicates: Duplicates = Duplicates()
    fix: Fix = Fix()
    comment: str | None = None  # without the hidden marker; None when there is nothing to act on
    source_commit: str | None = None

    @property
    def degraded(self) -> bool:
        """Concluded without the provider's history, so it may add but never take away."""
        return self.source_commit is None or self.fix.problem is not None
