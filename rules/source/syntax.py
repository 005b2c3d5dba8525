"""Go's syntax tree, from tree-sitter. Broken source gives a tree with ERROR nodes, never an exception."""

import re
from collections.abc import Iterator

import tree_sitter_go
from tree_sitter import Language, Node, Parser

GO = Language(tree_sitter_go.language())
_COMMENT = GO.id_for_node_kind("comment", True)  # quicker to compare than the name

# Since Go 1.26 `new` takes a value too, but the grammar insists on a type. Renamed in as many bytes, it is a call.
_NEW = re.compile(rb"\bnew(?=\((?!\[|map\[|struct\b))")
_NOT_BUILT_IN = "n\u014b"


def parse(source: bytes) -> Node:
    """The root of a file, or of any run of top-level declarations."""
    root = Parser(GO).parse(source).root_node
    if root.has_error and _NEW.search(source):
        return Parser(GO).parse(_NEW.sub(_NOT_BUILT_IN.encode(), source)).root_node
    return root


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace").replace(_NOT_BUILT_IN, "new") if node else ""


def word_pattern(name: str) -> bytes:
    """Matches a whole identifier. With `\\b` in front, `re` would try every position rather than skip to the name."""
    word = re.escape(name.encode())
    return rb"%s(?<!\w%s)\b" % (word, word)


def walk(node: Node) -> Iterator[Node]:
    """The node and its named descendants, in source order."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending.extend(reversed(current.named_children))


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if child.kind_id != _COMMENT] if node else []


def field(node: Node, name: str) -> Node:
    """A child that the grammar requires. Where broken source lacks it, a bare token, which means nothing to anyone."""
    return node.child_by_field_name(name) or node.children[-1]


def compact(node: Node | None) -> str:
    """The text without spacing, and with one spelling of the empty interface."""
    return "".join(text(node).split()).replace("interface{}", "any")
