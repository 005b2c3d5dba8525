"""Cures in the functions around the crashing one: those that hand it the bad value, or return that value to it."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from rules.fixes.crashes.cures import Cure, Strength, speaks_of_crash, supported
from rules.fixes.crashes.definitions import defined_in, definition, is_called_plainly
from rules.fixes.crashes.hazards import LIKELY, UNLIKELY, Hazard, goal_of, passed_at
from rules.fixes.crashes.lineage import Code, Lineage, Spot
from rules.fixes.crashes.scene import Scene
from rules.fixes.crashes.statement import Fate, fates_of, statement_cures
from rules.go.facts import Fact
from rules.go.functions import functions
from rules.go.paths import Origin
from rules.go.returns import may_return

CALLER_DEPTH = 3  # a judgement: resource, expander, nested expander
MAX_CALLS = 4  # a judgement: of more, a guard at one is unlikely to be at the one that crashed


def caller_fates(
    hazard: Hazard, callers: Sequence[Spot | None], lineage: Lineage, depth: int = CALLER_DEPTH, weight: float = LIKELY
) -> Iterator[Fate]:
    """What became of each argument that the bad value may have come through."""
    if not depth or all(origin.source != "parameter" for origin in hazard.origins):
        return
    if caller := next(iter(callers), None):
        passed = passed_at(hazard, caller.code, [caller.row])
    else:
        passed, calls = _calls_in_file(hazard)
        weight = weight if calls == 1 else UNLIKELY
    for fate in fates_of({each: weight for each in passed if each.origins}, lineage):
        yield fate
        yield from caller_fates(fate.hazard, callers[1:], lineage, depth - 1, weight)


def caller_cures(hazard: Hazard, fates: list[Fate], is_likeliest: bool) -> Iterator[Cure]:
    only_way = is_likeliest and all(origin.source == "parameter" for origin in hazard.origins)
    for fate in fates:
        for cure in statement_cures([fate], f"Its caller `{fate.hazard.spot.code.function.name}`"):
            # A call that is gone may have moved, and it takes more than the line to tell.
            is_guard, is_on_the_stack = cure.kind in ("guarded", "handled"), fate.weight == LIKELY
            if only_way and is_guard and is_on_the_stack:
                yield replace(cure, kind="caller")
            elif is_guard or is_on_the_stack:
                strength = min(cure.strength, supported(Strength.CONCEIVABLE, cure.change))
                yield replace(cure, strength=strength, kind="caller")


def is_still_called(scene: Scene, lineage: Lineage) -> bool:
    """False when the function stays as it was for others, but the caller on the stack has stopped using it."""
    if len(scene.stack) < 2 or not (caller := scene.stack[1]):
        return True

    def is_call(called: Code, calling: Code) -> bool:
        return called.function.short_name.encode() in calling.function.text

    def latest(code: Code) -> Code | None:
        return [code, *(edit.after for edit in lineage.walk(code))][-1]

    site, calling = latest(scene.site.code), latest(caller.code)
    if not site or not calling or not is_call(scene.site.code, caller.code):
        return True
    helpers = (each for each in functions(calling.source) if each.short_name.encode() in calling.function.text)
    others = (each for each in helpers if each.name != site.function.name)
    return is_call(site, calling) or any(is_call(site, replace(calling, function=each)) for each in others)


def callee_cures(fate: Fate, lineage: Lineage) -> Iterator[Cure]:
    """A function of the provider's own returned the bad value, and was mended or swapped for another."""
    hazard = fate.hazard
    if len(hazard.origins) != 1 or not (goal := goal_of(hazard)):
        return
    (origin,) = hazard.origins
    fact = goal.about(origin.steps)
    callee = _callee(origin, hazard.spot.code, lineage.release.commit, lineage)
    if not callee:
        return
    edits = list(lineage.walk(callee))
    for edit in (edit for edit in edits if edit.after and speaks_of_crash(edit.change)):
        why = f"It says that it fixes a crash, and changes `{callee.function.name}`, the source of the value."
        yield Cure(edit.change, Strength.CONCEIVABLE, "callee", why)
    if not may_return(callee.function, fact):
        return
    mended = [edit for edit in edits if edit.after and not may_return(edit.after.function, fact)]
    if mended and mended[-1] == edits[-1] and (after := mended[0].after):
        why = f"`{callee.function.name}` no longer returns an empty value for `{hazard.expression}`."
        yield Cure(mended[0].change, supported(Strength.LIKELY, mended[0].change), "callee", why, Spot(after, 0))
    yield from _swaps(fate, fact, callee, lineage)


def _swaps(fate: Fate, fact: Fact, former: Code, lineage: Lineage) -> Iterator[Cure]:
    for step, _ in fate.shifts:
        if not step.hazard or len(step.hazard.origins) != 1 or (fate.last and fate.last.origins == fate.hazard.origins):
            continue
        (origin,) = step.hazard.origins
        callee = _callee(origin, step.hazard.spot.code, step.edit.change.commit, lineage)
        if callee and origin.steps == fact.term and not may_return(callee.function, fact):
            why = (
                f"`{fate.hazard.expression}` now comes from `{callee.function.short_name}`, "
                f"which never leaves it empty, unlike `{former.function.short_name}`."
            )
            yield Cure(step.edit.change, Strength.PROVEN, "callee", why, step.spot)
            return


def _callee(origin: Origin, caller: Code, revision: str, lineage: Lineage) -> Code | None:
    if origin.source != "result":
        return None
    if origin.steps and not is_called_plainly(origin.name, caller):  # an API client's answer, not worth a search
        return defined_in(caller.path, caller.source, origin.name)
    return definition(origin.name, caller, revision, lineage.history)


def _calls_in_file(hazard: Hazard) -> tuple[list[Hazard], int]:
    """Where the trace is cut short: what an unexported function is passed in its own file, and by how many calls."""
    code = hazard.spot.code
    call = b"%s(" % code.function.short_name.encode()
    calls = code.source.count(call) - 1
    if not code.function.short_name[0].islower() or calls > MAX_CALLS:
        return [], calls
    callers = (each for each in functions(code.source) if call in each.text and each.name != code.function.name)
    return [
        passed
        for caller in callers
        for passed in passed_at(hazard, replace(code, function=caller), range(len(caller.rows)))
    ], calls
