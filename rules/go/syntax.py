"""Go's syntax tree, from tree-sitter. Broken source gives a tree with ERROR nodes, never an exception."""

from collections.abc import Iterator

import tree_sitter_go
from tree_sitter import Language, Node, Parser

GO = Language(tree_sitter_go.language())


def parse(source: bytes) -> Node:
    """The root of a file, or of any run of top-level declarations."""
    return Parser(GO).parse(source).root_node


def text(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def walk(node: Node) -> Iterator[Node]:
    """The node and its named descendants, in source order."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending.extend(reversed(current.named_children))


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if child.type != "comment"] if node else []


def field(node: Node, name: str) -> Node:
    """A child that the grammar requires. Where broken source lacks it, a bare token, which means nothing to anyone."""
    return node.child_by_field_name(name) or node.children[-1]


def compact(node: Node | None) -> str:
    """The text without spacing, and with one spelling of the empty interface."""
    return "".join(text(node).split()).replace("interface{}", "any")
