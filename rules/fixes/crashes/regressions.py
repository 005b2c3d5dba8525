"""What came before the reporter's release: a fix that was undone, and the change that brought the hazard in."""

from collections.abc import Iterator
from itertools import takewhile

from rules.fixes.crashes.function_history import FunctionEdit, FunctionHistory
from rules.fixes.crashes.hazard_history import follow, is_closed
from rules.fixes.crashes.hazards import Hazard, is_reopened
from rules.fixes.crashes.messages import speaks_of_crash
from rules.history import Change, first_release
from rules.releases import is_prerelease
from rules.source.declarations import Declaration


def undone_fix(hazard: Hazard, past: FunctionHistory, needs_claim: bool) -> tuple[Change, Change] | None:
    """A released change that closed this hazard on purpose, and the later one that opened it again.

    The purpose shows in its message or, unless a claim is needed, in code that went on to use the value safely.
    """
    edits = list(past.walk(hazard.place.function))
    claimed = {edit.change for edit in edits if speaks_of_crash(edit.change)}
    plain = {edit.change for edit in edits if not needs_claim and _alters_use(hazard, edit)}
    possible = claimed | plain if len(plain) > 1 else claimed  # a plain fix and its undoing both alter the use
    if not possible:
        return None
    oldest = min(change.position for change in possible)
    steps = list(takewhile(lambda step: step.edit.change.position >= oldest, follow(hazard, past)))
    for index, step in enumerate(steps):  # only the revisions around a possible fix are parsed
        change = step.edit.change
        if change not in possible:
            continue
        safe = list(takewhile(lambda each: is_closed(hazard, each), reversed(steps[:index])))
        if not safe or is_closed(hazard, step):
            continue
        is_kept = safe[0].hazard or (safe[0].edit.after and _uses(hazard, safe[0].edit.after))
        is_meant = change in claimed or (is_kept and step.hazard and is_reopened(step.hazard, hazard))
        release, undoing = first_release(past.history, change), safe[-1].edit.change
        if is_meant and release and not past.history.holds(release, undoing):
            return change, undoing
    return None


def introductions(hazard: Hazard, past: FunctionHistory) -> Iterator[Change]:
    """When the release before the reporter's lacks the hazard: the change that wrote it, then its function's others."""
    history, version = past.history, past.release.version
    earlier = [
        each
        for each in history.releases.up_to(version)[:-1]
        if is_prerelease(version) or not is_prerelease(each.version)
    ]
    if not earlier:
        return

    def is_new(change: Change) -> bool:
        return not history.holds(earlier[-1], change)

    first_edit = next(past.walk(hazard.place.function), None)
    if not first_edit or not is_new(first_edit.change):
        return
    steps = list(takewhile(lambda step: is_new(step.edit.change), follow(hazard, past)))
    if is_closed(hazard, steps[-1]):
        cause = next(step for step in steps if is_closed(hazard, step))
        yield cause.edit.change
        yield from (step.edit.change for step in steps if step is not cause and _alters_logic(step.edit))


def _uses(hazard: Hazard, function: Declaration) -> list[bytes]:
    name = hazard.subject[-1].encode()
    return [row for row in function.rows if name in row]


def _alters_use(hazard: Hazard, edit: FunctionEdit) -> bool:
    return edit.after is not None and _uses(hazard, edit.before) != _uses(hazard, edit.after)


def _alters_logic(edit: FunctionEdit) -> bool:
    """A move or a rename leaves the shape of the syntax tree as it was."""
    return not edit.after or str(edit.before.syntax) != str(edit.after.syntax)
