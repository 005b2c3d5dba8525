"""The one way from an issue to its triage: read it, look for duplicates, conclude."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from msgspec import msgpack

from bot.triage.answers import code_fingerprint
from bot.triage.pool import AnalystPool
from bot.triage.snapshot import Snapshot
from rules.duplicates.known import KnownIssue
from rules.duplicates.matches import Duplicates
from rules.fixes.verdict import Question
from rules.issue import Case
from rules.label import Conventions
from rules.triage import Reading, Triage

Search = Callable[[KnownIssue], Duplicates]


class Pipeline:
    """For one snapshot of a provider. Between `read` and `conclude` the caller makes the issue searchable."""

    def __init__(self, pool: AnalystPool, snapshot: Snapshot, pushed_at: float | None = None) -> None:
        self._pool = pool
        self.snapshot = snapshot
        self.provider = pool.provider(snapshot)
        self._is_behind = snapshot.fetched_at is not None and not snapshot.is_current(pushed_at)

    @cached_property
    def fingerprint(self) -> str:
        """Of all that a triage depends on besides the tracker: the rules, the source and the settings."""
        snapshot = self.snapshot
        parts = (
            code_fingerprint(),
            snapshot.repository,
            snapshot.web_url,
            snapshot.state,
            snapshot.as_opened,
            self._is_behind,
        )
        return hashlib.sha256(msgpack.encode((parts, self.provider.settings))).hexdigest()[:20]

    def read(self, cases: Iterable[Case]) -> Iterator[Reading]:
        return self._pool.read(self.snapshot, cases)

    def conclude(self, readings: Iterable[Reading], search: Search, conventions: Conventions) -> Iterator[Triage]:
        questions = (
            Question(
                issue=reading.case.issue,
                report=reading.report,
                corrections=reading.case.corrections,
                duplicates=search(reading.known),
                clone_is_behind=self._is_behind,
            )
            for reading in readings
        )
        return self._pool.conclude(self.snapshot, questions, conventions)
