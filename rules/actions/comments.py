"""Whether to post, edit or delete the triage comment, and when a released fix earns its one notice."""

from collections.abc import Iterator

from rules.actions.actions import Action, Awaited, DeleteComment, EditComment, PostComment
from rules.actions.markers import TRIAGE, marked, marker_of, our_comments
from rules.actions.situation import Situation
from rules.issue import Comment
from rules.markup import escape
from rules.releases import version_key

_NOTICE = "released "  # the start of a notice's key, which the version completes


def plan_comments(situation: Situation) -> Iterator[Action]:
    ours = our_comments(situation.issue, situation.login)
    yield from (DeleteComment(extra.id, extra.body) for same in ours.values() for extra in same[1:])
    if not situation.provider.settings.behaviours.comment:
        return
    body = situation.triage.comment and marked(TRIAGE, situation.triage.comment)
    if TRIAGE not in ours:
        if body and _may_post(situation) and (situation.asked or not _was_deleted(situation)):
            yield PostComment(body, _awaited(situation))
    elif situation.may_take_away:
        yield from _update(situation, ours[TRIAGE][0], body)
        if (notice := _notice(situation)) and marker_of(notice.body) not in ours and _may_post(situation):
            yield notice


def _update(situation: Situation, comment: Comment, body: str | None) -> Iterator[Action]:
    if comment.edited_at and comment.editor != situation.login and not situation.asked:
        return  # a maintainer has rewritten it
    if not body:
        yield DeleteComment(comment.id, comment.body)
    elif comment.body.split() != body.split():
        yield EditComment(comment.id, body, comment.body, _awaited(situation))


def _may_post(situation: Situation) -> bool:
    """Repositories have workflows that take the waiting label off at any comment."""
    waiting = {name.casefold() for name in situation.provider.settings.waiting_labels}
    is_waiting = any(name.casefold() in waiting for name in situation.issue.labels)
    return situation.issue.state == "open" and (situation.asked or not is_waiting)


def _was_deleted(situation: Situation) -> bool:
    """By someone else: the last triage comment that we posted is gone, and we did not choose to delete it."""
    posted = None
    for done in situation.done:
        match done.action:
            case PostComment(body) if marker_of(body) == TRIAGE:
                posted = done
            case DeleteComment(comment_id) if posted and posted.comment_id == comment_id and not done.asked_by:
                posted = None
    return posted is not None


def _awaited(situation: Situation) -> Awaited | None:
    fix, newest = situation.triage.fix, situation.provider.releases.newest
    if fix.verdict not in ("fixed_unreleased", "present"):
        return None
    return Awaited(newest.version if newest else None, fix.commit)


def _notice(situation: Situation) -> PostComment | None:
    """An edit notifies nobody, so those who were told that no release had a fix hear when one does."""
    fix, provider = situation.triage.fix, situation.provider
    if fix.verdict != "fixed" or not fix.release or not provider.settings.behaviours.release_notices:
        return None
    key, awaited = _NOTICE + fix.release, None
    for done in situation.done:
        match done.action:
            case PostComment(body) if marker_of(body) == key:
                return None
            case PostComment(body) if (marker_of(body) or "").startswith(_NOTICE):
                awaited = None
            case PostComment() | EditComment():
                awaited = done.action.awaited or awaited
    if not awaited:
        return None
    is_new = awaited.newest is None or version_key(fix.release) > version_key(awaited.newest)
    if not is_new and not (awaited.commit and awaited.commit == fix.commit):
        return None  # the report was changed to another bug, which was fixed before
    text = (
        f"**The fix for this is released in v{escape(fix.release)}.** Please upgrade and tell us if it still happens."
    )
    return PostComment(marked(key, text))
