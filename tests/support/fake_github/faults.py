"""Faults that a test injects."""

import random
import re
from dataclasses import dataclass

KINDS = {
    "error": "answers `status` with an HTML page, and does nothing",
    "error_after": "does what was asked, then answers `status`",
    "drop_after": "does what was asked, then closes the connection",
    "delay": "waits `seconds`, then does what was asked",
    "delay_after": "does what was asked, then waits `seconds` to answer",
    "primary_limit": "answers that the hour's budget is spent until `seconds` from now",
    "secondary_limit": "answers 403, or `status`, with a retry-after of `seconds` unless that is None",
}


@dataclass
class Fault:
    kind: str
    method: str | None
    path: str
    times: int | None
    chance: float
    skip: int
    status: int | None
    seconds: float | None
    fired: int = 0


class Faults:
    def __init__(self, seed):
        self._random = random.Random(seed)
        self._faults = []

    def add(self, kind, method=None, path="", *, times=1, chance=1.0, skip=0, status=None, seconds=1):
        """`path` is a pattern. The first `skip` matching requests pass; `times=None` never runs out."""
        assert kind in KINDS, f"{kind} is none of {list(KINDS)}"
        self._faults.append(Fault(kind, method, path, times, chance, skip, status, seconds))
        return self._faults[-1]

    def clear(self):
        self._faults = []

    def draw(self, method, path):
        for fault in self._faults:
            if fault.method not in (None, method) or fault.fired == fault.times or not re.search(fault.path, path):
                continue
            if fault.skip:
                fault.skip -= 1
            elif self._random.random() < fault.chance:
                fault.fired += 1
                return fault
        return None
