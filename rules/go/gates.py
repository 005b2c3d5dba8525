"""The conditions that decide whether a line is reached."""

from collections.abc import Iterator

from tree_sitter import Node

from rules.go.functions import Function
from rules.go.syntax import field, parts, walk

_EXITS = {"return_statement", "continue_statement", "break_statement"}


def gates(function: Function, row: int) -> Iterator[tuple[Node, bool]]:
    """Each `if` around the line, with True, and each before it that can leave, with False."""
    node: Node | None = function.syntax
    while node:
        children = [child for child in parts(node) if child.start_point[0] <= row]
        node = next((child for child in children if child.end_point[0] >= row), None)
        for statement in (child for child in children if child.type == "if_statement"):
            if statement == node or any(each.type in _EXITS for each in walk(statement)):
                yield field(statement, "condition"), statement == node
