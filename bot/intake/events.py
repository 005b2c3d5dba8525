"""What each webhook event causes.

The event's name is not signed and deliveries come in any order, so nothing is deleted on an event's word: a job asks
GitHub first.
"""

import time
from collections.abc import Callable

from msgspec import Struct
from sqlalchemy import Connection

from bot.intake.payloads import Changes, Payload
from bot.store import job_kinds
from bot.store.actions import was_reopened_by_undo
from bot.store.commands import move_commands, record_commands
from bot.store.jobs import JobRequest, Lane
from bot.store.repositories import Repository, find_repository, note_push
from rules.actions.markers import marker_of
from rules.commands.lines import new_commands
from rules.issue import Issue
from rules.reading.links import log_links
from rules.reading.text import plain
from rules.reading.traces import panic_windows, trace_windows

# A transfer arrives as `opened` in the new repository and as `transferred` in the old.
PROMPTING_ACTIONS = frozenset({"opened", "edited", "reopened"})
REFRESHING_ACTIONS = frozenset(
    {"closed", "deleted", "transferred", "labeled", "unlabeled", "locked", "unlocked"}
    | {"typed", "untyped", "assigned", "unassigned", "milestoned", "demilestoned"}
)

Handler = Callable[[Connection, Repository, Payload], list[JobRequest]]


class Event(Struct, frozen=True):
    handle: Handler | None  # runs in the transaction that finishes the delivery; None only asks what is installed
    needs: tuple[str, ...] = ()  # the fields without which a payload is malformed
    actions: frozenset[str] | None = None  # None for any


def _issue(connection: Connection, repository: Repository, payload: Payload) -> list[JobRequest]:
    assert payload.issue
    _follow_transfer(connection, (repository.id, payload.issue.number), payload.changes or Changes())
    is_undo = payload.action == "reopened" and was_reopened_by_undo(connection, repository.id, payload.issue.number)
    prompted = payload.action in PROMPTING_ACTIONS and not is_undo  # an undo must not start an old issue's triage
    return [job_kinds.reconcile(repository.id, payload.issue.number, Lane.LIVE, prompted)]


def _follow_transfer(connection: Connection, here: tuple[int, int], changes: Changes) -> None:
    """Either repository's event may come first, and the old issue is forgotten soon after its own."""
    issue, other = changes.new_issue or changes.old_issue, changes.new_repository or changes.old_repository
    if issue and other and (known := find_repository(connection, other.full_name)):
        there = known.id, issue.number
        move_commands(connection, *((here, there) if changes.new_issue else (there, here)))


def _comment(connection: Connection, repository: Repository, payload: Payload) -> list[JobRequest]:
    assert payload.issue and payload.comment
    _record_commands(connection, repository, payload)
    author = payload.issue.user
    from_reporter = author is not None and payload.comment.user == author and payload.action != "deleted"
    prompted = from_reporter and brings_a_log(payload.comment.body or "")
    return [job_kinds.reconcile(repository.id, payload.issue.number, Lane.LIVE, prompted)]


def _record_commands(connection: Connection, repository: Repository, payload: Payload) -> None:
    """The sender is the actor, so what an edit adds runs with the editor's permission."""
    issue, comment, sender = payload.issue, payload.comment, payload.sender
    if not (issue and comment and sender) or "Bot" in (sender.type, comment.user and comment.user.type):
        return
    if payload.action == "created":
        before = ""
    elif payload.action == "edited" and payload.changes and payload.changes.body:
        before = payload.changes.body.before or ""
    else:
        return
    lines = new_commands(comment.body or "", before)
    at = comment.updated_at.timestamp() if comment.updated_at else time.time()
    record_commands(connection, repository.id, issue.number, comment.id, lines, actor=sender.login, written_at=at)


def brings_a_log(text: str) -> bool:
    text_alone = plain(text)
    return any(trace_windows(text_alone)) or bool(panic_windows(text_alone) or log_links(Issue(title="", body=text)))


def _source_changed(connection: Connection, repository: Repository, _payload: Payload) -> list[JobRequest]:
    note_push(connection, repository.id)
    return [job_kinds.reexamine(repository.id)]


def _labels_changed(_connection: Connection, repository: Repository, _payload: Payload) -> list[JobRequest]:
    return [job_kinds.sync(repository.id)]


def _repository_changed(_connection: Connection, _repository: Repository, _payload: Payload) -> list[JobRequest]:
    return [job_kinds.DISCOVER]


EVENTS = {
    "issues": Event(_issue, ("action", "repository", "issue"), PROMPTING_ACTIONS | REFRESHING_ACTIONS),
    "issue_comment": Event(
        _comment, ("action", "repository", "issue", "comment"), frozenset({"created", "edited", "deleted"})
    ),
    "label": Event(_labels_changed, ("repository",)),
    "push": Event(_source_changed, ("repository", "ref")),
    # More than three tags pushed together send no push event.
    "release": Event(_source_changed, ("action", "repository"), frozenset({"published", "released", "deleted"})),
    "repository": Event(
        _repository_changed, ("action", "repository"), frozenset({"created", "renamed", "transferred", "deleted"})
    ),
    "installation": Event(None),
    "installation_repositories": Event(None),
    "installation_target": Event(None),  # the account was renamed
}


def concerns_us(event: str, payload: Payload) -> bool:
    actions = EVENTS[event].actions
    if actions is not None and payload.action not in actions:
        return False
    if event == "push" and payload.repository and payload.ref and (branch := payload.repository.default_branch):
        return payload.ref == f"refs/heads/{branch}" or payload.ref.startswith("refs/tags/")
    return not (payload.issue and payload.issue.pull_request is not None)


def is_our_own(payload: Payload, login: str | None) -> bool:
    """A plain token is also a person's, whose own issues and comments count like anyone's."""
    if not payload.sender or payload.sender.login != login:
        return False
    if not payload.issue:  # a label that we created or deleted, which is in the store already
        return payload.sender.type == "Bot"
    if payload.comment:
        return payload.sender.type == "Bot" or marker_of(payload.comment.body or "") is not None
    return payload.action in {"labeled", "unlabeled", "typed", "untyped"}
