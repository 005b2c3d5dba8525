"""Text as the stemmed words that reports, commit messages and code are compared by."""

import re
import sys
from collections.abc import Collection
from functools import lru_cache

from Stemmer import Stemmer

MAX_CHARACTERS = 4000  # a judgement: a report says what is wrong early, and the rest is mostly pasted output
MAX_NAME = 200
_LONGEST_WORD = 80  # anything longer is a key or encoded data

# These are left out everywhere.
_FILLERS = {
    "grammar": """a about after again all also am an and any are as at be because been before being both but by can
        cannot could did didn do does doesn don each either even every for from get gets got had has have how i if in
        instead into is isn it its just ll may me more must my no not now of on once one only or other our s same she
        should since so some still such t than that the their them then there these they this those though through
        to too until up us ve very via was we were what when where whether which while who why will with without won
        would you your""",
    "said in reports of any subject": """actual apply behavior behaviour bug error example expect fail failure hello
        hi issue like please problem provider reporter resource terraform thank try use using work""",
}
# These tell two titles apart, but sharing them ties nothing together.
_EVERYDAY = {
    "said of any complaint": "always never keep want show see seem way need diff",
    "said of any fix": "fix correct correctly properly longer err make cause happen ensure run result report out",
    "said of any change": "add support new change update set allow property argument attribute block field value test"
    " doc merge pull request",
    "said of any provider": "version release plan config configuration name hashicorp github com",
}
# Spelled like attributes, but Terraform's own.
_META_ARGUMENTS = frozenset(
    {"for_each", "depends_on", "ignore_changes", "prevent_destroy", "create_before_destroy", "replace_triggered_by"}
)
_BLOCK = re.compile(r"\b\w++(?:\.[0x*]|\[0\])?+\.(?=[a-z])")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_IDENTIFIER = re.compile(r"\b[a-z][a-z0-9]*+(?:_[a-z0-9]++)++\b")
# Links, ids, addresses and times match without the group, and so give no token.
_TOKEN = re.compile(
    r"https?://\S++|0x[0-9a-fA-F]++|[0-9a-fA-F]{8}[0-9a-fA-F-]*+\b|\d{4}-\d\d-\d\d[T ]\d\d:[\d:.]++Z?"
    r"|(\w++(?:\.\d++)*+)"
)

_STEMMER = Stemmer("english", 0)  # Snowball, without its own cache, which threads could not share
_FILLER_STEMS = frozenset(_STEMMER.stemWords(" ".join(_FILLERS.values()).split()))
EVERYDAY = frozenset(_STEMMER.stemWords(" ".join(_EVERYDAY.values()).split()))


def stem(word: str) -> str:
    """Of one lower-case word, filler or not."""
    return str(_STEMMER.stemWord(word))


def words(text: str) -> list[str]:
    """In order, without links, ids and times. `origin_host`, `OriginHost` and "origin host" give the same words."""
    return [each for stems, _ in _tokens(text) for each in stems]


def compounds(text: str) -> list[str]:
    """Names of several words, whole and in snake case, since sharing one says more than sharing its parts."""
    return [whole for _, whole in _tokens(text) if whole]


def words_and_compounds(text: str) -> tuple[list[str], list[str]]:
    """Both, in one pass."""
    tokens = _tokens(text)
    return [each for stems, _ in tokens for each in stems], [whole for _, whole in tokens if whole]


def identifiers(text: str) -> list[str]:
    """What is spelled like an argument of several words."""
    return _IDENTIFIER.findall(text[:MAX_CHARACTERS])


def attributes_named(text: str, prefix: str, common: Collection[str]) -> tuple[str, ...]:
    """The identifiers that may be attributes, apart from the provider's `common` ones. Of a path, its last step."""
    names = dict.fromkeys(identifiers(_BLOCK.sub(" ", text[:MAX_CHARACTERS])))
    return tuple(name for name in names if not (name in _META_ARGUMENTS or name in common or name.startswith(prefix)))


def says(sentence: str, name: str) -> bool:
    """Whether words joined by spaces hold a name's words in a row."""
    phrase = _phrase(name[:MAX_NAME])
    return bool(phrase) and f" {phrase} " in f" {sentence} "


@lru_cache(maxsize=8192)
def _phrase(name: str) -> str:
    return " ".join(words(name))


def _tokens(text: str) -> list[tuple[tuple[str, ...], str]]:
    return [_split(token) for token in _TOKEN.findall(text, 0, MAX_CHARACTERS) if 0 < len(token) <= MAX_NAME]


@lru_cache(maxsize=20_000)
def _split(token: str) -> tuple[tuple[str, ...], str]:
    """Its stems, and its snake-case spelling if it has several parts."""
    parts = (token if token.islower() else _HUMP.sub("_", token)).lower().replace("_", " ").split()
    stems = _STEMMER.stemWords([part for part in parts if len(part) < _LONGEST_WORD])
    return tuple(sys.intern(each) for each in stems if each not in _FILLER_STEMS), "_".join(parts) * (len(parts) > 1)
