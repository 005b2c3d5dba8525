"""What a condition says about values."""

import re
from collections.abc import Collection
from functools import reduce
from typing import Literal, NamedTuple

from tree_sitter import Node

from rules.go.lengths import is_at_least, length_of, measured, shifted
from rules.go.syntax import compact, field, parts
from rules.go.terms import NIL, Term, operator, term

MAX_ALTERNATIVES = 16  # a judgement: past it, only what all of them agree on is kept

# A key that is present is taken to have a value, except when asking about a JSON null. Details of a `nil` fact:
HAS_KEY = "has key"
NULL = "null"

_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}
_OPPOSITE = {"<": ">=", ">": "<=", "<=": ">", ">=": "<", "==": "!=", "!=": "=="}
# Generated clients embed these as pointers, so `resp.Name` may be read through one of them.
_EMBEDDED = re.compile(r"\.(?:\w+Properties(?:Format)?|Response)")


class Fact(NamedTuple):
    test: Literal["nil", "type", "longer", "equals", "true"]
    term: Term
    holds: bool
    detail: str = ""  # the type, the length or index that is exceeded, or the other side of `==`

    def negated(self) -> "Fact":
        return Fact(self.test, self.term, not self.holds, self.detail)

    def about(self, other: Term) -> "Fact":
        return Fact(self.test, other, self.holds, self.detail)


Facts = frozenset[Fact]
Alternatives = list[Facts]  # at least one of them holds

ALWAYS: Alternatives = [frozenset()]
NEVER: Alternatives = []


def only(*facts: Fact) -> Alternatives:
    return [frozenset(facts)]


def both(first: Alternatives, second: Alternatives) -> Alternatives:
    joined = [one | other for one in first for other in second]
    return joined if len(joined) <= MAX_ALTERNATIVES else [frozenset.intersection(*joined)]


def contradicts(fact: Fact, known: Collection[Fact]) -> bool:
    if any(_excludes(fact, other) or _excludes(other, fact) for other in known if other.term[0] == fact.term[0]):
        return True
    if fact.test != "longer" or not fact.holds or not fact.detail.startswith("len("):
        return False
    # What is at least as long as another has each index that the other has.
    return any(
        _excludes(other.about(fact.term), short)
        for other in known
        if other.test == "longer" and is_at_least(fact.detail, shifted(length_of(other.term), -1))
        for short in known
    )


def _excludes(true: Fact, false: Fact) -> bool:
    if not true.holds or false.holds or true.test != false.test:
        return False
    if true.term != false.term:
        return true.test == "nil" and false.term[:-1] == true.term and bool(_EMBEDDED.fullmatch(false.term[-1]))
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
    subject = tuple(step.replace("IsWhollyKnown", "IsKnown") for step in term(condition))
    return only(Fact("true", subject, outcome))


def compared(left: Node, sign: str, right: Node) -> Alternatives:
    if NIL in (term(left), term(right)):
        return only(Fact("nil", term(right if term(left) == NIL else left), sign == "=="))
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
        return _length(term(left), sign, "0")
    return only(Fact("equals", term(left), sign == "==", compact(right)))


def _length(sequence: Term, sign: str, bound: str) -> Alternatives:
    if bound == "0" and sign == "!=":
        sign = ">"
    above, reaches = Fact("longer", sequence, True, bound), Fact("longer", sequence, True, shifted(bound, -1))
    facts = {
        ">": [above],
        ">=": [reaches],
        "==": [reaches, above.negated()],
        "<": [reaches.negated()],
        "<=": [above.negated()],
        "!=": [],
    }[sign]
    if any(fact.holds and fact.detail.isdigit() for fact in facts):
        facts.append(Fact("nil", sequence, False))
    return only(*facts)
