"""A change that may have ended a crash, and what its message says."""

import re
from enum import IntEnum

from msgspec import Struct

from rules.fixes.crashes.lineage import Spot
from rules.history import Change

_MESSAGE_READ = 400  # a judgement: further down, a squashed body lists every commit of the branch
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


def speaks_of_crash(change: Change) -> bool:
    return _CRASH_WORDS.search(f"{change.subject}\n{change.body[:_MESSAGE_READ]}") is not None


def supported(strength: Strength, change: Change) -> Strength:
    """One step up when the author says that the change is about a crash. Words alone prove nothing."""
    return Strength(min(strength + speaks_of_crash(change), Strength.PROVEN))
