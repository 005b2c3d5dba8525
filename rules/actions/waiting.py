"""The waiting label: on when the triage comment asks the reporter for something, and off when the answer comes."""

from collections.abc import Iterator
from datetime import timedelta

from rules.actions.actions import Action, AddLabels, RemoveLabel
from rules.actions.comments import asks_for
from rules.actions.labels import labels_ever_there, our_labels
from rules.actions.markers import TRIAGE, notes_of, our_comments
from rules.actions.situation import Situation
from rules.issue import Comment

FOLLOWS_COMMENT = timedelta(minutes=1)  # a judgement: the label is the next write, and writes are seconds apart


def plan_waiting_label(situation: Situation, is_posting: bool) -> Iterator[Action]:
    """`is_posting` says that the triage comment is about to be posted."""
    issue, settings = situation.issue, situation.provider.settings
    comment = next(iter(our_comments(issue, situation.login).get(TRIAGE, ())), None)
    is_unanswered = bool(asks_for(situation)) if is_posting else bool(comment and _is_unanswered(comment, situation))
    if not is_unanswered:
        if situation.may_take_away:
            yield from (RemoveLabel(name) for name in issue.labels if _is_ours(name, comment, situation))
    elif settings.behaviours.waiting_label and issue.state == "open":
        existing = {name.casefold(): name for name in situation.repository_labels.existing}
        name = next(filter(None, (existing.get(each.casefold()) for each in settings.waiting_labels)), None)
        if name and situation.waiting_labels.isdisjoint(labels_ever_there(issue, situation.done)):
            yield AddLabels((name,))


def _is_unanswered(comment: Comment, situation: Situation) -> bool:
    """Only what the comment asked when it was posted counts, since nobody is notified of an edit."""
    issue, asked = situation.issue, notes_of(comment.body).get("asks")
    if asked is None or asked != asks_for(situation):
        return False
    if asked == "upgrade":  # an answer would have changed `asks_for`; any other reply is no answer
        return True
    later = issue.comments[issue.comments.index(comment) + 1 :]
    return not any(each.author == issue.author and not each.by_bot for each in later)


def _is_ours(name: str, comment: Comment | None, situation: Situation) -> bool:
    """Without a log, a label that came straight after our question is ours. Left on, it would get the issue closed."""
    issue, key = situation.issue, name.casefold()
    if key not in situation.waiting_labels:
        return False
    if key in our_labels(issue, situation.done):
        return True
    change = next((each for each in issue.label_changes if each.name.casefold() == key), None)
    if not (change and change.at and comment and comment.created_at and "asks" in notes_of(comment.body)):
        return False
    is_by_command = any(done.asked_by and done.action == AddLabels((name,)) for done in situation.done)
    is_ours_to_set = situation.provider.settings.behaviours.waiting_label and not is_by_command
    return (
        is_ours_to_set
        and change.actor == situation.login
        and timedelta(0) <= change.at - comment.created_at <= FOLLOWS_COMMENT
    )
