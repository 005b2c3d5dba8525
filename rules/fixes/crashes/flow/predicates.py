"""What a condition says about values."""

from collections.abc import Collection
from functools import reduce
from typing import Literal, NamedTuple

from tree_sitter import Node

from rules.fixes.crashes.flow.access_paths import (
    NIL,
    AccessPath,
    access_path,
    is_at_least,
    length_of,
    measured,
    operator,
    shifted,
)
from rules.source.dialects import panics
from rules.source.syntax import compact, field, parts

MAX_ALTERNATIVES = 16  # a judgement: past it, only what all of them agree on is kept

# A key that is present is taken to have a value, except when asking about a JSON null. Details of a `nil` predicate:
HAS_KEY = "has key"
NULL = "null"

_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}
_OPPOSITE = {"<": ">=", ">": "<=", "<=": ">", ">=": "<", "==": "!=", "!=": "=="}
_EMBEDDED = panics.in_any("embedded_pointers")


class Predicate(NamedTuple):
    test: Literal["nil", "type", "longer", "equals", "true"]
    subject: AccessPath
    holds: bool
    detail: str = ""  # the type, the length or index that is exceeded, or the other side of `==`

    def negated(self) -> "Predicate":
        return Predicate(self.test, self.subject, not self.holds, self.detail)

    def about(self, other: AccessPath) -> "Predicate":
        return Predicate(self.test, other, self.holds, self.detail)


Predicates = frozenset[Predicate]
Alternatives = list[Predicates]  # at least one of them holds

ALWAYS: Alternatives = [frozenset()]
NEVER: Alternatives = []


def only(*predicates: Predicate) -> Alternatives:
    return [frozenset(predicates)]


def both(first: Alternatives, second: Alternatives) -> Alternatives:
    joined = [one | other for one in first for other in second]
    return joined if len(joined) <= MAX_ALTERNATIVES else [frozenset.intersection(*joined)]


def contradicts(predicate: Predicate, known: Collection[Predicate]) -> bool:
    if any(
        _excludes(predicate, other) or _excludes(other, predicate)
        for other in known
        if other.subject[0] == predicate.subject[0]
    ):
        return True
    if predicate.test != "longer" or not predicate.holds or not predicate.detail.startswith("len("):
        return False
    # What is at least as long as another has each index that the other has.
    return any(
        _excludes(other.about(predicate.subject), short)
        for other in known
        if other.test == "longer" and is_at_least(predicate.detail, shifted(length_of(other.subject), -1))
        for short in known
    )


def _excludes(true: Predicate, false: Predicate) -> bool:
    if not true.holds or false.holds or true.test != false.test:
        return False
    if true.subject != false.subject:
        return (
            true.test == "nil"
            and false.subject[:-1] == true.subject
            and bool(_EMBEDDED.fullmatch(false.subject[-1][1:]))
        )
    if true.test == "longer":
        return is_at_least(true.detail, false.detail)
    if true.test == "nil":
        return (true.detail, false.detail) != (NULL, HAS_KEY)
    return true.detail == false.detail


def implied_by(condition: Node, outcome: bool) -> Alternatives:
    """What holds once a condition has come out true, or false."""
    match condition.type:
        case "true" | "false":
            return ALWAYS if (condition.type == "true") == outcome else NEVER
        case "parenthesized_expression":
            return implied_by(parts(condition)[0], outcome)
        case "unary_expression" if operator(condition) == "!":
            return implied_by(field(condition, "operand"), not outcome)
        case "binary_expression":
            left, sign, right = field(condition, "left"), operator(condition), field(condition, "right")
            if sign in ("&&", "||"):
                first, second = implied_by(left, outcome), implied_by(right, outcome)
                return both(first, second) if (sign == "&&") == outcome else first + second
            if sign in _OPPOSITE:
                return compared(left, sign if outcome else _OPPOSITE[sign], right)
    subject = tuple(step.replace("IsWhollyKnown", "IsKnown") for step in access_path(condition))
    return only(Predicate("true", subject, outcome))


def compared(left: Node, sign: str, right: Node) -> Alternatives:
    if NIL in (access_path(left), access_path(right)):
        return only(Predicate("nil", access_path(right if access_path(left) == NIL else left), sign == "=="))
    lengths = [
        _length(length[0], its_sign, shifted(compact(bound), length[1]))
        for side, its_sign, bound in ((left, sign, right), (right, _MIRRORED[sign], left))
        if (length := measured(side))
    ]
    if lengths:
        return reduce(both, lengths)
    if sign not in ("==", "!="):
        return ALWAYS
    if compact(right) == '""':
        return _length(access_path(left), sign, "0")
    return only(Predicate("equals", access_path(left), sign == "==", compact(right)))


def _length(sequence: AccessPath, sign: str, bound: str) -> Alternatives:
    if bound == "0" and sign == "!=":
        sign = ">"
    above, reaches = Predicate("longer", sequence, True, bound), Predicate("longer", sequence, True, shifted(bound, -1))
    predicates = {
        ">": [above],
        ">=": [reaches],
        "==": [reaches, above.negated()],
        "<": [reaches.negated()],
        "<=": [above.negated()],
        "!=": [],
    }[sign]
    if any(predicate.holds and predicate.detail.isdigit() for predicate in predicates):
        predicates.append(Predicate("nil", sequence, False))
    return only(*predicates)
