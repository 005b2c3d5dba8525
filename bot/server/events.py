"""What each webhook event causes.

The event's name is not signed and deliveries come in any order, so nothing is deleted on an event's word: a job asks
GitHub first.
"""

from collections.abc import Callable

from msgspec import Struct
from sqlalchemy import Connection

from bot.commands.recording import record_delivery
from bot.server import work
from bot.server.payloads import Payload
from bot.store.jobs import Lane, Request
from bot.store.repositories import Repository, note_push
from rules.actions.markers import marker_of
from rules.issue import Issue
from rules.reading.links import log_links
from rules.reading.text import plain
from rules.reading.traces import panic_windows, trace_windows

# A transfer arrives as `opened` in the new repository and as `transferred` in the old.
PROMPTING_ACTIONS = frozenset({"opened", "edited", "reopened"})
REFRESHING_ACTIONS = frozenset({"closed", "deleted", "transferred", "labeled", "unlabeled", "locked", "unlocked"})

Handler = Callable[[Connection, Repository, Payload], list[Request]]


class Event(Struct, frozen=True):
    handle: Handler | None  # runs in the transaction that finishes the delivery; None only asks what is installed
    needs: tuple[str, ...] = ()  # the fields without which a payload is malformed
    actions: frozenset[str] | None = None  # None for any


def _issue(_connection: Connection, repository: Repository, payload: Payload) -> list[Request]:
    assert payload.issue
    return [work.look(repository.id, payload.issue.number, Lane.LIVE, prompted=payload.action in PROMPTING_ACTIONS)]


def _comment(connection: Connection, repository: Repository, payload: Payload) -> list[Request]:
    assert payload.issue and payload.comment
    record_delivery(connection, repository, payload)
    author = payload.issue.user
    from_reporter = author is not None and payload.comment.user == author and payload.action != "deleted"
    prompted = from_reporter and _brings_a_log(payload.comment.body or "")
    return [work.look(repository.id, payload.issue.number, Lane.LIVE, prompted)]


def _brings_a_log(text: str) -> bool:
    text_alone = plain(text)
    return any(trace_windows(text_alone)) or bool(panic_windows(text_alone) or log_links(Issue(title="", body=text)))


def _source_changed(connection: Connection, repository: Repository, _payload: Payload) -> list[Request]:
    note_push(connection, repository.id)
    return [work.reexamine(repository.id)]


def _labels_changed(_connection: Connection, repository: Repository, _payload: Payload) -> list[Request]:
    return [work.sync(repository.id)]


def _repository_changed(_connection: Connection, _repository: Repository, _payload: Payload) -> list[Request]:
    return [work.DISCOVER]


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
    return payload.action in {"labeled", "unlabeled"}
