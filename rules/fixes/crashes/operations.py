"""The operations in Go source that can raise a given panic, and what must be true of their operand for it."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from msgspec import Struct
from tree_sitter import Node

from rules.fixes.crashes.flow.access_paths import access_path, arguments, callee, extended, operator, shifted
from rules.fixes.crashes.flow.predicates import NULL, Predicate
from rules.reading.report import Crash
from rules.source.declarations import Declaration
from rules.source.dialects import panics
from rules.source.syntax import compact, field, parts, text

_CONVERSION = re.compile(r" is ([^,]{1,200}), not (.{1,200})")
_INDEX = re.compile(r"index out of range \[(\d{1,9})\]")
_QUALIFIER = re.compile(r"\b\w++\.")


class Failure(Struct, frozen=True):
    kind: Literal["nil_dereference", "type_assertion", "index", "nil_map", "concurrent_map", "call", "argument"]
    found: str | None = None  # the dynamic type of a failed assertion
    is_null: bool = False  # the nil is a key's value, so testing for the key is no guard
    member: str | None = None  # where the trace tells it: the asserted type, the index, or the function called
    # What is wrong with a call's receiver or argument. Its subject is the steps from there.
    predicate: Predicate | None = None


class Operation(NamedTuple):
    node: Node
    row: int
    operand: Node
    member: str  # what is done to the operand: "*", ".Name", "[0]", the asserted type or the function called
    goal: Predicate | None  # None for a form that cannot fail


def failures_of(crash: Crash) -> list[Failure]:
    """What can have gone wrong in the top frame."""
    message = crash.message or ""
    match crash.kind:
        case "type_assertion" if types := _CONVERSION.search(message):
            return [Failure(crash.kind, found=type_name(types[1]), member=type_name(types[2]))]
        case "index" if index := _INDEX.search(message):
            return [Failure(crash.kind, member=f"[{index[1]}]")]
        case "nil_dereference" | "type_assertion" | "index" | "nil_map" | "concurrent_map":
            return [Failure(crash.kind)]
        case "unknown":
            return [Failure("type_assertion"), Failure("index"), Failure("nil_dereference")]
    if predicate := _absence(crash):  # the reporter left out the library's frames
        return [Failure("call", member="panic"), Failure("call", predicate=predicate)]
    return [Failure("call", member="panic")]


def failing_call(crash: Crash, function: str) -> list[Failure]:
    """What can be wrong with a call into code that is not the provider's, which then panics."""
    if crash.kind == "nil_dereference":
        is_nil = Predicate("nil", (), True)
        return [
            Failure("call", member=function, predicate=is_nil),
            Failure("argument", member=function, predicate=is_nil),
        ]
    return [Failure("call", member=function, predicate=_absence(crash))]


def _absence(crash: Crash) -> Predicate | None:
    """What was true of a value that panicked for being null or unknown."""
    tests = (test for word, test in panics.ABSENCE_IN_MESSAGES.items() if word in (crash.message or "").lower())
    return next((Predicate("true", (method,), holds) for method, holds in tests), None)


def type_name(written: str) -> str:
    """The same for a type as the runtime prints it and as the source spells it, whatever the import's name."""
    return _QUALIFIER.sub("", "".join(written.split()).replace("interface{}", "any"))


def operations(function: Declaration, rows: Collection[int], failure: Failure) -> list[Operation]:
    if not rows:  # as after an edit that only deletes, which then need not be parsed
        return []
    find = _FINDERS[failure.kind]
    found = (each for node in _nodes_on(function.syntax, sorted(rows)) for each in find(node, failure))
    return [each for each in found if each.row in rows]


def statement_rows(function: Declaration, row: int) -> range:
    """The rows of the smallest statement on a row, which the compiler may report by its first."""
    simple = [
        node for node in _nodes_on(function.syntax, [row]) if node.parent and node.parent.type == "statement_list"
    ]
    if not simple or simple[-1].child_by_field_name("body") or simple[-1].child_by_field_name("consequence"):
        return range(row, row + 1)
    return range(simple[-1].start_point[0], simple[-1].end_point[0] + 1)


def _nodes_on(root: Node, rows: list[int]) -> Iterator[Node]:
    """`rows` are in order."""
    pending = [root]
    while pending:
        node = pending.pop()
        first = bisect_left(rows, node.start_point[0])
        if first < len(rows) and rows[first] <= node.end_point[0]:
            yield node
            pending.extend(reversed(node.named_children))


def _dereferences(node: Node, _: Failure) -> Iterator[Operation]:
    if node.type == "selector_expression":
        row, member = node.end_point[0], f".{text(field(node, 'field'))}"
    elif node.type == "unary_expression" and operator(node) == "*" and not _is_conversion(node):
        row, member = node.start_point[0], "*"
    else:
        return
    operand = field(node, "operand")
    yield Operation(node, row, operand, member, Predicate("nil", access_path(operand), True))


def _is_conversion(star: Node) -> bool:
    """`(*T)(value)`, which only types tell from a call through a pointer."""
    call = star.parent and star.parent.parent
    return call is not None and call.child_by_field_name("function") == star.parent


def _assertions(node: Node, failure: Failure) -> Iterator[Operation]:
    if node.type == "type_assertion_expression":
        operand, wanted = field(node, "operand"), compact(field(node, "type"))
        goal = (
            Predicate("nil", access_path(operand), True, NULL if failure.is_null else "")
            if failure.found == "nil"
            else Predicate("type", access_path(operand), False, wanted)
        )
        yield Operation(node, node.end_point[0], operand, type_name(wanted), None if _takes_ok(node) else goal)


def _takes_ok(node: Node) -> bool:
    statement = node.parent and node.parent.parent
    if not statement or len(parts(node.parent)) != 1:
        return False
    targets = parts(statement.child_by_field_name("left")) or statement.children_by_field_name("name")
    return sum(each.is_named for each in targets) == 2 and node.parent != statement.child_by_field_name("left")


def _indexings(node: Node, _: Failure) -> Iterator[Operation]:
    if node.type == "index_expression" and not field(node, "index").type.endswith("string_literal"):
        last = member = compact(field(node, "index"))
    elif node.type == "slice_expression" and (
        bound := node.child_by_field_name("end") or node.child_by_field_name("start")
    ):
        member = f":{compact(bound)}"
        last = shifted(compact(bound), -1)
    else:
        return
    operand = field(node, "operand")
    last = "0" if last == f"len({compact(operand)})-1" else last
    goal = (
        None if _takes_ok(node) else Predicate("longer", access_path(operand), False, last)
    )  # only a map answers with `ok`
    yield Operation(node, node.end_point[0], operand, f"[{member}]", goal)


def _map_writes(node: Node, _: Failure) -> Iterator[Operation]:
    if node.type in ("assignment_statement", "inc_statement"):
        for target in parts(node.child_by_field_name("left") or node):
            if target.type == "index_expression":
                operand = field(target, "operand")
                yield Operation(
                    target, target.end_point[0], operand, "[]", Predicate("nil", access_path(operand), True)
                )


def _map_uses(node: Node, _: Failure) -> Iterator[Operation]:
    if node.type == "call_expression" and callee(node) == "delete" and arguments(node):
        operand = arguments(node)[0]
    elif node.type in ("index_expression", "range_clause"):
        operand = field(node, "operand" if node.type == "index_expression" else "right")
    else:
        return
    yield Operation(node, node.start_point[0], operand, "[]", Predicate("true", ("shared",), True))


def _calls(node: Node, failure: Failure) -> Iterator[Operation]:
    if node.type == "call_expression":
        function = field(node, "function")
        receiver = function.child_by_field_name("operand") or function
        predicate = failure.predicate or Predicate("true", (".fails",), True)
        goal = predicate.about(extended(access_path(receiver), predicate.subject))
        yield Operation(node, function.end_point[0], receiver, callee(node), goal)


def _arguments(node: Node, failure: Failure) -> Iterator[Operation]:
    if node.type == "call_expression" and failure.predicate and callee(node) != "len":
        for argument in arguments(node):
            goal = failure.predicate.about(extended(access_path(argument), failure.predicate.subject))
            yield Operation(argument, field(node, "function").end_point[0], argument, callee(node), goal)


_FINDERS = {
    "nil_dereference": _dereferences,
    "type_assertion": _assertions,
    "index": _indexings,
    "nil_map": _map_writes,
    "concurrent_map": _map_uses,
    "call": _calls,
    "argument": _arguments,
}
