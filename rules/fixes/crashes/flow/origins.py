"""Whether a predicate can hold at an expression, found by walking back from it to the top of its function.

Every branch adds its condition, every assignment restates what is known as being about the value assigned, and a path
that contradicts itself is dropped. What is left says where a bad value could come from. Nothing left means a guard.
"""

import re
from collections.abc import Callable
from itertools import pairwise
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache, cached
from tree_sitter import Node

from rules.fixes.crashes.flow.access_paths import (
    access_path,
    arguments,
    callee,
    declares_length,
    extended,
    measured,
    operator,
)
from rules.fixes.crashes.flow.predicates import ALWAYS, Alternatives, Predicate, both, compared, implied_by, only
from rules.fixes.crashes.flow.state import (
    HAS_ERROR,
    FlowPath,
    FlowPaths,
    Origin,
    before_assignment,
    before_declaration,
    before_opaque_write,
    given,
    renamed,
    rewritten,
    value_of,
    variables,
)
from rules.source.dialects import panics
from rules.source.syntax import compact, field, parts, text, walk

_NO_PATHS: FlowPaths = frozenset()
_VALUE = ("<value>",)  # no variable has this name
_CASES = {"expression_case", "type_case", "default_case", "communication_case"}
_SWITCHES = {"expression_switch_statement", "type_switch_statement", "select_statement"}
_FUNCTIONS = {"function_declaration", "method_declaration", "func_literal"}
_NEVER_RETURNS = re.compile(r"panic\(|os\.Exit\(|log\.(?:Fatal|Panic)")
_FILLS = panics.in_any("fillers")
_WORD = re.compile(r"\w+")


class _Jumps(NamedTuple):
    """The paths that go on from a `break` and from a `continue`."""

    on_break: FlowPaths = _NO_PATHS
    on_continue: FlowPaths = _NO_PATHS


def origins(expression: Node, goal: Predicate) -> frozenset[Origin]:
    """Where a value can come from that makes the goal hold when the expression is reached."""
    return _origins(expression, frozenset([FlowPath(goal)]))


def origins_of_value(expression: Node, predicate: Predicate) -> frozenset[Origin]:
    """The same, for a predicate about the expression's own value. Its subject is the steps from there."""
    paths = frozenset([FlowPath(predicate.about((*_VALUE, *predicate.subject)))])
    return _origins(expression, rewritten(paths, _VALUE, value_of(expression)))


def _origins(node: Node, paths: FlowPaths) -> frozenset[Origin]:
    nodes = [node]
    while parent := nodes[-1].parent:
        nodes.append(parent)
    is_context_free = not (nodes[-1].has_error or declares_length(nodes[-1]))
    before = _before_by_text if is_context_free else _before
    for inner, outer in pairwise(nodes):
        if not _unsettled(paths):
            break
        if outer.type == "statement_list":
            earlier = [each for each in parts(outer) if each.start_byte < inner.start_byte]
            paths = _before_all(earlier, paths, _Jumps(), before)
        else:
            paths = _out_of(inner, outer, paths)
    return frozenset(_origin_of(path.goal) for path in paths)


def parameters(function: Node) -> list[tuple[str, Node]]:
    """Each parameter's name and type."""
    return [
        (name, field(declaration, "type"))
        for declaration in parts(function.child_by_field_name("parameters"))
        for name in [text(each) for each in declaration.children_by_field_name("name")] or ["_"]
    ]


def _unsettled(paths: FlowPaths) -> bool:
    return any(isinstance(path.goal, Predicate) for path in paths)


def _origin_of(goal: Predicate | Origin) -> Origin:
    if isinstance(goal, Predicate):
        goal = Origin("other", goal.subject[0], goal.subject[1:])
    whole = (goal.name, *goal.steps)
    for index in reversed(range(len(whole))):
        if whole[index].endswith(")") and not whole[index].endswith((".List()", ".IsNull()", ".IsKnown()")):
            return Origin("result", whole[index].lstrip(".").partition("(")[0], whole[index + 1 :])
    return goal


def _out_of(node: Node, parent: Node, paths: FlowPaths) -> FlowPaths:
    """From the start of a node to the start of its parent."""
    match parent.type:
        case "binary_expression" if operator(parent) in ("&&", "||") and node == field(parent, "right"):
            return given(paths, implied_by(field(parent, "left"), operator(parent) == "&&"))
        case "if_statement" if node != parent.child_by_field_name("initializer"):
            if node != (condition := field(parent, "condition")):
                paths = given(paths, implied_by(condition, node == field(parent, "consequence")))
            return _before_initializer(parent, paths)
        case "for_statement" if node == field(parent, "body"):
            return _before_iteration(parent, paths)
        case kind if kind in _SWITCHES and node.type in _CASES:
            return _before_initializer(parent, paths)
        case kind if kind in _CASES and node.type == "statement_list":
            return _into_case(parent, paths)
        case kind if kind in _FUNCTIONS:
            for position, (name, _) in enumerate(parameters(parent)):
                origin = Origin("other") if kind == "func_literal" else Origin("parameter", str(position))
                paths = before_opaque_write(paths, (name,), origin)
            for receiver in parts(parent.child_by_field_name("receiver")):
                name = text(receiver.child_by_field_name("name"))
                paths = before_opaque_write(paths, (name,), Origin("parameter", "receiver"))
    return paths


def _before(statement: Node, paths: FlowPaths, jumps: _Jumps) -> FlowPaths:
    """From the end of a statement to its start."""
    match statement.type:
        case "return_statement" | "goto_statement":
            return _NO_PATHS
        case "break_statement":
            return jumps.on_break
        case "continue_statement":
            return jumps.on_continue
        case "expression_statement" if _NEVER_RETURNS.match(text(statement)):
            return _NO_PATHS
        case "labeled_statement":
            return _before_all(parts(statement)[1:], paths, jumps)
        case "block" | "statement_list" | "if_statement" | "for_statement":
            return _before_scope(statement, paths, jumps)
        case kind if kind in _SWITCHES:
            return _before_scope(statement, paths, jumps)
    if variables(paths).isdisjoint(_WORD.findall(text(statement))):
        return paths
    return _before_simple(statement, paths)


# A function's revisions share most of their statements, and those mean the same in each.
_before_by_text = cached(LRUCache(2000), key=lambda statement, *rest: (statement.text, *rest), lock=Lock())(_before)


def _before_all(
    statements: list[Node],
    paths: FlowPaths,
    jumps: _Jumps,
    before: Callable[[Node, FlowPaths, _Jumps], FlowPaths] = _before,
) -> FlowPaths:
    for statement in reversed(statements):
        paths = before(statement, paths, jumps)
    return paths


def _before_simple(statement: Node, paths: FlowPaths) -> FlowPaths:
    match statement.type:
        case "short_var_declaration" | "assignment_statement":
            targets, values = parts(field(statement, "left")), parts(field(statement, "right"))
            if statement.type == "assignment_statement" and operator(statement) != "=":
                return before_opaque_write(paths, access_path(targets[0]), Origin("other"))
            paths = before_assignment(paths, targets, values)
        case "expression_statement" if (call := parts(statement)[0]).type == "call_expression" and callee(
            call
        ) == "Append":
            paths = _before_append(call, paths)
        case "var_declaration":
            for spec in reversed([each for each in walk(statement) if each.type == "var_spec"]):
                names, values = spec.children_by_field_name("name"), parts(spec.child_by_field_name("value"))
                paths = before_assignment(paths, names, values)
                for name in () if values else names:
                    paths = before_declaration(paths, name, spec.child_by_field_name("type"))
    if "func(" in text(statement):
        paths = _before_closures(statement, paths)
    if "&" in text(statement):
        for call in (
            each for each in walk(statement) if each.type == "call_expression" and _FILLS.fullmatch(callee(each))
        ):
            for given_address in (access_path(each) for each in arguments(call) if each.type == "unary_expression"):
                if given_address[-1] == "&":
                    paths = before_opaque_write(paths, given_address[:-1], Origin("result", callee(call)))
    return paths


def _before_closures(statement: Node, paths: FlowPaths) -> FlowPaths:
    """A function literal, such as one that is retried, may or may not have assigned to the variables around it."""
    for closure in (each for each in walk(statement) if each.type == "func_literal"):
        for assignment in (each for each in walk(closure) if each.type == "assignment_statement"):
            value = (parts(field(assignment, "right")) or [assignment])[0]
            origin = Origin("result", callee(value) if value.type == "call_expression" else "")
            for position, target in enumerate(parts(field(assignment, "left"))):
                paths |= before_opaque_write(paths, access_path(target), origin._replace(position=position))
    return paths


def _before_append(call: Node, paths: FlowPaths) -> FlowPaths:
    """Diagnostics that hold no error after `Append(diags...)` were given none."""
    whole = Predicate("true", (*access_path(field(call, "function"))[:-1], HAS_ERROR), False)
    added = {whole.about((text(each).rstrip("."), HAS_ERROR)) for each in arguments(call)}
    return frozenset(path._replace(known=path.known | added) if whole in path.known else path for path in paths)


def _before_scope(statement: Node, paths: FlowPaths, jumps: _Jumps) -> FlowPaths:
    """A variable declared inside is not the one of the same name that the paths speak of."""
    shadowed = _declared(statement) & variables(paths | jumps.on_break | jumps.on_continue)
    if not shadowed:
        return _before_compound(statement, paths, jumps)
    hidden = {name: f"{name}@{statement.start_byte}" for name in shadowed}
    inner = _before_compound(statement, renamed(paths, hidden), _Jumps(*(renamed(each, hidden) for each in jumps)))
    return renamed(inner, {alias: name for name, alias in hidden.items()})


def _declared(scope: Node) -> set[str]:
    names: set[str] = set()
    for child in scope.named_children:
        if child.type == "for_clause":
            names |= _declared(child)
        elif child.type in ("short_var_declaration", "range_clause"):
            names.update(map(text, parts(child.child_by_field_name("left"))))
        elif child.type == "var_declaration":
            names.update(text(name) for spec in walk(child) for name in spec.children_by_field_name("name"))
    return names | set(map(text, parts(scope.child_by_field_name("alias"))))


def _before_compound(statement: Node, paths: FlowPaths, jumps: _Jumps) -> FlowPaths:
    if statement.type in ("block", "statement_list"):
        return _before_all(parts(statement), paths, jumps)
    if statement.type == "for_statement":
        header = parts(statement)[0]
        endless = header.type == "block" or (
            header.type == "for_clause" and not header.child_by_field_name("condition")
        )
        leaving = _NO_PATHS if endless else paths
        body = _before(field(statement, "body"), leaving, _Jumps(paths, leaving))
        return paths if body == paths else leaving | _before_iteration(statement, body)
    if statement.type == "if_statement":
        taken = _before(field(statement, "consequence"), paths, jumps)
        otherwise = statement.child_by_field_name("alternative")
        skipped = _before(otherwise, paths, jumps) if otherwise else paths
        if taken != skipped:
            condition = field(statement, "condition")
            taken = (taken & skipped) | given(taken - skipped, implied_by(condition, True))
            taken |= given(skipped - taken, implied_by(condition, False))
        return _before_initializer(statement, taken)
    cases = [each for each in parts(statement) if each.type in _CASES]
    result = _NO_PATHS
    if all(case.type != "default_case" for case in cases):
        result = given(paths, _none_of(statement, cases))
    for case in cases:
        statements = [each for each in parts(case) if each.type == "statement_list"]
        result |= _into_case(case, _before_all(statements, paths, jumps._replace(on_break=paths)))
    return _before_initializer(statement, result)


def _before_initializer(statement: Node, paths: FlowPaths) -> FlowPaths:
    initializer = statement.child_by_field_name("initializer")
    return _before(initializer, paths, _Jumps()) if initializer else paths


def _before_iteration(loop: Node, paths: FlowPaths) -> FlowPaths:
    """From the start of a loop's body to the start of the loop."""
    header = parts(loop)[0]
    if header.type == "range_clause":
        sequence = access_path(field(header, "right"))
        index, element = [*map(text, parts(header.child_by_field_name("left"))), "_", "_"][:2]
        item = (*sequence, f"[{index}]")
        paths = rewritten(paths, (element,), lambda predicate: only(predicate.about(extended(item, predicate.subject))))
        return given(paths, only(Predicate("longer", sequence, True, index), Predicate("longer", sequence, True, "0")))
    condition = header.child_by_field_name("condition") if header.type == "for_clause" else header
    if condition and condition.type != "block":
        paths = given(paths, implied_by(condition, True))
    return _before_initializer(header, paths)


def _into_case(case: Node, paths: FlowPaths) -> FlowPaths:
    switch = case.parent or case
    cases = [each for each in parts(switch) if each.type in _CASES and each != case]
    if case.type == "default_case":
        paths = given(paths, _none_of(switch, cases))
    else:
        paths = given(
            paths, [predicates for label in _labels(case) for predicates in _matches(switch, label, True)] or ALWAYS
        )
        paths = given(paths, _none_of(switch, [each for each in cases if each.start_byte < case.start_byte]))
    for alias in parts(switch.child_by_field_name("alias")):
        paths = before_assignment(paths, [alias], [field(switch, "value")])
    return paths


def _none_of(switch: Node, cases: list[Node]) -> Alternatives:
    result, subject = ALWAYS, switch.child_by_field_name("value")
    for label in (label for case in cases for label in _labels(case)):
        if subject is None or text(label) == "nil" or measured(subject):  # other misses say nothing of use
            result = both(result, _matches(switch, label, False))
    return result


def _labels(case: Node) -> list[Node]:
    types = [each for each in case.children_by_field_name("type") if each.is_named]
    return types or parts(case.child_by_field_name("value"))


def _matches(switch: Node, label: Node, outcome: bool) -> Alternatives:
    subject = switch.child_by_field_name("value")
    if subject is None:
        return implied_by(label, outcome)
    if switch.type != "type_switch_statement":
        return compared(subject, "==" if outcome else "!=", label)
    if text(label) == "nil":
        return only(Predicate("nil", access_path(subject), outcome))
    return only(
        Predicate("type", access_path(subject), True, compact(label)), Predicate("nil", access_path(subject), False)
    )
