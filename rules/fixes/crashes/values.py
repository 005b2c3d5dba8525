"""Whether two operands, in different revisions, are the same value."""

import re

from rules.fixes.crashes.hazards import Hazard
from rules.fixes.crashes.schemas import keys_in
from rules.go.paths import Origin

_CONSTANT_PREFIX = re.compile(r"^(?:[Ff]ield|[Ss]chema|[Aa]ttr|[Kk]ey|Root)(?=[A-Z])")


def plain_name(step: str) -> str:
    """The same for `.ID` and `.Id`, and for `["cidr_list"]` and `[consts.FieldCIDRList]`."""
    if keys := keys_in((step,)):
        return '["' + _CONSTANT_PREFIX.sub("", keys[0]).strip('"').replace("_", "").lower() + '"]'
    return step.lower()


def names_of(hazard: Hazard) -> set[str]:
    """The fields, keys and calls that the operand was read from, whatever variable holds it."""
    return {name for origin in hazard.origins if (name := _last_name(origin))}


def has_same_source(one: Hazard, other: Hazard) -> bool:
    return not names_of(one).isdisjoint(names_of(other)) or not one.origins.isdisjoint(other.origins)


def is_same_value(one: Hazard, other: Hazard) -> bool:
    """A variable's name counts too, unless it is a `v` that holds one attribute after another."""
    ours, theirs = names_of(one), names_of(other)
    if not ours.isdisjoint(theirs) or _reads_every_key(other, one):
        return True
    is_reused = len(one.subject) == 1 and all(any(name[0] == "[" for name in names) for names in (ours, theirs))
    return plain_name(one.subject[-1]) == plain_name(other.subject[-1]) and not is_reused


def is_reopened(start: Hazard, last: Hazard) -> bool:
    """Whether a hazard at the head is the one that was closed, and not a namesake that the trail strayed to."""
    return has_same_source(start, last) if names_of(start) and names_of(last) else is_same_value(start, last)


def _reads_every_key(loop: Hazard, single: Hazard) -> bool:
    """`m[key]` in a loop over keys stands for the `m["name"]` that it replaced."""
    key = loop.subject[-1].strip("[]")
    if loop.subject[:-1] != single.subject[:-1] or not keys_in(single.subject[-1:]) or loop.subject[-1] == key:
        return False
    return f", {key} := range ".encode() in loop.spot.code.function.text


def _last_name(origin: Origin) -> str | None:
    """With a `[]` when the value is an element of what has the name."""
    named = [step for step in origin.steps if keys_in((step,)) or (step[0] == "." and step[-1] != ")")]
    name = named[-1] if named else origin.name if origin.source in ("result", "failed") else None
    is_element = origin.steps and origin.steps[-1].startswith("[") and origin.steps[-1] != name
    return name and plain_name(name) + ("[]" if is_element else "")
