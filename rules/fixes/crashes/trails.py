"""Following one hazard from edit to edit."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from rules.fixes.crashes.hazards import Hazard
from rules.fixes.crashes.lineage import Edit, Lineage, Spot, overlap, shared_vocabulary
from rules.fixes.crashes.successors import comeback, successor
from rules.go.paths import Origin

# Judgements: with less of its function left, a missing line may only be unrecognisable.
KEPT_LINES = 0.3
KEPT_VOCABULARY = 0.5
SHORT_FUNCTION = 6  # rows: too few for a share of them to say anything

Status = Literal[
    "open",
    "narrowed",  # some of the ways for a bad value to get there are closed
    "handled",  # the failed call or the missing value that fed it no longer does
    "guarded",
    "gone",
    "rewritten",  # gone, with most or all of its function
]
CLOSED: tuple[Status, ...] = ("handled", "guarded", "gone", "rewritten")


class Step(Struct, frozen=True):
    edit: Edit
    hazard: Hazard | None  # after the edit

    @property
    def spot(self) -> Spot | None:
        if self.hazard:
            return self.hazard.spot
        return Spot(self.edit.after, 0) if self.edit.after else None


def trail(hazard: Hazard, lineage: Lineage) -> Iterator[Step]:
    """Once the hazard is gone its function is still followed, in case it comes back."""
    since, code, present = None, hazard.spot.code, True
    while True:
        for edit in lineage.walk(code, since):
            following = successor(hazard, edit, lineage) if present else comeback(hazard, edit)
            yield Step(edit, following)
            hazard, present = following or hazard, following is not None
            if following and following.spot.code != edit.after:
                since, code = edit.change, following.spot.code
                break
        else:
            return


def status(start: Hazard, step: Step) -> Status:
    if not step.hazard:
        return "gone" if _is_recognisable(start, step.edit) else "rewritten"
    before, now = start.origins, step.hazard.origins
    if not now:
        return "guarded"
    if start.failure.kind == "concurrent_map":
        (was_locked,), (is_locked,) = before, now
        gained = set(is_locked.steps) - set(was_locked.steps)
        return "open" if not gained else "guarded" if any(lock.endswith("write") for lock in gained) else "narrowed"
    if _is_handled(before, now):
        return "handled"
    calls = {origin.name for origin in now if origin.source == "result"}
    checked = any(origin.source == "failed" and origin.name in calls for origin in before) and not _has(now, "failed")
    return "narrowed" if now < before or checked else "open"


def _is_recognisable(start: Hazard, edit: Edit) -> bool:
    """Whether the hazard would have been found again had it survived. A field or key is found by its name."""
    if not edit.after or edit.after.function.syntax.has_error:
        return False
    old, new = edit.before.function, edit.after.function
    if old.name == new.name and len(old.rows) <= SHORT_FUNCTION and len(new.rows) <= 2 * SHORT_FUNCTION:
        return True
    is_named = len(start.subject) > 1 and start.subject[-1].startswith((".", '["'))
    return overlap(old, new) >= KEPT_LINES or (is_named and shared_vocabulary(old, new) >= KEPT_VOCABULARY)


def _is_handled(before: frozenset[Origin], now: frozenset[Origin]) -> bool:
    """By Go's convention a call that succeeds returns a value, so checking its error guards the value."""
    if any(origin.source in ("unset", "parameter") for origin in now):
        return False
    if before == {Origin("unset")}:
        return all(origin.source in ("result", "failed") and not origin.steps for origin in now)
    careless = any(origin.source in ("failed", "unset") and not origin.steps for origin in before)
    return careless and all(origin.source == "result" and not origin.steps for origin in now)


def _has(origins: frozenset[Origin], source: str) -> bool:
    return any(origin.source == source for origin in origins)
