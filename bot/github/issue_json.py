"""Issues as GitHub's REST and GraphQL APIs, its webhooks and the `gh` command write them."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from rules.issue import Comment, Issue, Pull

_Number = Annotated[int, Meta(ge=1, le=2**53)]
_REST_NAMES = {
    "author": "user",
    "createdAt": "created_at",
    "updatedAt": "updated_at",
    "closedAt": "closed_at",
    "stateReason": "state_reason",
    "isLocked": "locked",
    "issueType": "type",
    "commentsCount": "comments_count",
    "duplicateOf": "duplicate_of",
    "reactionGroups": "groups",
    "closedByPullRequestsReferences": "pulls",
}
_CONNECTIONS = ("labels", "assignees", "comments", "pulls")
_WRAPPERS = ("issue", "items", "nodes", "edges", "node", "data", "repository", "issues", "search")


class _User(Struct, rename={"typename": "__typename"}):
    login: str | None = None
    type: str = "User"
    typename: str = "User"
    is_bot: bool = False


class _JsonNamed(Struct):
    name: str


class _Milestone(Struct):
    title: str | None = None


class _Count(Struct, rename="camel"):
    total_count: int = 0


class _ReactionGroup(Struct):
    content: str
    users: _Count | None = None
    reactors: _Count | None = None


class _JsonReference(Struct):
    number: _Number | None = None


class _ClosingPull(Struct):
    number: _Number
    title: str = ""
    state: Literal["OPEN", "MERGED", "CLOSED"] | None = None  # `gh` leaves it out


class _JsonPost(Struct, kw_only=True):
    id: int | str | None = None  # `gh` gives GraphQL's node id
    body: str | None = None
    user: _User | None = None
    created_at: datetime | None = None


class _JsonIssue(_JsonPost, kw_only=True):
    number: _Number | None = None
    title: str | None = None
    state: Literal["open", "closed", "OPEN", "CLOSED"] = "open"
    state_reason: str | None = None
    locked: bool = False
    type: str | _JsonNamed | None = None
    milestone: str | _Milestone | None = None
    assignees: list[str | _User] | None = None
    labels: list[str | _JsonNamed] | None = None
    updated_at: datetime | None = None
    closed_at: datetime | None = None
    comments: int | list[dict[str, Any]] | None = None  # REST gives only their count
    comments_count: int = 0
    reactions: dict[str, Any] = {}
    groups: list[_ReactionGroup] = []
    pulls: list[_ClosingPull] = []
    duplicate_of: _JsonReference | None = None


def issues_in(value: Any) -> Iterator[Issue]:
    """Those in an API's answer or a list of answers, without pull requests. Raises msgspec.ValidationError."""
    if isinstance(value, list):
        for each in filter(None, value):  # GraphQL gives null or {} for a node that the query does not describe
            yield from issues_in(each)
        return
    fields = msgspec.convert(value, dict[str, Any])
    wrappers = [] if fields.keys() & {"title", "body"} else [name for name in _WRAPPERS if name in fields]
    if fields.get("errors") and not fields.get("data"):
        raise msgspec.ValidationError("it holds GitHub's error, and no issue")
    if wrappers:
        inner = fields[wrappers[0]]
        if isinstance(inner, dict) and "comment" in fields:  # an issue_comment webhook
            inner = inner | {"comments": [fields["comment"]], "comments_count": inner.get("comments", 0)}
        yield from issues_in([inner])
    elif not (fields.get("pull_request") or fields.get("isPullRequest") or fields.get("__typename") == "PullRequest"):
        yield parse_issue(fields)


def parse_issue(fields: dict[str, Any]) -> Issue:
    """Raises msgspec.ValidationError, which names the field."""
    issue = msgspec.convert(_as_rest(fields), _JsonIssue, strict=False)  # exports write 7 as "7" or 7.0
    if issue.title is None and issue.body is None:
        raise msgspec.ValidationError("an issue needs a `title` or a `body`")
    counts = (group.users or group.reactors for group in issue.groups if group.content == "THUMBS_UP")
    thumbs_up = sum(count.total_count for count in counts if count) if issue.groups else None
    comments = tuple(map(_comment, issue.comments)) if isinstance(issue.comments, list) else ()
    comments_count = issue.comments if isinstance(issue.comments, int) else issue.comments_count
    assignees = (each if isinstance(each, str) else each.login for each in issue.assignees or ())
    return Issue(
        number=issue.number,
        id=issue.id if isinstance(issue.id, int) else None,
        title=_text(issue.title),
        body=_text(issue.body),
        author=issue.user.login if issue.user else None,
        state="closed" if issue.state.lower() == "closed" else "open",
        state_reason=issue.state_reason.lower() if issue.state_reason else None,
        locked=issue.locked,
        type=issue.type.name if isinstance(issue.type, _JsonNamed) else issue.type,
        assignees=tuple(filter(None, assignees)),
        milestone=issue.milestone.title if isinstance(issue.milestone, _Milestone) else issue.milestone,
        labels=tuple(label if isinstance(label, str) else label.name for label in issue.labels or ()),
        reactions=_thumbs_up(issue.reactions) if thumbs_up is None else thumbs_up,
        created_at=_moment(issue.created_at),
        updated_at=_moment(issue.updated_at),
        closed_at=_moment(issue.closed_at),
        comments=comments,
        unread_comments=max(comments_count - len(comments), 0),
        closing_pulls=tuple(_pull(pull, issue) for pull in issue.pulls),
        duplicate_of=issue.duplicate_of.number if issue.duplicate_of else None,
    )


def _as_rest(fields: dict[str, Any]) -> dict[str, Any]:
    """With REST's names, and lists in place of GraphQL's connections."""
    fields = {_REST_NAMES.get(name, name): value for name, value in fields.items()}
    if database_id := fields.get("fullDatabaseId") or fields.get("databaseId"):
        fields["id"] = msgspec.convert(database_id, int, strict=False)
    for name in _CONNECTIONS:
        if isinstance(connection := fields.get(name), dict):
            edges = msgspec.convert(connection.get("edges") or [], list[dict[str, Any] | None])
            nodes = msgspec.convert(connection.get("nodes") or [edge and edge.get("node") for edge in edges], list)
            fields[name] = list(filter(None, nodes))
            fields[f"{name}_count"] = connection.get("totalCount", 0)
    return fields


def _thumbs_up(reactions: dict[str, Any]) -> int:
    """GraphQL gives one total, of the kind that the query asked for."""
    return msgspec.convert(reactions.get("+1", reactions.get("totalCount", 0)), int, strict=False)


def _comment(fields: dict[str, Any]) -> Comment:
    comment = msgspec.convert(_as_rest(fields), _JsonPost)
    user = comment.user or _User()
    return Comment(
        id=comment.id if isinstance(comment.id, int) else 0,
        author=user.login,
        body=_text(comment.body),
        by_bot=user.is_bot or "Bot" in (user.type, user.typename),
        created_at=_moment(comment.created_at),
    )


def _pull(pull: _ClosingPull, issue: _JsonIssue) -> Pull:
    """`gh` lists open and merged ones alike. History confirms a merge, so that guess can do no harm."""
    if pull.state == "OPEN" or (pull.state is None and issue.state.lower() == "open"):
        return Pull(number=pull.number, state="open", title=_text(pull.title))
    return Pull(number=pull.number, state="closed" if pull.state == "CLOSED" else "merged", title=_text(pull.title))


def _text(value: str | None) -> str:
    return (value or "").encode(errors="replace").decode()  # JSON can spell half a surrogate pair


def _moment(value: datetime | None) -> datetime | None:
    return value.replace(tzinfo=UTC) if value and not value.tzinfo else value
