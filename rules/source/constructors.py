"""Functions that make a resource or the like, and how well one spells a name that is put together at run time."""

import re
from functools import cached_property
from typing import NamedTuple

from rapidfuzz import fuzz
from tree_sitter import Node, Query, QueryCursor

from rules.source.declarations import Declaration
from rules.source.dialects.registrations import FRAMEWORK_PACKAGES
from rules.source.packages import Module
from rules.source.pages import Kind
from rules.source.string_values import PROVIDER, string_values
from rules.source.syntax import GO

DATA_SOURCE = re.compile(r"data_?source", re.IGNORECASE)

_TYPE_KINDS: dict[Kind, re.Pattern[str]] = {
    "ephemeral_resource": re.compile(r"[eE]phemeralResource"),
    "data_source": re.compile(r"[dD]ata[sS]ource(?:With\w+)?$"),
    "resource": re.compile(r"[rR]esource(?:With\w+)?$"),
    "action": re.compile(r"^Action$"),
}
_RESULT = re.compile(r"\) \(?(?:func\(\) )?\*?(?:(\w+)\.)?(\w+)(?:\[[^()]*\])?(?:, \w+\))? \{")
_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*")
_FILLERS = re.compile(r"^(?:new|make|get)|data_?source|resource|framework|\.go$", re.IGNORECASE)
_EXPRESSIONS = Query(
    GO,
    """[(interpreted_string_literal) (identifier) (selector_expression) (binary_expression) (call_expression)
        (generic_type)] @it""",
)
_MAX_HELPER_ROWS = 20  # a judgement: a longer function does more than pass a name on


class Likeness(NamedTuple):
    """Compared in this order."""

    grade: int  # WHOLE, ENDING or WORDS
    share: float  # of the name's words that the evidence covers
    ratio: float  # how alike the name and the function's own are, as between a singular and its plural


WHOLE, ENDING, WORDS = 3, 2, 1  # it holds the name; it holds the name's end; it is only named like it


class Constructor:
    def __init__(self, module: Module, declaration: Declaration, prefix: str, provider: str) -> None:
        self._module = module
        self.declaration = declaration
        self._prefix = prefix
        self._provider = provider

    def likeness(self, name: str) -> Likeness | None:
        words = name.removeprefix(self._prefix).split("_")
        squashed = "".join(words)
        ratio = fuzz.ratio(squashed, "".join(self._own_words))
        if name in self.strings:
            return Likeness(WHOLE, 1, ratio)
        for index in range(len(words)):
            ending = "_".join(words[index:])
            if ending in self._endings and all(word in self._context for word in words[:index]):
                return Likeness(ENDING, 1 - index / len(words), ratio)
        if self._names_another:
            return None
        # Most of the name's words are in the function, and most of the function's name is in the name.
        spelt = sum(word in self._context for word in words) / len(words)
        named_after = sum(word.removesuffix("s") in squashed for word in self._own_words) / (len(self._own_words) or 1)
        return Likeness(WORDS, spelt + named_after, ratio) if min(spelt + 0.01, named_after) > 0.5 else None

    @cached_property
    def strings(self) -> set[str]:
        """Those that it passes on, by itself or through a short function or a naming method in its file."""
        file, users = self.declaration.file, [self.declaration]
        for used in filter(None, (file.named(name) for name, operand in self.declaration.references if not operand)):
            near = [
                each
                for each in file.functions
                if each.receiver == used.name and each.name.endswith(("Name", ".Metadata"))
            ]
            users += [each for each in (used, *near) if each.keyword == "func" and len(each.rows) < _MAX_HELPER_ROWS]
        return {
            value.replace(PROVIDER, self._provider)
            for user in dict.fromkeys(users)
            for node in expressions_in(user.node)
            if not is_key(node)
            for value in string_values(self._module, user, node)
        }

    @cached_property
    def _endings(self) -> set[str]:
        return {each.removeprefix("_") for each in self.strings}

    @cached_property
    def _names_another(self) -> bool:
        return any(re.fullmatch(rf"{re.escape(self._prefix)}\w*[a-z0-9]", each) for each in self.strings)

    @cached_property
    def _context(self) -> str:
        written = " ".join((self.declaration.path, self.declaration.text.decode(errors="replace"), *self.strings))
        return written.lower().replace("_", "")

    @cached_property
    def _own_words(self) -> list[str]:
        """Those of its name, or of its path where the name is only `NewResource`."""
        *_, directory, file = f"/{self.declaration.path}".split("/")
        for written in (self.declaration.name, file, directory):
            words = [word.lower() for word in _WORD.findall(_FILLERS.sub(" ", written))]
            if words := [word for word in words if f"{word}_" != self._prefix]:
                return words
        return []


def constructed_kind(function: Declaration) -> Kind | None:
    """What a function returns, if that is a resource or the like."""
    if function.receiver or not (result := _RESULT.search(signature(function))):
        return None
    package = function.file.imports.get(result[1] or "", "")
    if "plugin-framework" in package and re.search(r"Resource|Source|Action|Function$", result[2]):
        return FRAMEWORK_PACKAGES.get(package.rpartition("/")[2])
    if result[2] != "Resource" or re.search(rb"\b(?:Create|Delete)\w*:", function.text):
        return kind_of_type(result[2])
    # SDKv2 has one type for resources, data sources and nested blocks.
    is_read = re.search(rb"\bRead(?:Context|WithoutTimeout)?:", function.text)
    return "data_source" if is_read or DATA_SOURCE.match(function.name) else "resource"


def is_nested_block(constructor: Declaration) -> bool:
    """Or an earlier version's schema: SDKv2's struct without a way to read."""
    return b"Read" not in constructor.text and bool(re.search(rb"\b(?:schema|\w*sdk)\.Resource\{", constructor.text))


def kind_of_type(name: str) -> Kind | None:
    return next((kind for kind, pattern in _TYPE_KINDS.items() if pattern.search(name)), None)


def signature(function: Declaration) -> str:
    end = function.text.find(b" {")
    return function.text[: end + 2].decode(errors="replace") if function.keyword == "func" and end > 0 else ""


def expressions_in(node: Node) -> list[Node]:
    """Those that could be a string or name a function, in source order."""
    found = QueryCursor(_EXPRESSIONS).captures(node).get("it", ())
    whole = (each for each in found if not each.parent or each.parent.type != "selector_expression")
    return sorted(whole, key=lambda each: each.start_byte)


def is_key(node: Node) -> bool:
    holder = node.parent and node.parent.parent
    return bool(holder and holder.type == "keyed_element" and holder.start_byte == node.start_byte)
