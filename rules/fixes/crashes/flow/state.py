"""Ways in which a bad value can reach a statement, and what each earlier assignment makes of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from tree_sitter import Node

from rules.fixes.crashes.flow.access_paths import (
    NIL,
    AccessPath,
    access_path,
    allocates,
    arguments,
    callee,
    descend,
    extended,
    reads_attribute,
)
from rules.fixes.crashes.flow.predicates import (
    ALWAYS,
    HAS_KEY,
    MAX_ALTERNATIVES,
    NEVER,
    Alternatives,
    Predicate,
    Predicates,
    both,
    contradicts,
    implied_by,
    only,
)
from rules.source.dialects import panics
from rules.source.syntax import compact, field, parts, text

HAS_ERROR = f".{panics.FRAMEWORK.error_tests[0]}()"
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
    steps: AccessPath = ()
    position: int = 0  # which of the call's results

    @property
    def is_missing(self) -> bool:
        """Whether the function goes on without a value that it never set, or failed to get."""
        return self.source == "unset" or (self.source == "failed" and not self.steps)

    @property
    def is_whole_result(self) -> bool:
        """What a call returned, rather than a part of that. Its arguments may decide whether it is bad."""
        return self.source in ("result", "failed") and not self.steps


class FlowPath(NamedTuple):
    goal: Predicate | Origin  # what must hold here for the statement to fail; an Origin once that is settled
    known: Predicates = frozenset()  # what else must hold here to get to the statement


FlowPaths = frozenset[FlowPath]
Rewrite = Callable[[Predicate], Alternatives | Origin]  # from a predicate after an assignment to what it means before


def given(paths: FlowPaths, alternatives: Alternatives) -> FlowPaths:
    """The paths that remain possible under a condition."""
    kept = set()
    for path in paths:
        for predicates in alternatives:
            if isinstance(path.goal, Origin):
                kept.add(path)
            elif not any(contradicts(predicate, (path.goal, *path.known)) for predicate in predicates):
                kept.add(FlowPath(path.goal, path.known | predicates))
    return _merged(kept) if len(kept) > MAX_ALTERNATIVES else frozenset(kept)


def _merged(paths: Iterable[FlowPath]) -> FlowPaths:
    by_goal = defaultdict(list)
    for path in paths:
        by_goal[path.goal].append(path.known)
    return frozenset(FlowPath(goal, frozenset.intersection(*known)) for goal, known in by_goal.items())


def variables(paths: FlowPaths) -> set[str]:
    return {
        predicate.subject[0]
        for path in paths
        if isinstance(path.goal, Predicate)
        for predicate in (path.goal, *path.known)
    }


def renamed(paths: FlowPaths, names: dict[str, str]) -> FlowPaths:
    def rename(predicate: Predicate) -> Predicate:
        return (
            predicate.about((names[predicate.subject[0]], *predicate.subject[1:]))
            if predicate.subject[0] in names
            else predicate
        )

    return frozenset(
        FlowPath(rename(path.goal), frozenset(map(rename, path.known))) if isinstance(path.goal, Predicate) else path
        for path in paths
    )


def rewritten(paths: FlowPaths, target: AccessPath, rewrite: Rewrite) -> FlowPaths:
    """Steps back over a write to `target`. `rewrite` gets the predicates about it, each with the steps beyond it."""
    size = len(target)
    result: set[FlowPath] = set()
    for path in paths:
        goal = path.goal
        if isinstance(goal, Origin):
            result.add(path)
            continue
        touched = {predicate for predicate in path.known if predicate.subject[:size] == target}
        conditions = ALWAYS
        for predicate in sorted(touched):
            meaning = rewrite(predicate.about(predicate.subject[size:]))
            conditions = conditions if isinstance(meaning, Origin) else both(conditions, meaning)
        goals: list[Predicate | Origin] = [goal]
        if goal.subject[:size] == target:
            meaning = rewrite(goal.about(goal.subject[size:]))
            goals = (
                [meaning] if isinstance(meaning, Origin) else [min(each, default=Origin("unset")) for each in meaning]
            )
        known = path.known - touched
        possible = (each for each in goals if isinstance(each, Origin) or not contradicts(each, known))
        result |= given(
            frozenset(FlowPath(each, known if isinstance(each, Predicate) else frozenset()) for each in possible),
            conditions,
        )
    return frozenset(result)


def before_assignment(paths: FlowPaths, targets: list[Node], values: list[Node]) -> FlowPaths:
    if len(targets) == len(values):
        for target, value in zip(targets, values, strict=True):
            paths = rewritten(paths, access_path(target), value_of(value))
        return paths
    if len(values) != 1 or not targets:
        return paths
    if values[0].type == "call_expression" and not (reads_attribute(values[0]) and callee(values[0]) != "Get"):
        return _before_call(paths, [access_path(target) for target in targets], callee(values[0]))
    paths = rewritten(paths, access_path(targets[-1]), _ok_of(values[0]))
    return rewritten(paths, access_path(targets[0]), value_of(values[0]))


def before_declaration(paths: FlowPaths, name: Node, declared_type: Node | None) -> FlowPaths:
    """`var name type`. A named type is taken for a struct."""
    nilable = declared_type is not None and (declared_type.type in _NILABLE_TYPES or text(declared_type) == "any")

    def zero(predicate: Predicate) -> Alternatives | Origin:
        return (
            Origin("other")
            if predicate.test == "nil" and not predicate.subject and not nilable
            else _of_zero(predicate)
        )

    return rewritten(paths, access_path(name), zero)


def before_opaque_write(paths: FlowPaths, target: AccessPath, origin: Origin) -> FlowPaths:
    return rewritten(paths, target, lambda predicate: origin._replace(steps=predicate.subject))


def _before_call(paths: FlowPaths, targets: list[AccessPath], name: str) -> FlowPaths:
    status = targets[-1]
    successes = {
        Predicate("nil", status, True),
        Predicate("true", status, True),
        Predicate("true", (*status, HAS_ERROR), False),
    }
    result: FlowPaths = frozenset()
    for path in paths:
        single = frozenset([path])
        for position, target in enumerate(targets):
            origin = Origin("result" if path.known & successes else "failed", name, position=position)
            single = before_opaque_write(single, target, origin)
        result |= single
    return result


def _ok_of(value: Node) -> Rewrite:
    """The second result of `x.(T)`, `m[key]` or `d.GetOk(key)`."""
    subject = access_path(value)
    present = Predicate("nil", subject, False)
    if value.type == "type_assertion_expression":
        of_type = Predicate("type", subject, True, compact(field(value, "type")))
        found, missing = only(present, of_type), only(of_type.negated())
    elif reads_attribute(value):  # GetOk is false for an empty list too
        found, missing = only(present, Predicate("longer", subject, True, "0")), ALWAYS
    else:
        found, missing = only(present._replace(detail=HAS_KEY)), only(present.negated())
    return lambda predicate: (found if predicate.holds else missing) if predicate.test == "true" else ALWAYS


def value_of(assigned: Node) -> Rewrite:
    def rewrite(predicate: Predicate) -> Alternatives | Origin:
        value, steps = descend(assigned, predicate.subject)
        if value is None or access_path(value) == NIL:
            return _of_zero(predicate)
        if not steps:
            if predicate.test == "true":
                return implied_by(value, predicate.holds)
            if (truth := _evaluate(predicate, value)) is not None:
                return ALWAYS if truth == predicate.holds else NEVER
        return only(predicate.about(extended(access_path(value), steps)))

    return rewrite


def _of_zero(predicate: Predicate) -> Alternatives | Origin:
    if predicate.test == "equals":
        return Origin("other")
    return ALWAYS if predicate.holds == (predicate.test == "nil") else NEVER


def _evaluate(predicate: Predicate, value: Node) -> bool | None:
    """Whether a predicate's test is true of a value, where the expression alone says so."""
    if predicate.test == "nil" and allocates(value):
        return False
    if predicate.test != "longer" or not predicate.detail.isdigit():
        return None
    if value.type == "composite_literal":
        return len(parts(field(value, "body"))) > int(predicate.detail)
    if value.type == "call_expression":
        name, given_arguments = callee(value), arguments(value)
        if name == "make" and len(given_arguments) > 1 and text(given_arguments[1]).isdigit():
            return int(text(given_arguments[1])) > int(predicate.detail)
        if name == "append" and "..." not in text(value) and len(given_arguments) - 1 > int(predicate.detail):
            return True
    return None
