"""Which issues `sweep --apply close` may close, and with what words. The bot closes nothing by itself."""

from collections.abc import Iterator

from rules.actions.actions import Action, CloseAsDuplicate, CloseAsFixed, PostComment, Reopen
from rules.actions.markers import CLOSING, marked, our_comments
from rules.actions.notices import newest_stable
from rules.actions.situation import Situation
from rules.duplicates.matches import Match
from rules.markup import escape
from rules.releases import is_prerelease
from rules.triage import Triage


def plan_closing(situation: Situation) -> Iterator[Action]:
    """The comment comes first: were the run stopped in between, a closed issue would not be listed again."""
    issue, triage = situation.issue, situation.triage
    if issue.state != "open" or triage.degraded or situation.corrections.not_fixed or _was_reopened(situation):
        return
    if triage.fix.verdict == "regression" or _still_happens(triage):
        return
    closing: Action
    if is_wholly_fixed(triage):
        closing, text = CloseAsFixed(), _as_fixed(triage)
    elif (match := _live_original(situation)) and situation.original and situation.original.id:
        closing, text = CloseAsDuplicate(match.number, situation.original.id), _as_duplicate(match)
    else:
        return
    if CLOSING not in our_comments(issue, situation.login):
        newest = newest_stable(situation.provider) if closing == CloseAsFixed() else None  # it is the notice too
        yield PostComment(marked(CLOSING, text, issue, {"newest": newest}))
    yield closing


def is_wholly_fixed(triage: Triage) -> bool:
    fix = triage.fix
    is_released = fix.verdict == "fixed" and fix.release is not None and not is_prerelease(fix.release)
    return is_released and not any(evidence.partial for evidence in fix.evidence)


def _live_original(situation: Situation) -> Match | None:
    """The issue that this one is stated to duplicate, if that is open, or has a fix that the reporter lacks."""
    fix, original = situation.triage.fix, situation.original
    match = next(iter(situation.triage.duplicates.stated), None)
    if not (match and original and original.number == match.number):
        return None
    if original.state == "open":
        return match
    has_the_fix = any(
        each.kind in ("closing_pull", "correction") and each.verdict == "unknown" for each in fix.evidence
    )
    return match if match.status == "fixed" and not has_the_fix else None


def _still_happens(triage: Triage) -> bool:
    """Whether anyone says so. Only the reporter's own word is taken back by their saying later that it is solved."""
    is_taken_back = triage.fix.answer == "solved"
    return any(
        each.outcome == "still_happens" and not (each.by_reporter and is_taken_back)
        for each in triage.report.follow_ups
    )


def _was_reopened(situation: Situation) -> bool:
    """By a person, or at a person's command. An undo of an earlier run does not count."""
    if situation.issue.state_reason != "reopened":
        return False
    ours = [done for done in situation.done if isinstance(done.action, Reopen)]
    return not ours or ours[-1].asked_by is not None or situation.issue.state_changed_by != situation.login


def _as_fixed(triage: Triage) -> str:
    fix = triage.fix
    where = f"v{escape(fix.release or '')}" + (f" (#{fix.pr})" if fix.pr else "")
    if triage.report.is_request:
        return f"**Closing, since this is available in {where}.** If that does not cover it, please say so here."
    return f"**Closing, since this is fixed in {where}.** If it still happens on that version, please say so here."


def _as_duplicate(match: Match) -> str:
    state = "Please subscribe there." if match.status == "open" else "That issue is fixed."
    return f"**Closing as a duplicate of #{match.number}.** {state} If this is a different problem, please say so here."
