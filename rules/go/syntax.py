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
