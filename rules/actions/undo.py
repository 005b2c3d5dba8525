"""The writes that take others back. Whatever a person has touched since is left as it is."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from rules.actions.actions import (
    Action,
    AddLabels,
    CloseAsDuplicate,
    CloseAsFixed,
    CreateLabel,
    DeleteComment,
    Done,
    EditComment,
    Part,
    PostComment,
    RemoveLabel,
    Reopen,
    SetType,
)
from rules.actions.labels import declined_labels, our_labels
from rules.actions.markers import marker_of, our_comments
from rules.issue import Issue

UNDO = "tftriage undo"  # stands as `asked_by`, so plans respect it as a person's decision; no login has a space

KINDS_OF: dict[Part, tuple[type[Action], ...]] = {
    "labels": (CreateLabel, AddLabels, RemoveLabel, SetType),
    "comments": (PostComment, EditComment, DeleteComment),
    "close": (CloseAsFixed, CloseAsDuplicate, Reopen),
}


def plan_undo(
    issue: Issue, unwanted: Sequence[Done], done: Sequence[Done], existing: Iterable[str], *, paused: bool = False
) -> list[Action]:
    """`done` is the issue's whole log, `unwanted` the part of it to take back, `existing` the repository's labels.

    After `/triage off` the bot still takes back its labels and comments, but leaves the issue's state and type alone.
    """
    actions = list(_undo_labels(issue, unwanted, done, set(existing)))
    if issue.type and not (paused or issue.type_removed) and SetType(issue.type) in (it.action for it in unwanted):
        actions.append(SetType(None))
    if issue.state == "closed" and any(isinstance(each.action, KINDS_OF["close"]) for each in unwanted):
        last = [each for each in done if isinstance(each.action, KINDS_OF["close"])][-1]
        if paused or last not in unwanted or issue.state_changed_by not in (None, last.login):
            return actions  # it stays closed, so the comment that says why stays too
        actions.append(Reopen())
    return [*actions, *_undo_comments(issue, unwanted)]


def forgetting_undos(done: Iterable[Done]) -> tuple[Done, ...]:
    """The log as a new sweep sees it, which may do again what was taken back."""
    return tuple(replace(each, asked_by=None) if each.asked_by == UNDO else each for each in done)


def _undo_labels(issue: Issue, unwanted: Sequence[Done], done: Sequence[Done], existing: set[str]) -> Iterator[Action]:
    was_there: dict[str, bool] = {}
    for each in unwanted:
        match each.action:
            case AddLabels(names):
                was_there = dict.fromkeys(names, False) | was_there
            case RemoveLabel(name):
                was_there.setdefault(name, True)
    ours = our_labels(issue, done)
    settled = declined_labels(issue, done) | {name.casefold() for name in issue.labels}
    yield from (RemoveLabel(name) for name, there in was_there.items() if not there and name.casefold() in ours)
    lost = [name for name, there in was_there.items() if there and name in existing and name.casefold() not in settled]
    if lost:
        yield AddLabels(tuple(lost))


def _undo_comments(issue: Issue, unwanted: Sequence[Done]) -> Iterator[Action]:
    before: dict[int | None, str | None] = {}  # by comment; None for one that did not exist
    after: dict[int | None, str | None] = {}
    for each in unwanted:
        match each.action:
            case PostComment(body):
                before[each.comment_id], after[each.comment_id] = None, body
            case EditComment(comment_id, body, old):
                before.setdefault(comment_id, old)
                after[comment_id] = body
            case DeleteComment(comment_id, old):
                before.setdefault(comment_id, old)
                after[comment_id] = None
    logins = {each.login for each in unwanted}
    present = {comment.id: comment for comment in issue.comments}
    markers = {marker for login in logins for marker in our_comments(issue, login)}
    for known_as, original in before.items():
        comment = present.get(known_as or 0)
        if comment and (not comment.edited_at or comment.editor in logins):
            if original is None:
                yield DeleteComment(comment.id, comment.body)
            elif comment.body.split() == (after[known_as] or "").split():
                yield EditComment(comment.id, original, comment.body)
        elif original and after[known_as] is None and marker_of(original) not in markers:
            yield PostComment(original)
