"""The vocabulary in which a report, a commit message and Go code can be compared."""

import re
import sys
from functools import lru_cache

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

_STEMMER = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.stemmer("english")).build()
_NAME = re.compile(r"\b[A-Za-z]\w{2,80}+\b", re.ASCII)
_WORD = re.compile(r"[A-Z]++(?![a-z])|[A-Z]+(?=[A-Z][a-z])|[A-Z]?[a-z]++")

_EMPTY_WORDS = {
    "grammar": "the and for with that this these those from into are was were has have had been being not but when"
    " while where which what who will would should could can cannot does did doesn don isn its any all each every"
    " some only also even though although than then there their they our you your after before again still now out"
    " one same other such just about over via without because how why whether get gets got give gives make makes"
    " longer instead like anyway",
    "said of any bug": "bug issue error err fail failure fix work expect actual result problem try use using run"
    " report happen correct correctly properly",
    "said of any change": "add support new change update set setting allow property argument attribute block field"
    " value test doc merge pull request ensure",
    "said of any provider": "terraform provider resource version release apply plan config configuration example"
    " name hashicorp github com https http",
}
_IGNORED = frozenset(_STEMMER.analyze(" ".join(_EMPTY_WORDS.values())))


def terms_of(text: str) -> set[str]:
    """The stems of its words, and each compound name whole: `os_disk` and `OSDisk` both give `os_disk`."""
    return {term for name in set(_NAME.findall(text)) for term in _terms_of_name(name)}


def is_compound(term: str) -> bool:
    return "_" in term


@lru_cache(maxsize=20_000)
def _terms_of_name(name: str) -> tuple[str, ...]:
    words = [word.lower() for word in _WORD.findall(name)]
    stems = [stem for stem in _STEMMER.analyze(" ".join(words)) if len(stem) > 2 and stem not in _IGNORED]
    return tuple(map(sys.intern, [*stems, "_".join(words)] if len(words) > 1 else stems))
