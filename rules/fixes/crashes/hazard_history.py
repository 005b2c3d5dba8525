"""Following one hazard from edit to edit. It is gone only if nothing that an edit wrote or newly calls has it."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from rules.fixes.crashes.flow.access_paths import keys_in
from rules.fixes.crashes.flow.predicates import Predicate
from rules.fixes.crashes.flow.state import Origin
from rules.fixes.crashes.function_history import (
    CodeLine,
    FunctionEdit,
    FunctionHistory,
    added_rows,
    edited_row,
    kept_rows,
    overlap,
    row_likeness,
    shared_vocabulary,
)
from rules.fixes.crashes.hazards import (
    Hazard,
    earlier_use,
    guarded_by_caller,
    has_same_source,
    hazards_in,
    is_same_value,
    later_uses,
    names_of,
    passed_at,
    plain_name,
)
from rules.fixes.crashes.operations import Failure
from rules.source.declarations import Declaration
from rules.source.dialects import panics
from rules.source.packages import Module, module_at
from rules.source.schema.declared import declared_in

# Judgements: with less of its function left, a missing line may only be unrecognisable.
KEPT_LINES = 0.3
KEPT_VOCABULARY = 0.5
SHORT_FUNCTION = 6  # rows: too few for a share of them to say anything
SAME_ROW = 85  # of 100: the likeness of a line that turns up in another function, or after an absence

_READS_VALUE = panics.in_any("value_readers")
_ANY_ARGUMENT = Failure("argument", predicate=Predicate("equals", (), True, "<bad>"))  # which no guard rules out
_CALLED = re.compile(rb"(\w+)\(")

Status = Literal[
    "open",
    "narrowed",  # some of the ways for a bad value to get there are closed
    "handled",  # the failed call or the missing value that fed it no longer does
    "guarded",
    "gone",
    "rewritten",  # gone, with most or all of its function
]


class HazardEdit(Struct, frozen=True):
    edit: FunctionEdit
    hazard: Hazard | None  # after the edit

    @property
    def place(self) -> CodeLine | None:
        if self.hazard:
            return self.hazard.place
        return self.edit.place


def follow(hazard: Hazard, later: FunctionHistory) -> Iterator[HazardEdit]:
    """Once the hazard is gone its function is still followed, in case it comes back."""
    since, function, present = None, hazard.place.function, True
    while True:
        for edit in later.walk(function, since):
            following = successor(hazard, edit, later) if present else comeback(hazard, edit)
            yield HazardEdit(edit, following)
            hazard, present = following or hazard, following is not None
            if following and following.place.function != edit.after:
                since, function = edit.change, following.place.function
                break
        else:
            return


def status(start: Hazard, step: HazardEdit) -> Status:
    if not step.hazard:
        return "gone" if _is_recognisable(start, step.edit) else "rewritten"
    before, now = start.origins, step.hazard.origins
    if not now:
        return "guarded"
    if start.failure.kind == "concurrent_map":
        (was_locked,), (is_locked,) = before, now
        gained = set(is_locked.steps) - set(was_locked.steps)
        return "open" if not gained else "guarded" if any(lock.endswith("write") for lock in gained) else "narrowed"
    if is_handled(before, now):
        return "handled"
    calls = {origin.name for origin in now if origin.source == "result"}
    checked = any(origin.source == "failed" and origin.name in calls for origin in before) and not _has(now, "failed")
    return "narrowed" if now < before or checked else "open"


def is_closed(start: Hazard, step: HazardEdit) -> bool:
    """Telling "gone" from "rewritten" would parse the function, and both are closed."""
    return not step.hazard or status(start, step) in ("handled", "guarded")


def _is_recognisable(start: Hazard, edit: FunctionEdit) -> bool:
    """Whether the hazard would have been found again had it survived. A field or key is found by its name."""
    if not edit.after or edit.after.syntax.has_error:
        return False
    old, new = edit.before, edit.after
    if old.name == new.name and len(old.rows) <= SHORT_FUNCTION and len(new.rows) <= 2 * SHORT_FUNCTION:
        return True
    is_named = len(start.subject) > 1 and start.subject[-1].startswith((".", '["'))
    return overlap(old, new) >= KEPT_LINES or (is_named and shared_vocabulary(old, new) >= KEPT_VOCABULARY)


def is_handled(before: frozenset[Origin], now: frozenset[Origin]) -> bool:
    """By Go's convention a call that succeeds returns a value, so checking its error guards the value."""
    if any(origin.source in ("unset", "parameter") for origin in now):
        return False
    if before == {Origin("unset")}:
        return all(origin.source in ("result", "failed") and not origin.steps for origin in now)
    careless = any(origin.is_missing for origin in before)
    return careless and all(origin.source == "result" and not origin.steps for origin in now)


def _has(origins: frozenset[Origin], source: str) -> bool:
    return any(origin.source == source for origin in origins)


def successor(hazard: Hazard, edit: FunctionEdit, later: FunctionHistory) -> Hazard | None:
    same = _same_operation(hazard, edit, later)
    return _next_to_fail(hazard, same, edit) or same


def comeback(hazard: Hazard, edit: FunctionEdit) -> Hazard | None:
    """The same operation, written again after it was taken out."""
    if not edit.after:
        return None
    function = edit.after
    rows = [row for row in added_rows(edit.before, function) if _reads_alike(hazard, function.rows[row])]
    again = hazards_in(edit.after, rows, hazard.failure) if rows else []
    return next((each for each in again if (each.operand, each.member) == (hazard.operand, hazard.member)), None)


def _next_to_fail(hazard: Hazard, same: Hazard | None, edit: FunctionEdit) -> Hazard | None:
    """Guarding or removing one use of a bad value ends nothing while the use beside it goes unchecked."""
    old, after = hazard.place.function, edit.after
    if not after or hazard.failure.kind not in ("nil_dereference", "type_assertion", "index"):
        return None
    added = added_rows(old, after)
    name = hazard.subject[-1].lstrip(".").encode()
    if same and (not any(name in after.rows[row] for row in added) or same.origins):
        return None
    kept = kept_rows(old, after)
    uses = [
        replace(each, place=CodeLine(after, kept[each.place.row]))
        for each in later_uses(hazard)
        if each.place.row in kept
    ]
    if same and same.place.function == after and (first := earlier_use(same)) and first.place.row in added:
        uses.insert(0, first)
    copies = hazards_in(after, added, hazard.failure) if same else []
    uses += [each for each in copies if (each.operand, each.member) == (hazard.operand, hazard.member)]
    return next((each for each in uses if each.origins and each.origins == hazard.origins), None)


def _same_operation(hazard: Hazard, edit: FunctionEdit, later: FunctionHistory) -> Hazard | None:
    old, after = hazard.place.function, edit.after
    if after and (row := kept_rows(old, after).get(hazard.place.row)) is not None:
        return replace(hazard, place=CodeLine(after, row))
    nearby = _in_function(hazard, after, later.module(edit.change)) if after else None
    if nearby and nearby.origins:
        return nearby
    elsewhere = [*_in_written(hazard, edit, later), *_in_helpers(hazard, edit, later)]
    # A guarded use has no origins to compare, so only a line that reads alike shows it to be more than a namesake.
    moved = (each for each in elsewhere if _reads_alike(hazard, each.place.statement))
    return next((each for each in elsewhere if each.origins), nearby or next(moved, None))


def _in_function(hazard: Hazard, after: Declaration, module: Module) -> Hazard | None:
    old = hazard.place.function
    edited = edited_row(old, hazard.place.row, after)
    on_the_line = hazards_in(hazard.place.function, [hazard.place.row], hazard.failure)
    ranked = []
    for each in hazards_in(after, added_rows(old, after), hazard.failure):
        same_name = plain_name(each.subject[-1]) == plain_name(hazard.subject[-1])
        same_line = each.place.row == edited
        same_use = plain_name(each.member) == plain_name(hazard.member)
        # Of `f(*a, *b)` edited to `f(a, *b)`, the `*b` is not what became of `*a`.
        is_neighbour = not same_name and any(
            (each.operand, each.member) == (other.operand, other.member) for other in on_the_line
        )
        if is_neighbour or not (same_name or same_use) or each.is_never_nil:
            continue
        same_value = is_same_value(hazard, each)
        if (same_value or same_line) and _can_fail_alike(hazard, each, module):
            likeness = row_likeness(hazard.place.statement, each.place.statement)
            ranked.append(((same_value + same_line + same_use, bool(each.origins) and same_value, likeness), each))
    return max(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _can_fail_alike(old: Hazard, new: Hazard, module: Module) -> bool:
    failure = old.failure
    if old.member != new.member:
        if failure.kind == "call":  # only a null or unknown value fails another method in the same way
            return bool(failure.predicate and failure.predicate.test == "true" and _READS_VALUE.fullmatch(new.member))
        if failure.kind == "type_assertion" and failure.found not in ("nil", None):
            return new.member != failure.found  # the panic names the one type that would not have failed
        if failure.kind == "nil_dereference":
            if old.member == "*" and old.operand != new.operand:
                return False  # `*shed.Size` is not continued by the `shed.Size` of `from(shed.Size)`
            return not accepts_nil(new.member.lstrip("."), new.place.function, module)
    if failure.found == "nil" and (was := keys_in(old.subject)) and (now := keys_in(new.subject)) and was != now:
        # It read an attribute that the schema lacks, and now reads one that it has.
        return _declares(old, was[-1], module) or not _declares(new, now[-1], module)
    return True


def _declares(hazard: Hazard, key: str, module: Module) -> bool:
    return any(each.keys[-1] == key for each in declared_in(module.source, hazard.place.function.file))


def functions_near(user: Declaration, name: str, module: Module) -> list[Declaration]:
    """The functions and methods of a name in and below a function's package, and in the provider's that it imports."""
    directories = {user.file.directory, *map(module.directory_of, user.file.imports.values())}
    globs = [f"{each}/*.go".lstrip("/") for each in sorted(directories) if not each.startswith("vendor/")]
    globs += [f"{user.file.directory}/**/*.go"] if user.file.directory else []
    lines = module.source.history.grep(module.revision, rf"^func (\([^)]*\) )?{name}[[(]", globs)
    return [found for line in lines if (file := module.file(line.path)) and (found := file.at(line.number))]


def accepts_nil(member: str, user: Declaration, module: Module) -> bool:
    """Whether a member is shown to be safe on nil, by its own source or by what is known of its library."""
    libraries = " ".join(user.file.imports.values())
    if panics.in_those_used("nil_safe_members", libraries).fullmatch(member):
        return True
    if not member.startswith("Get") or not member.isidentifier():
        return False
    with_vendor = module_at(module.source, module.revision)
    calls = (call.callee for call in user.calls if call.callee.name == member)
    getters = [each for callee in calls if (each := with_vendor.resolve(user, callee))] or functions_near(
        user, member, module
    )
    if getters:
        return all(re.search(rb"func \((\w+) [^{]*\{\s*if \1 [!=]= nil", each.text) for each in getters)
    libraries += (module.source.history.read(module.revision, "go.mod") or b"").decode(errors="replace")
    return panics.in_those_used("nil_safe_getters", libraries).fullmatch(member) is not None


def _in_written(hazard: Hazard, edit: FunctionEdit, later: FunctionHistory) -> Iterator[Hazard]:
    """In another function that the change wrote: one that this function was split into, or now calls."""
    path, after = edit.before.path, edit.after
    written = [each for each in later.written(edit.change, path) if not after or each[1] != after]
    called = set(_CALLED.findall(after.text)) if after else set()
    for _, function in written * 2:  # twice, to reach a helper's helper
        if function.short_name.encode() in called:
            called.update(_CALLED.findall(function.text))
    for former, function in written:
        is_called = function.short_name.encode() in called
        is_split_off = not former and function.path.rpartition("/")[0] == path.rpartition("/")[0]
        if after and not is_called and not is_split_off:
            continue  # a sweep makes the same edit to unrelated functions
        for each in hazards_in(function, added_rows(former, function), hazard.failure):
            if each.member != hazard.member or not _can_fail_alike(hazard, each, later.module(edit.change)):
                continue
            is_moved = _reads_alike(hazard, each.place.statement) and (not former or function.path == path)
            is_it = (any if is_called else all)((is_moved, is_same_value(hazard, each)))
            if is_it and not (after and guarded_by_caller(each, after)):
                yield each


def _in_helpers(hazard: Hazard, edit: FunctionEdit, later: FunctionHistory) -> Iterator[Hazard]:
    """In a function of any age that is now given the value and uses it just as carelessly."""
    if not (after := edit.after) or hazard.failure.kind in ("call", "argument", "concurrent_map"):
        return
    steps = {plain_name(step) for origin in hazard.origins for step in (origin.name, *origin.steps)}
    steps |= set(map(plain_name, hazard.subject))
    for argument in hazards_in(after, added_rows(edit.before, after), _ANY_ARGUMENT):
        names = {plain_name(argument.subject[-1]), *names_of(argument)}
        if steps.isdisjoint(names):
            continue
        callees = (
            call.callee for call in after.calls if (call.row, call.callee.name) == (argument.place.row, argument.member)
        )
        helper = next((later.module(edit.change).resolve(after, each) for each in callees), None)
        helper = helper if helper and helper.keyword == "func" else None
        for each in hazards_in(helper, range(len(helper.rows)), hazard.failure) if helper else ():
            passed = passed_at(each, after, [argument.place.row]) if each.member == hazard.member else []
            if any(has_same_source(hazard, value) for value in passed):
                yield each


def _reads_alike(hazard: Hazard, row: bytes) -> bool:
    return row_likeness(hazard.place.statement, row) >= SAME_ROW
