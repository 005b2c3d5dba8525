"""Reading an attribute's declaration in a schema from the text of a file."""

import re
from typing import NamedTuple

from rules.go.terms import Term

_KEY = re.compile(r'\[(?:\w+\.)?("\w+"|[A-Za-z]\w{3,})\]')  # a string, or a constant; short names are loop indexes
_SETTING = re.compile(rb"^\s*(\w+):\s+(?:\w+\.)?(.*?),?$", re.MULTILINE)
_OPENS_ATTRIBUTE = re.compile(rb'\t+(?:\w+\.)?(?!Schema:|Elem:)("\w+"|\w+): .*\{')


class Declaration(NamedTuple):
    block: str | None  # the attribute that it is nested in, where the same function shows one
    settings: dict[str, str]  # its own, then any that only its nested attributes have: {"Type": "TypeList"}


def keys_in(steps: Term) -> list[str]:
    """The attributes named in a term, as the source spells them."""
    return [match[1] for step in steps if (match := _KEY.fullmatch(step))]


def declarations(source: bytes, key: str) -> list[Declaration]:
    found = []
    for entry in re.finditer(rb"%s: +(.*)" % re.escape(key.encode()), source):
        start = source.rfind(b"\n", 0, entry.start())
        depth = source.count(b"\t", start, entry.start())
        settings = {}
        if entry[1].endswith(b"{"):
            body = source[entry.end() : source.find(b"\n%s}" % (b"\t" * depth), entry.end())]
            settings = {name.decode(): value.decode(errors="replace") for name, value in _SETTING.findall(body)[::-1]}
        if "Type" in settings or b"schema" in entry[1].partition(b"(")[0].lower():
            found.append(Declaration(_block_around(source, start, depth), settings))
    return found


def _block_around(source: bytes, start: int, depth: int) -> str | None:
    for line in reversed(source[source.rfind(b"\nfunc ", 0, start) + 1 : start].split(b"\n")):
        if line.strip() and (margin := len(line) - len(line.lstrip(b"\t"))) < depth:
            if opening := _OPENS_ATTRIBUTE.fullmatch(line):
                return opening[1].decode()
            depth = margin
    return None
