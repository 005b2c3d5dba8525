"""A change that may have ended a crash, and what its message says."""

import re
from enum import IntEnum

from msgspec import Struct
from msgspec.structs import replace

from rules.fixes.crashes.lineage import Code, Lineage, Spot
from rules.history import Change, first_release
from rules.releases import Release

# Judgements: a long body, or the list of a long branch's commits, mentions nil in passing.
_MESSAGE_READ = 400
_SQUASHED_COMMITS = 4
_CRASH_WORDS = re.compile(
    r"panic|crash|\bnil(?![a-z])|nil ?(?:pointer|ptr|check)|null ?(?:pointer|check|ref)|\bnpe\b|seg ?fault|sigsegv"
    r"|out of (?:range|bounds)|interface conversion|type assertion|deref|concurrent map",
    re.IGNORECASE,
)


class Strength(IntEnum):
    CONCEIVABLE = 1  # enough not to say that the crash is still there
    LIKELY = 2
    PROVEN = 3


class Cure(Struct, frozen=True):
    change: Change
    strength: Strength
    kind: str
    why: str
    spot: Spot | None = None  # after the change
    before: Code | None = None  # the function that it mended, as it was


def speaks_of_crash(change: Change) -> bool:
    body = change.body[:_MESSAGE_READ] if f"\n{change.body}".count("\n* ") <= _SQUASHED_COMMITS else ""
    return _CRASH_WORDS.search(f"{change.subject}\n{body}") is not None


def supported(strength: Strength, change: Change) -> Strength:
    """One step up when the author says that the change is about a crash. Words alone prove nothing."""
    return Strength(min(strength + speaks_of_crash(change), Strength.PROVEN))


def best_cure(cures: list[Cure], lineage: Lineage) -> Cure | None:
    """Of cures in history's order, the first that is proven, or else the first that is likely.

    A sweep may guard a line long after the crash was ended some other way. So proof that does not itself speak of a
    crash is only a hint beside a rival in another release.
    """
    likely = [cure for cure in cures if cure.strength >= Strength.LIKELY]
    proven = next((cure for cure in likely if cure.strength == Strength.PROVEN), None)
    if not proven or speaks_of_crash(proven.change):
        return proven or next(iter(likely), None)

    def release_of(cure: Cure) -> Release | None:
        return first_release(lineage.history, cure.change, lineage.release.version)

    rivals = [
        cure
        for cure in cures
        if (
            cure.change.position < proven.change.position
            or (cure.strength == Strength.PROVEN and speaks_of_crash(cure.change))
        )
        and release_of(cure) != release_of(proven)
    ]
    outspoken = (cure for cure in rivals if cure.strength >= Strength.LIKELY and speaks_of_crash(cure.change))
    return replace(next(outspoken, proven), strength=Strength.LIKELY) if rivals else proven
