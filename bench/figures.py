"""What a benchmark reports, and the one table in which all of it is printed."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from typing import ParamSpec

from msgspec import Struct

from rules.tables import Table

P = ParamSpec("P")

MAX_GROWTH = 12  # of the time, for ten times the work


class Figure(Struct, frozen=True):
    what: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def target(self) -> str | None:
        if self.at_most is not None:
            return f"≤ {self.at_most:g} {self.unit}"
        return None if self.at_least is None else f"≥ {self.at_least:g} {self.unit}"

    @property
    def outcome(self) -> str | None:
        over = self.at_most is not None and self.value > self.at_most
        under = self.at_least is not None and self.value < self.at_least
        return self.target and ("MISSED" if over or under else "met")


def figure_table(figures: Iterable[Figure]) -> Table:
    rows = [(each.what, f"{_rounded(each.value)} {each.unit}", each.target, each.outcome) for each in figures]
    return Table(("path", "figure", "target", "outcome"), rows)


def growth(what: str, seconds: Sequence[float], memory: Sequence[float]) -> list[Figure]:
    """Each pair is for a tenth of the work, then for all of it."""
    return [
        Figure(f"ten times {what}: time", seconds[1] / seconds[0], "times", at_most=MAX_GROWTH),
        Figure(f"ten times {what}: memory", memory[1] / memory[0], "times", at_most=10),
    ]


def milliseconds(function: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> float:
    started = time.perf_counter()
    function(*args, **kwargs)
    return (time.perf_counter() - started) * 1000


def percentile(values: Sequence[float], percent: int) -> float:
    """By nearest rank, so it is a value that was measured."""
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
