"""The two ways in which a command becomes known: its delivery, or its comment when the delivery never came."""

import time

from sqlalchemy import Connection

from bot.server.payloads import Payload
from bot.store.commands import Record, record_commands
from bot.store.repositories import Repository
from rules.commands.lines import Line, commands_in, new_commands
from rules.issue import Comment, Issue

MAX_MISSED_AGE = 7 * 86400  # seconds; a judgement: by then its writer has done it by hand, or thought better of it


def record_delivery(connection: Connection, repository: Repository, payload: Payload) -> None:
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


def missed_commands(repository: Repository, issue: Issue, known: list[Record]) -> list[tuple[Comment, list[Line]]]:
    """Never from an edited comment: GitHub names its last editor, and not who wrote which line."""
    if repository.served_since is None:
        return []
    since = max(repository.served_since, time.time() - MAX_MISSED_AGE)
    if issue.transferred_at:  # what was said before meant another repository's numbers, under its roles
        since = max(since, issue.transferred_at.timestamp() + 1)
    seen = {record.comment_id for record in known}
    return [
        (comment, lines)
        for comment in issue.comments
        if comment.id not in seen and comment.author and not comment.by_bot and not comment.edited_at
        if comment.created_at and comment.created_at.timestamp() >= since
        if (lines := commands_in(comment.body))
    ]


def record_missed(
    connection: Connection, repository_id: int, number: int, missed: list[tuple[Comment, list[Line]]]
) -> None:
    for comment, lines in missed:
        at = comment.created_at and comment.created_at.timestamp()
        record_commands(connection, repository_id, number, comment.id, lines, actor=comment.author, written_at=at)
