"""Cutting top-level functions out of a file by text, which is many times faster than parsing the file.

It relies on gofmt's layout: a declaration starts in the first column, and so does the brace that ends it.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct
from tree_sitter import Node

from rules.go.syntax import parse

_HEADER = re.compile(rb"(?:func (?:\((?:\w+ )?\*?(\w+)[^)\n]*\) )?|var )(\w+)")
_START = re.compile(rb"\n(?=func |var \w)")


class Function(Struct, frozen=True):
    """A function, a method, or a package variable, which may hold function literals."""

    name: str  # "expandRules", "AccountResource.Read"
    text: bytes
    line: int  # of its first row in the file; rows within it count from 0

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def rows(self) -> tuple[bytes, ...]:
        """Its lines without spacing, which gofmt changes around an edit."""
        return _rows(self.text)

    @property
    def syntax(self) -> Node:
        return _syntax(self.text)


def functions(source: bytes) -> Iterator[Function]:
    line, counted = 1, 0
    for match in _START.finditer(source):
        if header := _HEADER.match(source, match.end()):
            line, counted = line + source.count(b"\n", counted, match.end()), match.end()
            yield _cut(source, header, line)


def function_named(source: bytes, name: str) -> Function | None:
    word = b" " + name.rpartition(".")[2].encode()
    found = source.find(word)
    while found >= 0:
        start = source.rfind(b"\n", 0, found) + 1
        if (header := _HEADER.match(source, start)) and _name(header) == name:
            return _cut(source, header, source.count(b"\n", 0, start) + 1)
        found = source.find(word, found + 1)
    return None


def function_at(source: bytes, line: int) -> Function | None:
    return next((each for each in functions(source) if 0 <= line - each.line <= each.text.count(b"\n")), None)


def _name(header: re.Match[bytes]) -> str:
    return b".".join(part for part in header.groups() if part).decode()


def _cut(source: bytes, header: re.Match[bytes], line: int) -> Function:
    following = _START.search(source, header.end())
    text = source[header.start() : following.start() if following else None]
    first_row = text.partition(b"\n")[0]
    end = text.find(b"\n}")
    if end < 0 or not first_row.partition(b"//")[0].rstrip().endswith((b"{", b"(", b",")):
        return Function(_name(header), first_row, line)
    while (later := text.find(b"\n}", end + 1)) > 0 and _goes_on(text, end, later):
        end = later
    return Function(_name(header), text[: end + 2], line)


def _goes_on(text: bytes, end: int, later: int) -> bool:
    """Whether a brace in the first column is inside a raw string, or closes a block that was not indented."""
    if text.count(b"`", 0, end) % 2:
        return True
    return text.find(b"\ntype ", end, later) < 0 and text.count(b"{", 0, end) > text.count(b"}", 0, end) + 1


@lru_cache(maxsize=64)
def _rows(text: bytes) -> tuple[bytes, ...]:
    return tuple(text.replace(b"interface{}", b"any").translate(None, b" \t\r").split(b"\n"))


@lru_cache(maxsize=32)
def _syntax(text: bytes) -> Node:
    return parse(text + b"\n")
