"""How what was typed after a qualifier is compared with an issue's values. Each raises ValueError, worded for users."""

import math
import re
from calendar import monthrange
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from fnmatch import translate
from typing import Any

from msgspec import Struct

from rules.releases import is_version, version_key
from rules.suggestions import meant

Test = Callable[[str], bool]
Matcher = Callable[[str], Test]

_COMPARISON = re.compile(r"(<=|>=|=<|=>|<|>|!=|==?|~>)?\s*(.*)", re.DOTALL)
_VERSION_SERIES = re.compile(r"v?(\d{1,6})(?:\.(\d{1,6})(?=\.[x*]))?(?:\.[x*]){0,2}", re.IGNORECASE | re.ASCII)
_DATE = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", re.ASCII)
_COMMIT = re.compile(r"[0-9a-f]{7,40}", re.IGNORECASE | re.ASCII)


class Names(Struct, frozen=True):
    """Matches names in any letter case. Only `*` is special, since labels hold brackets and question marks."""

    spellings: Callable[[str], Iterable[str]] = lambda name: (name,)  # the ways in which a value may be typed
    ignored: str = ""  # a pattern for what people put around a name, such as the `@` of a login

    def __call__(self, typed: str) -> Test:
        glob = re.sub(r"[\[?]", r"[\g<0>]", re.sub(self.ignored, "", typed, flags=re.IGNORECASE))
        pattern = re.compile(translate(glob), re.IGNORECASE)
        return lambda value: any(map(pattern.match, self.spellings(value)))


class OneOf(Struct, frozen=True):
    choices: tuple[str, ...]
    synonyms: tuple[tuple[str, str], ...] = ()  # other words for a choice, which are suggested and not accepted

    def __call__(self, typed: str) -> Test:
        return choose(typed, self.choices, dict(self.synonyms)).__eq__


def choose(typed: str, choices: Sequence[str], synonyms: Mapping[str, str] | None = None) -> str:
    """The choice as it is listed. Letter case, `-`, `_` and a space make no difference."""
    for choice in choices:
        if _plain(choice) == _plain(typed):
            return choice
    guess = (synonyms or {}).get(_plain(typed)) or meant(typed, choices)
    raise ValueError(f"Did you mean `{guess}`?" if guess else f"Use one of `{'`, `'.join(choices)}`.")


def _plain(word: str) -> str:
    return re.sub("[_ ]", "-", word.lower())


class Interval(Struct, frozen=True):
    """The values from `low` to `high`. An end is (value, -1 | 0 | 1), for just below it, at it, or just above it."""

    key: Callable[[str], Any]
    low: tuple[Any, int] | None = None
    high: tuple[Any, int] | None = None
    is_comparison: bool = False  # written with `<`, `>` or `~>`, so that a neighbouring comparison narrows it
    is_excluded: bool = False  # written with `!=`

    def __call__(self, value: str) -> bool:
        at = self.key(value), 0
        return (not self.low or self.low <= at) and (not self.high or at <= self.high)

    def narrowed(self, other: "Interval") -> "Interval | None":
        """None unless both are comparisons and some value meets both."""
        low = max(filter(None, (self.low, other.low)), default=None)
        high = min(filter(None, (self.high, other.high)), default=None)
        overlap = self.is_comparison and other.is_comparison and (not low or not high or low <= high)
        return Interval(self.key, low, high, is_comparison=True) if overlap else None


class Ordered(Struct, frozen=True):
    """Matches `X`, `<X`, `<=X`, `>X`, `>=X`, `!=X` and `X..Y`. Each of X and Y spans from a first to a last value."""

    span: Callable[[str], tuple[Any, Any]]
    key: Callable[[str], Any]

    def __call__(self, typed: str) -> Interval:
        if ".." in typed:
            first, last = (None if text in ("", "*") else self.span(text) for text in typed.split("..", 1))
            if first and last and first[0] > last[1]:
                raise ValueError("Write the lower end first.")
            return Interval(self.key, first and (first[0], 0), last and (last[1], 0))
        sign, text = _COMPARISON.findall(typed)[0]
        if self.key is version_key and sign == "~>":
            return Interval(self.key, (self.span(text)[0], 0), (self.span(_series_of(text))[1], 0), is_comparison=True)
        if self.key is version_key and sign in ("", "!=") and re.fullmatch(r"v?\d+\.\d+", text):
            text += ".x"  # on its own, `4.14` is the series; in a comparison it is 4.14.0, as in Terraform
        start, end = self.span(typed if sign == "~>" else text)
        if "<" in sign:
            return Interval(self.key, high=(end, 0) if "=" in sign else (start, -1), is_comparison=True)
        if ">" in sign:
            return Interval(self.key, low=(start, 0) if "=" in sign else (end, 1), is_comparison=True)
        return Interval(self.key, (start, 0), (end, 0), is_excluded=sign == "!=")


def any_of(tests: Iterable[Test]) -> Test:
    """What a comma means: either. But `>=3.0,<4.0` is one range, as in Terraform, and `!=` holds for the whole list."""
    wanted: list[Test] = []
    excluded: list[Test] = []
    for test in tests:
        last = wanted[-1] if wanted else None
        if isinstance(test, Interval) and test.is_excluded:
            excluded.append(test)
        elif isinstance(test, Interval) and isinstance(last, Interval) and (both := last.narrowed(test)):
            wanted[-1] = both
        else:
            wanted.append(test)
    if len(wanted) == 1 and not excluded:
        return wanted[0]
    return lambda value: (not wanted or any(test(value) for test in wanted)) and not any(it(value) for it in excluded)


def _series_of(version: str) -> str:
    """What Terraform's `~>` stays within: only the last number that is written may rise."""
    numbers = re.findall(r"\d+", version.partition("-")[0])
    return ".".join(numbers[:-1] or numbers) + ".x"


def _version_span(text: str) -> tuple[tuple[float, ...], tuple[float, ...]]:
    if series := _VERSION_SERIES.fullmatch(text):
        start = tuple(int(part) for part in series.groups() if part)
        return start, (*start, float("inf"))
    if not is_version(text):
        raise ValueError("Write a version, as in `4.14.0`, `4.x`, `<4.0` or `>=3.0,<3.50`.")
    return version_key(text), version_key(text)


def _date_span(text: str) -> tuple[str, str]:
    parts = _DATE.fullmatch(text)
    try:
        year, month, day = (int(part) if part else None for part in parts.groups()) if parts else (0, None, None)
        first = date(year or 0, 1 if month is None else month, 1 if day is None else day)
    except ValueError:
        raise ValueError("Write a date, as in `2025-03-31`, `>=2025-03` or `2024..2025`.") from None
    last = date(first.year, month or 12, day or monthrange(first.year, month or 12)[1])
    return first.isoformat(), last.isoformat()


def _number_span(text: str) -> tuple[int, int]:
    if not re.fullmatch(r"#?[0-9]{1,15}", text):
        raise ValueError("Write a number, as in `10`, `>=10` or `5..20`.")
    return int(text.lstrip("#")), int(text.lstrip("#"))


VERSIONS = Ordered(_version_span, version_key)
DATES = Ordered(_date_span, str)
NUMBERS = Ordered(_number_span, int)


def changes(typed: str) -> Test:
    """Matches a pull request by its number, or a commit by the start of its id."""
    if _COMMIT.fullmatch(typed):
        return lambda value: value.startswith(typed.lower())
    # A commit has no number, and NaN meets no comparison.
    return Ordered(_number_span, lambda value: math.nan if _COMMIT.fullmatch(value) else int(value))(typed)
