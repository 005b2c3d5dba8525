"""What the database holds that a plan for one issue needs."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from bot.store.actions import Entry, load_created_labels, load_entries
from bot.store.corrections import load_corrections
from bot.store.issue_types import load_issue_types
from bot.store.repositories import Repository, get_repository
from bot.store.tended import load_managed
from rules.actions.actions import Part
from rules.actions.recorded import first_known_release
from rules.actions.situation import Situation
from rules.actions.stock import LabelStock
from rules.issue import Corrections, Issue
from rules.provider.provider import Provider
from rules.triage import Triage


class IssueState(Struct, frozen=True, kw_only=True):
    entries: list[Entry]
    parts: set[Part]  # those that the bot looks after
    managed_since: str | None
    served_since: float | None
    corrections: Corrections
    stock: LabelStock
    issue_types: dict[str, str]

    def in_state(self, state: str) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.entries if entry.state == state)

    def situation(self, issue: Issue, triage: Triage, provider: Provider, login: str, **more: Any) -> Situation:
        situation = Situation(
            issue=issue,
            triage=triage,
            provider=provider,
            login=login,
            corrections=self.corrections,
            done=self.in_state("done"),
            refused=tuple(entry.action for entry in self.in_state("failed") if entry.error),
            stock=self.stock,
            issue_types=self.issue_types,
        )
        since = self.managed_since or first_known_release(situation, self.served_since)
        return replace(situation, managed_since=since, **more)


def load_issue_state(connection: Connection, repository: Repository, number: int, dry_run: bool) -> IssueState:
    created = load_created_labels(connection, repository.id)  # first, so that a new label cannot look deleted
    now = get_repository(connection, repository.id) or repository
    parts, managed_since = load_managed(connection, repository.id, number, dry_run)
    return IssueState(
        entries=load_entries(connection, repository.id, number),
        parts=parts,
        managed_since=managed_since,
        served_since=now.served_since,
        corrections=load_corrections(connection, repository.id, [number])[number],
        stock=replace(created, existing=now.labels, archived=now.archived_labels),
        issue_types=load_issue_types(connection, repository.id),
    )
