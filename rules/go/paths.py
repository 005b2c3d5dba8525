"""Ways in which a bad value can reach a statement, and what each earlier assignment makes of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from tree_sitter import Node

from rules.go.facts import (
    ALWAYS,
    HAS_KEY,
    MAX_ALTERNATIVES,
    NEVER,
    Alternatives,
    Fact,
    Facts,
    both,
    contradicts,
    implied_by,
    only,
)
from rules.go.syntax import compact, field, parts, text
from rules.go.terms import NIL, Term, allocates, arguments, callee, descend, extended, reads_attribute, term

_NILABLE_TYPES = {"pointer_type", "map_type", "slice_type", "interface_type", "function_type", "channel_type"}


class Origin(NamedTuple):
    """Where a bad value comes from, in words that survive the renaming of variables."""

    source: Literal[
        "unset",  # nothing was ever put there
        "failed",  # from a call whose error does not stop the function
        "result",  # from a call that succeeded
        "parameter",
        "other",
    ]
    name: str = ""  # of the call or the package variable, or the parameter's position
    steps: Term = ()


class Path(NamedTuple):
    goal: Fact | Origin  # what must hold here for the statement to fail; an Origin once that is settled
    known: Facts = frozenset()  # what else must hold here to get to the statement


Paths = frozenset[Path]
Rewrite = Callable[[Fact], Alternatives | Origin]  # from a fact after an assignment to what it means before


def given(paths: Paths, alternatives: Alternatives) -> Paths:
    """The paths that remain possible under a condition."""
    kept = set()
    for path in paths:
        for facts in alternatives:
            if isinstance(path.goal, Origin):
                kept.add(path)
            elif not any(contradicts(fact, (path.goal, *path.known)) for fact in facts):
                kept.add(Path(path.goal, path.known | facts))
    return _merged(kept) if len(kept) > MAX_ALTERNATIVES else frozenset(kept)


def _merged(paths: Iterable[Path]) -> Paths:
    by_goal = defaultdict(list)
    for path in paths:
        by_goal[path.goal].append(path.known)
    return frozenset(Path(goal, frozenset.intersection(*known)) for goal, known in by_goal.items())


def variables(paths: Paths) -> set[str]:
    return {fact.term[0] for path in paths if isinstance(path.goal, Fact) for fact in (path.goal, *path.known)}


def renamed(paths: Paths, names: dict[str, str]) -> Paths:
    def rename(fact: Fact) -> Fact:
        return fact.about((names[fact.term[0]], *fact.term[1:])) if fact.term[0] in names else fact

    return frozenset(
        Path(rename(path.goal), frozenset(map(rename, path.known))) if isinstance(path.goal, Fact) else path
        for path in paths
    )


def rewritten(paths: Paths, target: Term, rewrite: Rewrite) -> Paths:
    """Steps back over a write to `target`. `rewrite` gets the facts about it, with the steps beyond it as term."""
    size = len(target)
    result: set[Path] = set()
    for path in paths:
        goal = path.goal
        if isinstance(goal, Origin):
            result.add(path)
            continue
        touched = {fact for fact in path.known if fact.term[:size] == target}
        conditions = ALWAYS
        for fact in sorted(touched):
            meaning = rewrite(fact.about(fact.term[size:]))
            conditions = conditions if isinstance(meaning, Origin) else both(conditions, meaning)
        goals: list[Fact | Origin] = [goal]
        if goal.term[:size] == target:
            meaning = rewrite(goal.about(goal.term[size:]))
            goals = (
                [meaning] if isinstance(meaning, Origin) else [min(each, default=Origin("unset")) for each in meaning]
            )
        known = path.known - touched
        possible = (each for each in goals if isinstance(each, Origin) or not contradicts(each, known))
        result |= given(
            frozenset(Path(each, known if isinstance(each, Fact) else frozenset()) for each in possible), conditions
        )
    return frozenset(result)


def before_assignment(paths: Paths, targets: list[Node], values: list[Node]) -> Paths:
    if len(targets) == len(values):
        for target, value in zip(targets, values, strict=True):
            paths = rewritten(paths, term(target), value_of(value))
        return paths
    if len(values) != 1 or not targets:
        return paths
    if values[0].type == "call_expression" and not (reads_attribute(values[0]) and callee(values[0]) != "Get"):
        return _before_call(paths, [term(target) for target in targets], callee(values[0]))
    paths = rewritten(paths, term(targets[-1]), _ok_of(values[0]))
    return rewritten(paths, term(targets[0]), value_of(values[0]))


def before_declaration(paths: Paths, name: Node, declared_type: Node | None) -> Paths:
    """`var name type`. A named type is taken for a struct."""
    nilable = declared_type is not None and (declared_type.type in _NILABLE_TYPES or text(declared_type) == "any")

    def zero(fact: Fact) -> Alternatives | Origin:
        return Origin("other") if fact.test == "nil" and not fact.term and not nilable else _of_zero(fact)

    return rewritten(paths, term(name), zero)


def before_opaque_write(paths: Paths, target: Term, origin: Origin) -> Paths:
    return rewritten(paths, target, lambda fact: origin._replace(steps=fact.term))


def _before_call(paths: Paths, targets: list[Term], name: str) -> Paths:
    status = targets[-1]
    successes = {Fact("nil", status, True), Fact("true", status, True), Fact("true", (*status, ".HasError()"), False)}
    result: Paths = frozenset()
    for path in paths:
        single = frozenset([path])
        for target in targets:
            single = before_opaque_write(single, target, Origin("result" if path.known & successes else "failed", name))
        result |= single
    return result


def _ok_of(value: Node) -> Rewrite:
    """The second result of `x.(T)`, `m[key]` or `d.GetOk(key)`."""
    subject = term(value)
    present = Fact("nil", subject, False)
    if value.type == "type_assertion_expression":
        of_type = Fact("type", subject, True, compact(field(value, "type")))
        found, missing = only(present, of_type), only(of_type.negated())
    elif reads_attribute(value):  # GetOk is false for an empty list too
        found, missing = only(present, Fact("longer", subject, True, "0")), ALWAYS
    else:
        found, missing = only(present._replace(detail=HAS_KEY)), only(present.negated())
    return lambda fact: (found if fact.holds else missing) if fact.test == "true" else ALWAYS


def value_of(assigned: Node) -> Rewrite:
    def rewrite(fact: Fact) -> Alternatives | Origin:
        value, steps = descend(assigned, fact.term)
        if value is None or term(value) == NIL:
            return _of_zero(fact)
        if not steps:
            if fact.test == "true":
                return implied_by(value, fact.holds)
            if (truth := _evaluate(fact, value)) is not None:
                return ALWAYS if truth == fact.holds else NEVER
        return only(fact.about(extended(term(value), steps)))

    return rewrite


def _of_zero(fact: Fact) -> Alternatives | Origin:
    if fact.test == "equals":
        return Origin("other")
    return ALWAYS if fact.holds == (fact.test == "nil") else NEVER


def _evaluate(fact: Fact, value: Node) -> bool | None:
    """Whether a fact's test is true of a value, where the expression alone says so."""
    if fact.test == "nil" and allocates(value):
        return False
    if fact.test != "longer" or not fact.detail.isdigit():
        return None
    if value.type == "composite_literal":
        return len(parts(field(value, "body"))) > int(fact.detail)
    if value.type == "call_expression":
        name, given_arguments = callee(value), arguments(value)
        if name == "make" and len(given_arguments) > 1 and text(given_arguments[1]).isdigit():
            return int(text(given_arguments[1])) > int(fact.detail)
        if name == "append" and "..." not in text(value) and len(given_arguments) - 1 > int(fact.detail):
            return True
    return None
