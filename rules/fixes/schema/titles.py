"""The things that a request's title lists."""

import re

from msgspec import Struct

_SEPARATOR = re.compile(r",|&|\band\b|\bor\b|\s[/+]\s|`/`", re.IGNORECASE)
_MARKED = re.compile(r"(?<!\w)[`\"“']([\w~][\w.~ -]{0,120}+)[`\"”']|\b([a-z][a-z0-9.]*+_[a-z0-9_.]*+)\b")
_WORD = re.compile(r"\d++(?:\.\d++)*+|[A-Z]++(?![a-z])|[A-Za-z][a-z]*+")
# Words that frame a request without saying what it is for.
_FRAMING = re.compile(
    r"(?:a|ability|add|adding|allow|also|an|argument|as|attribute|block|configure|configuring|data|datasource|enabled?"
    r"|enhancement|expose|feature|field|flag|for|in|like|missing|new|of|on|option|parameter|please|properties|property"
    r"|provider|request|resource|set|setting|source|support|terraform|the|to)s?"
)


class Item(Struct, frozen=True):
    marked: tuple[str, ...]  # quoted, or written in snake_case
    words: frozenset[str]  # all that say something, those of `marked` included


def words_of(text: str) -> frozenset[str]:
    """Alike for `customer_managed_key`, "Customer Managed Keys" and `customerManagedKey`."""
    words = (word.lower() for word in _WORD.findall(text))
    return frozenset(word.removesuffix("s") for word in words if not _FRAMING.fullmatch(word))


def items_of(title: str) -> list[Item]:
    """The title must be without resource names."""
    items = (
        Item(tuple((quoted or bare).strip(". ") for quoted, bare in _MARKED.findall(part)), words_of(part))
        for part in _SEPARATOR.split(title)
    )
    return [item for item in items if item.words or item.marked]
