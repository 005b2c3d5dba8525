"""Triaging the open backlog again, and sorting it into the lists that a maintainer can act on."""

from collections.abc import Iterable, Iterator
from itertools import chain

from bot.common.batches import batches
from bot.intake.backlog.learning import learn_labels
from bot.intake.backlog.sync import OnProgress
from bot.store import job_kinds
from bot.store.issues import degraded_numbers, issue_numbers, load_triages, stale_numbers
from bot.store.jobs import Lane, request_jobs
from bot.store.managed_issues import managed_open_numbers
from bot.store.repositories import Repository
from bot.triage.pipeline import Pipeline
from bot.triage.workspace import Workspace
from rules.queries.listing import Listing
from rules.queries.worklists import Worklist
from rules.triage import Reading, Triage

Findings = dict[Worklist, list[Listing]]


class Backlog:
    """A repository's open issues, and how well each was triaged. Blocking."""

    def __init__(self, workspace: Workspace, repository: Repository) -> None:
        self._workspace = workspace
        self._repository = repository
        self._tracker = workspace.stored_issues(repository)
        with workspace.database.reading() as connection:
            self.numbers = issue_numbers(connection, repository.id, only_open=True)
            self.without_source, degraded = degraded_numbers(connection, repository.id, only_open=True)
            self._degraded = {*self.without_source, *degraded, *stale_numbers(connection, repository.id)}

    def triage(self, pipeline: Pipeline, on_progress: OnProgress) -> None:
        """Passes over what would come out the same, as it does straight after a sync."""
        database, repository, tracker = self._workspace.database, self._repository, self._tracker
        if not has_history(pipeline):
            numbers = self.without_source
        elif tracker.is_all_triaged(pipeline):
            numbers = [number for number in self.numbers if number in self._degraded]
        else:
            numbers = self.numbers
        if not numbers:
            return
        with database.reading() as connection:
            managed = set(managed_open_numbers(connection, repository.id)).intersection(numbers)
            stored = (load_triages(connection, repository.id, batch) for batch in batches(managed))
            written = {number: _written(triage) for batch in stored for number, triage in batch.items()}
        for done, (issue, triage) in enumerate(
            tracker.conclude(pipeline, self._read(pipeline, numbers, on_progress)), 1
        ):
            on_progress("Triaging", done, len(numbers))
            if issue.number in written and not triage.degraded and written[issue.number] != _written(triage):
                # The server updates an issue when it sees its triage change, and the new one is stored already.
                with database.writing() as connection:
                    request_jobs(connection, [job_kinds.reconcile(repository.id, issue.number, Lane.BACKLOG)])
        if has_history(pipeline):
            tracker.note_all_triaged(pipeline)

    def _read(self, pipeline: Pipeline, numbers: list[int], on_progress: OnProgress) -> Iterator[Reading]:
        """Those that were stored without the source are all read first: a crash is matched with others by its line."""
        tracker, kept = self._tracker, {}
        if self.without_source and has_history(pipeline):
            with self._workspace.database.reading() as connection:
                unread, _ = degraded_numbers(connection, self._repository.id, only_open=False)
            wanted = set(numbers)
            for done, reading in enumerate(tracker.reread(pipeline, unread), 1):
                on_progress("Reading issues", done, len(unread))
                if reading.known.number in wanted:
                    kept[reading.known.number] = reading
            learn_labels(self._workspace.database, self._repository.id, pipeline.provider)
        ordered = tracker.by_subject(numbers)
        rest = tracker.reread(pipeline, [number for number in ordered if number not in kept])
        return chain(rest, (kept.pop(number) for number in ordered if number in kept))


def has_history(pipeline: Pipeline) -> bool:
    return pipeline.snapshot.clone is not None and not pipeline.provider.problem


def find(workspace: Workspace, repository: Repository, worklists: Iterable[Worklist], narrowing: str) -> Findings:
    """`narrowing` is a query that the issues must also match. Raises QueryError."""
    answer = workspace.queries(repository).answer
    return {each: each.arrange(answer(repository, f"{each.query} {narrowing}").issues) for each in worklists}


def _written(triage: Triage) -> object:
    return triage.comment, triage.labels
