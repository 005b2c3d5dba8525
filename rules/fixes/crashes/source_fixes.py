"""Fixes where a bad value was made, off the stack.

A callee returns it, or some other function, such as Configure, stores it in a field that the crashing one reads.
"""

import re
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from threading import Lock
from typing import Literal, NamedTuple

import cachetools
from msgspec import Struct
from msgspec.structs import astuple
from tree_sitter import Node

from rules.fixes.crashes.flow.access_paths import arguments
from rules.fixes.crashes.flow.origins import origins_of_value
from rules.fixes.crashes.flow.predicates import Predicate
from rules.fixes.crashes.flow.slices import conditions_before, own_returns, shapes, slice_of
from rules.fixes.crashes.flow.state import Origin
from rules.fixes.crashes.function_history import CodeLine, FunctionEdit, FunctionHistory, added_rows
from rules.fixes.crashes.hazard_history import functions_near, is_handled
from rules.fixes.crashes.hazards import Hazard, goal_of, parameter_name
from rules.fixes.crashes.local_fixes import HazardOutcome
from rules.fixes.crashes.messages import speaks_of_crash
from rules.fixes.crashes.possible_fixes import Certainty, PossibleFix, is_soon, supported
from rules.go.syntax import compact, field, parts, text, walk
from rules.source.declarations import Declaration, Reference, go_blob, reference_in
from rules.source.dialects import panics
from rules.source.packages import Module, module_at
from rules.source.source import Source, cached

SOURCE_DEPTH = 3  # a judgement: a setter, the function that calls it, and the client's constructor
ROWS_BEFORE_STORE = 12  # a judgement: a call, and the checks of its error and its result

_REPORTS_ERROR = panics.in_any("error_reports")
_SPECIFIC_NAME = re.compile(r"[A-Za-z][a-z]+[A-Z]\w+")  # of two words, unlike the `Get` that every API client has
_PROVIDER_DATA = panics.in_any("provider_data")
_UPGRADER = panics.in_any("upgrader_entries")
_PRIOR_STATE = panics.in_any("prior_states")
_PRIOR_SCHEMA = panics.in_any("prior_schemas")


_Use = tuple[int, str]  # a row of a function, and an expression on it


class _Supply(NamedTuple):
    """What one revision of a supplier lets out."""

    origins: frozenset[Origin]
    has_values: bool
    outline: int  # a hash of all that decides it, which renaming a variable does not change
    conditions: frozenset[int]  # the same of each condition in the function
    is_checked: bool  # each store is followed by a test that stops the run

    def closes(self, start: "_Supply") -> bool:
        return bool(start.origins) and self.has_values and (not self.origins or is_handled(start.origins, self.origins))


class Supplier(Struct, frozen=True):
    """A function off the stack that lets the bad value out: as a result, into a field, or as an argument."""

    function: Declaration
    way: Literal["returns", "stores", "passes"]
    name: str  # the field or package variable that it stores, or the function that it passes to
    position: int  # of the result or argument
    predicate: Predicate  # what is wrong with the value; its subject is the steps from there
    despite_error: bool = False  # the result is used although the call failed

    def values(self, function: Declaration) -> list[Node]:
        """The expressions that leave one revision of the function this way."""
        if self.way == "stores":
            return _stored(function, self.name)
        if self.way == "passes":
            calls = (arguments(call.node) for call in function.calls if call.callee.name == self.name)
            return [each[self.position] for each in calls if self.position < len(each)]
        returned = ([v for listed in parts(each) for v in parts(listed)] for each in own_returns(function))
        kept = (each for each in returned if each and (self.despite_error or not _is_failure(each)))
        return [each[min(self.position, len(each) - 1)] for each in kept]

    def uses(self) -> list[_Use]:
        return [(each.start_point.row, text(each)) for each in self.values(self.function)]

    def origins(self, function: Declaration) -> frozenset[Origin]:
        return self.supply(function).origins

    # Many crashes share a supplier, such as the function that builds the clients. No clone can outdate a text's digest.
    @cachetools.cached(
        cachetools.LRUCache(4000),
        key=lambda self, function: (astuple(self)[1:], sha256(function.text).digest()),
        lock=Lock(),
    )
    def supply(self, function: Declaration) -> _Supply:
        values = self.values(function)
        conditions = _conditions(function)
        nodes = {each.id: each for each in values}
        for value in values:
            row = value.start_point.row
            nodes |= {each.id: each for each in slice_of(function, row, text(value)).statements}
            nodes |= {each.node.id: each.node for each in conditions_before(function, row)}
        # A function that stores the value can still fail afterwards, and so keep anything from reading it.
        outline = shapes(function, nodes.values()) | (conditions if self.way != "returns" else Counter())
        origins = frozenset().union(*(origins_of_value(each, self.predicate) for each in values))
        if function.keyword == "var" and not values:
            origins = frozenset([Origin("unset")])
        is_checked = self.way == "stores" and bool(values) and all(_is_checked(each, self) for each in values)
        tests = frozenset(hash((each, nth)) for each, count in conditions.items() for nth in range(count))
        return _Supply(origins, bool(values), hash(frozenset(outline.items())), tests, is_checked)


def source_fixes(hazard: Hazard, later: FunctionHistory) -> Iterator[PossibleFix]:
    """Changes to the functions that made the value, however many lie between them and the hazard."""
    if not (goal := goal_of(hazard)):
        return
    level = [(hazard.place.function, hazard.origins, [(hazard.place.row, hazard.expression)], True)]
    seen = {hazard.place.function}
    for depth in range(SOURCE_DEPTH):
        found = []
        for function, origins, uses, is_sole in level:
            suppliers = [
                each
                for origin in sorted(origins)
                for each in _suppliers(function, origin, goal, later.module(), uses, with_callers=depth > 0)
                if each.function not in seen
            ]
            unsafe = Counter(each.name for each in suppliers if each.origins(each.function))
            found += [(each, is_sole and len(origins) == 1 and unsafe[each.name] <= 1) for each in suppliers]
        seen.update(each.function for each, _ in found)
        for supplier, is_sole in found:
            for fix in _supplier_fixes(supplier, later, is_direct=depth == 0):
                yield fix if is_sole else fix.at_most(supported(Certainty.CONCEIVABLE, fix.change))
        level = [(each.function, each.origins(each.function), each.uses(), is_sole) for each, is_sole in found]
    for origin in sorted(hazard.origins):
        yield from _new_stores(hazard, origin, later)


def swapped_callee_fixes(outcome: HazardOutcome, later: FunctionHistory) -> Iterator[PossibleFix]:
    """A function that could leave the value unset gave way to one that cannot."""
    hazard, last = outcome.hazard, outcome.last
    if not (goal := goal_of(hazard)) or (last and last.origins == hazard.origins):
        return

    def callee(of: Hazard | None, module: Module) -> Supplier | None:
        if not of or len(of.origins) != 1:
            return None
        found = _suppliers(of.place.function, min(of.origins), goal, module, [(of.place.row, of.expression)])
        return found[0] if len(found) == 1 and found[0].way == "returns" else None

    former = callee(hazard, later.module())
    for step, _ in outcome.shifts if former and _leaves_unset(former) else ():
        new = callee(step.hazard, later.module(step.edit.change))
        if former and step.hazard and new and new.predicate == former.predicate and not _leaves_unset(new):
            why = (
                f"`{step.hazard.expression}` now comes from `{new.function.short_name}`, "
                f"which never leaves it empty, unlike `{former.function.short_name}`."
            )
            yield PossibleFix(step.edit.change, Certainty.PROVEN, "source", why, step.place)
            return


def _leaves_unset(callee: Supplier) -> bool:
    return Origin("unset") in callee.origins(callee.function)


def setup_fixes(hazard: Hazard, later: FunctionHistory) -> Iterator[PossibleFix]:
    """Changes to the resource's Configure or the provider's own, for a value that they hand on."""
    function, module = hazard.place.function, later.module()
    fields = [each for each in hazard.origins if each.source == "parameter" and "".join(each.steps).startswith(".")]
    is_own = any(each.name == "receiver" for each in fields)
    owner = module.find(function.file.directory, function.receiver, function.file) if is_own else None
    if owner and owner.keyword == "type":  # what it embeds may bring a Configure
        embedding = (edit for edit in later.walk(owner) if _embedded(edit.before) != _embedded(edit.after))
        yield from (PossibleFix(each.change, supported(Certainty.RELATED, each.change), "source") for each in embedding)
    own = module.method(owner, panics.CONFIGURE) if owner else None
    if not own and not any(_is_asserted(function, parameter_name(function, each)) for each in fields):
        return
    for setup in filter(None, (own, *_provider_setup(later.source, later.release.commit))):
        for edit in later.walk(setup):
            if edit.after and _count(_PROVIDER_DATA, edit.after) > _count(_PROVIDER_DATA, edit.before):
                certainty = Certainty.LIKELY if speaks_of_crash(edit.change) else Certainty.CONCEIVABLE
                yield PossibleFix(edit.change, certainty, "source", "", edit.place)
            elif not edit.after or _conditions(edit.after) - _conditions(edit.before):
                yield PossibleFix(edit.change, supported(Certainty.RELATED, edit.change), "source", "", edit.place)


def _embedded(struct: Declaration | None) -> list[bytes]:
    return re.findall(rb"(?m)^\t\*?[\w.]+$", struct.text) if struct else []


def _count(pattern: re.Pattern[str], function: Declaration | None) -> int:
    return len(pattern.findall(function.text.decode(errors="replace"))) if function else 0


def upgrader_fixes(hazard: Hazard, later: FunctionHistory) -> Iterator[PossibleFix]:
    """A state upgrader is given no prior state unless the code that registers it names the prior schema."""
    function = hazard.place.function
    if not _PRIOR_STATE.fullmatch(hazard.subject[-1]) or b"UpgradeStateRequest" not in function.text:
        return
    module, packages = later.module(), function.file.directory.split("/")
    # The registering code is in the upgrader's own package, or in the resource's above it.
    above = ["/".join(packages[:depth]) for depth in range(len(packages), 1, -1)] or [function.file.directory]
    registrars = (each for directory in above for each in module.find_all(directory, panics.UPGRADE_STATE))
    for registrar in (each for each in registrars if each == function or function.short_name.encode() in each.text):
        for edit in later.walk(registrar):
            schemas, upgraders = (
                _count(each, edit.after) - _count(each, edit.before) for each in (_PRIOR_SCHEMA, _UPGRADER)
            )
            if schemas > max(upgraders, 0):  # rather than one more upgrader, with its own
                certainty = supported(Certainty.LIKELY, edit.change)
                yield PossibleFix(edit.change, certainty, "source", "It declares a prior schema.", edit.place)


def _conditions(function: Declaration) -> Counter[str]:
    return shapes(function, (each.node for each in conditions_before(function, len(function.rows) - 1)))


@cached(16, lasting=True)
def _provider_setup(source: Source, revision: str) -> list[Declaration]:
    module = module_at(source, revision, vendored=False)
    pattern = panics.in_any("provider_setup").pattern.replace("(?:", "(")
    lines = source.history.grep(revision, pattern, ["**/provider*.go", "**/*provider.go"])
    return [found for line in lines if (file := module.file(line.path)) and (found := file.at(line.number))]


def _supplier_fixes(supplier: Supplier, later: FunctionHistory, is_direct: bool) -> Iterator[PossibleFix]:
    """Functions further off are shared and much edited, so their later edits are not judged one by one."""
    start = supplier.supply(supplier.function)

    def today() -> _Supply | None:
        last = [edit.after for edit in later.walk(supplier.function)][-1]
        return supplier.supply(last) if last else None

    for edit in later.walk(supplier.function):
        change, after, is_claimed = edit.change, edit.after, speaks_of_crash(edit.change)
        if not after:
            yield PossibleFix(change, Certainty.RELATED, "source")
            return
        if not is_claimed and not _is_near(edit, supplier):
            continue
        was, now = supplier.supply(edit.before), supplier.supply(after)
        if was.outline == now.outline:
            continue
        if not is_direct and not is_soon(change, later):
            yield PossibleFix(change, Certainty.RELATED, "source")
            return
        if now.closes(start) and (not (last := today()) or last.closes(start)):
            certainty, why = _closing(supplier, edit, after)
            yield PossibleFix(change, certainty, "source", why, edit.place, edit.before)
            return
        lost = was.origins - now.origins
        is_stricter = now.conditions - was.conditions or any(each.is_missing for each in lost)
        # A helper that only passes the API's answer on is mended for many reasons, few of them about one field.
        steps = supplier.predicate.subject
        is_own = not steps or supplier.despite_error or steps[-1].strip(".[]").encode() in after.text
        certainty, why = Certainty.RELATED, ""
        if now.is_checked and not was.is_checked:
            certainty = Certainty.PROVEN if (last := today()) and last.is_checked else Certainty.CONCEIVABLE
            why = f"`{after.name}` now reports an error when it could not set `{supplier.name}`."
        elif is_claimed and is_own:
            certainty = Certainty.LIKELY if is_soon(change, later) else Certainty.CONCEIVABLE
            why = f"It says that it fixes a crash, and changes `{after.name}`, which the value comes from."
        elif is_stricter and is_own and supplier.way == "returns":
            certainty = Certainty.CONCEIVABLE
        elif not (is_stricter or lost or is_claimed or any(each.is_whole_result for each in was.origins)):
            continue
        yield PossibleFix(change, certainty, "source", why, edit.place, edit.before)


def _is_near(edit: FunctionEdit, supplier: Supplier) -> bool:
    """A function that builds every client changes with each new service, so only the rows around ours count."""
    if supplier.way == "returns" or not edit.after:
        return True
    name = re.compile(rb"\b%s\b" % re.escape(supplier.name.encode()))

    def around(function: Declaration) -> list[tuple[bytes, ...]]:
        rows = (function.text.count(b"\n", 0, found.start()) for found in name.finditer(function.text))
        return [function.rows[max(row - ROWS_BEFORE_STORE, 0) : row + 2] for row in rows]

    return around(edit.before) != around(edit.after)


def _is_checked(stored: Node, supplier: Supplier) -> bool:
    """Whether the next statement tests the field, or the error of the call that gave it, and reports an error."""
    assignment = stored.parent.parent if stored.parent else None
    check = assignment.next_named_sibling if assignment and assignment.type == "assignment_statement" else None
    if not assignment or not check or check.type != "if_statement" or not _REPORTS_ERROR.search(text(check)):
        return False
    tested, targets = compact(field(check, "condition")), parts(field(assignment, "left"))
    steps = "".join(supplier.predicate.subject)
    is_failure = len(targets) > 1 and not steps and tested == f"{text(targets[-1])}!=nil"
    return is_failure or tested.endswith(f"{supplier.name}{steps}==nil")


def _closing(supplier: Supplier, edit: FunctionEdit, after: Declaration) -> tuple[Certainty, str]:
    """A field that is left alone is still nil, so a test before it is stored helps only if it stops the run."""
    added = b"\n".join(after.text.split(b"\n")[row] for row in added_rows(edit.before, after)).decode(errors="replace")
    is_made = not supplier.origins(after) and Origin("unset") in supplier.origins(edit.before)
    if is_made and (supplier.way != "stores" or "return" not in added):
        return Certainty.PROVEN, f"`{after.name}` no longer leaves that value unset."
    stops = _REPORTS_ERROR.search(added) is not None
    if stops and re.search(r"[!=]= nil|len\(", added):
        is_sure = not supplier.origins(after) or any(each.source == "failed" for each in supplier.origins(edit.before))
        certainty = Certainty.PROVEN if is_sure else supported(Certainty.LIKELY, edit.change)
        return certainty, f"`{after.name}` now reports an error when that value is missing."
    return supported(Certainty.CONCEIVABLE, edit.change), ""


def _suppliers(
    function: Declaration, origin: Origin, goal: Predicate, module: Module, uses: list[_Use], with_callers: bool = False
) -> list[Supplier]:
    """The functions that can have given one origin its value."""
    if origin.source in ("result", "failed"):
        callees = _definitions(function, origin.name, uses, module)
        predicate, failed = goal.about(origin.steps), origin.source == "failed"
        return [Supplier(each, "returns", "", origin.position, predicate, failed) for each in callees]
    found = [
        Supplier(writer, "stores", name, 0, goal.about(steps))
        for name, steps, owner in _variables(function, origin, module)
        for writer in _writers(module.source, module.revision, owner, name)
    ]
    if with_callers and origin.source == "parameter" and origin.name.isdigit() and not found:
        users = module.users(function)
        position, predicate = int(origin.name), goal.about(origin.steps)
        return [Supplier(each, "passes", function.short_name, position, predicate) for each in users]
    return found


def _definitions(caller: Declaration, name: str, uses: list[_Use], module: Module) -> list[Declaration]:
    """The provider's own functions that a call can mean. A method of an unknown type is looked for by its name."""
    found = []
    callees = list(dict.fromkeys(call.callee for call in caller.calls if call.callee.name == name))
    if len(callees) > 1:  # every service has a `NewClient`
        statements = (text(each) for use in uses for each in slice_of(caller, *use).statements)
        code = " ".join([*(expression for _, expression in uses), *statements])
        callees = [each for each in callees if f"{each.operand}.{name}".lstrip("_.") in code]
    for callee in callees:
        if resolved := module.resolve(caller, callee):
            found.append(resolved)
        elif callee.operand and callee.operand not in caller.file.imports and _SPECIFIC_NAME.fullmatch(name):
            named = [each for each in functions_near(caller, name, module) if each.receiver]
            found += named if len(named) == 1 else []
    return [each for each in dict.fromkeys(found) if each.keyword == "func"]


def _variables(
    function: Declaration, origin: Origin, module: Module
) -> Iterator[tuple[str, tuple[str, ...], Declaration]]:
    """Each package variable and field of the provider's own that an origin is read through.

    With the steps that remain, and the variable's declaration or the field's struct. A field with a tag is left out,
    since a decoder fills it.
    """
    if origin.source == "other" and origin.name.isidentifier() and origin.name not in function.local_names:
        variable = module.find(function.file.directory, origin.name, function.file)
        if variable and variable.keyword == "var":
            yield origin.name, origin.steps, variable
    owner = _root_type(function, parameter_name(function, origin), module) if origin.source == "parameter" else None
    for index, step in enumerate(origin.steps):
        found = module.field(owner, step.lstrip(".")) if owner else None
        if not found or found.node.child_by_field_name("tag"):
            return
        yield step.lstrip("."), origin.steps[index + 1 :], found.owner
        owner = found.type


def _is_asserted(function: Declaration, name: str) -> bool:
    return f"{name}.(*".encode() in function.text


def _root_type(function: Declaration, name: str, module: Module) -> Declaration | None:
    """A parameter's type, or for SDKv2's `meta` the one that it is asserted to have."""
    asserted = re.search(rf"\b{re.escape(name)}\.\(\*(?:(\w+)\.)?(\w+)\)".encode(), function.text)
    if asserted:
        return module.resolve(function, Reference(asserted[2].decode(), (asserted[1] or b"").decode()))
    return module.type_of(function, name) if name else None


@cached(64, lasting=True)
def _writers(source: Source, revision: str, owner: Declaration, name: str) -> list[Declaration]:
    """The functions that assign to a struct's field, or a package variable with those that assign to it."""
    module = module_at(source, revision, vendored=False)
    assigned = rf"(^|[^[:alnum:]_]){name}((, *[[:alnum:]_.]+)* = |: )"
    directories = {owner.file.directory}
    if name[0].isupper():  # the provider's Configure, or a function beside it, fills the clients that it hands out
        directories.update(each.file.directory for each in _provider_setup(source, revision))
    lines = source.history.grep(revision, assigned, [f"{each}/*.go".lstrip("/") for each in sorted(directories)])
    functions = dict.fromkeys(file.at(line.number) for line in lines if (file := module.file(line.path)))
    if owner.keyword == "var":
        own = [each for each in functions if each and each.keyword == "func" and name not in each.local_names]
        return [owner, *(each for each in own if each.file.directory == owner.file.directory)]
    return [each for each in functions if each and each.keyword == "func" and _writes_to(each, owner, name, module)]


def _writes_to(function: Declaration, owner: Declaration, name: str, module: Module) -> bool:
    """Many structs have a `client`, so the type counts. Where it cannot be told, the field's name has to do."""
    for target, _ in _assignments(function, name):
        if target.type == "selector_expression":
            kind = module.type_of(function, compact(field(target, "operand")))
        else:
            literal = target.parent and target.parent.parent and target.parent.parent.parent
            named = reference_in(literal.child_by_field_name("type")) if literal else None
            if not (kind := named and module.resolve(function, named)):
                continue
        if any(each.name == owner.name and each.path == owner.path for each in module.with_embedded(kind or owner)):
            return True
    return False


def _assignments(function: Declaration, name: str) -> Iterator[tuple[Node, Node]]:
    """The target and value of each write to a field or package variable of this name."""
    for node in walk(function.syntax) if name.encode() in function.text else ():
        if node.type == "keyed_element" and text(node.children[0]) == name:
            yield node.children[0], node.children[-1]
        elif node.type == "assignment_statement":
            targets, values = parts(field(node, "left")), parts(field(node, "right"))
            for index, target in enumerate(targets):
                if values and text(target).rpartition(".")[2] == name:
                    yield target, values[min(index, len(values) - 1)]


def _stored(function: Declaration, name: str) -> list[Node]:
    if function.keyword == "var":
        return parts(function.node.child_by_field_name("value"))
    return [value for _, value in _assignments(function, name)]


def _new_stores(hazard: Hazard, origin: Origin, later: FunctionHistory) -> Iterator[PossibleFix]:
    """Changes that make another function store the value, such as a Configure that was missing."""
    head = module_at(later.source, later.history.head, vendored=False)
    for name, steps, owner in _variables(hazard.place.function, origin, later.module()):
        had = _writers(later.source, later.release.commit, owner, name)
        today = head.find(owner.file.directory, owner.name)
        for writer in _writers(later.source, head.revision, today, name) if today else ():
            if writer.name in {each.name for each in had}:
                continue
            for change, file in later.revisions(writer.path):
                new = go_blob(later.source, file.path, file.new_blob).named(writer.name) if file.new_blob else None
                if new and _stored(new, name):
                    is_first = not steps and all(each.keyword == "var" for each in had)
                    certainty = supported(Certainty.LIKELY if is_first else Certainty.RELATED, change)
                    place = CodeLine(new, _stored(new, name)[0].start_point.row)
                    yield PossibleFix(change, certainty, "source", f"`{new.name}` now sets `{name}`.", place)
                    break


def _is_failure(returned: list[Node]) -> bool:
    """`return nil, err`, or a value beside an error that is made on the spot."""
    status = returned[-1]
    if len(returned) == 1 or text(status) in ("nil", "true"):
        return False
    return status.type == "call_expression" or text(returned[0]) in ("nil", '""') or text(returned[0]).endswith("{}")
