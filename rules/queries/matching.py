"""How what was typed after a qualifier is compared with an issue's values. Each raises ValueError, worded for users."""

import operator
import re
from calendar import monthrange
from collections.abc import Callable
from datetime import date
from fnmatch import translate
from typing import Any

from rules.releases import is_version, version_key
from rules.suggestions import nearest

Test = Callable[[str], bool]
Matcher = Callable[[str], Test]

_COMPARISON = re.compile(r"(<=|>=|<|>|=)?(.*)", re.DOTALL)
_VERSION_SERIES = re.compile(r"v?(\d{1,6})(?:\.(\d{1,6})(?=\.[x*]))?(?:\.[x*]){0,2}", re.IGNORECASE | re.ASCII)
_DATE = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", re.ASCII)


def glob(typed: str) -> Test:
    """In any letter case, and only `*` is special: labels hold brackets and question marks."""
    pattern = re.compile(translate(re.sub(r"[\[?]", r"[\g<0>]", typed)), re.IGNORECASE)
    return lambda value: pattern.match(value) is not None


def one_of(*choices: str) -> Matcher:
    def matcher(typed: str) -> Test:
        for choice in choices:
            if choice.lower().replace("-", "_") == typed.lower().replace("-", "_"):
                return choice.__eq__
        guess = nearest(typed, choices)
        raise ValueError(f"Did you mean `{guess}`?" if guess else f"Use one of `{'`, `'.join(choices)}`.")

    return matcher


def versions(typed: str) -> Test:
    """`4` and `4.x` are a whole series, and so is `4.14` on its own; in a comparison that is 4.14.0."""
    return _ordered(f"{typed}.x" if re.fullmatch(r"v?\d+\.\d+", typed) else typed, _version_bounds, version_key)


def dates(typed: str) -> Test:
    return _ordered(typed, _date_bounds, str)


def numbers(typed: str) -> Test:
    return _ordered(typed, _number_bounds, int)


def _ordered(typed: str, bounds: Callable[[str], tuple[Any, Any]], key: Callable[[str], Any]) -> Test:
    """`X`, `<X`, `<=X`, `>X`, `>=X` or `X..Y`, where each of X and Y spans from its first to its last value."""
    if ".." in typed:
        first, last = typed.split("..", 1)
        wanted = [(sign, text) for sign, text in ((">=", first), ("<=", last)) if text not in ("", "*")]
    else:
        sign, text = _COMPARISON.findall(typed)[0]
        wanted = [(">=", text), ("<=", text)] if sign in ("", "=") else [(sign, text)]
    against = {"<": (operator.lt, 0), ">=": (operator.ge, 0), "<=": (operator.le, 1), ">": (operator.gt, 1)}
    limits = [(against[sign][0], bounds(text)[against[sign][1]]) for sign, text in wanted]
    return lambda value: all(compare(key(value), limit) for compare, limit in limits)


def _version_bounds(text: str) -> tuple[tuple[float, ...], tuple[float, ...]]:
    if series := _VERSION_SERIES.fullmatch(text):
        start = tuple(int(part) for part in series.groups() if part)
        return start, (*start, float("inf"))
    if not is_version(text):
        raise ValueError("Write a version, as in `4.14.0`, `4.x`, `<4.0` or `3.0..3.50`.")
    return version_key(text), version_key(text)


def _date_bounds(text: str) -> tuple[str, str]:
    parts = _DATE.fullmatch(text)
    try:
        year, month, day = (int(part) if part else None for part in parts.groups()) if parts else (0, None, None)
        first = date(year or 0, 1 if month is None else month, 1 if day is None else day)
    except ValueError:
        raise ValueError("Write a date, as in `2025-03-31`, `>=2025-03` or `2024..2025`.") from None
    last = date(first.year, month or 12, day or monthrange(first.year, month or 12)[1])
    return first.isoformat(), last.isoformat()


def _number_bounds(text: str) -> tuple[int, int]:
    if not re.fullmatch(r"#?[0-9]{1,15}", text):
        raise ValueError("Write a number, as in `10`, `>=10` or `5..20`.")
    return int(text.lstrip("#")), int(text.lstrip("#"))
