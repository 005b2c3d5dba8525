"""Cures that show in the crashing statement's own function: it is guarded, or it is gone.

A line can hold several hazards, and the trace does not say which failed. A change is proven to cure the crash when it
closes a hazard likelier than any that it leaves open.
"""

import math
import re
from collections.abc import Iterator, Mapping

from msgspec import Struct

from rules.fixes.crashes.cures import Cure, Strength, speaks_of_crash, supported
from rules.fixes.crashes.hazards import ON_THE_WAY, POSSIBLE, Hazard, is_on_the_way
from rules.fixes.crashes.lineage import Edit, Lineage
from rules.fixes.crashes.trails import CLOSED, Status, Step, status, trail
from rules.fixes.crashes.values import is_reopened, names_of
from rules.fixes.crashes.wording import change_to
from rules.go.gates import gates
from rules.go.syntax import text
from rules.history import first_release

_PANICS = re.compile(rb"\s(?:panic\(|log\.Panic)")
_FEATURE_FLAG = re.compile(r"!?features\.\w+\(\)")


class Fate(Struct, frozen=True):
    hazard: Hazard
    weight: float
    steps: list[Step]
    closing: tuple[Step, Status] | None = None  # the first closing that was released, if it is closed at the head too
    shifts: tuple[tuple[Step, Status], ...] = ()  # the other changes to where its value comes from

    @property
    def closed_at(self) -> float:
        return self.closing[0].edit.change.position if self.closing else math.inf

    @property
    def last(self) -> Hazard | None:
        return self.steps[-1].hazard if self.steps else self.hazard


def fates_of(suspects: Mapping[Hazard, float], lineage: Lineage) -> list[Fate]:
    fates = []
    for hazard, weight in suspects.items():
        steps = list(trail(hazard, lineage))
        closing, shifts = _turns(hazard, steps, lineage)
        if closing and closing[1] == "guarded":  # whoever wrote the guard knew that it can be nil
            weight = max(weight, POSSIBLE - ON_THE_WAY * is_on_the_way(hazard, suspects))
        fates.append(Fate(hazard, weight, steps, closing, shifts))
    return fates


def statement_cures(fates: list[Fate], subject: str = "It") -> Iterator[Cure]:
    """`subject` is what each cure's sentence calls the function."""
    heaviest = max((fate.weight for fate in fates), default=0)
    for fate in sorted(fates, key=lambda fate: -fate.weight):
        for step, how in fate.shifts if fate.weight >= min(heaviest, POSSIBLE) else ():
            change = step.edit.change
            if how != "open" or (
                speaks_of_crash(change) and step.hazard and names_of(fate.hazard) != names_of(step.hazard)
            ):
                yield _cure(subject, fate.hazard, step, how, supported(Strength.CONCEIVABLE, change))
        if fate.closing and (strength := _strength(fate, *fate.closing, fates)):
            yield _cure(subject, fate.hazard, *fate.closing, strength)


def _strength(fate: Fate, step: Step, how: Status, fates: list[Fate]) -> Strength | None:
    change = step.edit.change
    if how == "rewritten" or (how == "gone" and _was_switched_off(fate, step)):
        return supported(Strength.CONCEIVABLE, change)
    if _panics_instead(fate.hazard, step.edit):
        return Strength.CONCEIVABLE
    left = [each for each in fates if each.closed_at > change.position]
    likeliest_left = max((each.weight for each in left), default=0)
    is_deliberate = how in ("guarded", "handled") and speaks_of_crash(change)
    if fate.weight > likeliest_left:
        came_second = any(each.closed_at < change.position and each.weight > fate.weight for each in fates)
        return Strength.PROVEN if is_deliberate or not came_second else None
    if fate.weight == likeliest_left:
        return supported(Strength.LIKELY, change)
    if is_deliberate and all(each.hazard.member != "*" for each in left):  # only a `*` proves that it is a pointer
        return Strength.PROVEN
    return supported(Strength.CONCEIVABLE, change) if how != "gone" else None


def _panics_instead(hazard: Hazard, edit: Edit) -> bool:
    """One crash swapped for another."""
    before, after = (len(_PANICS.findall(code.function.text)) if code else 0 for code in (edit.before, edit.after))
    return after > before - (hazard.member == "panic")


def _was_switched_off(fate: Fate, removal: Step) -> bool:
    """Code behind a feature flag is deleted some releases after the flag has made it dead."""
    last = [fate.hazard, *(step.hazard for step in fate.steps[: fate.steps.index(removal)] if step.hazard)][-1]
    return any(
        _FEATURE_FLAG.fullmatch(text(condition)) for condition, _ in gates(last.spot.code.function, last.spot.row)
    )


def _turns(
    hazard: Hazard, steps: list[Step], lineage: Lineage
) -> tuple[tuple[Step, Status] | None, tuple[tuple[Step, Status], ...]]:
    last = steps[-1].hazard if steps else hazard
    if last and last.origins == hazard.origins:  # which spares parsing every revision in between
        return None, ()
    stays_closed = not last or status(hazard, steps[-1]) in CLOSED or not is_reopened(hazard, last)
    shifts = []
    closing: tuple[Step, Status] | None = None
    origins = hazard.origins
    for step in steps:
        if closing and _shipped_before(closing[0], step, lineage):
            break
        how = status(hazard, step)
        if how in CLOSED:
            closing = closing or (step, how)
        elif closing:
            closing = None
        elif step.hazard and step.hazard.origins != origins:
            shifts.append((step, how))
            origins = step.hazard.origins
    if closing and not stays_closed:
        return None, (*shifts, (closing[0], "narrowed"))
    return closing, tuple(shifts)


def _shipped_before(step: Step, later: Step, lineage: Lineage) -> bool:
    release = first_release(lineage.history, step.edit.change, lineage.release.version)
    return release is not None and not lineage.history.holds(release, later.edit.change)


def _cure(subject: str, hazard: Hazard, step: Step, how: Status, strength: Strength) -> Cure:
    why = f"{subject} {change_to(hazard, how)}."
    return Cure(step.edit.change, strength, "reworked" if how == "open" else how, why, step.spot, step.edit.before)
