"""Learning a repository's own service labels and issue types from its stored issues."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace
from sqlalchemy import Connection

from bot.common.batches import batches
from bot.store.actions import load_done
from bot.store.database import Database
from bot.store.issue_types import save_issue_types
from bot.store.issues import known_since, load_cases
from bot.store.repositories import update_repository
from rules.actions.labels import our_labels
from rules.labels.choose import types_by_kind
from rules.labels.learning import Example, example_of, learn_services
from rules.provider.provider import Provider


def learn_labels(database: Database, repository_id: int, provider: Provider) -> None:
    if not provider.resources:
        return  # without a source, keep what was learnt with one
    types: Counter[str] = Counter()
    with database.reading() as connection:
        learned = learn_services(_examples(connection, repository_id, provider, types), provider)
    with database.writing() as connection:
        update_repository(connection, repository_id, learned_services=learned)
        save_issue_types(connection, repository_id, types_by_kind(types))


def _examples(connection: Connection, repository_id: int, provider: Provider, types: Counter[str]) -> Iterator[Example]:
    """Also counts the issues of each type into `types`, so that the issues are read once."""
    subjects = {number: known.subjects for _, number, known in known_since(connection, repository_id, 0) if known}
    for batch in batches(subjects):
        done = load_done(connection, repository_id, batch)
        for number, case in load_cases(connection, repository_id, batch).items():
            issue = case.issue
            if issue.type:
                types[issue.type] += 1
            if not subjects[number]:
                continue
            ours = our_labels(issue, done[number])
            theirs = tuple(name for name in issue.labels if name.casefold() not in ours)
            resources = tuple(subject.removeprefix("data.") for subject in subjects[number])
            yield example_of(replace(issue, labels=theirs), resources, provider)
