"""Saying what `sweep --apply` and `undo` wrote."""

from collections import Counter
from collections.abc import Iterable

import click

from rules.actions import actions
from rules.actions.actions import Action
from rules.markup import counted

_WORDS: dict[type[Action], tuple[str, str]] = {
    actions.CreateLabel: ("label", "created"),
    actions.AddLabels: ("label", "added"),
    actions.RemoveLabel: ("label", "removed"),
    actions.DeleteLabel: ("label", "deleted"),
    actions.PostComment: ("comment", "posted"),
    actions.EditComment: ("comment", "edited"),
    actions.DeleteComment: ("comment", "deleted"),
    actions.SetType: ("type", "changed"),
    actions.CloseAsFixed: ("issue", "closed as fixed"),
    actions.CloseAsDuplicate: ("duplicate", "closed"),
    actions.Reopen: ("issue", "reopened"),
}


def tally(writes: Iterable[Action], dry_run: bool) -> str:
    counts: Counter[type[Action]] = Counter()
    for write in writes:
        counts[type(write)] += len(write.names) if isinstance(write, actions.AddLabels) else 1
    done = ", ".join(f"{counted(counts[kind], noun)} {verb}" for kind, (noun, verb) in _WORDS.items() if counts[kind])
    if dry_run:
        return f"TFTRIAGE_DRY_RUN is on, so nothing was written{f'; otherwise {done}' if done else ''}"
    return done or "nothing was written"


def fail_if_any(failed: list[int]) -> None:
    if failed:
        raise click.ClickException(f"{counted(len(failed), 'issue')} could not be done. Run this again to go on.")
