"""What the database holds that a look at one issue needs."""

import time

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from bot.store.actions import Entry, drop_actions_of, load_created_labels, load_entries
from bot.store.commands import drop_commands_of
from bot.store.corrections import load_corrections
from bot.store.issues import delete_issue, load_cases
from bot.store.repositories import Repository, get_repository
from bot.store.tended import stop_tending, tended_parts
from rules.actions.actions import Part
from rules.actions.stock import LabelStock
from rules.issue import Corrections


class Memory(Struct, frozen=True, kw_only=True):
    entries: list[Entry]
    parts: set[Part]  # those that the bot tends
    corrections: Corrections
    stock: LabelStock

    def in_state(self, state: str) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.entries if entry.state == state)


def recall(connection: Connection, repository: Repository, number: int, dry_run: bool) -> Memory:
    created = load_created_labels(connection, repository.id)  # first, so that a new label cannot look deleted
    now = get_repository(connection, repository.id) or repository
    return Memory(
        entries=load_entries(connection, repository.id, number),
        parts=tended_parts(connection, repository.id, number, dry_run),
        corrections=load_corrections(connection, repository.id, [number])[number],
        stock=replace(created, existing=now.labels, archived=now.archived_labels),
    )


def forget_issue(connection: Connection, repository_id: int, number: int) -> None:
    """It was deleted or transferred. One that was never stored is left alone, as it may only be too new to read."""
    if not load_cases(connection, repository_id, [number]):
        return
    delete_issue(connection, repository_id, number, time.time())
    drop_actions_of(connection, repository_id, number)
    drop_commands_of(connection, repository_id, number)
    stop_tending(connection, repository_id, number)
