"""Comparing a name in a schema with the words in which someone asks for it.

"Zone redundancy", `zoneRedundant` and `zone_redundant` are the same words, and so are "on call" and `oncall`.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from rules.language.words import stem

Words = tuple[str, ...]

LONGEST_RUN = 4  # words that may be written as one, or as their initials

_WORD = re.compile(r"[kK]8s|\d++(?:\.\d++)*+|[vV]\d++(?!\.\d)|[A-Z]{2,}+s(?![a-z])|[A-Z]+(?![a-z])|[A-Za-z][a-z]*+")
_BEFORE_VERSION = re.compile(r"\b[vV](?=\d++\.\d)")
_DOER = re.compile(r"(?<=[a-z]{5})(?:ers?|ing)$")
_ABBREVIATIONS = {
    "app": "application",
    "auth": "authentication",
    "cert": "certificate",
    "config": "configuration",
    "db": "database",
    "env": "environment",
    "k8s": "kubernetes",
    "lb": "loadbalancer",
    "max": "maximum",
    "min": "minimum",
    "num": "number",
    "org": "organization",
    "organisation": "organization",
    "param": "parameter",
    "postgres": "postgresql",
    "repo": "repository",
    "spec": "specification",
    "var": "variable",
    "vm": "virtualmachine",
    "vnet": "virtualnetwork",
}


class Shared(NamedTuple):
    """What a name and a text have in common, as each writes it."""

    of_name: frozenset[str]
    of_text: frozenset[str]


_NOTHING = Shared(frozenset(), frozenset())


class Wording:
    """A text, ready to be compared with many names."""

    def __init__(self, words: Words) -> None:
        self.words = words

    @cached_property
    def _runs(self) -> dict[str, set[str]]:
        runs: dict[str, set[str]] = {}
        for key, run in _runs(self.words):
            runs.setdefault(key, set()).update(run)
        return runs

    def keys_for(self, words: frozenset[str]) -> list[str]:
        """The `keys_of` any name that shares one of these words of the text."""
        return [key for key, said in self._runs.items() if not words.isdisjoint(said)]

    def shares(self, name: Words) -> Shared:
        runs = self._runs
        found = [(run, runs[key]) for key, run in _name_runs(name) if key in runs]
        if not found:
            return _NOTHING
        return Shared(frozenset().union(*(run for run, _ in found)), frozenset().union(*(said for _, said in found)))

    def abbreviates(self, name: Words) -> frozenset[str]:
        """Its words that are the initials of three or more of the name's: "SLOs" for `service_level_objective`."""
        initials = {"".join(word[0] for word in run) for _, run in _name_runs(name) if len(run) > 2}
        return frozenset(word for word in self.words if word in initials or word.removesuffix("s") in initials)

    def says(self, name: Words) -> bool:
        """Whether it has the name's words in a row."""
        return stem_of("".join(name)) in self._runs or f" {_joined(name)} " in f" {_joined(self.words)} "


@lru_cache(maxsize=20_000)
def name_words(name: str) -> Words:
    return split_words(name)


def keys_of(name: Words) -> set[str]:
    return {key for key, _ in _name_runs(name)}


def split_words(text: str) -> Words:
    """In lower case. `v10.0` and `~10` are both "10"."""
    return tuple(word.lower().removesuffix(".0") for word in _WORD.findall(_BEFORE_VERSION.sub("", text)))


def same_words(first: Iterable[str], second: Iterable[str]) -> bool:
    """In any order and any inflection."""
    return set(map(stem_of, first)) == set(map(stem_of, second))


@lru_cache(maxsize=20_000)
def letters(name: str) -> str:
    """What stays the same however a name is cased and joined."""
    return re.sub(r"[^a-z0-9.]", "", name.lower())


@lru_cache(maxsize=20_000)
def stem_of(word: str) -> str:
    whole = _ABBREVIATIONS.get(word) or _ABBREVIATIONS.get(word.removesuffix("s"), word)
    # Snowball keeps "autoscaler" apart from "autoscaling", and leaves "skus" and "ids" as they are.
    root = stem(_DOER.sub("e", whole))
    return root.removesuffix("s") if len(root) > 2 else root


@lru_cache(maxsize=64)
def _joined(words: Words) -> str:
    return " ".join(map(stem_of, words))


def _runs(words: Words) -> Iterator[tuple[str, Words]]:
    for start in range(len(words)):
        for end in range(start + 1, min(start + LONGEST_RUN, len(words)) + 1):
            run = words[start:end]
            if len(run) > 1 and run[-1][0].isdigit() and run[-2][-1].isdigit():
                break  # "1 2" is not "12"
            yield stem_of("".join(run)), run


@lru_cache(maxsize=20_000)
def _name_runs(name: Words) -> tuple[tuple[str, Words], ...]:
    return tuple(_runs(name))
