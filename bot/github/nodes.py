"""From GraphQL's answer to an Issue."""

from datetime import datetime
from typing import Any

from rules.actions.markers import marker_of
from rules.issue import Comment, DeletedComment, Issue, LabelChange, Pull

Node = dict[str, Any]

_REACTIONS = {"THUMBS_UP": "+1", "THUMBS_DOWN": "-1"}  # REST spells the others in lower case


def nodes_of(connection: Node | None) -> list[Node]:
    """The schema lets a connection, its list and each node be null."""
    return [node for node in (connection or {}).get("nodes") or () if node]


def issue_of(node: Node, comments: list[Node], repository_id: int) -> Issue:
    events = nodes_of(node["timelineItems"])
    state_changes = _of_type(events, "ClosedEvent", "ReopenedEvent")
    closed_as = _number_here(node["duplicateOf"], repository_id) if node["stateReason"] == "DUPLICATE" else None
    return Issue(
        number=node["number"],
        id=int(node["fullDatabaseId"]),
        title=node["title"] or "",
        body=node["body"] or "",
        author=_login(node["author"]),
        state=node["state"].lower(),
        state_reason=node["stateReason"] and node["stateReason"].lower(),
        state_changed_by=_login(state_changes[-1]["actor"]) if state_changes else None,
        locked=node["locked"],
        type=(node["issueType"] or {}).get("name"),
        type_removed=bool(_of_type(events, "IssueTypeRemovedEvent")),
        assignees=tuple(user["login"] for user in nodes_of(node["assignees"])),
        milestone=(node["milestone"] or {}).get("title"),
        labels=tuple(label["name"] for label in nodes_of(node["labels"])),
        label_changes=_label_changes(events),
        reactions=node["reactions"]["totalCount"],
        created_at=_moment(node["createdAt"]),
        updated_at=_moment(node["updatedAt"]),
        edited_at=_moment(node["lastEditedAt"]),
        retitled_at=_last_time(events, "RenamedTitleEvent"),
        closed_at=_moment(node["closedAt"]),
        reopened_at=_last_time(events, "ReopenedEvent"),
        transferred_at=_last_time(events, "TransferredEvent"),
        comments=tuple(map(_comment, comments)),
        deleted_comments=tuple(
            DeletedComment(author=_login(event["deletedCommentAuthor"]), actor=_login(event["actor"]))
            for event in _of_type(events, "CommentDeletedEvent")
        ),
        closing_pulls=tuple(
            Pull(number=pull["number"], state=pull["state"].lower(), title=pull["title"] or "")
            for pull in nodes_of(node["closedByPullRequestsReferences"])
            if _number_here(pull, repository_id)
        ),
        duplicate_of=closed_as or _marked_as(node["number"], events, repository_id),
    )


def _of_type(events: list[Node], *types: str) -> list[Node]:
    return [event for event in events if event["__typename"] in types]


def _last_time(events: list[Node], of_type: str) -> datetime | None:
    found = _of_type(events, of_type)
    return _moment(found[-1]["createdAt"]) if found else None


def _comment(node: Node) -> Comment:
    return Comment(
        id=int(node["fullDatabaseId"]),
        author=_login(node["author"]),
        body=node["body"] or "",
        by_bot=_is_bot(node["author"]) or marker_of(node["body"]) is not None,  # a plain token writes as a user
        created_at=_moment(node["createdAt"]),
        edited_at=_moment(node["lastEditedAt"]),
        editor=_login(node["editor"]),
        our_reactions=tuple(
            _REACTIONS.get(group["content"], group["content"].lower())
            for group in node["reactionGroups"] or ()
            if group["viewerHasReacted"]
        ),
    )


def _label_changes(events: list[Node]) -> tuple[LabelChange, ...]:
    last = {event["label"]["name"]: event for event in events if event.get("label")}  # null once deleted
    return tuple(
        LabelChange(
            name=name,
            added=event["__typename"] == "LabeledEvent",
            actor=_login(event["actor"]),
            by_bot=_is_bot(event["actor"]),
            at=_moment(event["createdAt"]),
        )
        for name, event in last.items()
    )


def _marked_as(number: int, events: list[Node], repository_id: int) -> int | None:
    """By a "Duplicate of #N" comment. The event also shows on the canonical issue."""
    marks: list[int] = []
    for event in events:
        canonical = _number_here(event.get("canonical"), repository_id)
        if canonical and _number_here(event["duplicate"], repository_id) == number:
            marks = [mark for mark in marks if mark != canonical]
            if event["__typename"] == "MarkedAsDuplicateEvent":
                marks.append(canonical)
    return marks[-1] if marks else None


def _number_here(reference: Node | None, repository_id: int) -> int | None:
    return reference["number"] if reference and reference["repository"]["databaseId"] == repository_id else None


def _login(actor: Node | None) -> str | None:
    """Spelt as REST and webhooks do."""
    if not actor:
        return None
    login: str = actor["login"]
    return f"{login.removesuffix('[bot]')}[bot]" if _is_bot(actor) else login


def _is_bot(actor: Node | None) -> bool:
    return actor is not None and actor["__typename"] == "Bot"


def _moment(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None
