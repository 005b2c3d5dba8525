"""Replaying a repository's stored issues in order, each seeing only those before it."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from datetime import UTC, date, datetime, timedelta
from typing import get_args

from msgspec.structs import replace

from bot.common.batches import batches
from bot.history.repository import GitHistory
from bot.store.actions import load_done
from bot.store.backtests import Backtest, begin_backtest, load_backtest, save_backtest
from bot.store.corrections import load_corrections
from bot.store.issues import issue_numbers, load_cases
from bot.store.repositories import Repository
from bot.triage.pipeline import Pipeline
from bot.triage.search.index import IssueIndex
from bot.triage.snapshot import Snapshot
from bot.triage.workspace import Workspace
from rules.actions.labels import our_labels
from rules.backtest import (
    Claim,
    Finding,
    Judgement,
    KnownFix,
    Moment,
    as_reported,
    duplicate_groups,
    judge_duplicates,
    judge_fix,
    judge_labels,
    known_fix,
    mark_of,
    with_outcome,
)
from rules.duplicates.known import KnownIssue
from rules.duplicates.matches import Duplicates
from rules.fixes.verdict import Fix
from rules.history import History
from rules.issue import Case
from rules.label import Conventions
from rules.labels.choose import choose_labels
from rules.labels.learning import Example, example_of, learn_services
from rules.labels.services import is_service_label
from rules.labels.spelling import meaning, spelling_of
from rules.triage import Reading

PART = 400  # issues between saves; it keeps four workers busy
RESUMED_WITHIN = timedelta(days=1)  # a judgement: after that, "today" is another day

OnProgress = Callable[[str, int, int], None]

_KINDS = ("bug", "enhancement", "documentation", "question")
_DOING = {"opened": "Replaying each issue as it opened", "today": "Replaying each issue today"}


def run_backtest(
    workspace: Workspace, repository: Repository, snapshot: Snapshot, since: date | None, on_progress: OnProgress
) -> Backtest:
    """Goes on with the last run if that was stopped. Raises HistoryError if the clone cannot answer."""
    run = _begin(workspace, repository, snapshot, since)
    tracker = _Tracker(workspace, repository)
    with ExitStack() as stack:
        history = None
        if snapshot.clone:
            history = stack.enter_context(closing(GitHistory(snapshot.clone, snapshot.cache, snapshot.refs)))
        for moment in get_args(Moment):
            if run.reached.get(moment, 0) >= max(tracker.numbers, default=0):
                continue
            pipeline = Pipeline(workspace.pool, replace(snapshot, as_opened=moment == "opened", fetched_at=None))
            replay = _Backtester(moment, pipeline, history, tracker)
            for index, numbers in enumerate(batches(tracker.numbers, PART)):
                on_progress(_DOING[moment], index * PART, len(tracker.numbers))
                cases = tracker.cases(numbers)
                reached = run.reached.get(moment, 0)
                wanted = {number for number, case in cases.items() if number > reached and _is_since(case, since)}
                judgements, unread = replay.part(cases, wanted)
                if numbers[-1] > reached:
                    counted = wanted if moment == "today" else set()
                    run = replace(
                        run,
                        reached=run.reached | {moment: numbers[-1]},
                        parts=run.parts + 1,
                        issues=run.issues + len(counted),
                        without_outcome=run.without_outcome + len(counted - {each.number for each in judgements}),
                        unread=run.unread + unread,
                    )
                    with workspace.database.writing() as connection:
                        save_backtest(connection, repository.id, run, judgements)
    run = replace(run, finished=True)
    with workspace.database.writing() as connection:
        save_backtest(connection, repository.id, run)
    return run


def _begin(workspace: Workspace, repository: Repository, snapshot: Snapshot, since: date | None) -> Backtest:
    new = Backtest(started_at=datetime.now(UTC), since=since, clone=str(snapshot.clone) if snapshot.clone else None)
    with workspace.database.writing() as connection:
        last = load_backtest(connection, repository.id)
        is_recent = last and not last.finished and new.started_at - last.started_at < RESUMED_WITHIN
        if last and is_recent and (last.since, last.clone) == (new.since, new.clone):
            return last
        begin_backtest(connection, repository.id, new)
    return new


def _is_since(case: Case, since: date | None) -> bool:
    return not since or bool(case.issue.created_at and case.issue.created_at.date() >= since)


class _Tracker:
    def __init__(self, workspace: Workspace, repository: Repository) -> None:
        self._database = workspace.database
        self._repository_id = repository.id
        with self._database.reading() as connection:
            self.numbers = issue_numbers(connection, repository.id)
        marks, labels = {}, dict.fromkeys(repository.conventions.existing)
        for batch in batches(self.numbers):
            for number, case in self.cases(batch).items():
                labels |= dict.fromkeys(case.issue.labels)
                if mark := mark_of(case):
                    marks[number] = mark
        self.groups = duplicate_groups(marks)
        self.label_names = tuple(labels)

    def cases(self, numbers: list[int]) -> dict[int, Case]:
        """In order, and without the labels that the bot itself applied, which prove nothing."""
        with self._database.reading() as connection:
            stored = load_cases(connection, self._repository_id, numbers)
            corrections = load_corrections(connection, self._repository_id, numbers)
            done = load_done(connection, self._repository_id, numbers)
        cases = {}
        for number, case in sorted(stored.items()):
            ours = our_labels(case.issue, done[number])
            labels = [name for name in case.issue.labels if name.casefold() not in ours]
            if not case.issue.redacted:
                cases[number] = Case(replace(case.issue, labels=tuple(labels)), case.logs, corrections[number])
        return cases


class _Backtester:
    """One moment's pass over the tracker. Give it the parts in order."""

    def __init__(self, moment: Moment, pipeline: Pipeline, history: History | None, tracker: _Tracker) -> None:
        self._moment = moment
        self._pipeline = pipeline
        self._provider = pipeline.provider
        self._history = history
        self._tracker = tracker
        self._index = IssueIndex()
        self._closings: list[tuple[datetime, int, KnownIssue]] = []  # a heap of outcomes that are still to come
        self._examples: list[Example] = []
        self._learnt_from = 0
        self._conventions = Conventions(existing=tracker.label_names)

    def part(self, cases: dict[int, Case], wanted: set[int]) -> tuple[list[Judgement], int]:
        """The judgements of the wanted issues, and the number of verdicts for which history could not be read."""
        findings: dict[int, list[Finding]] = {}
        fixed: dict[int, tuple[Reading, Duplicates, KnownFix]] = {}
        readings = self._pipeline.read(map(as_reported, cases.values()))
        for (number, case), reading in zip(cases.items(), readings, strict=True):
            opened_at = reading.case.issue.created_at
            if number in wanted and (opened_at or self._moment == "today"):
                self._close_until(opened_at)
                fix, group = self._known_fix(case, reading), self._tracker.groups.get(number, ())
                earlier = {each for each in group if each < number and self._index.get(each)}
                duplicates = (
                    self._duplicates(reading) if fix or earlier or case.corrections.not_duplicates else Duplicates()
                )
                findings[number] = list(judge_duplicates(duplicates, case, earlier))
                findings[number] += self._labels(case, reading, self._learn())
                if fix:
                    fixed[number] = reading, duplicates, fix
            self._remember(number, case, reading)
        verdicts = dict(self._verdicts(fixed, self._conventions))
        for number, (reading, _, truth) in fixed.items():
            findings[number][:0] = judge_fix(verdicts[number], reading.report, truth)
        judgements = [Judgement(number, self._moment, *each) for number, found in findings.items() for each in found]
        return judgements, sum(bool(fix.problem) for fix in verdicts.values())

    def _learn(self) -> Conventions:
        """Learning reads every example, so it is done again only when they have grown by a tenth."""
        if len(self._examples) > 1.1 * self._learnt_from:
            self._learnt_from = len(self._examples)
            self._conventions = replace(self._conventions, services=learn_services(self._examples, self._provider))
        return self._conventions

    def _duplicates(self, reading: Reading) -> Duplicates:
        if not self._provider.settings.behaviours.duplicates:
            return Duplicates()
        return self._index.duplicates(reading.known, below=reading.known.number)

    def _known_fix(self, case: Case, reading: Reading) -> KnownFix | None:
        if not self._history or not (case.issue.closing_pulls or case.corrections.speak_of_fix):
            return None
        opened_at = reading.case.issue.created_at
        then = self._history.until(opened_at) if self._moment == "opened" and opened_at else self._history
        return known_fix(case, reading.report, self._history, then)

    def _verdicts(
        self, fixed: dict[int, tuple[Reading, Duplicates, KnownFix]], conventions: Conventions
    ) -> Iterator[tuple[int, Fix]]:
        """Without its number, an issue cannot be found in a commit's message."""
        # Issues on one resource read the same history, but in the past it is those of one day that do.
        numbers = sorted(
            fixed, key=lambda number: fixed[number][0].known.subjects[:1] if self._moment == "today" else ()
        )
        readings = (fixed[number][0] for number in numbers)
        unnumbered = (
            replace(each, case=replace(each.case, issue=replace(each.case.issue, number=None))) for each in readings
        )
        triages = self._pipeline.conclude(unnumbered, lambda known: fixed[known.number or 0][1], conventions)
        return zip(numbers, (triage.fix for triage in triages), strict=True)

    def _labels(self, case: Case, reading: Reading, conventions: Conventions) -> Iterator[Finding]:
        spelling = spelling_of(self._provider, conventions)
        kinds = {meaning(spelling.spell(name)) for name in _KINDS}
        by_bots = {change.name for change in case.issue.label_changes if change.by_bot}
        standing: dict[Claim, Sequence[str]] = {
            "service": [name for name in case.issue.labels if is_service_label(self._provider, name)],
            "kind": [name for name in case.issue.labels if meaning(name) in kinds],
        }
        by_people = {claim: [name for name in names if name not in by_bots] for claim, names in standing.items()}
        if corrected := case.corrections.service_label:
            standing["service"] = by_people["service"] = [corrected]
        if any(by_people.values()):
            labels = choose_labels(reading.case, reading.report, Fix(), self._provider, conventions)
            for claim, truth in by_people.items():
                said = [
                    each for each in labels if (each.is_service if claim == "service" else meaning(each.name) in kinds)
                ]
                if truth:
                    yield judge_labels(claim, said, truth, standing[claim])

    def _remember(self, number: int, case: Case, reading: Reading) -> None:
        known, closed_at = with_outcome(reading.known, case), case.issue.closed_at
        self._index.add(known if self._moment == "today" else reading.known)
        if self._moment == "opened" and closed_at:
            heapq.heappush(self._closings, (closed_at, number, known))
        if known.subjects and case.issue.labels:
            resources = tuple(subject.removeprefix("data.") for subject in known.subjects)
            self._examples.append(example_of(case.issue, resources, self._provider))

    def _close_until(self, moment: datetime | None) -> None:
        while moment and self._closings and self._closings[0][0] <= moment:
            self._index.add(heapq.heappop(self._closings)[2])
