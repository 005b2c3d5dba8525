"""The writes that bring an issue in line with its triage."""

from collections.abc import Collection

from rules.actions.actions import Action, Part, PostComment
from rules.actions.closing import plan_closing
from rules.actions.comments import doubled_comments, plan_comment
from rules.actions.labels import plan_labels, plan_type
from rules.actions.notices import newest_stable, plan_notices
from rules.actions.situation import Situation
from rules.actions.waiting import plan_waiting_label


def plan(situation: Situation, parts: Collection[Part]) -> list[Action]:
    """`parts` are those of the issue that the bot was asked to write to."""
    behaviours = situation.provider.settings.behaviours
    if situation.corrections.paused or situation.issue.locked or not situation.provider.is_provider:
        return []
    actions: list[Action] = []
    if "labels" in parts and behaviours.labels:
        actions += plan_labels(situation)
    if "labels" in parts and behaviours.issue_types:
        actions += plan_type(situation)
    if "comments" in parts or "close" in parts:
        actions += doubled_comments(situation.issue, situation.login)
    if "comments" in parts and behaviours.comment:
        actions += _plan_comments(situation)
    if "close" in parts:
        actions += plan_closing(situation)
    return actions


def _plan_comments(situation: Situation) -> list[Action]:
    actions = list(plan_comment(situation, newest_stable(situation.provider)))
    is_posting = any(isinstance(action, PostComment) for action in actions)
    # A new triage comment names the release itself, and one notification is enough.
    actions += (each for each in plan_notices(situation) if not (is_posting and isinstance(each, PostComment)))
    if situation.provider.settings.behaviours.labels:
        actions += plan_waiting_label(situation, is_posting)
    return actions
