"""The two halves of a triage that need the provider's source. They run in worker processes."""

import weakref
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from time import monotonic
from typing import TypeVar

from cachetools import LRUCache
from msgspec import json
from msgspec.structs import replace

from bot.history.repository import GitHistory
from bot.triage.answers import Answers
from bot.triage.snapshot import Snapshot
from rules.comment.text import write_comment
from rules.duplicates.known import describe
from rules.duplicates.matches import Duplicates
from rules.fixes.crashes.locate import locate
from rules.fixes.judge import judge
from rules.fixes.verdict import Fix, Question
from rules.history import HistoryError
from rules.issue import Case, Issue
from rules.label import Conventions
from rules.labels.choose import choose_labels
from rules.provider.discovery import as_of, discover
from rules.provider.provider import Provider
from rules.provider.settings import Settings
from rules.reading.links import log_excerpt
from rules.reading.reader import read_report
from rules.reading.report import Crash
from rules.source.source import Source
from rules.triage import Reading, Triage

T = TypeVar("T")

_RETRY = 30  # seconds for which a provider that could be read only in part is used


class Analyst:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._answers = Answers(snapshot, "answers")
        self._discovered: tuple[Provider, float] | None = None  # and when
        self._earlier_sources: LRUCache[tuple[str, int], Source] = LRUCache(2)
        self._earlier_providers: LRUCache[int, Provider] = LRUCache(8)  # by their number of releases

    @property
    def _provider(self) -> Provider:
        if self._discovered and (not self._discovered[0].problem or monotonic() - self._discovered[1] < _RETRY):
            return self._discovered[0]
        return self.provider()

    @cached_property
    def _source(self) -> Source | None:
        """Opened at first need: cached answers, and those given after a time limit, must not wait for git."""
        if not self._snapshot.clone:
            return None
        history = GitHistory(self._snapshot.clone, self._snapshot.cache, self._snapshot.refs)
        weakref.finalize(self, history.close)
        return Source(history)

    def provider(self) -> Provider:
        """What could be read only in part is read again."""
        if not self._discovered or self._discovered[0].problem:
            snapshot = self._snapshot
            # In a file of its own, which holds no reporter's text and so may go into an Action's cache.
            provider = Answers(snapshot, "provider").get(
                "provider", lambda: discover(snapshot.repository, self._source), lambda found: not found.problem
            )
            if snapshot.settings:
                provider = replace(provider, settings=json.decode(snapshot.settings, type=Settings))
            self._discovered = provider, monotonic()
        return self._discovered[0]

    def read(self, case: Case, problem: str | None = None) -> Reading:
        """With a `problem`, history is left alone."""
        provider = self._provider if problem else self._provider_for(case.issue)
        report = read_report(case, provider)
        if not problem:
            version = report.provider_version.value if report.provider_version else None
            report = replace(
                report,
                crash=report.crash and self._locate(case.issue, report.crash, version),
                other_crashes=tuple(
                    self._locate(case.issue, crash, crash.plugin_version) for crash in report.other_crashes
                ),
            )
        logs = tuple(replace(log, text=log_excerpt(log.text)) for log in case.logs)
        return Reading(replace(case, logs=logs), report, describe(case, report, provider))

    def conclude(self, question: Question, conventions: Conventions, problem: str | None = None) -> Triage:
        """With a `problem`, history is left alone."""
        provider = self._provider if problem else self._provider_for(question.issue)
        if not provider.settings.behaviours.duplicates:
            question = replace(question, duplicates=Duplicates())
        fix = self._judge(question, provider, problem) if provider.settings.behaviours.fixes else Fix()
        fix = replace(fix, problem=fix.problem or provider.problem)
        case = Case(question.issue, corrections=question.corrections)
        triage = Triage(
            report=question.report,
            labels=choose_labels(case, question.report, fix, provider, conventions),
            duplicates=question.duplicates,
            fix=fix,
            source_commit=provider.commit,
        )
        return replace(triage, comment=write_comment(triage, provider, self._snapshot.web_url))

    def _locate(self, issue: Issue, crash: Crash, version: str | None) -> Crash:
        def work_out() -> Crash:
            source = self._source_for(issue)
            return locate(crash, version, source) if source else crash

        if crash.origin == "provider":
            with suppress(HistoryError):  # the verdict meets the same fault and reports it
                return self._cached((crash, version), work_out)
        return crash

    def _judge(self, question: Question, provider: Provider, problem: str | None) -> Fix:
        if self._snapshot.clone and not problem:
            try:
                return self._cached(question, lambda: judge(question, provider, self._source_for(question.issue)))
            except HistoryError as error:
                problem = str(error)
        return replace(judge(question, provider, None), problem=problem)

    def _cached(self, question: object, work_out: Callable[[], T]) -> T:
        if self._snapshot.as_opened or self._provider.problem:
            return work_out()
        return self._answers.get(question, work_out)

    def _source_for(self, issue: Issue) -> Source | None:
        if not (self._snapshot.as_opened and self._source and issue.created_at):
            return self._source
        earlier = self._source.until(issue.created_at)
        return self._earlier_sources.setdefault((earlier.history.head, len(earlier.history.releases)), earlier)

    def _provider_for(self, issue: Issue) -> Provider:
        """In the past, it is read at the newest release, so that it is read once for all the issues that follow."""
        if not self._snapshot.as_opened or self._provider.problem or not (source := self._source_for(issue)):
            return self._provider
        dates = [release.date for release in source.history.releases]
        if len(dates) not in self._earlier_providers:
            moment = max(dates, default=datetime.fromtimestamp(0, UTC))
            self._earlier_providers[len(dates)] = as_of(self._provider, source.until(moment))
        return self._earlier_providers[len(dates)]


_analysts: LRUCache[str, tuple[Snapshot, Analyst]] = LRUCache(3)  # repositories that one process keeps warm


def analyst_of(snapshot: Snapshot) -> Analyst:
    """A repository's analyst is dropped, with its caches, when a fetch brings something new."""
    snapshot = replace(snapshot, fetched_at=None)
    kept = _analysts.get(snapshot.repository)
    if not kept or kept[0] != snapshot:
        kept = _analysts[snapshot.repository] = snapshot, Analyst(snapshot)
    return kept[1]
