"""Fixes in the functions that call the crashing one, and hand it the bad value."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from rules.fixes.crashes.frames import ResolvedTrace
from rules.fixes.crashes.function_history import CodeLine, FunctionHistory
from rules.fixes.crashes.hazards import LIKELY, UNLIKELY, Hazard, matching, parameter_name, passed_at
from rules.fixes.crashes.indirect_fixes import gating_fixes, indirect_fixes
from rules.fixes.crashes.local_fixes import HazardOutcome, local_fixes, outcomes_of
from rules.fixes.crashes.operations import Failure
from rules.fixes.crashes.possible_fixes import Certainty, PossibleFix, is_focused, is_soon, supported
from rules.source.declarations import Declaration
from rules.source.dialects import panics
from rules.source.packages import Module

CALLER_DEPTH = 3  # a judgement: resource, expander, nested expander
MAX_CALLS = 4  # a judgement: of more, a guard at one is unlikely to be at the one that crashed

_SUPPLIED = panics.in_any("never_nil_names")


def caller_outcomes(
    hazard: Hazard,
    callers: Sequence[CodeLine | None],
    later: FunctionHistory,
    depth: int = CALLER_DEPTH,
    weight: float = LIKELY,
) -> Iterator[HazardOutcome]:
    """What became of each argument that the bad value may have come through."""
    if not depth or all(origin.source != "parameter" for origin in hazard.origins):
        return
    if caller := next(iter(callers), None):
        calls = [caller]
    else:
        calls = _calls_of(hazard, later.module())
        weight = weight if len(calls) == 1 else UNLIKELY
    passed = [each for call in calls[: MAX_CALLS + 1] for each in passed_at(hazard, call.function, [call.row])]
    for outcome in outcomes_of({each: weight for each in passed if each.origins}, later):
        yield outcome
        yield from caller_outcomes(outcome.hazard, callers[1:], later, depth - 1, weight)


def caller_fixes(hazard: Hazard, outcomes: list[HazardOutcome], later: FunctionHistory) -> Iterator[PossibleFix]:
    only_way = all(origin.source == "parameter" for origin in hazard.origins)
    called = [hazard.place.function, *(each.hazard.place.function for each in outcomes)] if outcomes else []
    edits = (edit for each in called for edit in later.walk(each))
    renamings = {edit.change.commit for edit in edits if edit.after and edit.after.name != edit.before.name}
    for outcome in outcomes:
        subject = f"Its caller `{outcome.hazard.place.function.name}`"
        is_the_call = outcome.weight == LIKELY
        for fix in local_fixes([outcome], later, subject):
            # A call that is gone may have moved, and it takes more than the line to tell.
            is_guard = fix.kind in ("guarded", "handled")
            ceiling = supported(Certainty.CONCEIVABLE if is_guard or is_the_call else Certainty.RELATED, fix.change)
            if not is_guard and fix.change.commit in renamings:
                ceiling = Certainty.RELATED
            elif is_the_call and fix.kind == "gone" and is_focused(fix.change, later) and is_soon(fix.change, later):
                ceiling = Certainty.LIKELY
            yield replace(fix if only_way and is_guard and is_the_call else fix.at_most(ceiling), kind="caller")
        for fix in indirect_fixes(outcome, later, subject):
            yield replace(fix.at_most(Certainty.LIKELY if is_the_call else Certainty.RELATED), kind="caller")


def call_fixes(trace: ResolvedTrace, later: FunctionHistory) -> Iterator[PossibleFix]:
    """New conditions before the caller's call, which may keep the crashing function from running at all."""
    if len(trace.stack) > 1 and (caller := trace.stack[1]):
        calls = matching(caller, Failure("call", member=trace.site.function.short_name))
        for outcome in outcomes_of(dict.fromkeys(calls, LIKELY), later):
            fixes = gating_fixes(outcome, later, f"Its caller `{caller.function.name}`")
            yield from (replace(fix.at_most(Certainty.LIKELY), kind="caller") for fix in fixes)


def is_still_called(hazard: Hazard, trace: ResolvedTrace, later: FunctionHistory) -> bool:
    """False when the caller on the stack has stopped using the function, or may be any of too many to follow."""
    site = trace.site.function
    registered, today = b" %s,\n" % site.name.encode(), later.history.read(later.history.head, site.path) or b""
    if registered in site.file.content and site.text in today and registered not in today:
        return False  # `Read:` names another function now
    if len(trace.stack) < 2 or not (caller := trace.stack[1]):
        calls = _calls_of(hazard, later.module())
        if not calls and _is_handed_over(hazard) and site.name[0].isupper() and not site.receiver:
            return False  # it is there for other packages
        return len(calls) <= MAX_CALLS

    def is_call(called: Declaration, calling: Declaration) -> bool:
        return called.short_name.encode() in calling.text

    def latest(function: Declaration) -> Declaration | None:
        return [function, *(edit.after for edit in later.walk(function))][-1]

    called, calling = latest(site), latest(caller.function)
    if not called or not calling or not is_call(site, caller.function):
        return True
    helpers = (each for each in calling.file.functions if is_call(each, calling) and each.name != called.name)
    return is_call(called, calling) or any(is_call(called, each) for each in helpers)


def _is_handed_over(hazard: Hazard) -> bool:
    """Whether the value comes through a parameter of the provider's own, rather than one that the SDK fills."""
    names = (parameter_name(hazard.place.function, each) for each in hazard.origins if each.source == "parameter")
    return not all(_SUPPLIED.fullmatch(name) for name in names)


def _calls_of(hazard: Hazard, module: Module) -> list[CodeLine]:
    """For a trace that is cut short: where the function is called in its package, if it is handed the bad value."""
    function = hazard.place.function
    if not _is_handed_over(hazard):
        return []
    users = module.users(function)
    return [
        CodeLine(user, call.row) for user in users for call in user.calls if call.callee.name == function.short_name
    ]
