"""What a search for duplicates finds."""

from typing import Literal

from msgspec import Struct

from rules.issue import Corrections, Pull


class Match(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An earlier issue, at the end of its chain of duplicates."""

    number: int
    title: str
    status: Literal["open", "fixed", "closed"]  # `closed` is closed without a known fix
    locked: bool = False
    why: str  # one phrase in our own words, `backticks` marking code: "the same crash"
    same_crash: bool = False
    confirmed: bool = False  # a maintainer marked the pair
    provider_version: str | None = None
    closing_pulls: tuple[Pull, ...] = ()
    corrections: Corrections = Corrections()


class Duplicates(Struct, frozen=True, kw_only=True, omit_defaults=True):
    stated: tuple[Match, ...] = ()  # on specific shared evidence; the canonical issue first
    hinted: tuple[Match, ...] = ()  # "possibly related": at most three, and none of those stated
    ranked: tuple[int, ...] = ()  # the ten best, whether shown or not
    later: tuple[Match, ...] = ()  # the latest later report of the same crash on which a maintainer spoke of its fix
