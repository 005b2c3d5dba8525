"""The commands that start, stop and explain an issue's triage."""

from msgspec.structs import replace

from rules.commands.command import Context, Mistake, Outcome
from rules.comment.details import explanation


def again(_argument: str, context: Context) -> Outcome:
    """Only a triager's asking outranks a maintainer who deleted or rewrote the comment."""
    if context.corrections.paused:
        raise Mistake("Triage is off for this issue. A triager can resume it with `/triage on`.")
    return Outcome(tends=True, insists=context.is_triager)


def explain(_argument: str, context: Context) -> Outcome:
    return Outcome(reply=explanation(context.triage(), context.pages, context.provider))


def off(_argument: str, context: Context) -> Outcome:
    return Outcome(corrections=replace(context.corrections, paused=True))


def on(_argument: str, context: Context) -> Outcome:
    return Outcome(corrections=replace(context.corrections, paused=False), tends=True)
