"""A Go file's top-level declarations and imports, and the names that each declaration uses.

Parsing a whole file is slow, and generated ones are huge. So a file is cut where gofmt starts its declarations, at the
margin, and tree-sitter parses only those that are asked about. Where a raw string misleads that cut,
tree-sitter makes it.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, wraps
from itertools import starmap
from operator import attrgetter
from threading import Lock
from typing import Any, Literal, NamedTuple, TypeVar, cast

import cachetools
from msgspec import Struct
from tree_sitter import Node, Query, QueryCursor

from rules.source.source import Source, cached
from rules.source.syntax import GO, parse, parts, text

T = TypeVar("T")
Keyword = Literal["func", "type", "var", "const"]
_Declared = tuple[Keyword, str, bytes, int]  # a Declaration without its file

_START = re.compile(rb"\n(?=(?:func|type|var|const)[ (])")
_GROUP = re.compile(rb"(type|var|const) ?\([^\n)]*\n")
_COMMENT_AT_MARGIN = re.compile(rb"\n/\*.*?(?:\*/|\Z)", re.DOTALL)
_BLANK = b" " * 10 + b"\n" + b" " * 245  # turns every byte but a newline into a space
_QUOTED = re.compile(rb"""`[^`]*`|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)'|//.*""")
_MEMBER = re.compile(rb"\n\t(?=\w)")
_FUNCTION = re.compile(rb"func ?(?:\((?:\w+ )?\*?(\w+)[^)]*\) ?)?(\w+)")
_SPECIFICATION = re.compile(rb"(?:(?:type|var|const) )?(\w+(?:, \w+)*)")
_IMPORT = re.compile(rb'^(?:import |[ \t]+)(?:([\w.]+) )?"([^"\n]+)"', re.MULTILINE)
_PACKAGE = re.compile(rb"^package (\w+)", re.MULTILINE)
_LIKELY_PACKAGE = re.compile(r"(?:^|/)(?:go-)?(\w+)[^/]*?(?:/v\d+)?$")  # as goimports guesses it

_CALLS = Query(GO, "(call_expression function: (_) @called) (type_conversion_expression type: (generic_type) @called)")
_NAMES = Query(
    GO,
    """
    [(identifier) (type_identifier)] @name
    [(selector_expression) (qualified_type)] @selector
    (function_declaration name: (_) @own)
    (type_spec name: (_) @own)
    (composite_literal
      type: [(type_identifier) (qualified_type) (generic_type)]
      body: (literal_value (keyed_element key: (literal_element (identifier) @own))))
    [(parameter_declaration name: (identifier) @local) (variadic_parameter_declaration name: (identifier) @local)
     (var_spec name: (identifier) @local) (const_spec name: (identifier) @local)
     (short_var_declaration left: (expression_list (identifier) @local))
     (range_clause left: (expression_list (identifier) @local))
     (type_switch_statement alias: (expression_list (identifier) @local))]
    """,
)


class Reference(NamedTuple):
    """A name as code uses it: `expand`, `schema.Resource` or `r.client.Get`."""

    name: str
    operand: str = ""  # what stands before the dot: "schema", "r.client", or "_" for more than names


class Call(NamedTuple):
    callee: Reference
    row: int
    node: Node  # the call_expression; the grammar takes `f[T](x)` for a type_conversion_expression


class Declaration(Struct, frozen=True):
    """A function or method, or one type, variable or constant, also where it is one of a group in parentheses."""

    file: "GoFile"
    keyword: Keyword
    name: str  # "expandRules", "AccountResource.Read"
    text: bytes  # without the comment above it, and in a group without the keyword
    line: int  # of its first row in the file; rows within it count from 0

    @property
    def path(self) -> str:
        return self.file.path

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def receiver(self) -> str:
        """The name of a method's type."""
        return self.name.rpartition(".")[0]

    @property
    def last_line(self) -> int:
        return self.line + self.text.count(b"\n")

    @property
    def rows(self) -> tuple[bytes, ...]:
        """Its lines without spacing, which gofmt changes around an edit."""
        return _rows(self.text)

    @property
    def syntax(self) -> Node:
        """The root of a tree that holds it alone."""
        return _parsed(self._whole_text).root

    @property
    def node(self) -> Node:
        """The function_declaration, method_declaration, type_spec, type_alias, var_spec or const_spec."""
        root = self.syntax
        declared = (parts(root) or [root])[0]
        return declared if self.keyword == "func" else (parts(declared) or [declared])[0]

    @property
    def calls(self) -> list[Call]:
        """In source order. Go writes a conversion like a call, so those are among them."""
        return _calls(self)

    @property
    def references(self) -> tuple[Reference, ...]:
        """Each name that it uses and does not declare, once, in source order. Fields and methods are among them."""
        return _names(self)[0]

    @property
    def local_names(self) -> frozenset[str]:
        """Its receiver, parameters and variables, whatever their scope."""
        return _names(self)[1]

    @property
    def _whole_text(self) -> bytes:
        keyword = self.keyword.encode() + b" "
        return self.text if self.keyword == "func" or self.text.startswith(keyword) else keyword + self.text


class GoFile(Struct, frozen=True, dict=True):
    """It must not keep its Declarations, which refer to it: Python does not collect a cycle through such a Struct."""

    path: str
    content: bytes

    def __repr__(self) -> str:
        return f"GoFile({self.path!r})"

    @property
    def directory(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def declarations(self) -> tuple[Declaration, ...]:
        return tuple([Declaration(self, *each) for each in self._outline])

    @property
    def functions(self) -> list[Declaration]:
        """With the methods, and the variables, which may hold function literals."""
        return [each for each in self.declarations if each.keyword in ("func", "var")]

    @cached_property
    def package(self) -> str:
        return found[1].decode() if (found := _PACKAGE.search(self.content)) else ""

    @cached_property
    def imports(self) -> dict[str, str]:
        """The name by which the file knows each package, to its import path. Unless given, the name is a guess."""
        first = _START.search(self.content)
        return dict(starmap(_imported, _IMPORT.findall(self.content, 0, first.start() if first else len(self.content))))

    def named(self, name: str) -> Declaration | None:
        return Declaration(self, *found) if (found := self._by_name.get(name)) else None

    def at(self, line: int) -> Declaration | None:
        index = bisect_right(self._outline, line, key=lambda each: each[3]) - 1
        found = Declaration(self, *self._outline[index]) if index >= 0 else None
        return found if found and line <= found.last_line else None

    @cached_property
    def _outline(self) -> list[_Declared]:
        found: list[_Declared] = []
        line, counted = 1, 0
        for keyword, start, body in _cut(self.content):
            line, counted = line + self.content.count(b"\n", counted, start), start
            found += [(keyword, name, body, line) for name in _declared(keyword, body)]
        return found

    @cached_property
    def _by_name(self) -> dict[str, _Declared]:
        return {each[1]: each for each in reversed(self._outline)}


class _Parsed(NamedTuple):
    root: Node
    derived: dict[object, Any]  # by the function that `kept_with_syntax` wraps


def kept_with_syntax(function: Callable[[Declaration], T]) -> Callable[[Declaration], T]:
    """For what depends on a declaration's text alone. It lasts as long as the tree, whose nodes it may hold."""

    @wraps(function)
    def answer(declaration: Declaration) -> T:
        derived = _parsed(declaration._whole_text).derived
        if function not in derived:
            derived[function] = function(declaration)
        return cast(T, derived[function])

    return answer


def is_go(path: str) -> bool:
    """A Go file that is no test."""
    return path.endswith(".go") and not path.endswith("_test.go")


@cached(4 << 20, lambda file: len(file.content) + 1000, lasting=True)  # bytes; a file takes twice its size
def go_blob(source: Source, path: str, blob: str) -> GoFile:
    return GoFile(path, source.history.blob(blob))


def reference_in(node: Node | None) -> Reference | None:
    """The name that an expression or a type is, apart from `*`, `&`, parentheses and type arguments."""
    while node:
        match node.type:
            case "identifier" | "type_identifier":
                return Reference(text(node))
            case "selector_expression" | "qualified_type":
                before = node.children[0]
                return Reference(text(node.children[-1]), "".join(text(before).split()) if _is_path(before) else "_")
            case "pointer_type" | "unary_expression" | "parenthesized_expression" | "parenthesized_type":
                node = next(iter(parts(node)), None)
            case "generic_type" | "index_expression" | "type_instantiation_expression":
                node = node.children[0]
            case _:
                break
    return None


def _is_path(node: Node) -> bool:
    while node.type == "selector_expression":
        node = node.children[0]
    return node.type in ("identifier", "package_identifier")


# These two are kept by text, which no clone can outdate: most declarations outlive many revisions of their file.
# A tree takes some 40 times its text.
@cachetools.cached(cachetools.LRUCache(800_000, lambda it: min(it.root.end_byte, 200_000)), key=bytes, lock=Lock())
def _parsed(body: bytes) -> _Parsed:
    return _Parsed(parse(body + b"\n"), {})


@lru_cache(maxsize=128)
def _rows(body: bytes) -> tuple[bytes, ...]:
    return tuple(body.replace(b"interface{}", b"any").translate(None, b" \t\r").split(b"\n"))


@kept_with_syntax
def _names(user: Declaration) -> tuple[tuple[Reference, ...], frozenset[str]]:
    body, captures = user._whole_text, QueryCursor(_NAMES).captures(user.syntax)
    local = frozenset(map(text, captures.get("local", ())))
    skipped = {node.start_byte for node in captures.get("own", ())}
    plain = (node for node in captures.get("name", ()) if node.start_byte not in skipped)
    # Most names are used many times, and reading one is slow.
    nodes = sorted([*plain, *captures.get("selector", ())], key=attrgetter("end_byte"))
    distinct = {(body[node.start_byte : node.end_byte]): node for node in nodes}
    used = dict.fromkeys(map(reference_in, distinct.values()))
    return tuple(each for each in used if each and (each.operand or each.name not in local)), local


@kept_with_syntax
def _calls(caller: Declaration) -> list[Call]:
    called = sorted(QueryCursor(_CALLS).captures(caller.syntax).get("called", ()), key=attrgetter("end_byte"))
    return [
        Call(callee, node.end_point.row, call)
        for node in called
        if (call := node.parent) and (callee := reference_in(node))
    ]


@lru_cache(maxsize=4096)
def _imported(alias: bytes, written: bytes) -> tuple[str, str]:
    path = written.decode(errors="replace")
    likely = _LIKELY_PACKAGE.search(path)
    return alias.decode() or (likely[1] if likely else path), path


def _declared(keyword: Keyword, body: bytes) -> list[str]:
    if keyword == "func":
        header = _FUNCTION.match(body)
        return [b".".join(filter(None, header.groups())).decode()] if header else []
    names = _SPECIFICATION.match(body)
    return names[1].decode().split(", ") if names else []


_Piece = tuple[Keyword, int, bytes]  # a declaration's keyword, its offset in the file, and its text


def _cut(content: bytes) -> list[_Piece]:
    if b"\n/*" in content:
        blanked = _COMMENT_AT_MARGIN.sub(lambda comment: comment[0].translate(_BLANK), content)
        pieces = [(keyword, at, content[at : at + len(body)]) for keyword, at, body in _cut_at_margin(blanked)]
    else:
        pieces = list(_cut_at_margin(content))
    quoting = (body for _, _, body in pieces if b"`" in body)  # finding is much quicker than counting
    in_raw_string = any(body.count(b"`") % 2 and b"`" in _QUOTED.sub(b"", body) for body in quoting)
    if in_raw_string and not (root := parse(content)).has_error:
        return list(_cut_by_grammar(root, content))
    return pieces


def _cut_at_margin(content: bytes) -> Iterator[_Piece]:
    for start, body in _split(_START, b"\n" + content, -1):
        if group := _GROUP.match(body):
            members = _split(_MEMBER, body[: body.rfind(b"\n)")], start)
            yield from ((cast(Keyword, group[1].decode()), *member) for member in members)
        else:
            yield cast(Keyword, body[:5].rstrip(b"(").partition(b" ")[0].decode()), start, body


def _split(separator: re.Pattern[bytes], content: bytes, offset: int) -> Iterator[tuple[int, bytes]]:
    """What follows each separator, without the blank lines and comments that lead to the next."""
    starts = [match.end() for match in separator.finditer(content)]
    for start, end in zip(starts, [*starts[1:], len(content)], strict=False):
        while (above := content.rfind(b"\n", start, end)) > 0 and content[above:end].lstrip()[:2] in (b"", b"//"):
            end = above
        yield start + offset, content[start:end].rstrip()


def _cut_by_grammar(root: Node, content: bytes) -> Iterator[_Piece]:
    for node in parts(root):
        if (keyword := text(node.child(0))) in ("func", "type", "var", "const"):
            members = [node]
            if _GROUP.match(content, node.start_byte):
                members = parts(node.children[1] if node.children[1].type == "var_spec_list" else node)
            for each in members:
                yield cast(Keyword, keyword), each.start_byte, content[each.start_byte : each.end_byte]
