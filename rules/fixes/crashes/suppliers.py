"""The functions off the stack that can have made a bad value, and what each revision of one lets out.

A callee returns the value, or some other function, such as Configure, stores it in a field that the crashing one reads.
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
from rules.fixes.crashes.hazard_history import functions_near, is_handled
from rules.fixes.crashes.hazards import parameter_name
from rules.history import Line
from rules.source.declarations import Declaration, Reference, reference_in
from rules.source.dialects import panics
from rules.source.packages import Module, module_at
from rules.source.source import Source, cached
from rules.source.syntax import compact, field, parts, text, word_pattern

REPORTS_ERROR = panics.in_any("error_reports")
_SPECIFIC_NAME = re.compile(r"[A-Za-z][a-z]+[A-Z]\w+")  # of two words, unlike the `Get` that every API client has
_Use = tuple[int, str]  # a row of a function, and an expression on it


class Supply(NamedTuple):
    """What one revision of a supplier lets out."""

    origins: frozenset[Origin]
    has_values: bool
    outline: int  # a hash of all that decides it, which renaming a variable does not change
    conditions: frozenset[int]  # the same of each condition in the function
    is_checked: bool  # each store is followed by a test that stops the run

    def closes(self, start: "Supply") -> bool:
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
            return stored_by(function, self.name)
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
    def supply(self, function: Declaration) -> Supply:
        values = self.values(function)
        conditions = all_conditions(function)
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
        return Supply(origins, bool(values), hash(frozenset(outline.items())), tests, is_checked)


def all_conditions(function: Declaration) -> Counter[str]:
    return shapes(function, (each.node for each in conditions_before(function, len(function.rows) - 1)))


def provider_setup(source: Source, revision: str) -> list[Declaration]:
    module, lines = module_at(source, revision, vendored=False), _setup_lines(source, revision)
    return [found for line in lines if (file := module.file(line.path)) and (found := file.at(line.number))]


@cached(1000, lasting=True)  # one for each release, since each takes a search of the whole tree
def _setup_lines(source: Source, revision: str) -> list[Line]:
    pattern = panics.in_any("provider_setup").pattern.replace("(?:", "(")
    return source.history.grep(revision, pattern, ["**/provider*.go", "**/*provider.go"])


def _is_checked(stored: Node, supplier: Supplier) -> bool:
    """Whether the next statement tests the field, or the error of the call that gave it, and reports an error."""
    assignment = stored.parent.parent if stored.parent else None
    check = assignment.next_named_sibling if assignment and assignment.type == "assignment_statement" else None
    if not assignment or not check or check.type != "if_statement" or not REPORTS_ERROR.search(text(check)):
        return False
    tested, targets = compact(field(check, "condition")), parts(field(assignment, "left"))
    steps = "".join(supplier.predicate.subject)
    is_failure = len(targets) > 1 and not steps and tested == f"{text(targets[-1])}!=nil"
    return is_failure or tested.endswith(f"{supplier.name}{steps}==nil")


def suppliers_of(
    function: Declaration, origin: Origin, goal: Predicate, module: Module, uses: list[_Use], with_callers: bool = False
) -> list[Supplier]:
    """The functions that can have given one origin its value."""
    if origin.source in ("result", "failed"):
        callees = _definitions(function, origin.name, uses, module)
        predicate, failed = goal.about(origin.steps), origin.source == "failed"
        return [Supplier(each, "returns", "", origin.position, predicate, failed) for each in callees]
    found = [
        Supplier(writer, "stores", name, 0, goal.about(steps))
        for name, steps, owner in variables_read(function, origin, module)
        for writer in writers_of(module.source, module.revision, owner, name)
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


def variables_read(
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


def _root_type(function: Declaration, name: str, module: Module) -> Declaration | None:
    """A parameter's type, or for SDKv2's `meta` the one that it is asserted to have."""
    asserted = re.search(rf"\b{re.escape(name)}\.\(\*(?:(\w+)\.)?(\w+)\)".encode(), function.text)
    if asserted:
        return module.resolve(function, Reference(asserted[2].decode(), (asserted[1] or b"").decode()))
    return module.type_of(function, name) if name else None


@cached(64, lasting=True)
def writers_of(source: Source, revision: str, owner: Declaration, name: str) -> list[Declaration]:
    """The functions that assign to a struct's field, or a package variable with those that assign to it."""
    module = module_at(source, revision, vendored=False)
    assigned = re.compile(rb"%s(?:(?:, *[\w.]+)* = |: )" % word_pattern(name))
    directories = {owner.file.directory}
    if name[0].isupper():  # the provider's Configure, or a function beside it, fills the clients that it hands out
        directories.update(each.file.directory for each in provider_setup(source, revision))
    files = filter(None, (module.file(path) for each in sorted(directories) for path in module.files(each)))
    naming = (each for file in files if assigned.search(file.content) for each in file.declarations)
    functions = [each for each in naming if each.keyword == "func" and assigned.search(each.text)]
    if owner.keyword == "var":
        own = [each for each in functions if name not in each.local_names]
        return [owner, *(each for each in own if each.file.directory == owner.file.directory)]
    return [each for each in functions if _writes_to(each, owner, name, module)]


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
    for found in re.finditer(word_pattern(name), function.text):
        node = function.syntax.descendant_for_byte_range(*found.span())
        if node and node.parent and node.type == "field_identifier":
            node = node.parent
        while node and node.parent and node.parent.type == "unary_expression" and "." in text(node):
            node = node.parent  # `*r.client = …`
        if not node or not (holder := node.parent) or not (write := holder.parent) or holder != write.children[0]:
            continue
        if write.type == "keyed_element" and text(holder) == name:
            yield holder, write.children[-1]
        elif write.type == "assignment_statement" and text(node).rpartition(".")[2] == name:
            values = parts(field(write, "right"))
            yield from ((node, value) for value in values[: parts(holder).index(node) + 1][-1:])


def stored_by(function: Declaration, name: str) -> list[Node]:
    if function.keyword == "var":
        return parts(function.node.child_by_field_name("value"))
    return [value for _, value in _assignments(function, name)]


def _is_failure(returned: list[Node]) -> bool:
    """`return nil, err`, or a value beside an error that is made on the spot."""
    status = returned[-1]
    if len(returned) == 1 or text(status) in ("nil", "true"):
        return False
    return status.type == "call_expression" or text(returned[0]) in ("nil", '""') or text(returned[0]).endswith("{}")
