"""The commands that mark a duplicate and reject one."""

from msgspec.structs import replace

from rules.actions.actions import Action, CloseAsDuplicate, Reopen
from rules.commands.command import Context, Mistake, Outcome, Target
from rules.issue import Corrections, Issue

MAX_CHAIN = 10  # a judgement: duplicates of duplicates seldom go three deep


def duplicate(_argument: str, context: Context) -> Outcome:
    issue, named, canonical = context.issue, _other_issue(context, "duplicate"), context.targets[-1]
    numbers = [target.number for target in context.targets]
    if issue.number in numbers:
        raise Mistake(f"Issue {named.number} is marked as a duplicate of this one. Use `/not-duplicate` there first.")
    if len(numbers) > MAX_CHAIN:
        raise Mistake(f"The duplicate marks from issue {named.number} never end. Name the original issue.")
    actions: tuple[Action, ...] = (CloseAsDuplicate(canonical.number, canonical.id),)
    if issue.state == "closed":  # GitHub takes a reason only with a change of state
        is_so = _is_closed_as_duplicate(issue) and issue.duplicate_of == canonical.number
        actions = () if is_so else (Reopen(), *actions)
    return Outcome(
        corrections=replace(_unrejected(context.corrections, numbers), duplicate_of=canonical.number),
        other_corrections={
            target.number: _unrejected(target.corrections, [issue.number or 0])
            for target in context.targets
            if issue.number in target.corrections.not_duplicates
        },
        actions=actions,
    )


def not_duplicate(argument: str, context: Context) -> Outcome:
    issue, corrections = context.issue, context.corrections
    marks = [mark for mark in (corrections.duplicate_of, issue.duplicate_of) if mark]
    if argument:
        _other_issue(context, "not-duplicate")
        chain = [target.number for target in context.targets]
        rejected = [chain[0], *(mark for mark in marks if mark in chain)]
        unmarks = len(rejected) > 1
    else:
        unmarks = _is_closed_as_duplicate(issue) or not set(marks) <= set(corrections.not_duplicates)
        rejected = marks if unmarks else _suggested(context)
    return Outcome(
        corrections=replace(
            corrections,
            duplicate_of=None if unmarks else corrections.duplicate_of,
            not_duplicates=tuple(sorted({*corrections.not_duplicates, *rejected})),
        ),
        actions=(Reopen(),) if unmarks and _is_closed_as_duplicate(issue) else (),
    )


def _suggested(context: Context) -> list[int]:
    """Those that the comment names, with a later report whose recorded fix it repeats."""
    duplicates = context.triage().duplicates
    if not (shown := (*(duplicates.stated or duplicates.hinted), *duplicates.later)):
        raise Mistake("No duplicate is marked or suggested here. To rule one out, name it: `/not-duplicate #123`.")
    return [match.number for match in shown]


def _other_issue(context: Context, command: str) -> Target:
    if not context.targets:
        raise Mistake(f"Name one issue of this repository, as in `/{command} #123`.")
    target = context.targets[0]
    if target.number == context.issue.number:
        raise Mistake("That is this issue's own number.")
    if target.kind == "nothing":
        raise Mistake(f"This repository has no issue {target.number}.")
    if target.kind != "issue":
        raise Mistake(f"Number {target.number} is a pull request. Record a fix with `/fixed #{target.number}`.")
    return target


def _is_closed_as_duplicate(issue: Issue) -> bool:
    return issue.state == "closed" and issue.state_reason == "duplicate"


def _unrejected(corrections: Corrections, numbers: list[int]) -> Corrections:
    return replace(corrections, not_duplicates=tuple(it for it in corrections.not_duplicates if it not in numbers))
