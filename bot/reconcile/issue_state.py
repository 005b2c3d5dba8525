"""What the database holds that a plan for one issue needs."""

import time
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from bot.store.actions import Entry, drop_actions_of, load_created_labels, load_entries
from bot.store.commands import drop_commands_of
from bot.store.corrections import load_corrections
from bot.store.issue_types import load_issue_types
from bot.store.issues import delete_issue, load_cases
from bot.store.managed_issues import load_managed, stop_managing
from bot.store.repositories import Repository, get_repository
from rules.actions.actions import Part
from rules.actions.recorded import first_known_release
from rules.actions.situation import Situation
from rules.issue import Corrections, Issue
from rules.label import RepositoryLabels
from rules.provider.provider import Provider
from rules.triage import Triage


class IssueState(Struct, frozen=True, kw_only=True):
    entries: list[Entry]
    parts: set[Part]  # those that the bot looks after
    managed_since: str | None
    served_since: float | None
    corrections: Corrections
    repository_labels: RepositoryLabels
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
            repository_labels=self.repository_labels,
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
        repository_labels=replace(created, existing=now.labels, archived=now.archived_labels),
        issue_types=load_issue_types(connection, repository.id),
    )


def forget_issue(connection: Connection, repository_id: int, number: int) -> None:
    """It was deleted or transferred. One that was never stored is left alone, as it may only be too new to read."""
    if not load_cases(connection, repository_id, [number]):
        return
    delete_issue(connection, repository_id, number, time.time())
    drop_actions_of(connection, repository_id, number)
    drop_commands_of(connection, repository_id, number)
    stop_managing(connection, repository_id, number)
