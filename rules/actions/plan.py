"""The writes that bring an issue in line with its triage."""

from collections.abc import Collection

from rules.actions.actions import Action, Part
from rules.actions.comments import plan_comments
from rules.actions.labels import plan_labels
from rules.actions.situation import Situation
from rules.issue import Corrections


def plan(situation: Situation, corrections: Corrections, parts: Collection[Part]) -> list[Action]:
    """`parts` are those of the issue that the bot was asked to tend."""
    if corrections.paused or situation.issue.locked:
        return []
    actions: list[Action] = []
    if "labels" in parts and situation.provider.settings.behaviours.labels:
        actions += plan_labels(situation)
    if "comments" in parts:
        actions += plan_comments(situation)
    return actions
