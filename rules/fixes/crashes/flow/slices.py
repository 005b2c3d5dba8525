"""The part of a function that bears on one line: the statements that make its values, and the conditions on the way."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import NamedTuple

from tree_sitter import Node, Query, QueryCursor

from rules.fixes.crashes.flow.access_paths import arguments, operator
from rules.source.declarations import Declaration, kept_with_syntax
from rules.source.dialects import panics
from rules.source.syntax import GO, compact, field, parts, text

_JUMPS = ("continue_statement", "break_statement")
_NODES = Query(
    GO,
    """
    [(if_statement) (expression_case) (type_case)] @branch
    [(short_var_declaration) (assignment_statement) (var_spec) (range_clause) (inc_statement)] @write
    (call_expression arguments: (argument_list (unary_expression operator: "&"))) @write
    (return_statement) @return
    (func_literal) @closure
    [(parameter_declaration name: (identifier) @local) (var_spec name: (identifier) @local)
     (short_var_declaration left: (expression_list (identifier) @local))
     (range_clause left: (expression_list (identifier) @local))
     (type_switch_statement alias: (expression_list (identifier) @local))]
    """,
)
# Go ends a statement at such a row's end, so no condition goes on past it. It is matched without its spacing.
_PLAIN_ROW = re.compile(
    rb'(?://.*)?|(?!if|for|switch|case|default|return|continue|break|.*(?:func|;|/[/*]|\*/))\w.*[\w)\]"]'
)
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"|`[^`]*`')
_VARIABLE = re.compile(r'(?<![\w."])[A-Za-z_]\w*')
_KEY = re.compile(r'"\w+"')
_ADDRESS = re.compile(r"[(,] ?&(\w+)[,)]")
_ALLOCATION = re.compile(rf"\b(?:{panics.in_any('allocators').pattern})\(")
_CONTEXT = re.compile(r"(?<=\()(?:ctx|context\.\w+\(\)), ")  # which decides nothing about a result
_SUPPLIED = panics.in_any("never_nil_names")  # in nearly every statement, so they relate nothing to anything


class Condition(NamedTuple):
    """One operand of the `&&` and `||` in an `if` or a `case`."""

    node: Node
    statement: Node
    encloses: bool  # the line is inside it, rather than after a branch that leaves

    @property
    def row(self) -> int:
        return self.node.start_point.row

    @property
    def text(self) -> str:
        return " ".join(text(self.node).split())


class Slice(NamedTuple):
    words: frozenset[str]  # the variables and attribute keys that the values are made from
    statements: tuple[Node, ...]


class _Write(NamedTuple):
    row: int
    node: Node
    written: set[str]


class _Outline(NamedTuple):
    """A function's nodes of each kind that matters here, in source order."""

    branches: list[Node]
    writes: list[Node]
    returns: list[Node]
    closures: list[Node]
    variables: frozenset[str]


def conditions_before(function: Declaration, row: int) -> list[Condition]:
    """Those of each branch around the line, and of each earlier one that leaves without reaching it."""
    found = []
    outline = _outline(function)
    closures = [each for each in outline.closures if each.end_point.row < row]
    for node in (each for each in outline.branches if each.start_point.row <= row and not _is_in(each, closures)):
        encloses = node.end_point.row >= row
        if node.type == "if_statement" and (encloses or _leaves(node, row)):
            found += [Condition(each, node, encloses) for each in _operands(field(node, "condition"))]
        elif node.type != "if_statement" and (encloses or _leaves(node, row)):
            labels = parts(node.child_by_field_name("value")) or node.children_by_field_name("type")
            found += [Condition(each, node, encloses) for label in labels for each in _operands(label)]
    return [each for each in found if each.row <= row and each.node.is_named]


def control_flow(function: Declaration, row: int) -> list[bytes]:
    """The rows up to one, without comments and plain statements. An edit that brings a condition changes them."""
    return list(filterfalse(_PLAIN_ROW.fullmatch, function.rows[: row + 1]))


def slice_of(function: Declaration, row: int, expression: str) -> Slice:
    """The statements above a row that an expression's value depends on, as far as names show it."""
    words, statements = words_in(function, expression), []
    for write in reversed(_writes(function)):
        if write.row < row and not words.isdisjoint(write.written):
            statements.append(write.node)
            words |= words_in(function, text(write.node.child_by_field_name("right") or write.node))
    return Slice(frozenset(words), tuple(statements))


def handed_to(function: Declaration, row: int, variable: str) -> set[str]:
    """The plain functions and own methods that are called above a row only to act on a variable: `fill(&shed)`."""
    found = set()
    for call in (each for each in function.calls if each.row < row and each.callee.operand in ("", variable)):
        holder = call.node.parent
        is_for_effect = holder is not None and (
            holder.type == "expression_statement" or text(holder.prev_named_sibling) == "err"
        )
        given = {text(each).lstrip("&") for each in arguments(call.node)}
        if is_for_effect and (call.callee.operand or variable in given):
            found.add(call.callee.name)
    return found


def words_in(function: Declaration, code: str) -> set[str]:
    variables = _outline(function).variables.intersection(_VARIABLE.findall(_STRING.sub("", code)))
    return {each for each in variables if each not in ("_", "err", "ok") and not _SUPPLIED.fullmatch(each)}.union(
        _KEY.findall(code)
    )


def shapes(function: Declaration, nodes: Iterable[Node]) -> Counter[str]:
    return Counter(shape(function, each) for each in nodes)


def shape(function: Declaration, node: Node) -> str:
    """The code without spacing or the names of its variables, which stays the same when they are renamed."""
    code = _CONTEXT.sub("", _ALLOCATION.sub("new(", text(node))).replace("interface{}", "any")
    variables = _outline(function).variables
    return "".join(_VARIABLE.sub(lambda name: "_" if name[0] in variables else name[0], code).split())


def is_context(argument: Node) -> bool:
    return _CONTEXT.match(f"({text(argument)}, ", 1) is not None


def own_returns(function: Declaration) -> list[Node]:
    """Its return statements, without those of the function literals in it."""
    outline = _outline(function)
    return [each for each in outline.returns if not _is_in(each, outline.closures)]


@kept_with_syntax
def _outline(function: Declaration) -> _Outline:
    captures = QueryCursor(_NODES).captures(function.syntax)
    branches, writes, returns, closures = (
        sorted(set(captures.get(name, ())), key=lambda node: node.start_byte)
        for name in ("branch", "write", "return", "closure")
    )
    return _Outline(branches, writes, returns, closures, frozenset(map(text, captures.get("local", ()))))


@kept_with_syntax
def _writes(function: Declaration) -> list[_Write]:
    outline = _outline(function)
    return [_Write(each.start_point.row, each, _written_by(each) & outline.variables) for each in outline.writes]


def _is_in(node: Node, closures: list[Node]) -> bool:
    return any(each.start_byte < node.start_byte < each.end_byte for each in closures)


def _written_by(node: Node) -> set[str]:
    """The variables that a statement assigns to, or hands a call the address of."""
    if node.type == "call_expression":
        return set(_ADDRESS.findall(compact(node.child_by_field_name("arguments"))))
    targets = parts(node.child_by_field_name("left")) or node.children_by_field_name("name") or parts(node)[:1]
    return {name[0] for each in targets if (name := _VARIABLE.search(text(each)))}


def _operands(condition: Node) -> Iterator[Node]:
    if condition.type == "parenthesized_expression" and parts(condition):
        yield from _operands(parts(condition)[0])
    elif condition.type == "binary_expression" and operator(condition) in ("&&", "||"):
        yield from _operands(field(condition, "left"))
        yield from _operands(field(condition, "right"))
    else:
        yield condition


def _leaves(branching: Node, row: int) -> bool:
    """Whether one of its own branches returns, or jumps within a loop that the row is in."""
    blocks = [branching.child_by_field_name(each) for each in ("consequence", "alternative")]
    bodies = [each for block in (*blocks, branching) for each in parts(block) if each.type == "statement_list"]
    endings = {parts(body)[-1].type for body in bodies if parts(body)}
    loop = branching.parent
    while loop and loop.type != "for_statement":
        loop = loop.parent
    return "return_statement" in endings or bool(loop and loop.end_point.row >= row and endings.intersection(_JUMPS))
