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
    """For one state of one provider's source. Between `read` and `conclude` the caller makes the issue searchable."""

    def __init__(self, pool: AnalystPool, source: Snapshot, pushed_at: float | None = None) -> None:
        self._pool = pool
        self.source = source
        self.provider = pool.provider(source)
        self._is_behind = source.fetched_at is not None and not source.is_current(pushed_at)

    @cached_property
    def fingerprint(self) -> str:
        """Of all that a triage depends on besides the tracker: the rules, the source and the settings."""
        source = self.source
        parts = code_fingerprint(), source.repository, source.web_url, source.state, source.as_opened, self._is_behind
        return hashlib.sha256(msgpack.encode((parts, self.provider.settings))).hexdigest()[:20]

    def read(self, cases: Iterable[Case]) -> Iterator[Reading]:
        return self._pool.read(self.source, cases)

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
        return self._pool.conclude(self.source, questions, conventions)
