"""Fixes that show in the function of the crashing line: it is guarded, it is gone, or the way to it has changed.

A line can hold several hazards, and the trace does not say which failed. A change is proven to end the crash when it
closes a hazard likelier than any that it leaves open.
"""

import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec import Struct

from rules.fixes.crashes.flow.access_paths import arguments
from rules.fixes.crashes.flow.slices import conditions_before
from rules.fixes.crashes.function_history import FunctionEdit, FunctionHistory, added_rows
from rules.fixes.crashes.hazard_history import HazardEdit, Status, accepts_nil, follow, is_closed, status
from rules.fixes.crashes.hazards import ON_THE_WAY, POSSIBLE, Hazard, is_on_the_way, is_reopened, names_of
from rules.fixes.crashes.messages import speaks_of_crash
from rules.fixes.crashes.possible_fixes import Certainty, PossibleFix, is_focused, supported
from rules.history import first_release
from rules.source.dialects import panics
from rules.source.syntax import compact

_PANICS = re.compile(rb"\s(?:panic\(|log\.Panic)")
_HANDLES_FAILURE = re.compile(rb"^(?:return|continue|break)|^(?:\}else)?if|,(?:err|ok|diags?):?=")
_IGNORES_OK = re.compile(rb"(\w+),_:?=")
_ACCEPTS_NIL = panics.in_any("nil_safe_functions")
_SUPPLIED = panics.in_any("never_nil_names")
_FEATURE_FLAG = panics.in_any("feature_flags")


class _Phrases(NamedTuple):
    """What a comment says of a hazard. Each phrase follows a subject: "It", or the name of another function."""

    use: str
    guard: str = "checks `{operand}` first"


_NOT_NIL = "makes sure that `{operand}` is not nil"
_BY_FAILURE = {
    "nil_dereference": _Phrases("dereferences `{operand}`", _NOT_NIL),
    "type_assertion": _Phrases("assumes that `{operand}` is of type `{member}`"),
    "index": _Phrases("indexes `{operand}`", "makes sure that `{operand}` has that element"),
    "nil_map": _Phrases("writes to the map `{operand}`", _NOT_NIL),
    "concurrent_map": _Phrases("uses the map `{operand}`", "takes a lock before it uses `{operand}`"),
    "call": _Phrases("calls `{member}`"),
    "argument": _Phrases("passes `{operand}` to `{member}`"),
}
_BY_STATUS: dict[Status, str] = {
    "guarded": "now {guard}",
    "handled": "no longer goes on when it could not get `{operand}`",
    "gone": "no longer {use} there",
    "rewritten": "replaces the code that {use}",
    "narrowed": "now avoids one of the ways in which `{operand}` could cause this",
    "open": "now gets `{operand}` another way",
}


class HazardOutcome(Struct, frozen=True):
    hazard: Hazard
    weight: float
    steps: list[HazardEdit]
    closing: tuple[HazardEdit, Status] | None = None  # the first that was released, if it is closed at the head too
    shifts: tuple[tuple[HazardEdit, Status], ...] = ()  # the other changes to where its value comes from

    @property
    def closed_at(self) -> float:
        return self.closing[0].edit.change.position if self.closing else math.inf

    @property
    def last(self) -> Hazard | None:
        return self.steps[-1].hazard if self.steps else self.hazard

    def before(self, step: HazardEdit) -> Hazard:
        """The hazard as it last stood before one of its steps."""
        earlier = (each.hazard for each in reversed(self.steps[: self.steps.index(step)]))
        return next(filter(None, earlier), self.hazard)


def outcomes_of(suspects: Mapping[Hazard, float], later: FunctionHistory) -> list[HazardOutcome]:
    """Likeliest first."""
    outcomes = []
    for hazard, weight in suspects.items():
        steps = list(follow(hazard, later))
        closing, shifts = _closing_and_shifts(hazard, steps, later)
        if closing and closing[1] == "guarded":  # whoever wrote the guard knew that it can be nil
            weight = max(weight, POSSIBLE - ON_THE_WAY * is_on_the_way(hazard, suspects))
        outcomes.append(HazardOutcome(hazard, weight, steps, closing, shifts))
    return sorted(outcomes, key=lambda outcome: -outcome.weight)


def local_fixes(outcomes: list[HazardOutcome], later: FunctionHistory, subject: str = "It") -> Iterator[PossibleFix]:
    """`subject` is what each fix's sentence calls the function."""
    for outcome in outcomes:
        for step, how in outcome.shifts if outcome.weight >= min(outcomes[0].weight, POSSIBLE) else ():
            change = step.edit.change
            is_another_value = step.hazard and names_of(outcome.hazard) != names_of(step.hazard)
            if how != "open" or (is_another_value and speaks_of_crash(change)):
                yield _fix(subject, outcome, step, how, supported(Certainty.CONCEIVABLE, change))
        if outcome.closing:
            step, how = outcome.closing
            certainty = min(_by_rank(outcome, step, how, outcomes), _by_edit(outcome, step, how, later))
            yield _fix(subject, outcome, step, how, certainty)


def use_of(hazard: Hazard) -> str:
    return _BY_FAILURE[hazard.failure.kind].use.format(operand=hazard.expression, member=hazard.member)


def _by_rank(outcome: HazardOutcome, step: HazardEdit, how: Status, outcomes: list[HazardOutcome]) -> Certainty:
    """How sure it is that the hazard which was closed is the one that failed."""
    change = step.edit.change
    left = [each for each in outcomes if each.closed_at > change.position]
    likeliest_left = max((each.weight for each in left), default=0)
    is_deliberate = how in ("guarded", "handled") and speaks_of_crash(change)
    if outcome.weight > likeliest_left:
        came_second = any(each.closed_at < change.position and each.weight > outcome.weight for each in outcomes)
        return Certainty.PROVEN if is_deliberate or not came_second else Certainty.RELATED
    if outcome.weight == likeliest_left:
        return supported(Certainty.LIKELY, change)
    if is_deliberate and all(each.hazard.member != "*" for each in left):  # only a `*` proves that it is a pointer
        return Certainty.PROVEN
    return supported(Certainty.CONCEIVABLE, change) if how != "gone" else Certainty.RELATED


def _by_edit(outcome: HazardOutcome, step: HazardEdit, how: Status, later: FunctionHistory) -> Certainty:
    """How sure it is that the edit closed it, and did not just hide it."""
    hazard, change = outcome.before(step), step.edit.change
    if _panics_instead(hazard, step.edit) or _uses_nil_instead(step):
        return Certainty.CONCEIVABLE
    if how == "rewritten" or (how == "gone" and _is_switched_off(hazard)):
        return supported(Certainty.CONCEIVABLE, change)
    if how == "handled" and _may_have_failed(hazard) and not _handles_failure(step):
        return supported(Certainty.CONCEIVABLE, change)
    if how == "gone" and (
        _is_left_to_unknown_getter(hazard, step.edit, later) or _is_left_to_library(hazard, step.edit, later)
    ):
        return supported(Certainty.LIKELY, change)
    if how == "gone" and outcome.weight < POSSIBLE - ON_THE_WAY and not is_focused(change, later):
        return supported(Certainty.LIKELY, change)  # a migration to another client renames what it dereferences
    return Certainty.PROVEN


def _ignoring_ok(step: HazardEdit) -> bytes | None:
    """The `v` of `v, _ := x.(T)`, which checks nothing and gives T's zero value."""
    found = (
        step.hazard and step.hazard.failure.kind == "type_assertion" and _IGNORES_OK.match(step.hazard.place.statement)
    )
    return found[1] if found else None


def _uses_nil_instead(step: HazardEdit) -> bool:
    name = _ignoring_ok(step)
    if not name or not step.hazard or not step.hazard.member.startswith("*"):
        return False
    below = b"\n".join(step.hazard.place.function.rows[step.hazard.place.row + 1 :])
    return bool(re.search(rb"\b%s\." % name, below)) and not re.search(rb"%s[!=]=nil" % name, below)


def _panics_instead(hazard: Hazard, edit: FunctionEdit) -> bool:
    before, after = (len(_PANICS.findall(each.text)) if each else 0 for each in (edit.before, edit.after))
    return after > before - (hazard.member == "panic")


def _is_switched_off(hazard: Hazard) -> bool:
    """Code behind a feature flag is deleted some releases after the flag has made it dead."""
    return any(
        _FEATURE_FLAG.fullmatch(each.text) for each in conditions_before(hazard.place.function, hazard.place.row)
    )


def _may_have_failed(hazard: Hazard) -> bool:
    return any(origin.source == "failed" for origin in hazard.origins)


def _handles_failure(step: HazardEdit) -> bool:
    """Whether the edit itself adds a test or an exit above the line."""
    if not step.hazard or not (after := step.edit.after) or step.hazard.place.function != after:
        return False
    added = (row for row in added_rows(step.edit.before, after) if row < step.hazard.place.row)
    exits_before, exits_after = (each.text.count(b"return") for each in (step.edit.before, after))
    tests_before, tests_after = (each.text.count(b" nil") for each in (step.edit.before, after))
    is_stricter = exits_after != exits_before or tests_after != tests_before
    return is_stricter and any(_HANDLES_FAILURE.search(after.rows[row]) for row in added)


def _is_left_to_unknown_getter(hazard: Hazard, edit: FunctionEdit, later: FunctionHistory) -> bool:
    """`*shed.Size` became `shed.GetSize()`, which may only do the same."""
    getter = f"Get{hazard.subject[-1].lstrip('.')}"
    if not edit.after or hazard.failure.kind != "nil_dereference":
        return False
    is_called = any(f".{getter}(".encode() in edit.after.rows[row] for row in added_rows(edit.before, edit.after))
    return is_called and not accepts_nil(getter, edit.after, later.module(edit.change))


def _is_left_to_library(hazard: Hazard, edit: FunctionEdit, later: FunctionHistory) -> bool:
    """The value, or what holds it, now goes to another package's function that cannot be read and may use it too."""
    if not (after := edit.after):
        return False
    added, values = set(added_rows(edit.before, after)), (hazard.operand, hazard.subject[0])
    return any(
        call.row in added
        and call.callee.operand not in ("", "_", *after.local_names)
        and not _ACCEPTS_NIL.fullmatch(call.callee.name)
        and any(compact(each) in values and not _SUPPLIED.fullmatch(compact(each)) for each in arguments(call.node))
        and not later.module(edit.change).resolve(after, call.callee)
        for call in after.calls
    )


def _closing_and_shifts(
    hazard: Hazard, steps: list[HazardEdit], later: FunctionHistory
) -> tuple[tuple[HazardEdit, Status] | None, tuple[tuple[HazardEdit, Status], ...]]:
    last = steps[-1].hazard if steps else hazard
    if last and last.origins == hazard.origins:  # which spares parsing every revision in between
        return None, ()
    stays_closed = not last or is_closed(hazard, steps[-1]) or not is_reopened(hazard, last)
    shifts = []
    closing: tuple[HazardEdit, Status] | None = None
    origins = hazard.origins
    for step in steps:
        if closing and _shipped_before(closing[0], step, later):
            break
        if is_closed(hazard, step):
            closing = closing or (step, status(hazard, step))
        elif closing:
            closing = None
        elif step.hazard and step.hazard.origins != origins:
            shifts.append((step, status(hazard, step)))
            origins = step.hazard.origins
    if closing and not stays_closed:
        return None, (*shifts, (closing[0], "narrowed"))
    return closing, tuple(shifts)


def _shipped_before(step: HazardEdit, next_step: HazardEdit, later: FunctionHistory) -> bool:
    release = first_release(later.history, step.edit.change, later.release.version)
    return release is not None and not later.history.holds(release, next_step.edit.change)


def _fix(subject: str, outcome: HazardOutcome, step: HazardEdit, how: Status, certainty: Certainty) -> PossibleFix:
    """The sentence names the value as the linked code has it, and is left out where the edit does not bear it out."""
    hazard = step.hazard or outcome.before(step)
    guard = _BY_FAILURE[hazard.failure.kind].guard.format(operand=hazard.expression)
    phrase = _BY_STATUS["gone" if how == "guarded" and _ignoring_ok(step) else how]
    why = f"{subject} {phrase.format(operand=hazard.expression, use=use_of(hazard), guard=guard)}."
    if how == "handled" and not (_may_have_failed(outcome.before(step)) and _handles_failure(step)):
        why = ""
    kind = "reworked" if how == "open" else how
    return PossibleFix(step.edit.change, certainty, kind, why, step.place, step.edit.before)
