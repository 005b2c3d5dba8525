"""The two halves of a triage that need the provider's source. They run in worker processes."""

import weakref
from contextlib import suppress
from functools import cached_property
from time import monotonic

from cachetools import LRUCache
from msgspec import json
from msgspec.structs import replace

from bot.analysis.answers import Answers
from bot.analysis.reading import Reading
from bot.analysis.snapshot import Snapshot
from bot.history.repository import GitHistory
from rules.comment.text import write_comment
from rules.duplicates.known import describe
from rules.duplicates.matches import Duplicates
from rules.fixes.crashes.locate import locate
from rules.fixes.judge import judge
from rules.fixes.verdict import Fix, Question
from rules.history import HistoryError
from rules.issue import Case
from rules.labels.choose import choose_labels
from rules.labels.label import Conventions
from rules.provider.discovery import discover
from rules.provider.provider import Provider
from rules.provider.settings import Settings
from rules.reading.links import log_excerpt
from rules.reading.reader import read_report
from rules.reading.report import Crash
from rules.source.source import Source
from rules.triage import Triage

_RETRY = 30  # seconds for which a provider that could be read only in part is used


class Analyst:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._answers = Answers(snapshot, "answers")
        self._discovered: tuple[Provider, float] | None = None  # and when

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
        report = read_report(case, self._provider)
        if not problem:
            version = report.provider_version.value if report.provider_version else None
            report = replace(
                report,
                crash=report.crash and self._locate(report.crash, version),
                other_crashes=tuple(self._locate(crash, crash.plugin_version) for crash in report.other_crashes),
            )
        logs = tuple(replace(log, text=log_excerpt(log.text)) for log in case.logs)
        return Reading(replace(case, logs=logs), report, describe(case, report, self._provider))

    def conclude(self, question: Question, conventions: Conventions, problem: str | None = None) -> Triage:
        """With a `problem`, history is left alone."""
        provider = self._provider
        if not provider.settings.behaviours.duplicates:
            question = replace(question, duplicates=Duplicates())
        fix = self._judge(question, problem) if provider.settings.behaviours.fixes else Fix()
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

    def _locate(self, crash: Crash, version: str | None) -> Crash:
        if crash.origin == "provider":
            with suppress(HistoryError):  # the verdict meets the same fault and reports it
                return self._answers.get(
                    (crash, version), lambda: locate(crash, version, self._source) if self._source else crash
                )
        return crash

    def _judge(self, question: Question, problem: str | None) -> Fix:
        if self._snapshot.clone and not problem:
            try:
                return self._answers.get(
                    question,
                    lambda: judge(question, self._provider, self._source),
                    lambda _: not self._provider.problem,
                )
            except HistoryError as error:
                problem = str(error)
        return replace(judge(question, self._provider, None), problem=problem)


_analysts: LRUCache[str, tuple[Snapshot, Analyst]] = LRUCache(3)  # repositories that one process keeps warm


def analyst_of(snapshot: Snapshot) -> Analyst:
    """A repository's analyst is dropped, with its caches, when a fetch brings something new."""
    snapshot = replace(snapshot, fetched_at=None)
    kept = _analysts.get(snapshot.repository)
    if not kept or kept[0] != snapshot:
        kept = _analysts[snapshot.repository] = snapshot, Analyst(snapshot)
    return kept[1]
