"""What a write does to an issue, and whether one whose answer was lost took effect."""

from collections.abc import Collection, Iterable
from typing import assert_never

from msgspec.structs import replace

from rules.actions import actions
from rules.actions.actions import Action
from rules.actions.markers import marker_of, our_comments
from rules.issue import Issue


def took_effect(action: Action, issue: Issue, login: str, repository_labels: Collection[str]) -> bool:
    on_issue = {name.casefold() for name in issue.labels}
    bodies = {comment.id: comment.body for comment in issue.comments}
    match action:
        case actions.CreateLabel(name):
            return name in repository_labels
        case actions.DeleteLabel(name):
            return name not in repository_labels
        case actions.AddLabels(names):
            return any(name.casefold() in on_issue for name in names)
        case actions.RemoveLabel(name):
            return name.casefold() not in on_issue
        case actions.PostComment():
            return posted_comment(action, issue, login) is not None
        case actions.EditComment(comment_id, body):
            return bodies.get(comment_id, "").split() == body.split()
        case actions.DeleteComment(comment_id):
            return comment_id not in bodies
        case actions.React(comment_id, content):
            return any(it.id == comment_id and content in it.our_reactions for it in issue.comments)
        case actions.CloseAsDuplicate():
            return issue.state == "closed" and issue.state_reason == "duplicate"
        case actions.CloseAsFixed():
            return issue.state == "closed" and issue.state_reason == "completed"
        case actions.SetType(name):
            return issue.type == name
        case actions.Reopen():
            return issue.state == "open"
        case _:
            assert_never(action)


def posted_comment(action: Action, issue: Issue, login: str) -> int | None:
    if not isinstance(action, actions.PostComment):
        return None
    found = our_comments(issue, login).get(marker_of(action.body) or "")
    return found[-1].id if found else None


def issue_after(issue: Issue, done: Iterable[Action]) -> Issue:
    """Its labels, type and state. They are worked out and not read again, since GitHub's reads can lag behind."""
    for action in done:
        match action:
            case actions.AddLabels(names):
                issue = replace(issue, labels=tuple(dict.fromkeys((*issue.labels, *names))))
            case actions.RemoveLabel(name):
                issue = replace(issue, labels=tuple(each for each in issue.labels if each != name))
            case actions.SetType(name):
                issue = replace(issue, type=name)
            case actions.CloseAsFixed():
                issue = replace(issue, state="closed", state_reason="completed")
            case actions.CloseAsDuplicate(canonical):
                issue = replace(issue, state="closed", state_reason="duplicate", duplicate_of=canonical)
            case actions.Reopen():
                issue = replace(issue, state="open", state_reason="reopened", closed_at=None, duplicate_of=None)
    return issue
