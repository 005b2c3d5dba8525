"""One repository's stored issues, triaged against each other through this replica's search index."""

import hashlib
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import tee

import structlog
from msgspec import json

from bot.common.batches import batches
from bot.store.corrections import load_corrections
from bot.store.database import Database
from bot.store.issues import known_since, load_cases, save_readings, save_triages
from bot.store.repositories import get_repository
from bot.triage.pipeline import Pipeline
from bot.triage.search.index import IssueIndex
from rules.duplicates.known import KnownIssue
from rules.duplicates.matches import Duplicates
from rules.issue import Case, Issue, LinkedLog
from rules.label import Conventions
from rules.reading.links import log_links
from rules.triage import Reading, Triage

ALL_TRIAGED = "all-triaged"  # a file in the repository's cache

log = structlog.get_logger()


class StoredIssues:
    """Blocking and safe to share between threads. It outlives pipelines, which are replaced at each fetch."""

    def __init__(self, database: Database, repository_id: int) -> None:
        self._database = database
        self.repository_id = repository_id
        self._index = IssueIndex()
        self._revision = 0
        self._lock = threading.Lock()

    def triage(self, pipeline: Pipeline, issue: Issue, logs: Sequence[LinkedLog] = ()) -> Triage:
        """Stores one issue and its triage. It is committed before the search, so that reports racing it find it."""
        readings = list(self._store(pipeline, self._cases([issue], logs)))
        [(_, triage)] = self.conclude(pipeline, readings)
        return triage

    def record(self, pipeline: Pipeline, issues: Iterable[Issue]) -> Iterator[Reading]:
        """Stores issues and makes them searchable, as the result is consumed."""
        return self._store(pipeline, (case for batch in batches(issues) for case in self._cases(batch)))

    def reread(self, pipeline: Pipeline, numbers: Iterable[int]) -> Iterator[Reading]:
        """`record`, for issues as they are stored. Those stored without their text are passed over."""
        return self.record(pipeline, (case.issue for batch in batches(numbers) for case in self._stored(batch)))

    def conclude(self, pipeline: Pipeline, readings: Iterable[Reading]) -> Iterator[tuple[Issue, Triage]]:
        """Triages recorded issues and stores the triages, as the result is consumed."""
        ahead, behind = tee(readings)
        triages = pipeline.conclude(self._caught_up(ahead), self._search, self._conventions())
        for batch in batches(zip((reading.case.issue for reading in behind), triages, strict=True)):
            for issue, triage in batch:
                if triage.fix.problem:
                    log.warning("history_unreadable", issue=issue.number, reason=triage.fix.problem)
            with self._database.writing() as connection:
                save_triages(connection, self.repository_id, batch)
            yield from batch

    def note_all_triaged(self, pipeline: Pipeline) -> None:
        """Records that every open issue has just been triaged, so that the next sweep need not do it again."""
        pipeline.snapshot.cache.mkdir(parents=True, exist_ok=True, mode=0o700)
        (pipeline.snapshot.cache / ALL_TRIAGED).write_bytes(self._fingerprint(pipeline))

    def is_all_triaged(self, pipeline: Pipeline) -> bool:
        """Whether nothing that a triage depends on has changed since `note_all_triaged`."""
        noted = pipeline.snapshot.cache / ALL_TRIAGED
        return noted.is_file() and noted.read_bytes() == self._fingerprint(pipeline)

    def by_subject(self, numbers: Iterable[int]) -> list[int]:
        """Recorded issues, in the order that is quickest to conclude.

        Those on one resource read the same history. Crashes read other things than the rest, so they go apart.
        """

        def place(number: int) -> tuple[object, ...]:
            known = self._index.get(number)
            return (known.crashed, known.subjects[:1], known.crash_place or "", known.kind or "") if known else ()

        self.catch_up()
        with self._lock:
            return sorted(numbers, key=place)

    def preview(self, pipeline: Pipeline, issue: Issue) -> Triage:
        """Triages a report against the stored issues, and stores nothing."""
        [triage] = pipeline.conclude(self._caught_up(pipeline.read([Case(issue)])), self._search, self._conventions())
        return triage

    def triage_of_original(self, pipeline: Pipeline, number: int, fetched: Issue | None = None) -> Triage | None:
        """A fresh triage of an issue that others duplicate, which is not stored. None when its text is not at hand."""
        if not (cases := self._cases([fetched]) if fetched else self._stored([number])):
            return None
        return next(pipeline.conclude(self._caught_up(pipeline.read(cases)), self._search, self._conventions()))

    def same_crash(self, number: int) -> list[int]:
        """The other reports of this issue's crash, whose triage can change when its own does."""
        self.catch_up()
        with self._lock:
            known = self._index.get(number)
            return [other for other in self._index.same_crash(known) if other != number] if known else []

    def catch_up(self) -> None:
        with self._lock, self._database.reading() as connection:
            newest = self._revision
            for revision, number, known in known_since(connection, self.repository_id, self._revision):
                newest = revision
                if known:
                    self._index.add(known)
                else:
                    self._index.remove(number)
            self._revision = newest

    def _fingerprint(self, pipeline: Pipeline) -> bytes:
        """The repository's row has its labels, and a count that rises with every change to its issues."""
        with self._database.reading() as connection:
            repository = get_repository(connection, self.repository_id)
        return hashlib.sha256(json.encode((pipeline.fingerprint, repository))).digest()

    def _caught_up(self, readings: Iterable[Reading]) -> Iterator[Reading]:
        for batch in batches(readings):
            self.catch_up()
            yield from batch

    def _search(self, known: KnownIssue) -> Duplicates:
        with self._lock:
            return self._index.duplicates(known, below=known.number)

    def _store(self, pipeline: Pipeline, cases: Iterable[Case]) -> Iterator[Reading]:
        for batch in batches(pipeline.read(cases)):
            with self._database.writing() as connection:
                save_readings(connection, self.repository_id, batch)
            yield from batch

    def _stored(self, numbers: list[int]) -> list[Case]:
        with self._database.reading() as connection:
            cases = load_cases(connection, self.repository_id, numbers)
        return [cases[number] for number in numbers if number in cases and not cases[number].issue.redacted]

    def _cases(self, issues: list[Issue], fetched: Sequence[LinkedLog] = ()) -> list[Case]:
        """Joins issues to their corrections, and to the logs that were read before where none was read now."""
        numbered = {issue.number: issue for issue in issues if issue.number is not None}
        links = {number: found for number, issue in numbered.items() if (found := log_links(issue))}
        with self._database.reading() as connection:
            corrections = load_corrections(connection, self.repository_id, numbered)
        kept = {case.issue.number: case.logs for case in (self._stored(list(links)) if links else ())}
        cases = []
        for number, issue in numbered.items():
            by_url = {log.url: log for log in sorted((*kept.get(number, ()), *fetched), key=lambda log: bool(log.text))}
            logs = tuple(by_url[link.url] for link in links.get(number, ()) if link.url in by_url)
            cases.append(Case(issue, logs, corrections[number]))
        return cases

    def _conventions(self) -> Conventions:
        with self._database.reading() as connection:
            repository = get_repository(connection, self.repository_id)
        return repository.conventions if repository else Conventions()
