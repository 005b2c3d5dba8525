"""Each issue as it was last seen, with what was read from it and concluded.

Values are JSON, so a field added with a default needs no migration. A deleted issue leaves an empty row, from which
each replica's caches learn to drop it.
"""

import time
from collections.abc import Collection, Iterator, Sequence
from typing import TypeVar

from msgspec import Raw, Struct, json, structs
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    Float,
    Index,
    LargeBinary,
    Table,
    bindparam,
    false,
    select,
)

from bot.store.actions import load_done
from bot.store.corrections import corrections
from bot.store.database import upsert
from bot.store.metadata import metadata, repository_column
from bot.store.repositories import next_revision
from rules.actions.labels import declined_labels
from rules.actions.undo import forgetting_undos
from rules.duplicates.known import KnownIssue
from rules.issue import Case, Issue
from rules.queries.listing import Listing, listing_of
from rules.triage import Reading, Triage

issues = Table(
    "issues",
    metadata,
    repository_column(),
    Column("number", BigInteger, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("is_open", Boolean, nullable=False),
    Column("updated_at", Float, nullable=False),  # GitHub's
    # The small values come first: SQLite reads a row from its start.
    Column("listing", LargeBinary),
    Column("known", LargeBinary),
    Column("triage", LargeBinary),
    Column("snapshot", LargeBinary),  # a Case
    Column("is_stale", Boolean, nullable=False, server_default=false()),  # its triage is to be redone
    Index(None, "repository_id", "revision"),
)

MAX_CLOCK_ERROR = 86400  # seconds; a stored copy dated further ahead must not keep every true one out

_WRITTEN_BY_US = (
    "labels",
    "label_changes",
    "comments",
    "type",
    "type_removed",
    "state",
    "state_reason",
    "state_changed_by",
)

T = TypeVar("T")


class _TriageSource(Struct):
    """The little of a stored Triage that says whether it is degraded."""

    source_commit: str | None = None
    fix: dict[str, Raw] = {}


def save_readings(connection: Connection, repository_id: int, readings: Sequence[Reading]) -> None:
    """Makes the issues searchable. A copy older than the stored one is dropped, as a slow sync can bring one."""
    revision = next_revision(connection, repository_id)
    rows = [
        {
            "repository_id": repository_id,
            "number": reading.case.issue.number,
            "revision": revision,
            "is_open": reading.case.issue.state == "open",
            "updated_at": _updated_at(reading.case.issue),
            "known": json.encode(reading.known),
            "snapshot": json.encode(reading.case),
        }
        for reading in readings
    ]
    insert = upsert(connection, issues)
    replace = insert.on_conflict_do_update(
        index_elements=["repository_id", "number"],
        set_={name: insert.excluded[name] for name in ("revision", "is_open", "updated_at", "known", "snapshot")},
        where=(issues.c.updated_at <= insert.excluded.updated_at)
        | (issues.c.updated_at > time.time() + MAX_CLOCK_ERROR),
    )
    connection.execute(replace, rows)


def save_triages(connection: Connection, repository_id: int, triaged: Sequence[tuple[Issue, Triage]]) -> None:
    """A degraded triage does not replace one that knows more. That one is kept, and marked to be redone."""
    stored = load_triages(connection, repository_id, [issue.number or 0 for issue, new in triaged if new.degraded])
    rows = []
    for issue, new in triaged:
        old = stored.get(issue.number or 0)
        kept = old if old and _knows_more(old, new) else None
        rows.append((issue, kept or new, {"triage": json.encode(kept or new), "is_stale": kept is not None}))
    _save_listings(connection, repository_id, rows)


def _knows_more(old: Triage, degraded: Triage) -> bool:
    def corrections_in(triage: Triage) -> set[object]:
        return {(it.why, it.pr or it.release) for it in triage.fix.evidence if it.kind == "correction"}

    if corrections_in(degraded) - corrections_in(old):  # a maintainer has spoken since
        return False
    return not old.degraded or (old.fix.verdict != "unknown" and degraded.fix.verdict == "unknown")


def _save_listings(
    connection: Connection, repository_id: int, triaged: Sequence[tuple[Issue, Triage, dict[str, object]]]
) -> None:
    """Each with the other columns to set."""
    update = issues.update().where(
        issues.c.repository_id == repository_id,
        issues.c.number == bindparam("issue"),
        issues.c.updated_at <= bindparam("seen"),
    )
    done = load_done(connection, repository_id, [issue.number or 0 for issue, _, _ in triaged])
    rows = []
    for issue, triage, columns in triaged:
        declined = declined_labels(issue, forgetting_undos(done[issue.number or 0]))
        listing = json.encode(listing_of(issue, triage, declined))
        rows.append({"issue": issue.number, "seen": _updated_at(issue), "listing": listing, **columns})
    connection.execute(update.values(revision=next_revision(connection, repository_id)), rows)


def save_own_writes(connection: Connection, repository_id: int, now: Issue) -> None:
    """Takes what the bot can change from a newer copy, and leaves it to the next sync to triage the rest."""
    number = now.number or 0
    if not (case := load_cases(connection, repository_id, [number]).get(number)):
        return
    issue = structs.replace(case.issue, **{name: getattr(now, name) for name in _WRITTEN_BY_US})
    update = issues.update().where(issues.c.repository_id == repository_id, issues.c.number == number)
    connection.execute(
        update.values(snapshot=json.encode(structs.replace(case, issue=issue)), is_open=issue.state == "open")
    )
    for triage in load_triages(connection, repository_id, [number]).values():
        _save_listings(connection, repository_id, [(issue, triage, {})])


def delete_issue(connection: Connection, repository_id: int, number: int, deleted_at: float) -> None:
    """`deleted_at` keeps a copy that was fetched earlier from bringing it back."""
    emptied = dict.fromkeys(("listing", "known", "triage", "snapshot"))
    values = {"revision": next_revision(connection, repository_id), "is_open": False, "updated_at": deleted_at}
    insert = upsert(connection, issues).values(repository_id=repository_id, number=number, **values)
    connection.execute(insert.on_conflict_do_update(index_elements=["repository_id", "number"], set_=values | emptied))
    connection.execute(
        corrections.delete().where(corrections.c.repository_id == repository_id, corrections.c.number == number)
    )


def load_cases(connection: Connection, repository_id: int, numbers: Collection[int]) -> dict[int, Case]:
    return _load(connection, repository_id, numbers, "snapshot", Case)


def load_triages(connection: Connection, repository_id: int, numbers: Collection[int]) -> dict[int, Triage]:
    return _load(connection, repository_id, numbers, "triage", Triage)


def issue_numbers(connection: Connection, repository_id: int, only_open: bool = False) -> list[int]:
    present = issues.c.is_open if only_open else issues.c.known.is_not(None)
    wanted = select(issues.c.number).where(issues.c.repository_id == repository_id, present).order_by(issues.c.number)
    return list(connection.scalars(wanted))


def stale_numbers(connection: Connection, repository_id: int) -> set[int]:
    """Those whose stored triage was kept over a degraded one, or comes from an earlier version of the bot."""
    wanted = select(issues.c.number).where(issues.c.repository_id == repository_id, issues.c.is_stale)
    return set(connection.scalars(wanted))


def degraded_numbers(connection: Connection, repository_id: int, only_open: bool) -> tuple[list[int], list[int]]:
    """The issues that were never triaged with the provider's source, and those whose triage is degraded otherwise."""
    present = issues.c.is_open if only_open else issues.c.known.is_not(None)
    wanted = select(issues.c.number, issues.c.triage).where(issues.c.repository_id == repository_id, present)
    decode = json.Decoder(_TriageSource).decode
    without_source, others = [], []
    for number, stored in connection.execute(wanted.order_by(issues.c.number)):
        triage = decode(stored or b"{}")
        if not triage.source_commit:
            without_source.append(number)
        elif triage.fix.get("problem"):
            others.append(number)
    return without_source, others


def changed_since(connection: Connection, repository_id: int, moment: float) -> list[int]:
    wanted = select(issues.c.number).where(issues.c.repository_id == repository_id, issues.c.updated_at >= moment)
    return list(connection.scalars(wanted))


def known_since(
    connection: Connection, repository_id: int, revision: int
) -> Iterator[tuple[int, int, KnownIssue | None]]:
    """(revision, number, value) of what changed after a revision, oldest first; None for a deleted issue."""
    return _since(connection, repository_id, revision, "known", KnownIssue)


def listings_since(
    connection: Connection, repository_id: int, revision: int
) -> Iterator[tuple[int, int, Listing | None]]:
    """Like `known_since`; also None for an issue that has not been triaged yet."""
    return _since(connection, repository_id, revision, "listing", Listing)


def _load(
    connection: Connection, repository_id: int, numbers: Collection[int], column: str, kind: type[T]
) -> dict[int, T]:
    wanted = select(issues.c.number, issues.c[column]).where(
        issues.c.repository_id == repository_id, issues.c.number.in_(numbers)
    )
    return {number: json.decode(value, type=kind) for number, value in connection.execute(wanted) if value}


def _since(
    connection: Connection, repository_id: int, revision: int, column: str, kind: type[T]
) -> Iterator[tuple[int, int, T | None]]:
    decode = json.Decoder(kind).decode
    changed = select(issues.c.revision, issues.c.number, issues.c[column]).where(
        issues.c.repository_id == repository_id, issues.c.revision > revision
    )
    for changed_at, number, value in connection.execute(changed.order_by(issues.c.revision)):
        yield changed_at, number, decode(value) if value else None


def _updated_at(issue: Issue) -> float:
    return issue.updated_at.timestamp() if issue.updated_at else 0.0
