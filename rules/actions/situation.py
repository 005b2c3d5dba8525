"""All that a plan starts from."""

from msgspec import Struct

from rules.actions.actions import Done
from rules.issue import Issue
from rules.provider.provider import Provider
from rules.triage import Triage


class LabelStock(Struct, frozen=True, kw_only=True):
    """The repository's list of labels."""

    existing: tuple[str, ...] = ()
    created: tuple[str, ...] = ()  # by us; one that is gone was deleted by a person
    created_today: int = 0


class Situation(Struct, frozen=True, kw_only=True):
    issue: Issue  # as it is on GitHub now
    triage: Triage
    provider: Provider
    login: str
    done: tuple[Done, ...] = ()  # to this issue, oldest first
    stock: LabelStock = LabelStock()
    incomplete: bool = False  # the clone is out of date, or a linked log could not be read this time
    asked: bool = False  # a command asked for the triage just now

    @property
    def may_take_away(self) -> bool:
        return not (self.incomplete or self.triage.degraded or self.provider.problem)
