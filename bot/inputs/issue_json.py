"""An issue as GitHub's REST API or `gh issue list --json` writes it."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from rules.issue import Comment, Issue, Pull

_Number = Annotated[int, Meta(ge=1, le=2**53)]
_GH_NAMES = {
    "author": "user",
    "createdAt": "created_at",
    "updatedAt": "updated_at",
    "closedAt": "closed_at",
    "stateReason": "state_reason",
}


class _User(Struct):
    login: str | None = None
    type: str = "User"
    is_bot: bool = False


class _Named(Struct):
    name: str


class _Reactors(Struct, rename="camel"):
    total_count: int = 0


class _ReactionGroup(Struct):
    content: str
    users: _Reactors


class _ClosingPull(Struct):
    number: _Number
    state: Literal["OPEN", "MERGED", "CLOSED"] | None = None  # `gh` leaves it out


class _Post(Struct, kw_only=True):
    id: int | str | None = None  # `gh` gives GraphQL's node id
    body: str | None = None
    user: _User | None = None
    created_at: datetime | None = None


class _Issue(_Post, kw_only=True, rename={"groups": "reactionGroups", "pulls": "closedByPullRequestsReferences"}):
    number: _Number | None = None
    title: str | None = None
    state: Literal["open", "closed", "OPEN", "CLOSED"] = "open"
    state_reason: str | None = None
    locked: bool = False
    labels: list[str | _Named] | None = None
    updated_at: datetime | None = None
    closed_at: datetime | None = None
    comments: int | list[dict[str, Any]] | None = None  # REST gives only their count
    reactions: dict[str, Any] = {}
    groups: list[_ReactionGroup] = []
    pulls: list[_ClosingPull] = []


def parse_issue(fields: dict[str, Any]) -> Issue:
    """Raises msgspec.ValidationError, which names the field."""
    issue = msgspec.convert(_rest_names(fields), _Issue, strict=False)  # exports write 7 as "7" or 7.0
    if issue.title is None and issue.body is None:
        raise msgspec.ValidationError("an issue needs a `title` or a `body`")
    thumbs_up = sum(group.users.total_count for group in issue.groups if group.content == "THUMBS_UP")
    return Issue(
        number=issue.number,
        id=issue.id if isinstance(issue.id, int) else None,
        title=_text(issue.title),
        body=_text(issue.body),
        author=issue.user.login if issue.user else None,
        state="closed" if issue.state.lower() == "closed" else "open",
        state_reason=issue.state_reason.lower() if issue.state_reason else None,
        locked=issue.locked,
        labels=tuple(label if isinstance(label, str) else label.name for label in issue.labels or ()),
        reactions=msgspec.convert(issue.reactions.get("+1", thumbs_up), int),
        created_at=_moment(issue.created_at),
        updated_at=_moment(issue.updated_at),
        closed_at=_moment(issue.closed_at),
        comments=tuple(map(_comment, issue.comments)) if isinstance(issue.comments, list) else (),
        closing_pulls=tuple(_pull(pull, issue) for pull in issue.pulls),
    )


def _rest_names(fields: dict[str, Any]) -> dict[str, Any]:
    return {_GH_NAMES.get(name, name): value for name, value in fields.items()}


def _comment(fields: dict[str, Any]) -> Comment:
    comment = msgspec.convert(_rest_names(fields), _Post)
    user = comment.user or _User()
    return Comment(
        id=comment.id if isinstance(comment.id, int) else 0,
        author=user.login,
        body=_text(comment.body),
        by_bot=user.is_bot or user.type == "Bot",
        created_at=_moment(comment.created_at),
    )


def _pull(pull: _ClosingPull, issue: _Issue) -> Pull:
    """`gh` lists open and merged ones alike. History confirms a merge, so that guess can do no harm."""
    if pull.state == "OPEN" or (pull.state is None and issue.state.lower() == "open"):
        return Pull(number=pull.number, state="open")
    return Pull(number=pull.number, state="closed" if pull.state == "CLOSED" else "merged")


def _text(value: str | None) -> str:
    return (value or "").encode(errors="replace").decode()  # JSON can spell half a surrogate pair


def _moment(value: datetime | None) -> datetime | None:
    return value.replace(tzinfo=UTC) if value and not value.tzinfo else value
