"""Whether an argument's validation lets a value through: True, False, or None where that cannot be told."""

from collections.abc import Callable, Iterable

from rules.fixes.schema.shape import all_hold
from rules.fixes.schema.values import Validator


def accepts(checks: Iterable[object], value: str) -> bool | None:
    """Every check must pass; None stands for no check."""
    return all_hold(_passes(check, value) for check in checks)


def _passes(check: object, value: str) -> bool | None:
    if check is None:
        return True
    if isinstance(check, list):
        return accepts(check, value)
    return VALIDATORS[check.name](check.arguments, value) if isinstance(check, Validator) else None


def _any(checks: list[object], value: str) -> bool | None:
    answers = {_passes(check, value) for check in checks}
    return True if True in answers else None if None in answers else False


def _one_of(allowed: list[object], value: str, ignore_case: bool = False) -> bool | None:
    spelled = str.lower if ignore_case else str
    if spelled(value) in (spelled(str(each)) for each in allowed if isinstance(each, str | int)):
        return True
    return False if all(isinstance(each, str | int) for each in allowed) else None


def _in_slice(arguments: list[object], value: str) -> bool | None:
    match arguments:
        case [list() as allowed, bool() as ignore_case]:
            return _one_of(allowed, value, ignore_case)
        case [list() as allowed]:
            return _one_of(allowed, value)
    return None


# By name, since providers wrap the SDK's functions in their own.
VALIDATORS: dict[str, Callable[[list[object], str], bool | None]] = {
    "StringInSlice": _in_slice,
    "IntInSlice": _in_slice,
    "OneOf": _one_of,
    "OneOfCaseInsensitive": lambda allowed, value: _one_of(allowed, value, ignore_case=True),
    "Any": _any,
    "All": accepts,
    "ToDiagFunc": accepts,
    "StringIsNotEmpty": lambda _, value: bool(value),
}
