"""What became of a hazard in one edit. It is gone only if nothing that the edit wrote or newly calls still has it."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from rules.fixes.crashes.definitions import definition, is_called_plainly
from rules.fixes.crashes.failures import Failure
from rules.fixes.crashes.hazards import Hazard, earlier_use, guarded_by_caller, hazards_in, later_uses, passed_at
from rules.fixes.crashes.lineage import Code, Edit, Lineage, Spot, added_rows, edited_row, kept_rows, row_likeness
from rules.fixes.crashes.schemas import declarations, keys_in
from rules.fixes.crashes.values import has_same_source, is_same_value, names_of, plain_name
from rules.go.facts import Fact

SAME_ROW = 85  # of 100, a judgement: the likeness of a line that turns up in another function, or after an absence

# A generated getter tests its receiver, and go-autorest's results hold their `Response` by value.
_NIL_SAFE_MEMBER = re.compile(r"\.Get[A-Z]\w*|\.Response")
_READS_CTY_VALUE = ("As", "GetAttr", "Index", "Length", "Element", "True", "False")  # all panic on null or unknown
_ANY_ARGUMENT = Failure("argument", fact=Fact("equals", (), True, "<bad>"))  # which no guard rules out
_CALLED = re.compile(rb"(\w+)\(")


def successor(hazard: Hazard, edit: Edit, lineage: Lineage) -> Hazard | None:
    same = _same_operation(hazard, edit, lineage)
    return _next_to_fail(hazard, same, edit) or same


def comeback(hazard: Hazard, edit: Edit) -> Hazard | None:
    """The same operation, written again after it was taken out."""
    if not edit.after:
        return None
    function = edit.after.function
    rows = [row for row in added_rows(edit.before.function, function) if _reads_alike(hazard, function.rows[row])]
    again = hazards_in(edit.after, rows, hazard.failure) if rows else []
    return next((each for each in again if (each.operand, each.member) == (hazard.operand, hazard.member)), None)


def _next_to_fail(hazard: Hazard, same: Hazard | None, edit: Edit) -> Hazard | None:
    """Guarding or removing one use of a bad value ends nothing while the use beside it goes unchecked."""
    old, after = hazard.spot.code.function, edit.after
    if not after or hazard.failure.kind not in ("nil_dereference", "type_assertion", "index"):
        return None
    added = added_rows(old, after.function)
    name = hazard.subject[-1].lstrip(".").encode()
    if same and (not any(name in after.function.rows[row] for row in added) or same.origins):
        return None
    kept = kept_rows(old, after.function)
    uses = [
        replace(each, spot=Spot(after, kept[each.spot.row])) for each in later_uses(hazard) if each.spot.row in kept
    ]
    if same and same.spot.code == after and (first := earlier_use(same)) and first.spot.row in added:
        uses.insert(0, first)
    return next((each for each in uses if each.origins and each.origins == hazard.origins), None)


def _same_operation(hazard: Hazard, edit: Edit, lineage: Lineage) -> Hazard | None:
    old, after = hazard.spot.code.function, edit.after
    if after and (row := kept_rows(old, after.function).get(hazard.spot.row)) is not None:
        return replace(hazard, spot=Spot(after, row))
    nearby = _in_function(hazard, after) if after else None
    if nearby and nearby.origins:
        return nearby
    elsewhere = [*_in_written(hazard, edit, lineage), *_in_helpers(hazard, edit, lineage)]
    return next((each for each in elsewhere if each.origins), nearby or next(iter(elsewhere), None))


def _in_function(hazard: Hazard, after: Code) -> Hazard | None:
    old = hazard.spot.code.function
    edited = edited_row(old, hazard.spot.row, after.function)
    on_the_line = hazards_in(hazard.spot.code, [hazard.spot.row], hazard.failure)
    ranked = []
    for each in hazards_in(after, added_rows(old, after.function), hazard.failure):
        if not _can_fail_alike(hazard, each):
            continue
        same_name = plain_name(each.subject[-1]) == plain_name(hazard.subject[-1])
        same_line = each.spot.row == edited
        same_use = plain_name(each.member) == plain_name(hazard.member)
        # Of `f(*a, *b)` edited to `f(a, *b)`, the `*b` is not what became of `*a`.
        is_neighbour = not same_name and any(
            (each.operand, each.member) == (other.operand, other.member) for other in on_the_line
        )
        if is_neighbour or not (same_name or same_use) or each.is_package:
            continue
        same_value = is_same_value(hazard, each)
        if same_value or same_line:
            likeness = row_likeness(hazard.spot.statement, each.spot.statement)
            ranked.append(((same_value + same_line + same_use, bool(each.origins) and same_value, likeness), each))
    return max(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _can_fail_alike(old: Hazard, new: Hazard) -> bool:
    if old.member != new.member:
        failure = old.failure
        if failure.fact and failure.fact.test == "true" and failure.kind == "call":
            return new.member.startswith(_READS_CTY_VALUE)
        if failure.kind == "call" or (failure.kind == "type_assertion" and failure.found not in ("nil", None)):
            return False
        if failure.kind == "nil_dereference" and (old.member == "*" or _NIL_SAFE_MEMBER.fullmatch(new.member)):
            return old.member == "*" and old.operand == new.operand and not _NIL_SAFE_MEMBER.fullmatch(new.member)
    if old.failure.found == "nil" and (was := keys_in(old.subject)) and (now := keys_in(new.subject)) and was != now:
        # It read an attribute that the schema lacks, and now reads one that it has.
        return bool(declarations(old.spot.code.source, was[-1])) or not declarations(new.spot.code.source, now[-1])
    return True


def _in_written(hazard: Hazard, edit: Edit, lineage: Lineage) -> Iterator[Hazard]:
    """In another function that the change wrote: one that this function was split into, or now calls."""
    path, after = edit.before.path, edit.after
    written = [each for each in lineage.written(edit.change, path) if not after or each[1].function != after.function]
    called = set(_CALLED.findall(after.function.text)) if after else set()
    for _, code in written * 2:  # twice, to reach a helper's helper
        if code.function.short_name.encode() in called:
            called.update(_CALLED.findall(code.function.text))
    for former, code in written:
        is_called = code.function.short_name.encode() in called
        is_split_off = not former and code.path.rpartition("/")[0] == path.rpartition("/")[0]
        if after and not is_called and not is_split_off:
            continue  # a sweep makes the same edit to unrelated functions
        for each in hazards_in(code, added_rows(former, code.function), hazard.failure):
            if each.member != hazard.member or not _can_fail_alike(hazard, each):
                continue
            is_moved = _reads_alike(hazard, each.spot.statement) and (not former or code.path == path)
            is_it = (any if is_called else all)((is_moved, is_same_value(hazard, each)))
            if is_it and not (after and guarded_by_caller(each, after)):
                yield each


def _in_helpers(hazard: Hazard, edit: Edit, lineage: Lineage) -> Iterator[Hazard]:
    """In a function of any age that is now given the value and uses it just as carelessly."""
    if not (after := edit.after) or hazard.failure.kind in ("call", "argument", "concurrent_map"):
        return
    steps = {plain_name(step) for origin in hazard.origins for step in (origin.name, *origin.steps)}
    steps |= set(map(plain_name, hazard.subject))
    for argument in hazards_in(after, added_rows(edit.before.function, after.function), _ANY_ARGUMENT):
        names = {plain_name(argument.subject[-1]), *names_of(argument)}
        if steps.isdisjoint(names) or not is_called_plainly(argument.member, after):
            continue
        helper = definition(argument.member, after, edit.change.commit, lineage.history)
        for each in hazards_in(helper, range(len(helper.function.rows)), hazard.failure) if helper else ():
            passed = passed_at(each, after, [argument.spot.row]) if each.member == hazard.member else []
            if any(has_same_source(hazard, value) for value in passed):
                yield each


def _reads_alike(hazard: Hazard, row: bytes) -> bool:
    return row_likeness(hazard.spot.statement, row) >= SAME_ROW
