"""The operations on a crashing line that could be the one that failed, and how likely each is."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import product, takewhile
from threading import Lock

from cachetools import LRUCache, cached
from msgspec import Struct
from msgspec.structs import replace
from tree_sitter import Node

from rules.fixes.crashes.flow.access_paths import AccessPath, access_path, arguments, keys_in
from rules.fixes.crashes.flow.origins import origins, parameters
from rules.fixes.crashes.flow.predicates import Predicate
from rules.fixes.crashes.flow.state import Origin
from rules.fixes.crashes.function_history import CodeLine
from rules.fixes.crashes.operations import Failure, Operation, operations, statement_rows
from rules.source.declarations import Declaration
from rules.source.dialects import panics
from rules.source.syntax import compact, parts, text, walk

# How likely an operand is to have been the bad one. Only the order matters.
UNLIKELY = 1.0  # it may not even be a pointer
POSSIBLE = 2.0  # the provider tests it for nil somewhere
LIKELY = 3.0
ON_THE_WAY = 0.5  # taken off `a.b` beside `a.b.c`: the nearer the root, the more other lines would have failed first

_LOCKING = re.compile(r"^\s*([\w.]+)\.(R?)(Lock|Unlock)\(\)", re.MULTILINE)
_NEVER_NIL_TYPE = panics.in_any("never_nil_types")
_NEVER_NIL_NAME = panics.in_any("never_nil_names")
_NEVER_NIL_MEMBER = panics.in_any("never_nil_members")
_TESTS_FOR_ERROR = panics.in_any("error_tests")
_READS_VALUE = panics.in_any("value_readers")
_CONSTANT_PREFIX = re.compile(r"^(?:[Ff]ield|[Ss]chema|[Aa]ttr|[Kk]ey|Root)(?=[A-Z])")


class Hazard(Struct, frozen=True):
    """An operation, by its text, so that it can be carried over edits without parsing them."""

    place: CodeLine
    failure: Failure
    operand: str
    member: str
    subject: AccessPath
    expression: str  # as the source has it, for people

    @property
    def origins(self) -> frozenset[Origin]:
        """Where a bad value can come from. Empty when the operation is guarded."""
        return _origins(self.place.function, self.place.row, self.failure, self.operand, self.member)

    @property
    def is_understood(self) -> bool:
        """Whether flow analysis would see a fix. Of most calls it knows only that they panic."""
        if self.failure.kind == "concurrent_map":  # under a lock, the fault is at some other line
            return not any(origin.steps for origin in self.origins)
        if self.failure.kind == "call":
            return self.failure.predicate is not None and any(
                each.source not in ("parameter", "other") for each in self.origins
            )
        return True

    @property
    def is_never_nil(self) -> bool:
        """What Terraform's SDK supplies, or a package: `http.StatusOK` only looks like a dereference."""
        is_selector = self.failure.kind == "nil_dereference" and self.member != "*"
        root, steps = self.subject[0], self.subject[1:]
        is_imported = not steps or (root in self.place.function.file.imports and not self.operand.endswith(")"))
        return is_selector and ((is_imported and self.origins == {Origin("other", root, steps)}) or _is_supplied(self))


def hazards_in(function: Declaration, rows: Iterable[int], failure: Failure) -> list[Hazard]:
    return list(dict.fromkeys(hazard_of(function, each, failure) for each in operations(function, set(rows), failure)))


def hazard_of(function: Declaration, operation: Operation, failure: Failure) -> Hazard:
    shown = " ".join(text(operation.operand).split())
    place = CodeLine(function, operation.row)
    return Hazard(place, failure, compact(operation.operand), operation.member, access_path(operation.operand), shown)


def matching(place: CodeLine, failure: Failure) -> list[Hazard]:
    """The operations at a frame's line that agree with what the trace says of them."""
    for rows in ([place.row], statement_rows(place.function, place.row)):
        if found := [each for each in hazards_in(place.function, rows, failure) if _agrees(each)]:
            return found
    return []


def suspects(place: CodeLine, failure: Failure) -> dict[Hazard, float]:
    exposed = [each for each in matching(place, failure) if each.origins]
    if not exposed and failure.found == "nil" and not failure.is_null:
        return suspects(place, replace(failure, is_null=True))
    if failure.kind != "nil_dereference":
        return dict.fromkeys(exposed, UNLIKELY if failure.kind == "argument" else LIKELY)
    weights = {each: weight for each in exposed if (weight := _suspicion(each))}
    weights = {each: weight for each, weight in weights.items() if not earlier_use(each)} or weights
    return {each: weight - ON_THE_WAY * is_on_the_way(each, weights) for each, weight in weights.items()}


def goal_of(hazard: Hazard) -> Predicate | None:
    same = _operations_of(hazard.place.function, hazard.place.row, hazard.failure, hazard.operand, hazard.member)
    return same[0].goal if same else None


def passed_at(hazard: Hazard, caller: Declaration, rows: Iterable[int]) -> list[Hazard]:
    """The arguments through which a caller could hand the hazard a bad value."""
    function = hazard.place.function
    if not (goal := goal_of(hazard)):
        return []
    calls = [each for each in operations(caller, set(rows), Failure("call")) if each.member == function.short_name]
    passed = []
    for origin, call in product(sorted(hazard.origins), calls):
        if origin.source != "parameter":
            continue
        if origin.name == "receiver":
            passed.append(hazard_of(caller, call, Failure("call", predicate=goal.about(origin.steps))))
        for argument in arguments(call.node)[int(origin.name) :][:1] if origin.name.isdigit() else ():
            passed.append(
                hazard_of(
                    caller, call._replace(operand=argument), Failure("argument", predicate=goal.about(origin.steps))
                )
            )
    return passed


def guarded_by_caller(hazard: Hazard, caller: Declaration) -> bool:
    if not hazard.origins or any(origin.source != "parameter" for origin in hazard.origins):
        return False
    passed = passed_at(hazard, caller, range(len(caller.rows)))
    return bool(passed) and not any(each.origins for each in passed)


def parameter_name(function: Declaration, origin: Origin) -> str:
    """The receiver or parameter that an origin starts from."""
    if origin.name == "receiver":
        receiver = parts(function.node.child_by_field_name("receiver"))
        return text(receiver[0].child_by_field_name("name")) if receiver else ""
    names = [name for name, _ in parameters(function.node)]
    return names[int(origin.name)] if origin.name.isdigit() and int(origin.name) < len(names) else ""


def is_on_the_way(hazard: Hazard, others: Iterable[Hazard]) -> bool:
    size = len(hazard.subject)
    return any(other.subject[:size] == hazard.subject and len(other.subject) > size for other in others)


def earlier_use(hazard: Hazard) -> Hazard | None:
    """A use of the same value on every way here, which would have failed first."""
    return next(_other_uses(hazard, reversed(range(1, hazard.place.row)), _always_runs_before), None)


def later_uses(hazard: Hazard) -> Iterator[Hazard]:
    """Uses of the same value further down the same block, which would fail next."""
    rows = range(hazard.place.row + 1, len(hazard.place.function.rows))
    return _other_uses(hazard, rows, _is_directly_in)


def _other_uses(hazard: Hazard, rows: Iterable[int], is_related: Callable[[Node, int], bool]) -> Iterator[Hazard]:
    function, operand = hazard.place.function, hazard.operand.encode()
    assigned = re.compile(rb"(?:\w+,)*%s(?:[,.]\w+)*:?=" % re.escape(hazard.subject[0].encode()))
    for row in takewhile(lambda row: not assigned.match(function.rows[row]), rows):
        for operation in operations(function, {row}, hazard.failure) if operand in function.rows[row] else ():
            block = _running_block(operation, hazard) if compact(operation.operand) == hazard.operand else None
            if block and is_related(block, hazard.place.row):
                yield hazard_of(function, operation, hazard.failure)


def _agrees(hazard: Hazard) -> bool:
    wanted = hazard.failure.member
    if hazard.failure.kind == "index" and not hazard.member[1:-1].isdigit():
        return True
    if wanted is None and hazard.failure.kind == "call" and hazard.failure.predicate:
        return _READS_VALUE.fullmatch(hazard.member) is not None
    return wanted is None or wanted == hazard.member


def _suspicion(hazard: Hazard) -> float:
    found = hazard.origins
    if _TESTS_FOR_ERROR.fullmatch(hazard.member[1:]):  # diagnostics are a slice, whose methods accept nil
        return 0
    if hazard.member == "*" or any(each.is_missing for each in found):
        return LIKELY
    if hazard.is_never_nil:
        return 0
    names = {each.steps[-1] for each in found if each.steps} | {hazard.subject[-1]}
    tested = b"|".join(rb"\b" * name[0].isalpha() + re.escape(name.encode()) for name in names)
    scope = (
        hazard.place.function.file.content
        if any(name.startswith(".") for name in names)
        else hazard.place.function.text
    )
    return POSSIBLE if re.search(rb"(?:%s)(?:; \w+)? [!=]= nil" % tested, scope) else UNLIKELY


def _is_supplied(hazard: Hazard) -> bool:
    """Whether Terraform's SDK provides the operand: a request, its plan, or the receiver of a method that takes one."""
    function, (root, *steps) = hazard.place.function, hazard.subject
    types = {name: text(kind).lstrip("*") for name, kind in parameters(function.node)}
    if steps:
        return _NEVER_NIL_MEMBER.fullmatch(types.get(root, "") + "".join(steps)) is not None
    if hazard.origins == {Origin("parameter", "receiver")}:
        return any(kind.endswith("Request") and _NEVER_NIL_TYPE.fullmatch(kind) for kind in types.values())
    return bool(_NEVER_NIL_NAME.fullmatch(root) or _NEVER_NIL_TYPE.fullmatch(types.get(root, "")))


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


# Kept by text, which no clone can outdate, and which does not hold on to the whole file.
@cached(LRUCache(512), key=lambda function, *rest: (function.text, *rest), lock=Lock())
def _origins(function: Declaration, row: int, failure: Failure, operand: str, member: str) -> frozenset[Origin]:
    if failure.kind == "concurrent_map":
        return frozenset([Origin("other", "locks", _locks_held(function, row))])
    same = _operations_of(function, row, failure, operand, member)
    if not same:  # the line is the same, but what it belongs to is not
        return frozenset([Origin("other")])
    return frozenset().union(*(origins(each.node, each.goal) for each in same if each.goal))


def _operations_of(function: Declaration, row: int, failure: Failure, operand: str, member: str) -> list[Operation]:
    on_row = operations(function, {row}, failure)
    return [each for each in on_row if (compact(each.operand), each.member) == (operand, member)]


def _locks_held(function: Declaration, row: int) -> AccessPath:
    held: set[str] = set()
    above = b"\n".join(function.text.split(b"\n")[:row]).decode(errors="replace")
    for name, shared, action in _LOCKING.findall(above):
        if f"var {name} " in above:  # each call has its own, which keeps no other out
            continue
        modes = {f"{name} to read"} if shared else {f"{name} to read", f"{name} to write"}
        held = held | modes if action == "Lock" else held - modes
    return tuple(sorted(held))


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
    """Whether a hazard at the head is the one that was closed, and not a namesake that was mistaken for it."""
    return has_same_source(start, last) if names_of(start) and names_of(last) else is_same_value(start, last)


def _reads_every_key(loop: Hazard, single: Hazard) -> bool:
    """`m[key]` in a loop over keys stands for the `m["name"]` that it replaced."""
    key = loop.subject[-1].strip("[]")
    if loop.subject[:-1] != single.subject[:-1] or not keys_in(single.subject[-1:]) or loop.subject[-1] == key:
        return False
    return f", {key} := range ".encode() in loop.place.function.text


def _last_name(origin: Origin) -> str | None:
    """With a `[]` when the value is an element of what has the name."""
    named = [step for step in origin.steps if keys_in((step,)) or (step[0] == "." and step[-1] != ")")]
    name = named[-1] if named else origin.name if origin.source in ("result", "failed") else None
    is_element = origin.steps and origin.steps[-1].startswith("[") and origin.steps[-1] != name
    return name and plain_name(name) + ("[]" if is_element else "")
