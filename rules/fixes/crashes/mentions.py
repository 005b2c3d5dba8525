"""Cures that only a message points to: a change that says it fixes a crash, in code that the trace runs through."""

import re
from collections.abc import Iterator

from rules.fixes.crashes.cures import Cure, Strength, speaks_of_crash, supported
from rules.fixes.crashes.definitions import defined_in
from rules.fixes.crashes.failures import Failure
from rules.fixes.crashes.hazards import Hazard, matching
from rules.fixes.crashes.lineage import Code, Lineage, Spot, added_rows
from rules.fixes.crashes.scene import Scene
from rules.fixes.crashes.statement import Fate
from rules.fixes.crashes.trails import Step, trail
from rules.go.gates import gates
from rules.go.syntax import text
from rules.releases import Release

NEAR_ROWS = 25  # a judgement: an early return further up is there for the statements in between
SOON = 12  # releases; a judgement: a much-edited function gets some crash fix or other in the end
_CALL_DEPTH = 2  # a judgement: Create returns Read, which calls a flattener

_CALLED = re.compile(rb"(?<![\w.])(\w+)\(")
_TESTS_A_VALUE = re.compile(r"\bnil\b|\blen\(|\bok\b")
_TESTS_AN_ERROR = re.compile(r"err [!=]= nil")


def mentioned_cures(scene: Scene, fates: list[Fate], lineage: Lineage) -> Iterator[Cure]:
    if not fates:
        yield from _anywhere_in([*(spot.code for spot in scene.stack if spot), *_called_from(scene.site)], lineage)
        return
    if not fates[0].hazard.is_understood:
        yield from _anywhere_in(_called_from(scene.site), lineage)
        yield from _rewordings(fates[0])
    yield from _gated(fates[0].hazard, fates[0].steps)
    caller = scene.stack[1] if len(scene.stack) > 1 else None
    if caller and any(speaks_of_crash(edit.change) for edit in lineage.walk(caller.code)):
        for call in matching(caller, Failure("call", member=scene.site.code.function.short_name)):
            yield from _gated(call, list(trail(call, lineage)))


def _gated(start: Hazard, steps: list[Step]) -> Iterator[Cure]:
    """Changes that put a condition on the way to the operation, which flow analysis may have failed to understand."""
    for step in steps:
        if not (hazard := step.hazard):
            continue
        function, row, is_claimed = hazard.spot.code.function, hazard.spot.row, speaks_of_crash(step.edit.change)
        added = [each for each in added_rows(step.edit.before.function, function) if each < row]
        values = [hazard.expression, *_split_into(hazard)]
        if not is_claimed and not any(value.encode() in function.rows[each] for value in values for each in added):
            continue
        conditions = [
            text(condition)
            for condition, encloses in gates(function, row)
            if condition.start_point[0] in added and (encloses or row - condition.start_point[0] <= NEAR_ROWS)
        ]
        is_relevant = any(_inspects(each, values) or (is_claimed and _may_matter(each, start)) for each in conditions)
        if is_relevant and hazard.origins:
            why = f"`{function.name}` now tests a new condition before it gets that far."
            yield Cure(step.edit.change, supported(Strength.CONCEIVABLE, step.edit.change), "gated", why, step.spot)


def _inspects(condition: str, values: list[str]) -> bool:
    """Hands the value to a predicate, or compares its length with another: `isEmpty(x)`, `len(x) != len(y)`."""
    operand = f"(?:{'|'.join(map(re.escape, values))})"
    handed, length = rf"(?<!len)[(,] ?{operand}[,)]", rf"len\({operand}\)"
    return re.search(rf"{handed}|{length} [<>=!]+ \D|[<>=] {length}", condition) is not None


def _split_into(hazard: Hazard) -> list[str]:
    """The text whose parts are indexed. Checking its form is as good as counting them."""
    split = rf"{re.escape(hazard.operand)} :?= strings\.Split\w*\(([^,\n]+),"
    return re.findall(split, hazard.spot.code.function.text.decode(errors="replace"))


def _may_matter(condition: str, hazard: Hazard) -> bool:
    """A test of another value is no cure, unless the nil pointer is one that the source does not spell out."""
    is_hidden = hazard.failure.kind == "call" or (hazard.failure.kind == "nil_dereference" and hazard.member != "*")
    return not (_TESTS_AN_ERROR.fullmatch if is_hidden else _TESTS_A_VALUE.search)(condition)


def _rewordings(fate: Fate) -> Iterator[Cure]:
    statement = fate.hazard.spot.statement
    for step in fate.steps:
        if step.hazard and step.hazard.spot.statement != statement:
            statement, change = step.hazard.spot.statement, step.edit.change
            yield Cure(change, supported(Strength.CONCEIVABLE, change), "described", "It changes that line.", step.spot)


def _anywhere_in(codes: list[Code], lineage: Lineage) -> Iterator[Cure]:
    """The line shows no hazard, so the fault lies in something that it calls, or is called from."""
    for code in codes:
        for edit in lineage.walk(code):
            if edit.after and speaks_of_crash(edit.change):
                is_soon = any(lineage.history.holds(each, edit.change) for each in _next_releases(lineage))
                why = f"It says that it fixes a crash, and changes `{code.function.name}`, which this one runs through."
                yield Cure(
                    edit.change,
                    Strength.LIKELY if is_soon else Strength.CONCEIVABLE,
                    "described",
                    why,
                    Spot(edit.after, 0),
                )


def _next_releases(lineage: Lineage) -> list[Release]:
    return lineage.history.releases.after(lineage.release.version)[:SOON]


def _called_from(site: Spot) -> list[Code]:
    found: dict[bytes, Code] = {}
    texts = [site.code.function.text.split(b"\n")[site.row]]
    for _ in range(_CALL_DEPTH):
        names = sorted({name for text in texts for name in _CALLED.findall(text)} - found.keys())
        called = {name: code for name in names if (code := defined_in(site.code.path, site.code.source, name.decode()))}
        found |= called
        texts = [code.function.text for code in called.values()]
    return list(found.values())
