"""The operations on a crashing line that could be the one that failed, and how likely each is."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import product, takewhile

from msgspec import Struct
from msgspec.structs import replace
from tree_sitter import Node

from rules.fixes.crashes.failures import Failure, Operation, operations, statement_rows
from rules.fixes.crashes.lineage import Code, Spot
from rules.go.facts import Fact
from rules.go.flow import origins, parameters
from rules.go.functions import Function
from rules.go.paths import Origin
from rules.go.syntax import compact, parts, text, walk
from rules.go.terms import Term, arguments, term

# How likely an operand is to have been the bad one. Only the order matters.
UNLIKELY = 1.0  # it may not even be a pointer
POSSIBLE = 2.0  # the provider tests it for nil somewhere
LIKELY = 3.0
ON_THE_WAY = 0.5  # taken off `a.b` beside `a.b.c`: the nearer the root, the more other lines would have failed first

_LOCKING = re.compile(r"^\s*([\w.]+)\.(R?)(Lock|Unlock)\(\)", re.MULTILINE)
_NEVER_NIL_PARAMETERS = re.compile(r"\.(?:ResourceData|ResourceDiff|\w+Request|\w+Response)$")  # the SDK's own


class Hazard(Struct, frozen=True):
    """An operation, by its text, so that it can be carried over edits without parsing them."""

    spot: Spot
    failure: Failure
    operand: str
    member: str
    subject: Term
    expression: str  # as the source has it, for people

    @property
    def origins(self) -> frozenset[Origin]:
        """Where a bad value can come from. Empty when the operation is guarded."""
        return _origins(self.spot.code.function, self.spot.row, self.failure, self.operand, self.member)

    @property
    def is_understood(self) -> bool:
        """Whether flow analysis would see the cure. Of most calls it knows only that they panic."""
        if self.failure.kind == "concurrent_map":  # under a lock, the fault is at some other line
            return not any(origin.steps for origin in self.origins)
        if self.failure.kind == "call":
            return self.failure.fact is not None and any(
                each.source not in ("parameter", "other") for each in self.origins
            )
        return True

    @property
    def is_package(self) -> bool:
        """`http.StatusOK` looks like a dereference, but no function declares `http`."""
        is_selector = self.failure.kind == "nil_dereference" and self.member != "*"
        return is_selector and self.origins == {Origin("other", self.operand)}


def hazards_in(code: Code, rows: Iterable[int], failure: Failure) -> list[Hazard]:
    return list(dict.fromkeys(hazard_of(code, each, failure) for each in operations(code.function, set(rows), failure)))


def hazard_of(code: Code, operation: Operation, failure: Failure) -> Hazard:
    shown = " ".join(text(operation.operand).split())
    spot = Spot(code, operation.row)
    return Hazard(spot, failure, compact(operation.operand), operation.member, term(operation.operand), shown)


def matching(spot: Spot, failure: Failure) -> list[Hazard]:
    """The operations at a frame's line that agree with what the trace says of them."""
    for rows in ([spot.row], statement_rows(spot.code.function, spot.row)):
        if found := [each for each in hazards_in(spot.code, rows, failure) if _agrees(each)]:
            return found
    return []


def suspects(spot: Spot, failure: Failure) -> dict[Hazard, float]:
    exposed = [each for each in matching(spot, failure) if each.origins]
    if not exposed and failure.found == "nil" and not failure.is_null:
        return suspects(spot, replace(failure, is_null=True))
    if failure.kind != "nil_dereference":
        return dict.fromkeys(exposed, UNLIKELY if failure.kind == "argument" else LIKELY)
    weights = {each: weight for each in exposed if (weight := _suspicion(each))}
    weights = {each: weight for each, weight in weights.items() if not earlier_use(each)} or weights
    return {each: weight - ON_THE_WAY * is_on_the_way(each, weights) for each, weight in weights.items()}


def goal_of(hazard: Hazard) -> Fact | None:
    same = _operations_of(hazard.spot.code.function, hazard.spot.row, hazard.failure, hazard.operand, hazard.member)
    return same[0].goal if same else None


def passed_at(hazard: Hazard, caller: Code, rows: Iterable[int]) -> list[Hazard]:
    """The arguments through which a caller could hand the hazard a bad value."""
    function = hazard.spot.code.function
    if not (goal := goal_of(hazard)):
        return []
    calls = [
        each for each in operations(caller.function, set(rows), Failure("call")) if each.member == function.short_name
    ]
    passed = []
    for origin, call in product(sorted(hazard.origins), calls):
        if origin.source != "parameter":
            continue
        if origin.name == "receiver":
            passed.append(hazard_of(caller, call, Failure("call", fact=goal.about(origin.steps))))
        for argument in arguments(call.node)[int(origin.name) :][:1] if origin.name.isdigit() else ():
            passed.append(
                hazard_of(caller, call._replace(operand=argument), Failure("argument", fact=goal.about(origin.steps)))
            )
    return passed


def guarded_by_caller(hazard: Hazard, caller: Code) -> bool:
    if not hazard.origins or any(origin.source != "parameter" for origin in hazard.origins):
        return False
    passed = passed_at(hazard, caller, range(len(caller.function.rows)))
    return bool(passed) and not any(each.origins for each in passed)


def is_on_the_way(hazard: Hazard, others: Iterable[Hazard]) -> bool:
    size = len(hazard.subject)
    return any(other.subject[:size] == hazard.subject and len(other.subject) > size for other in others)


def earlier_use(hazard: Hazard) -> Hazard | None:
    """A use of the same value on every way here, which would have failed first."""
    return next(_other_uses(hazard, reversed(range(1, hazard.spot.row)), _always_runs_before), None)


def later_uses(hazard: Hazard) -> Iterator[Hazard]:
    """Uses of the same value further down the same block, which would fail next."""
    rows = range(hazard.spot.row + 1, len(hazard.spot.code.function.rows))
    return _other_uses(hazard, rows, _is_directly_in)


def _other_uses(hazard: Hazard, rows: Iterable[int], is_related: Callable[[Node, int], bool]) -> Iterator[Hazard]:
    code, operand = hazard.spot.code, hazard.operand.encode()
    assigned = re.compile(rb"(?:\w+,)*%s(?:[,.]\w+)*:?=" % re.escape(hazard.subject[0].encode()))
    for row in takewhile(lambda row: not assigned.match(code.function.rows[row]), rows):
        for operation in operations(code.function, {row}, hazard.failure) if operand in code.function.rows[row] else ():
            block = _running_block(operation, hazard) if compact(operation.operand) == hazard.operand else None
            if block and is_related(block, hazard.spot.row):
                yield hazard_of(code, operation, hazard.failure)


def _agrees(hazard: Hazard) -> bool:
    wanted = hazard.failure.member
    if hazard.failure.kind == "index" and not hazard.member[1:-1].isdigit():
        return True
    return wanted is None or wanted == hazard.member


def _suspicion(hazard: Hazard) -> float:
    found = hazard.origins
    if hazard.member == "*" or any(
        each.source == "unset" or (each.source == "failed" and not each.steps) for each in found
    ):
        return LIKELY
    if hazard.is_package:
        return 0
    if len(hazard.subject) == 1:
        declared = dict(parameters(parts(hazard.spot.code.function.syntax)[0])).get(hazard.operand)
        if declared and (
            _NEVER_NIL_PARAMETERS.search(text(declared)) or text(declared).endswith(("MetaData", "Context"))
        ):
            return 0
        if hazard.operand in ("d", "meta", "metadata"):
            return 0
    names = {each.steps[-1] for each in found if each.steps} | {hazard.subject[-1]}
    tested = b"|".join(re.escape(name.encode()) for name in names)
    scope = hazard.spot.code.source if any(name.startswith(".") for name in names) else hazard.spot.code.function.text
    return POSSIBLE if re.search(rb"(?:%s)(?:; \w+)? [!=]= nil" % tested, scope) else UNLIKELY


def _running_block(operation: Operation, hazard: Hazard) -> Node | None:
    """The statements that cannot all run unless the operation fails as the hazard does."""
    node = operation.node
    is_called = node.parent and node.parent.child_by_field_name("function") == node  # a method may accept nil
    if operation.member != hazard.member and (is_called or hazard.failure.kind != "nil_dereference"):
        return None
    while node.parent and node.type != "statement_list":
        if node.parent.type == "binary_expression" and node != node.parent.child_by_field_name("left"):
            return None
        if node == node.parent.child_by_field_name("alternative"):
            return None
        node = node.parent
    return node


def _always_runs_before(block: Node, row: int) -> bool:
    return block.end_point[0] >= row


def _is_directly_in(block: Node, row: int) -> bool:
    holding = [each for each in walk(block) if each.type == "statement_list" and each.start_point[0] <= row]
    return bool(holding) and all(each.parent and each.parent.end_point[0] <= row for each in holding[1:])


@lru_cache(maxsize=256)
def _origins(function: Function, row: int, failure: Failure, operand: str, member: str) -> frozenset[Origin]:
    if failure.kind == "concurrent_map":
        return frozenset([Origin("other", "locks", _locks_held(function, row))])
    same = _operations_of(function, row, failure, operand, member)
    if not same:  # the line is the same, but what it belongs to is not
        return frozenset([Origin("other")])
    return frozenset().union(*(origins(each.node, each.goal) for each in same if each.goal))


def _operations_of(function: Function, row: int, failure: Failure, operand: str, member: str) -> list[Operation]:
    on_row = operations(function, {row}, failure)
    return [each for each in on_row if (compact(each.operand), each.member) == (operand, member)]


def _locks_held(function: Function, row: int) -> Term:
    held: set[str] = set()
    above = b"\n".join(function.text.split(b"\n")[:row]).decode(errors="replace")
    for name, shared, action in _LOCKING.findall(above):
        if f"var {name} " in above:  # each call has its own, which keeps no other out
            continue
        modes = {f"{name} to read"} if shared else {f"{name} to read", f"{name} to write"}
        held = held | modes if action == "Lock" else held - modes
    return tuple(sorted(held))
