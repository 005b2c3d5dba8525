"""The attributes that a piece of Go declares, by its syntax alone.

This is for reading a change: it needs one file, where `schemas` needs the whole revision. It sees an attribute's
blocks only as far as the same declaration shows them.
"""

from collections.abc import Iterator

from msgspec import Struct
from tree_sitter import Node, Query, QueryCursor

from rules.source.declarations import Declaration, GoFile, Keyword
from rules.source.dialects import schemas as dialect
from rules.source.source import Source, cached
from rules.source.syntax import GO, parts, text

_ENTRIES = Query(
    GO,
    """
    (keyed_element key: (literal_element (_) @key) value: (literal_element (_) @value))
    (assignment_statement
      left: (expression_list . (index_expression index: (_) @key) .)
      right: (expression_list . (_) @value .))
    """,
)
_MARKS = (b"Schema", b"schema.", b"Attribute")  # a declaration without any of these declares no attribute
_FLAGS = frozenset({"Required", "Optional", "Computed", *dialect.CHILDREN, *dialect.ELEMENTS})


class DeclaredAttribute(Struct, frozen=True):
    keys: tuple[str, ...]  # its blocks', then its own, as the source spells them: '"name"', or a constant
    declaration: str  # the function or variable that holds it
    first_line: int
    last_line: int
    type: str  # Terraform's, or "" where a helper builds it
    settings: dict[str, str]  # its own fields but those that nest, without a package: {"Type": "TypeList"}

    @property
    def name(self) -> str:
        return self.keys[-1].strip('"')

    @property
    def path(self) -> tuple[str, ...]:
        return tuple(key.strip('"') for key in self.keys)


def declared_in(source: Source, file: GoFile) -> list[DeclaredAttribute]:
    """In source order, so a block comes before what it holds."""
    return [each for declaration in file.declarations for each in declared_by(source, declaration)]


def declared_by(source: Source, declaration: Declaration) -> list[DeclaredAttribute]:
    if declaration.keyword not in ("func", "var") or not any(mark in declaration.text for mark in _MARKS):
        return []
    line = declaration.line
    return [
        DeclaredAttribute(
            each.keys, declaration.name, line + each.first_line, line + each.last_line, each.type, each.settings
        )
        for each in _counted_from_zero(source, declaration.keyword, declaration.text)
    ]


@cached(50_000, lambda found: len(found) + 1)
def _counted_from_zero(source: Source, keyword: Keyword, body: bytes) -> list[DeclaredAttribute]:
    """Kept by text, since most declarations outlive many revisions of their file."""
    syntax = Declaration(GoFile("", b""), keyword, "", body, 0).syntax
    entries = [(found["key"][0], found["value"][0]) for _, found in QueryCursor(_ENTRIES).matches(syntax)]
    attributes = []
    above: list[tuple[int, tuple[str, ...]]] = []  # where each open block ends, and its keys
    for key, value in sorted(entries, key=lambda entry: entry[0].start_byte):
        if (found := _attribute(key, value)) is not None:
            above = [each for each in above if each[0] > key.start_byte]
            keys = (*(above[-1][1] if above else ()), text(key).rpartition(".")[2])
            above.append((value.end_byte, keys))
            attributes.append(DeclaredAttribute(keys, "", key.start_point.row, value.end_point.row, *found))
    return attributes


def _attribute(key: Node, value: Node) -> tuple[str, dict[str, str]] | None:
    """The type and settings, if the entry is an attribute."""
    if value.type == "unary_expression":
        value = value.children[-1]
    is_string = key.type == "interpreted_string_literal"
    if value.type not in ("literal_value", "composite_literal", "call_expression", "identifier", "selector_expression"):
        return None
    if _in_schema_map(key):
        is_attribute = True
    elif value.type == "call_expression":
        is_attribute = is_string and "schema" in text(value.child_by_field_name("function")).lower()
    else:
        is_attribute = False
    fields = dict(_fields(value.child_by_field_name("body") or value))
    struct = text(value.child_by_field_name("type")).rpartition(".")[2]
    kind = dialect.TYPES.get(struct) or dialect.TYPES.get(fields.get("Type", ""), "")
    if not (is_attribute or (kind and text(key) not in _FLAGS)):
        return None
    return kind, {name: each for name, each in fields.items() if each}


def _in_schema_map(key: Node) -> bool:
    """Whether it is a key of a literal such as `map[string]*schema.Schema{…}`."""
    literal: Node | None = key
    for _ in range(4):  # the element, the entry, the braces, the literal
        literal = literal and literal.parent
    kind = literal.child_by_field_name("type") if literal and literal.type == "composite_literal" else None
    return bool(kind and kind.type == "map_type" and text(kind).endswith((".Schema", ".Attribute", ".Block")))


def _fields(body: Node) -> Iterator[tuple[str, str]]:
    for element in parts(body) if body.type == "literal_value" else ():
        if element.type == "keyed_element" and (name := text(element.children[0])) not in dialect.CHILDREN:
            value = " ".join(text(element.children[-1]).split()) if name not in dialect.ELEMENTS else ""
            package, _, rest = value.partition(".")
            yield name, rest if rest and package.isidentifier() else value
