"""Learning a repository's own service labels from its stored issues."""

from collections.abc import Iterator

from sqlalchemy import Connection

from bot.batches import batches
from bot.store.actions import load_done
from bot.store.database import Database
from bot.store.issues import known_since, load_cases
from bot.store.repositories import update_repository
from rules.actions.labels import our_labels
from rules.labels.learning import Example, learn_services
from rules.provider.provider import Provider


def learn_labels(database: Database, repository_id: int, provider: Provider) -> None:
    if not provider.resources:
        return  # without a source, keep what was learnt with one
    with database.reading() as connection:
        learned = learn_services(_examples(connection, repository_id, provider), provider)
    with database.writing() as connection:
        update_repository(connection, repository_id, learned_services=learned)


def _examples(connection: Connection, repository_id: int, provider: Provider) -> Iterator[Example]:
    subjects = {
        number: it.subjects for _, number, it in known_since(connection, repository_id, 0) if it and it.subjects
    }
    numbers = list(subjects)
    for batch in batches(numbers):
        done = load_done(connection, repository_id, batch)
        for number, case in load_cases(connection, repository_id, batch).items():
            issue = case.issue
            # The learner knows today's labeler by its files; an earlier one shows only in who added a label.
            by_bots = {it.name for it in issue.label_changes if it.by_bot}.difference(provider.label_names)
            ours = our_labels(issue, done[number])
            yield Example(
                number=number,
                resources=tuple(subject.removeprefix("data.") for subject in subjects[number]),
                labels=tuple(name for name in issue.labels if name not in by_bots and name.casefold() not in ours),
            )
