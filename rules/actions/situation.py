"""All that a plan starts from."""

from msgspec import Struct, field
from msgspec.structs import replace

from rules.actions.actions import Action, Done
from rules.fixes.verdict import Fix
from rules.issue import Corrections, Issue
from rules.label import RepositoryLabels
from rules.provider.provider import Provider
from rules.triage import Triage


class Situation(Struct, frozen=True, kw_only=True):
    issue: Issue  # as it is on GitHub now
    triage: Triage
    provider: Provider
    login: str
    corrections: Corrections = Corrections()
    done: tuple[Done, ...] = ()  # to this issue, oldest first
    refused: tuple[Action, ...] = ()  # by GitHub, on this issue
    repository_labels: RepositoryLabels = RepositoryLabels()
    issue_types: dict[str, str] = field(default_factory=dict)  # a report's kind, to the repository's type for it
    managed_since: str | None = None  # the newest stable release when the bot began to look after the issue
    original: Issue | None = None  # the issue that it duplicates, when it is to be closed
    original_fix: Fix | None = None  # the verdict on that issue, or on the one that a maintainer marked as its original
    incomplete: bool = False  # the clone is out of date, or a linked log could not be read this time
    asked: bool = False  # a command asked for the triage just now

    @property
    def may_take_away(self) -> bool:
        """Whether the triage had all its inputs, so that it may edit or remove what an earlier one wrote."""
        return not (self.incomplete or self.triage.degraded or self.provider.problem)

    @property
    def waiting_labels(self) -> set[str]:
        """Case-folded, as GitHub compares labels."""
        return {name.casefold() for name in self.provider.settings.waiting_labels}

    def with_original(self, original: Triage) -> "Situation":
        return replace(self, original_fix=original.fix, incomplete=self.incomplete or original.degraded)
