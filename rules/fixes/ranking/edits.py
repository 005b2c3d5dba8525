"""The lines of Go that a change added or removed, worked out from two blobs without asking git for a diff."""

import re

from msgspec import Struct

_DECLARATION = re.compile(r"\n(?=func |type |var |const )")
_DECLARED_NAME = re.compile(r"\w+ (?:\([^)]*+\) )?(\w+)")
_SCHEMA_KEY = re.compile(r'"(\w+)": (?:&?[\w.]++)?\{')


class EditedLine(Struct, frozen=True):
    declaration: str
    attribute: str  # the schema key above it, so that a lone `Computed: true` has a subject
    text: str


def declarations_of(source: bytes) -> list[str]:
    """gofmt starts each at the margin. The package clause and the imports are left out."""
    return _DECLARATION.split(source.decode(errors="replace"))[1:]


def name_of(declaration: str) -> str:
    match = _DECLARED_NAME.match(declaration)
    return match[1] if match else ""


def edited_lines(old: bytes, new: bytes) -> tuple[set[EditedLine], set[EditedLine]]:
    """Those removed and those added. One that only moved within its declaration, or was realigned, is neither."""
    old_parts, new_parts = set(declarations_of(old)), set(declarations_of(new))
    before, after = _lines(old_parts - new_parts), _lines(new_parts - old_parts)
    return before - after, after - before


def _lines(declarations: set[str]) -> set[EditedLine]:
    found = set()
    for declaration in declarations:
        name, attribute = name_of(declaration), ""
        for line in declaration.split("\n"):
            text = " ".join(line.split())
            if text.endswith("{") and (key := _SCHEMA_KEY.match(text)):
                attribute = key[1]
            if len(text) > 2:
                found.add(EditedLine(name, attribute, text))
            elif text.startswith("}"):
                attribute = ""
    return found
