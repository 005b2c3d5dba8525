"""Triaging the open backlog again, and sorting it into the lists that a maintainer can act on."""

from collections.abc import Iterable, Iterator

from sqlalchemy import Connection

from bot.analysis.pipeline import Pipeline
from bot.backlog.learning import learn_labels
from bot.backlog.sync import OnProgress
from bot.batches import batches
from bot.server import work
from bot.store.issues import issue_numbers, load_triages
from bot.store.jobs import Lane, request_jobs
from bot.store.repositories import Repository
from bot.store.tended import tended_numbers
from bot.workspace import Workspace
from rules.queries.listing import Listing
from rules.queries.worklists import Worklist
from rules.triage import Triage

Findings = dict[Worklist, list[Listing]]


def lacking_source(workspace: Workspace, repository: Repository) -> tuple[list[int], int]:
    """The open issues that were never triaged with the provider's source, and how many are open."""
    with workspace.database.reading() as connection:
        numbers = issue_numbers(connection, repository.id, only_open=True)
        return _without_source(connection, repository, numbers), len(numbers)


def has_history(pipeline: Pipeline) -> bool:
    return pipeline.source.clone is not None and not pipeline.provider.problem


def triage_backlog(workspace: Workspace, repository: Repository, pipeline: Pipeline, on_progress: OnProgress) -> None:
    """Blocking. What was concluded with the provider's history is never replaced by what is concluded without."""
    tracker = workspace.tracker(repository)
    with workspace.database.reading() as connection:
        numbers = issue_numbers(connection, repository.id, only_open=True)
        tended = tended_numbers(connection, repository.id)
        told = {number: _told(triage) for number, triage in _triages(connection, repository, tended)}
    lacking, _ = lacking_source(workspace, repository)
    if not has_history(pipeline):
        numbers = lacking
    elif lacking:
        _read_with_source(workspace, repository, pipeline, on_progress)
    triages = tracker.conclude(pipeline, tracker.reread(pipeline, tracker.by_subject(numbers)))
    for done, (issue, triage) in enumerate(triages, 1):
        on_progress("Triaging", done, len(numbers))
        if issue.number in told and not triage.degraded and told[issue.number] != _told(triage):
            # The server keeps these true by noticing that their triage changes, which it now would not.
            with workspace.database.writing() as connection:
                request_jobs(connection, [work.look(repository.id, issue.number, Lane.BACKLOG)])


def find(workspace: Workspace, repository: Repository, worklists: Iterable[Worklist], narrowing: str) -> Findings:
    """`narrowing` is a query that the issues must also match. Raises QueryError."""
    answer = workspace.queries(repository).answer
    return {each: each.arrange(answer(repository, f"{each.query} {narrowing}").issues) for each in worklists}


def _read_with_source(workspace: Workspace, repository: Repository, pipeline: Pipeline, show: OnProgress) -> None:
    """Closed issues too, since a crash is matched with theirs by its statement."""
    with workspace.database.reading() as connection:
        numbers = _without_source(connection, repository, issue_numbers(connection, repository.id))
    for done, _ in enumerate(workspace.tracker(repository).reread(pipeline, numbers), 1):
        show("Reading issues", done, len(numbers))
    learn_labels(workspace.database, repository.id, pipeline.provider)


def _without_source(connection: Connection, repository: Repository, numbers: list[int]) -> list[int]:
    sound = {number for number, triage in _triages(connection, repository, numbers) if triage.source_commit}
    return [number for number in numbers if number not in sound]


def _triages(connection: Connection, repository: Repository, numbers: list[int]) -> Iterator[tuple[int, Triage]]:
    for batch in batches(numbers):
        yield from load_triages(connection, repository.id, batch).items()


def _told(triage: Triage) -> object:
    return triage.comment, triage.labels
