"""Whether to post, edit or delete the triage comment, and what it asks the reporter for."""

from collections.abc import Iterator
from typing import Literal

from rules.actions.actions import Action, DeleteComment, EditComment, PostComment
from rules.actions.markers import TRIAGE, is_rewritten, marked, marker_of, notes_of, our_comments, text_of
from rules.actions.situation import Situation
from rules.issue import Comment, Issue
from rules.triage import Triage

Ask = Literal["details", "upgrade"]


def plan_comment(situation: Situation, newest_release: str | None) -> Iterator[Action]:
    """`newest_release` is noted in a new comment, so that its readers hear only of later ones."""
    issue, text = situation.issue, situation.triage.comment
    if not (ours := our_comments(issue, situation.login).get(TRIAGE)):
        if (
            text
            and issue.state == "open"
            and (situation.asked or not (is_waiting(situation) or was_deleted(situation)))
        ):
            yield PostComment(marked(TRIAGE, text, issue, {"newest": newest_release, "asks": asks_for(situation)}))
    elif situation.may_take_away and (situation.asked or not is_rewritten(ours[0])):
        yield from reworded(ours[0], text, issue) if text else [DeleteComment(ours[0].id, ours[0].body)]


def reworded(comment: Comment, text: str, issue: Issue) -> list[Action]:
    """The edit that makes one of our comments say this, if it does not already. Its marker and notes stay."""
    if text_of(comment.body).split() == text.split():
        return []
    body = marked(marker_of(comment.body) or TRIAGE, text, issue, notes_of(comment.body))
    return [EditComment(comment.id, body, comment.body)]


def doubled_comments(issue: Issue, login: str, prefix: str = "") -> list[DeleteComment]:
    """A post that seemed lost can land after its repeat. `prefix` is the start of the markers to look at."""
    kinds = (same for key, same in our_comments(issue, login).items() if key.startswith(prefix))
    return [DeleteComment(extra.id, extra.body) for same in kinds for extra in same[1:]]


def asks_for(situation: Situation) -> Ask | None:
    """What the triage comment wants from the reporter."""
    triage, behaviours = situation.triage, situation.provider.settings.behaviours
    if triage.report.needs and behaviours.ask_for_details and triage.fix.verdict not in ("fixed", "fixed_unreleased"):
        return "details"
    return "upgrade" if _advises_upgrade(triage) else None


def is_waiting(situation: Situation) -> bool:
    """Repositories have workflows that take the waiting label off at any comment, so such an issue gets none."""
    issue = situation.issue
    return issue.state == "open" and any(name.casefold() in situation.waiting_labels for name in issue.labels)


def was_deleted(situation: Situation) -> bool:
    """Whether someone else deleted the triage comment, or may have."""
    present = {comment.id for comment in situation.issue.comments}
    posted = None
    for done in situation.done:
        match done.action:
            case PostComment(body) if marker_of(body) == TRIAGE:
                posted = done
            case DeleteComment(comment_id) if posted and posted.comment_id == comment_id and not done.asked_by:
                posted = None
    return (posted is not None and posted.comment_id not in present) or _has_unknown_deletion(situation)


def _has_unknown_deletion(situation: Situation) -> bool:
    """Whether someone deleted a comment of ours that the action log does not have. GitHub does not say which it was."""
    issue, login = situation.issue, situation.login
    by_others = sum(each.author == login != each.actor for each in issue.deleted_comments)
    missing = {done.comment_id for done in situation.done if isinstance(done.action, PostComment)}
    missing -= {done.action.comment_id for done in situation.done if isinstance(done.action, DeleteComment)}
    return by_others > len(missing - {comment.id for comment in issue.comments})


def _advises_upgrade(triage: Triage) -> bool:
    fix = triage.fix
    return fix.verdict in ("fixed", "possibly_fixed") and fix.release is not None and fix.answer is None
