"""The operators and library functions that schema code uses. Each gives UNKNOWN for what it cannot tell."""

from collections.abc import Callable

from rules.fixes.schema.values import UNKNOWN, Table


def _equal(left: object, right: object) -> object:
    return UNKNOWN if UNKNOWN in (left, right) else left == right


def _unequal(left: object, right: object) -> object:
    return UNKNOWN if UNKNOWN in (left, right) else left != right


def _decided_by(decisive: bool) -> Callable[[object, object], object]:
    def operation(left: object, right: object) -> object:
        if left is decisive or right is decisive:
            return decisive
        return not decisive if isinstance(left, bool) and isinstance(right, bool) else UNKNOWN

    return operation


def _itself(arguments: list[object]) -> object:
    return arguments[0] if len(arguments) == 1 else UNKNOWN


def _append(arguments: list[object]) -> object:
    return [*arguments[0], *arguments[1:]] if arguments and isinstance(arguments[0], list) else UNKNOWN


def _length(arguments: list[object]) -> object:
    match arguments:
        case [list() | str() as sized]:
            return len(sized)
        case [None]:
            return 0
    return UNKNOWN


def _delete(arguments: list[object]) -> object:
    match arguments:
        case [Table() as table, str() as key]:
            table.entries.pop(key, None)
    return None


def _copy(arguments: list[object]) -> object:
    match arguments:
        case [Table() as target, Table() as source]:
            target.entries |= source.entries
            target.complete &= source.complete
        case [Table() as target, _]:
            target.complete = False
    return None


def _equal_fold(arguments: list[object]) -> object:
    match arguments:
        case [str() as left, str() as right]:
            return left.lower() == right.lower()
    return UNKNOWN


OPERATORS: dict[str, Callable[[object, object], object]] = {
    "==": _equal,
    "!=": _unequal,
    "&&": _decided_by(False),
    "||": _decided_by(True),
    ">": lambda left, right: left > right if isinstance(left, int) and isinstance(right, int) else UNKNOWN,
    "+": lambda left, right: left + right if isinstance(left, str) and isinstance(right, str) else UNKNOWN,
}

BUILTINS: dict[str, Callable[[list[object]], object]] = {
    "string": _itself,
    "int": _itself,
    "pointer.To": _itself,
    "pointer.From": _itself,
    "append": _append,
    "len": _length,
    "delete": _delete,
    "maps.Copy": _copy,
    "strings.EqualFold": _equal_fold,
    "os.Getenv": lambda _: "",  # a next major's features are switched on by a variable that users do not set
}
