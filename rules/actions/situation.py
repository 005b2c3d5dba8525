"""All that a plan starts from."""

from msgspec import Struct

from rules.actions.actions import Done
from rules.actions.stock import LabelStock
from rules.issue import Issue
from rules.provider.provider import Provider
from rules.triage import Triage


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
