"""Cures that show in the crashing statement's own function: it is guarded, or it is gone.

A line can hold several hazards, and the trace does not say which failed. A change is proven to cure the crash when it
closes a hazard likelier than any that it leaves open.
"""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from rules.fixes.crashes.cures import Cure, Strength, speaks_of_crash, supported
from rules.fixes.crashes.hazards import ON_THE_WAY, POSSIBLE, Hazard, is_on_the_way
from rules.fixes.crashes.lineage import Lineage
from rules.fixes.crashes.trails import CLOSED, Status, Step, status, trail
from rules.history import first_release

_WHY: dict[Status, str] = {
    "guarded": "`{function}` now makes sure of `{operand}` before it uses it.",
    "handled": "`{function}` no longer goes on to use `{operand}` when it has no value.",
    "removed": "`{function}` no longer {use}.",
    "rewritten": "`{function}` was replaced, and the new code no longer {use}.",
    "narrowed": "`{function}` now rules out one way for `{operand}` to be unusable.",
    "open": "`{function}` now gets `{operand}` from somewhere else.",
}
_USES = {
    "nil_dereference": "dereferences `{operand}` there",
    "type_assertion": "asserts that `{operand}` is a `{member}`",
    "index": "indexes `{operand}` there",
    "nil_map": "writes to `{operand}` there",
    "concurrent_map": "uses `{operand}` there",
    "call": "calls `{member}` there",
    "argument": "passes `{operand}` to `{member}`",
}


class Fate(Struct, frozen=True):
    hazard: Hazard
    weight: float
    steps: list[Step]
    closing: tuple[Step, Status] | None = None  # the first closing that was released, if it is closed at the head too
    shifts: tuple[tuple[Step, Status], ...] = ()  # the other changes to where its value comes from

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


def statement_cures(fates: list[Fate]) -> Iterator[Cure]:
    heaviest = max((fate.weight for fate in fates), default=0)
    for fate in sorted(fates, key=lambda fate: -fate.weight):
        for step, how in fate.shifts if fate.weight >= min(heaviest, POSSIBLE) else ():
            if how != "open" or speaks_of_crash(step.edit.change):
                yield _cure(fate.hazard, step, how, supported(Strength.CONCEIVABLE, step.edit.change))
        if fate.closing and (strength := _strength(fate, *fate.closing, fates)):
            yield _cure(fate.hazard, *fate.closing, strength)


def _strength(fate: Fate, step: Step, how: Status, fates: list[Fate]) -> Strength | None:
    change = step.edit.change
    closed = [each for each in fates if each.closing and each.closing[0].edit.change.position <= change.position]
    left = max((each.weight for each in fates if each not in closed), default=0)
    if how == "rewritten":
        return supported(Strength.CONCEIVABLE, change)
    if fate.weight > left or not left:
        earlier = max(
            (each.weight for each in closed if each.closing and each.closing[0].edit.change != change), default=0
        )
        return (
            Strength.PROVEN
            if fate.weight >= earlier
            else Strength.PROVEN
            if how == "guarded" and speaks_of_crash(change)
            else None
        )
    if fate.weight == left:
        return supported(Strength.LIKELY, change)
    return supported(Strength.CONCEIVABLE, change) if how in ("guarded", "handled") else None


def _turns(
    hazard: Hazard, steps: list[Step], lineage: Lineage
) -> tuple[tuple[Step, Status] | None, tuple[tuple[Step, Status], ...]]:
    last = steps[-1].hazard if steps else hazard
    if last and last.origins == hazard.origins:  # which spares parsing every revision in between
        return None, ()
    stays_closed = status(hazard, steps[-1]) in CLOSED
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


def _cure(hazard: Hazard, step: Step, how: Status, strength: Strength) -> Cure:
    names = {"function": hazard.spot.code.function.name, "operand": hazard.expression, "member": hazard.member}
    wording = (
        "`{function}` now takes a lock before it uses `{operand}`."
        if hazard.failure.kind == "concurrent_map" and step.hazard
        else _WHY[how]
    )
    why = wording.format(use=_USES[hazard.failure.kind].format(**names), **names)
    return Cure(step.edit.change, strength, "reworked" if how == "open" else how, why, step.spot)
