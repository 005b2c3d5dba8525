"""The vocabulary in which a report, a commit message and Go code can be compared."""

import re
import sys
from functools import lru_cache

from rules.language.words import EVERYDAY, compounds, words

_NAME = re.compile(r"\b[A-Za-z]\w{2,80}+\b", re.ASCII)
_HYPHENATED = re.compile(r"(?<![\w-])([a-z]{2,12}+)-([a-z]{2,12}+)(?![\w-])")
_COMPOUND_MARK = "="


def terms_of(text: str) -> set[str]:
    """The stems of its words, and each name of several words whole, however it is cased."""
    joined = (first + second for first, second in _HYPHENATED.findall(text))  # "fail-over" is also "failover"
    return {term for name in {*_NAME.findall(text), *joined} for term in _terms_of_name(name)}


def is_compound(term: str) -> bool:
    return term.startswith(_COMPOUND_MARK)


def is_part_of(term: str, name: str) -> bool:
    """By spelling too, since people write "front door" for `frontdoor`."""
    return term.removeprefix(_COMPOUND_MARK) in name.replace("_", "") or term in _terms_of_name(name)


@lru_cache(maxsize=20_000)
def _terms_of_name(name: str) -> tuple[str, ...]:
    stems = [stem for stem in words(name) if len(stem) > 2 and stem not in EVERYDAY]
    return tuple(map(sys.intern, [*stems, *(_COMPOUND_MARK + whole.replace("_", "") for whole in compounds(name))]))
