"""The duplicate search, as each new issue meets it: added to the index, then searched with."""

from collections.abc import Iterator
from contextlib import closing
from statistics import median

from msgspec.structs import replace

from bench.figures import Figure, milliseconds, percentile
from bench.lab import Lab
from bot.cli.repositories import stored_repository
from bot.store.database import Database
from bot.store.issues import known_since
from bot.triage.search.index import IssueIndex
from rules.duplicates.known import KnownIssue

ARRIVALS = 200


def measure(lab: Lab) -> Iterator[Figure]:
    for size in lab.sizes:
        with closing(Database(f"sqlite:///{lab.database(size)}")) as database, database.reading() as connection:
            stored = known_since(connection, stored_repository(database, None).id, 0)
            issues = sorted((known for _, _, known in stored if known), key=lambda known: known.number or 0)
        held_back = min(ARRIVALS, size // 2)
        index, times, found = IssueIndex(), [], 0
        for known in issues[:-held_back]:
            index.add(known)
        index.duplicates(issues[0])
        for known in issues[-held_back:]:
            times.append(milliseconds(_arrive, index, known))
            found += known.number in index.duplicates(replace(known, number=size + 1)).ranked
        what = f"duplicate search, {size:,} issues"
        yield Figure(f"{what}, median", median(times), "ms")
        yield Figure(f"{what}, 95th percentile", percentile(times, 95), "ms", at_most=20)
        yield Figure(f"{what}: new issues that a copy finds at once", 100 * found / held_back, "%", at_least=100)


def _arrive(index: IssueIndex, known: KnownIssue) -> None:
    index.add(known)
    index.duplicates(known, below=known.number)
