"""The state as GraphQL objects. A field that takes arguments is a function."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from tests.support.fake_github.routing import Answer
from tests.support.fake_github.shapes import moment

REACTIONS = {"+1": "THUMBS_UP", "-1": "THUMBS_DOWN"}


@dataclass
class Failure(Exception):
    message: str
    type: str = "NOT_FOUND"


def root(call):
    def repository(owner, name):
        found = call.github.repository(f"{owner}/{name}")
        if found and call.caller.can_see(found):
            return _repository(found, call.caller.login)
        return Failure(f"Could not resolve to a Repository with the name '{owner}/{name}'.")

    return {"repository": repository, "viewer": {"login": call.caller.login}}


def _repository(it, viewer=None):
    def issue(number):
        found = it.issues.get(number)
        if found and not found.pull_request:
            return _issue(found, viewer)
        return Failure(f"Could not resolve to an Issue with the number of {number}.")

    def issues(orderBy=None, filterBy=None, **page):
        if page.get("first", 0) > it.largest_page and orderBy["field"] == "UPDATED_AT":
            raise Answer(502)
        since = (filterBy or {}).get("since")
        since = datetime.fromisoformat(since).timestamp() if isinstance(since, str) else 0
        found = [each for each in it.issues.values() if each.updated_at >= since and not each.pull_request]
        assert not orderBy or orderBy["direction"] == "ASC"
        key = _by_update if orderBy and orderBy["field"] == "UPDATED_AT" else _by_id
        return _connection(sorted(found, key=key), partial(_issue, viewer=viewer), key, **page)

    return {
        "__typename": "Repository",
        "databaseId": it.id,
        "nameWithOwner": it.name,
        "isArchived": it.archived,
        "hasIssuesEnabled": True,
        "issue": issue,
        "issues": issues,
    }


def _issue(it, viewer=None):
    def title():
        """It is never null, so an error in it takes the whole issue."""
        if it.failure == "timeout":
            raise Answer(502)
        if it.failure == "error":
            raise Failure("Something went wrong while executing your query.", "INTERNAL")
        return it.title

    def comments(**page):
        broken = Failure("Something went wrong while executing your query.", "INTERNAL")
        found = _connection(it.comments, partial(_comment, viewer=viewer), _by_id, **page)
        return found | {"nodes": [broken]} if it.failure == "comments" else found

    def closing_pulls(includeClosedPrs=False, **page):
        return _connection([each for each in it.closing_pulls if includeClosedPrs or each[1] == "open"], _pull, **page)

    def timeline(itemTypes, **page):
        wanted = {name.title().replace("_", "") for name in itemTypes}
        return _connection([event for event in it.timeline if event[0] in wanted], _event, **page)

    return {
        "__typename": "Issue",
        "number": it.number,
        "fullDatabaseId": str(it.id),
        "title": title,
        "body": it.body or "",
        "author": _actor(it.author),
        "state": it.state.upper(),
        "stateReason": it.state_reason and it.state_reason.upper(),
        "locked": it.locked,
        "issueType": it.type and {"name": it.type},
        "milestone": it.milestone and {"title": it.milestone},
        "assignees": partial(_connection, it.assignees, _actor),
        "createdAt": moment(it.created_at),
        "updatedAt": moment(it.updated_at),
        "lastEditedAt": moment(it.edited_at),
        "closedAt": moment(it.closed_at),
        "repository": partial(_repository, it.repository),
        "reactions": lambda content: {"totalCount": it.thumbs_up if content == "THUMBS_UP" else 0},
        "labels": partial(_connection, it.applied, lambda label: {"name": label.name}),
        "comments": comments,
        "closedByPullRequestsReferences": closing_pulls,
        "duplicateOf": lambda: it.duplicate_of and _issue(it.duplicate_of),
        "timelineItems": timeline,
    }


def _comment(it, viewer):
    return {
        "__typename": "IssueComment",
        "fullDatabaseId": str(it.id),
        "body": it.body,
        "author": _actor(it.author),
        "editor": _actor(it.editor),
        "createdAt": moment(it.created_at),
        "lastEditedAt": moment(it.edited_at),
        "reactionGroups": [  # GitHub lists all eight; one that nobody chose shows that such groups are there
            {"content": REACTIONS.get(content, content.upper()), "viewerHasReacted": (viewer, content) in it.reactions}
            for content in sorted({"+1", *(content for _, content in it.reactions)})
        ],
    }


def _pull(pull):
    number, state, repository, title = pull
    if repository.private and "pull_requests" not in repository.github.permissions:
        return Failure("Resource not accessible by integration", "FORBIDDEN")
    return {
        "__typename": "PullRequest",
        "number": number,
        "title": title,
        "state": state.upper(),
        "repository": _repository(repository),
    }


def _event(event):
    kind, actor, subject, at = event
    fields = {"__typename": kind, "actor": _actor(actor), "createdAt": moment(at)}
    if kind.endswith("DuplicateEvent"):
        return fields | {"duplicate": _issue(subject[0]), "canonical": _issue(subject[1])}
    if kind == "CommentDeletedEvent":
        return fields | {"deletedCommentAuthor": _actor(subject)}
    return fields | {"label": subject and {"name": subject.name}}


def _actor(login):
    """Unlike REST, GraphQL gives an App's login without `[bot]`."""
    return login and {"__typename": "Bot" if login.endswith("[bot]") else "User", "login": login.removesuffix("[bot]")}


def _connection(items, shape, key=None, first=None, last=None, after=None):
    """A cursor is the last item's sort key, so it holds while items come and go."""
    start = bisect_right(items, tuple(map(int, after.split(":"))), key=key) if after else 0
    page = items[-last:] if last else items[start : start + (first or 0)]
    cursor = ":".join(map(str, key(page[-1]))) if key and page else None
    return {
        "totalCount": len(items),
        "nodes": lambda: [shape(item) for item in page],
        "pageInfo": {"hasNextPage": not last and start + len(page) < len(items), "endCursor": cursor},
    }


def _by_id(item):
    return (item.id,)


def _by_update(issue):
    return issue.updated_at, issue.id
