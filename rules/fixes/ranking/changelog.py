"""What a provider's changelog says of each pull request. It supports a candidate and proves nothing."""

import re
from collections import defaultdict

from msgspec import Struct

from rules.history import History
from rules.provider.provider import Provider

_HEADING = re.compile(r"#|\W{0,4}[A-Z][A-Z /&]{4,40}:?\W{0,4}$")
_LINK_TARGET = re.compile(r"\(https?://[^\s)]*+\)")
_NUMBER = re.compile(r"(?:#|GH-)(\d{1,9})\b")
_TYPE = re.compile(r"\b(?:([rd])/)?([a-z][a-z0-9_]++)")


class Entry(Struct, frozen=True, gc=False):
    text: str
    is_fix: bool  # listed among the bug fixes


class Changelog:
    def __init__(self, provider: Provider, history: History) -> None:
        self.entries: dict[int, list[Entry]] = defaultdict(list)  # by the number cited, at times an issue's
        self.numbers: dict[str | None, list[int]] = defaultdict(list)  # by type; None for fixes that name none
        among_fixes = False
        for line in history.grep(history.head, ".", ["CHANGELOG*.md"]):
            if _HEADING.match(line.text):
                among_fixes = "FIX" in line.text.upper() or "BUG" in line.text.upper()
                continue
            text = _LINK_TARGET.sub("", line.text)
            entry, types = Entry(text, among_fixes), types_named(text, provider)
            for number in map(int, _NUMBER.findall(text)):
                self.entries[number].append(entry)
                for name in types or ([None] if among_fixes and provider.prefix not in text else []):
                    self.numbers[name].append(number)


def types_named(text: str, provider: Provider) -> frozenset[str]:
    """Resources and data sources, by their full names or as `r/subnet` and `d/subnet`."""
    names = (
        provider.prefix + name.removeprefix(provider.prefix) if short else name for short, name in _TYPE.findall(text)
    )
    return frozenset(name for name in names if name in provider.resources or name in provider.data_sources)
