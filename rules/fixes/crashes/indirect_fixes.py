"""Changes on the way to a line that flow analysis cannot judge: a new condition, or another way to make the value.

Any of them may have ended the crash, so each rules out "not fixed yet". What else the change did, and what its
message says, decide whether it is a hint.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from rules.fixes.crashes.flow.access_paths import arguments
from rules.fixes.crashes.flow.slices import (
    Condition,
    Slice,
    conditions_before,
    control_flow,
    handed_to,
    is_context,
    shape,
    shapes,
    slice_of,
    words_in,
)
from rules.fixes.crashes.flow.state import Origin
from rules.fixes.crashes.function_history import CodeLine, FunctionEdit, FunctionHistory, added_rows
from rules.fixes.crashes.hazards import Hazard, names_of
from rules.fixes.crashes.local_fixes import HazardOutcome
from rules.fixes.crashes.messages import speaks_of_crash
from rules.fixes.crashes.possible_fixes import Certainty, PossibleFix, is_focused, is_soon, supported
from rules.source.declarations import Declaration
from rules.source.dialects import panics
from rules.source.syntax import compact, parts, text

NEAR_ROWS = 25  # a judgement: an early return further up is there for the statements in between
CALL_DEPTH = 2  # a judgement: Create returns Read, which calls a flattener

_TESTS_AN_ERROR = re.compile(r"\w*[eE]rr\w* [!=]= nil")
_TESTS_PRESENCE = re.compile(r"\S+ [!=]= nil|len\(\S+\) [<>=!]+ \d+|!?ok")
_TESTS_ABSENCE = re.compile(rf"!?(?P<value>\S+)\.(?:{panics.in_any('absence_tests').pattern})\(\)")
_STRING = re.compile(r'(?:[=:,] |(?<!Get)(?<!GetOk)\()("[^"\n]+")')  # but no attribute's key
_NIL_WHEN_NULL = panics.in_any("null_as_nil")
_SAYS_FIX = re.compile(r"\b(?:fix|bug|handle)", re.IGNORECASE)


def indirect_fixes(outcome: HazardOutcome, later: FunctionHistory, subject: str = "It") -> Iterator[PossibleFix]:
    """Those up to the change that closed the hazard."""
    for edit, before, after in _edits_above(outcome):
        yield from _gating(edit, before, after, later, subject)
        if _is_made_anew(before, after, speaks_of_crash(edit.change)):
            certainty = _of_new_value(before, after, edit, later)
            yield PossibleFix(edit.change, certainty, "reworked", "", after.place, edit.before)


def gating_fixes(outcome: HazardOutcome, later: FunctionHistory, subject: str) -> Iterator[PossibleFix]:
    """Of `indirect_fixes`, only the new conditions."""
    for edit, before, after in _edits_above(outcome):
        yield from _gating(edit, before, after, later, subject)


def _edits_above(outcome: HazardOutcome) -> Iterator[tuple[FunctionEdit, Hazard, Hazard]]:
    """Each edit to the line or above it, with the hazard before and after."""
    steps = list(takewhile(lambda step: step.edit.change.position < outcome.closed_at, outcome.steps))
    hazards = [outcome.hazard, *(step.hazard for step in steps if step.hazard)]
    first, last = hazards[0], hazards[-1]
    any_claim = any(speaks_of_crash(step.edit.change) for step in steps)
    if first is last or not (_new_conditions(first, last, any_claim) or _is_made_anew(first, last, any_claim)):
        return  # which spares parsing every revision in between
    for step, before, after in zip((each for each in steps if each.hazard), hazards, hazards[1:], strict=False):
        if before.place.function.rows[: before.place.row + 1] != after.place.function.rows[: after.place.row + 1]:
            yield step.edit, before, after


def _gating(
    edit: FunctionEdit, before: Hazard, after: Hazard, later: FunctionHistory, subject: str
) -> Iterator[PossibleFix]:
    if conditions := _new_conditions(before, after, speaks_of_crash(edit.change)):
        telling = max(conditions, key=lambda each: (_inspects(each, after), len(each.text)))
        why = f"{subject} now tests `{telling.text}` before it gets that far."
        certainty = _of_conditions(conditions, after, edit, later)
        yield PossibleFix(edit.change, certainty, "gated", why, after.place, edit.before)


def declared_fixes(functions: list[Declaration], later: FunctionHistory) -> Iterator[PossibleFix]:
    """For a line that shows no hazard: changes that say that they fix a crash in code that the trace runs through."""
    for function in functions:
        for edit in later.walk(function):
            if edit.after and speaks_of_crash(edit.change):
                why = f"It says that it fixes a crash, and changes `{edit.after.name}`, which this one runs through."
                certainty = Certainty.LIKELY if is_soon(edit.change, later) else Certainty.CONCEIVABLE
                yield PossibleFix(edit.change, certainty, "described", why, edit.place)


def called_from(site: CodeLine) -> list[Declaration]:
    """The functions of its own file that a line calls, and those that they call."""
    calls = [call for call in site.function.calls if call.row == site.row]
    found: dict[Declaration, None] = {}
    for _ in range(CALL_DEPTH):
        named = (site.function.file.named(call.callee.name) for call in calls if not call.callee.operand)
        level = [each for each in named if each and each.keyword == "func" and each not in found]
        found |= dict.fromkeys(level)
        calls = [call for each in level for call in each.calls]
    return list(found)


def _slice(hazard: Hazard) -> Slice:
    """A call may panic on any of its arguments, and an index may be at fault as well as its list."""
    place = hazard.place
    whole_row = place.function.text.split(b"\n")[place.row].decode(errors="replace")
    code = whole_row if hazard.failure.kind == "call" else f"{hazard.expression} {hazard.member}"
    return slice_of(place.function, place.row, code)


def _new_conditions(before: Hazard, after: Hazard, is_claimed: bool) -> list[Condition]:
    """Those that one revision has on the way to the line and the other lacks, if they can bear on the value."""
    old, new = before.place.function, after.place.function
    if control_flow(old, before.place.row) == control_flow(new, after.place.row):
        return []  # which spares parsing both
    had = shapes(old, (each.node for each in conditions_before(old, before.place.row)))
    conditions = conditions_before(new, after.place.row)
    gained = shapes(new, (each.node for each in conditions)) - had
    added = set(added_rows(old, new))
    fresh = [each for each in conditions if shape(new, each.node) in gained]
    fresh = [each for each in fresh if each.row in added] or fresh  # an old one is new here when it gains an exit
    return [each for each in fresh if _can_matter(each, after, is_claimed)]


def _can_matter(condition: Condition, hazard: Hazard, is_claimed: bool) -> bool:
    function, value = hazard.place.function, _slice(hazard)
    is_close = condition.encloses or hazard.place.row - condition.row <= NEAR_ROWS
    if _is_after_failure(condition) and all(origin.source != "failed" for origin in hazard.origins):
        return False
    if _TESTS_AN_ERROR.fullmatch(condition.text):
        # It counts for a call that is made for its error alone, `if err := validate(id); err != nil`, and for one
        # whose result goes into another call that then gives the bad value.
        call = condition.statement.child_by_field_name("initializer") or condition.statement.prev_named_sibling
        is_check = call is not None and len(parts(call.child_by_field_name("left"))) == 1
        is_input = call in value.statements and any(origin.is_whole_result for origin in hazard.origins)
        return is_input or (is_check and not value.words.isdisjoint(words_in(function, text(call))))
    tested = slice_of(function, condition.row + 1, condition.text).words
    is_related = not tested.isdisjoint(value.words)
    if _TESTS_PRESENCE.fullmatch(condition.text) and _is_seen_whole(hazard):
        # Flow analysis has weighed a test of the value, or of what holds it, and found the hazard still open.
        return not is_related and is_close
    return is_related or is_close or is_claimed


def _is_after_failure(condition: Condition) -> bool:
    """Whether it lies in an `if err != nil` that the line is not in, and so only sorts out errors."""
    around = condition.statement.parent
    while around and around.type != "if_statement":
        around = around.parent
    tested = text(around.child_by_field_name("condition")) if around else ""
    return not condition.encloses and "!=" in tested and _TESTS_AN_ERROR.fullmatch(tested) is not None


def _is_seen_whole(hazard: Hazard) -> bool:
    """Whether the source spells out the bad value, and nothing in the function decides whether it is bad."""
    is_hidden = hazard.failure.kind == "call" or (hazard.failure.kind == "nil_dereference" and hazard.member != "*")
    is_made_here = any(each.is_missing for each in hazard.origins)
    return not is_hidden and not is_made_here and not _has_variable_index(hazard)


def _has_variable_index(hazard: Hazard) -> bool:
    return hazard.failure.kind == "index" and not hazard.member.strip("[:]").isdigit()


def _of_conditions(
    conditions: list[Condition], hazard: Hazard, edit: FunctionEdit, later: FunctionHistory
) -> Certainty:
    change = edit.change
    close = [each for each in conditions if each.encloses or hazard.place.row - each.row <= NEAR_ROWS]
    # Flow analysis has weighed a test of the operand's own length or absence, and found that it falls short.
    tests = (_TESTS_ABSENCE.fullmatch(each.text) for each in conditions)
    is_weighed = any(f"len({hazard.operand})" in each.text for each in conditions) or (
        hazard.is_understood and any(test and test["value"] == hazard.operand for test in tests)
    )
    is_purpose = bool(close) and not is_weighed and _adds_only(close, edit) and is_focused(change, later)
    if all(_NIL_WHEN_NULL.fullmatch(each.name) for each in hazard.origins) and all(
        "Unknown" in each.text for each in conditions
    ):
        return supported(Certainty.RELATED, change)
    if any(_excludes_absent_input(each, hazard) for each in close):
        return Certainty.PROVEN if is_purpose or speaks_of_crash(change) else Certainty.LIKELY
    if speaks_of_crash(change) and not is_weighed and any(_inspects(each, hazard) for each in close):
        return Certainty.PROVEN
    if close and (speaks_of_crash(change) or (is_purpose and is_soon(change, later))):
        return Certainty.LIKELY
    inspects = any(_inspects(each, hazard) for each in conditions)
    return supported(Certainty.CONCEIVABLE if inspects else Certainty.RELATED, change)


def _inspects(condition: Condition, hazard: Hazard) -> bool:
    """Whether it hands the value, or the text that it was split from, to a function: `isEmpty(x)`."""
    split = rf"{re.escape(hazard.operand)} :?= strings\.Split\w*\(([^,\n]+),"
    values = [hazard.expression, *re.findall(split, hazard.place.function.text.decode(errors="replace"))]
    return any(re.search(rf"(?<!len)[(,] ?{re.escape(value)}[,)]", condition.text) for value in values)


def _excludes_absent_input(condition: Condition, hazard: Hazard) -> bool:
    """The line is now skipped when the attribute that the nil value was made from is null or unknown."""
    test = _TESTS_ABSENCE.fullmatch(condition.text)
    if not test or hazard.failure.kind != "nil_dereference" or not all(each.is_whole_result for each in hazard.origins):
        return False
    is_kept_out = ("Known" in condition.text[test.end("value") :]) != condition.text.startswith("!")
    makers = [hazard.operand] if len(hazard.subject) > 1 else map(compact, _slice(hazard).statements[:1])
    return is_kept_out == condition.encloses and any(f"{test['value']}." in each for each in makers)


def _adds_only(conditions: list[Condition], edit: FunctionEdit) -> bool:
    if not edit.after:
        return False
    rows = {each.row for each in conditions}
    for statement in (each.statement for each in conditions if not each.encloses):
        rows.update(range(statement.start_point.row, statement.end_point.row + 1))
    others = (edit.after.rows[row] for row in added_rows(edit.before, edit.after) if row not in rows)
    return all(row in (b"", b"}") or row.startswith(b"//") for row in others)


def _is_made_anew(before: Hazard, after: Hazard, is_claimed: bool) -> bool:
    """Whether the value, or what is done to it, has changed in a way that can matter."""
    if _becomes_method_call(before, after) or (
        before.failure.kind == "type_assertion" and before.member != after.member
    ):
        return True
    if b"recover()" in after.place.function.text and b"recover()" not in before.place.function.text:
        return True
    if names_of(before) != names_of(after) and names_of(before) and names_of(after):
        return True
    if _calls_of(before) and _calls_of(after) and _calls_of(before) != _calls_of(after):
        return True
    if len(_changers(after)) > len(_changers(before)):
        return True
    depends_on_more = before.failure.kind == "call" or _has_variable_index(before)
    if is_claimed or depends_on_more or any(each.is_whole_result for each in before.origins):
        return _shapes_of(before) != _shapes_of(after)
    if _calls_of(before) and _asks_for_more(before, after):
        return True
    # Otherwise it is the same field of what the API or Terraform gave, however that is reached.
    return Origin("unset") in before.origins and before.origins != after.origins


def _asks_for_more(before: Hazard, after: Hazard) -> bool:
    """Whether the call that gives the value has gained an argument, or the code that leads to it a new string."""

    def request(hazard: Hazard) -> tuple[int, set[str]]:
        function, statements = hazard.place.function, _slice(hazard).statements
        calls = (call.node for call in function.calls if call.callee.name in _calls_of(hazard))
        inside = (each for each in calls if any(s.start_byte <= each.start_byte < s.end_byte for s in statements))
        most = max((sum(not is_context(each) for each in arguments(call)) for call in inside), default=0)
        return most, {each for statement in statements for each in _STRING.findall(text(statement))}

    (had, old_strings), (has, new_strings) = request(before), request(after)
    return has > had or bool(new_strings - old_strings)


def _changers(hazard: Hazard) -> set[str]:
    """The calls that may fill in the part of a variable that the hazard reads."""
    place, root = hazard.place, hazard.subject[0]
    return (
        handed_to(place.function, place.row, root) if words_in(place.function, root) and hazard.subject[1:] else set()
    )


def _calls_of(hazard: Hazard) -> set[str]:
    return {origin.name for origin in hazard.origins if origin.source in ("result", "failed")}


def _becomes_method_call(before: Hazard, after: Hazard) -> bool:
    """A method may accept nil."""
    call = f"{after.operand}{after.member}(".encode()
    return before.failure.kind == "nil_dereference" and before.member != after.member and call in after.place.statement


def _shapes_of(hazard: Hazard) -> tuple[object, ...]:
    function = hazard.place.function
    is_whole_row = hazard.failure.kind == "call" or _has_variable_index(hazard)
    row = re.sub(r"\w+", lambda name: "_" if name[0] in function.local_names else name[0], repr(hazard.place.statement))
    return shapes(function, _slice(hazard).statements), row if is_whole_row else ""


def _of_new_value(before: Hazard, after: Hazard, edit: FunctionEdit, later: FunctionHistory) -> Certainty:
    change = edit.change
    is_reworded = before.place.statement != after.place.statement
    if _becomes_method_call(before, after) or (is_reworded and not before.is_understood):
        return supported(Certainty.CONCEIVABLE, change)
    if is_reworded and _has_variable_index(before):
        is_mending = _SAYS_FIX.search(change.subject) and is_focused(change, later)
        return Certainty.LIKELY if is_mending else supported(Certainty.CONCEIVABLE, change)
    if speaks_of_crash(change) and not _is_seen_whole(before) and is_soon(change, later):
        return Certainty.LIKELY
    return supported(Certainty.RELATED, change)
