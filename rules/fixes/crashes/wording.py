"""What a comment says of a hazard. Each phrase follows a subject: "It", or the name of another function."""

from typing import NamedTuple

from rules.fixes.crashes.hazards import Hazard
from rules.fixes.crashes.trails import Status


class _Phrases(NamedTuple):
    use: str
    guard: str = "checks `{operand}` first"


_NOT_NIL = "makes sure that `{operand}` is not nil"
_BY_FAILURE = {
    "nil_dereference": _Phrases("dereferences `{operand}`", _NOT_NIL),
    "type_assertion": _Phrases("assumes that `{operand}` is of type `{member}`"),
    "index": _Phrases("indexes `{operand}`", "makes sure that `{operand}` has that element"),
    "nil_map": _Phrases("writes to the map `{operand}`", _NOT_NIL),
    "concurrent_map": _Phrases("uses the map `{operand}`", "takes a lock before it uses `{operand}`"),
    "call": _Phrases("calls `{member}`"),
    "argument": _Phrases("passes `{operand}` to `{member}`"),
}
_BY_STATUS: dict[Status, str] = {
    "guarded": "now {guard}",
    "handled": "no longer goes on when it could not get `{operand}`",
    "gone": "no longer {use} there",
    "rewritten": "was replaced by code that no longer {use}",
    "narrowed": "now avoids one of the ways in which `{operand}` could cause this",
    "open": "now gets `{operand}` another way",
}


def use_of(hazard: Hazard) -> str:
    return _BY_FAILURE[hazard.failure.kind].use.format(operand=hazard.expression, member=hazard.member)


def change_to(hazard: Hazard, how: Status) -> str:
    guard = _BY_FAILURE[hazard.failure.kind].guard.format(operand=hazard.expression)
    return _BY_STATUS[how].format(operand=hazard.expression, use=use_of(hazard), guard=guard)
