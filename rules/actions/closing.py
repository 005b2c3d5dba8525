"""Which issues `sweep --apply close` may close, and with what words. The bot closes nothing by itself."""

from collections.abc import Iterator

from rules.actions.actions import Action, CloseAsDuplicate, CloseAsFixed, PostComment, Reopen
from rules.actions.markers import CLOSING, marked, our_comments
from rules.actions.notices import newest_stable
from rules.actions.situation import Situation
from rules.actions.undo import KINDS_OF
from rules.issue import Issue
from rules.markup import escape
from rules.reading.report import FollowUp
from rules.releases import Release, is_prerelease, version_key
from rules.triage import Triage


def plan_closing(situation: Situation) -> Iterator[Action]:
    """The comment comes first: were the run stopped in between, a closed issue would not be listed again."""
    issue, triage = situation.issue, situation.triage
    if issue.state != "open" or triage.degraded or situation.corrections.not_fixed:
        return
    if triage.fix.verdict == "regression" or _still_happens(situation):
        return
    if _was_closed_by_us(situation) or _was_reopened(situation):
        return
    closing: Action
    if is_wholly_fixed(triage) and (triage.fix.answer == "solved" or not _fix_failed_on_original(situation)):
        closing, text = CloseAsFixed(), _as_fixed(triage)
    elif (original := _open_or_fixed_original(situation)) and original.number and original.id:
        closing, text = CloseAsDuplicate(original.number, original.id), _as_duplicate(original)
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


def _open_or_fixed_original(situation: Situation) -> Issue | None:
    """The issue that this one is stated to duplicate, if that is open, or has a fix that the reporter lacks."""
    fix, original = situation.triage.fix, situation.original
    match = next(iter(situation.triage.duplicates.stated), None)
    if not (match and original and original.number == match.number):
        return None
    if original.state == "open":
        return original
    # Evidence of the original's fix that decides nothing: the reporter's version may have that fix already.
    may_have_the_fix = any(
        each.kind in ("closing_pull", "correction") and each.verdict == "unknown" for each in fix.evidence
    )
    return (
        original if match.status == "fixed" and not (may_have_the_fix or _fix_failed_on_original(situation)) else None
    )


def _fix_failed_on_original(situation: Situation) -> bool:
    fix = situation.original_fix
    return fix is not None and fix.answer == "still_happens"


def _still_happens(situation: Situation) -> bool:
    """Whether anyone says so. Only the reporter's own word is taken back by their saying later that it is solved."""
    fix = situation.triage.fix
    release = situation.provider.releases.find(fix.release) if fix.verdict == "fixed" and fix.release else None
    return any(
        each.outcome == "still_happens"
        and not (each.by_reporter and fix.answer == "solved")
        and not (release and _is_from_before(each, release))
        for each in situation.triage.report.follow_ups
    )


def _is_from_before(said: FollowUp, release: Release) -> bool:
    """A "same here" from before the release says nothing of its fix, unless its writer tried a pre-release."""
    if said.version and (is_prerelease(said.version) or version_key(said.version) >= version_key(release.version)):
        return False
    return said.at is not None and said.at < release.date


def _was_closed_by_us(situation: Situation) -> bool:
    """If it looks open all the same, a person has reopened it, or GitHub's reads lag behind our write."""
    changes = [done.action for done in situation.done if isinstance(done.action, KINDS_OF["close"])]
    return bool(changes) and changes[-1] != Reopen()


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


def _as_duplicate(original: Issue) -> str:
    state = "Please subscribe there." if original.state == "open" else "That issue is fixed."
    invitation = "If this is a different problem, please say so here."
    return f"**Closing as a duplicate of #{original.number}.** {state} {invitation}"
