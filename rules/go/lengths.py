"""Lengths and their bounds. A bound is an expression's text, with any constant last: `2`, `i`, `len(x)-1`."""

import re

from tree_sitter import Node

from rules.go.syntax import compact, field, parts
from rules.go.terms import Term, arguments, callee, operator, term

_CONSTANT = re.compile(r"(?:^|[+-])\d{1,9}$")


def shifted(bound: str, by: int) -> str:
    base, constant = _split(bound)
    constant += by
    return str(constant) if not base else f"{base}{constant:+}" if constant else base


def is_at_least(bound: str, other: str) -> bool:
    (base, constant), (other_base, other_constant) = _split(bound), _split(other)
    return base == other_base and constant >= other_constant


def measured(node: Node) -> tuple[Term, int] | None:
    """The `x` and the `1` of `len(x)-1`, or of a variable declared as that."""
    if node.type == "identifier":
        node = _declared_value(node) or node
    less = 0
    if node.type == "binary_expression" and operator(node) == "-" and compact(field(node, "right")).isdecimal():
        node, less = field(node, "left"), _split(compact(field(node, "right")))[1]
    is_length = node.type == "call_expression" and callee(node) == "len" and arguments(node)
    return (term(arguments(node)[0]), less) if is_length else None


def length_of(sequence: Term) -> str:
    return f"len({''.join(sequence)})"


def _split(bound: str) -> tuple[str, int]:
    constant = _CONSTANT.search(bound)
    return (bound[: constant.start()], int(constant[0])) if constant else (bound, 0)


def _declared_value(variable: Node) -> Node | None:
    """From the nearest `variable := value`, unless it is assigned again in between."""
    name, node = variable.text or b"", variable
    while parent := node.parent:
        while earlier := node.prev_named_sibling:
            node, written = earlier, earlier.text or b""
            if written.startswith(name + b" := "):
                values = parts(earlier.child_by_field_name("right"))
                return values[0] if values else None
            if re.search(rb"\b%s(?: ?[-+:]?=[^=]|\+\+|--)" % re.escape(name), written):
                return None
        node = parent
    return None
