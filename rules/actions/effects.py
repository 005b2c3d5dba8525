"""Telling from GitHub's state whether a write whose answer was lost took effect."""

from collections.abc import Collection, Iterable
from typing import assert_never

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
        case actions.React():
            return False  # it cannot be seen, and repeating it changes nothing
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


def labels_after(labels: tuple[str, ...], done: Iterable[Action]) -> tuple[str, ...]:
    for action in done:
        if isinstance(action, actions.AddLabels):
            labels += action.names
        elif isinstance(action, actions.RemoveLabel):
            labels = tuple(name for name in labels if name != action.name)
    return labels
