"""Which labels to create, add and remove, and which type to set. What a person did stays.

Names are compared without case, as GitHub does.
"""

from collections.abc import Iterable, Iterator, Sequence

from rules.actions.actions import Action, AddLabels, CreateLabel, Done, RemoveLabel, SetType
from rules.actions.markers import WORKFLOW_LOGIN
from rules.actions.situation import Situation
from rules.issue import Issue, LabelChange

MAX_CREATED_DAILY = 20  # a judgement: anyone can paste a trace, and a real day brings a few new panic sites at most
MAX_ON_ISSUE = 100  # GitHub's limit
MAX_WRITE_DELAY = 60  # seconds from a write's entry in the log to GitHub's event; a judgement, with room for pacing


def plan_labels(situation: Situation) -> Iterator[Action]:
    issue, repository_labels, wanted = situation.issue, situation.repository_labels, situation.triage.labels
    settled = _keys(issue.labels) | declined_labels(issue, situation.done)
    existing = {name.casefold(): name for name in repository_labels.existing}
    retired = _keys((*repository_labels.created, *repository_labels.archived))  # unless it is among those that exist
    room = MAX_CREATED_DAILY - repository_labels.created_today
    adding: list[str] = []
    for label in wanted:
        key = label.name.casefold()
        if key in settled or len(issue.labels) + len(adding) >= MAX_ON_ISSUE:
            continue
        if key in existing:
            adding.append(existing[key])
        elif label.may_create and room > 0 and key not in retired:  # adding it unmade would create it, in grey
            room -= 1
            adding.append(label.name)
            yield CreateLabel(label.name, label.colour, label.description)
    if adding:
        yield AddLabels(tuple(adding))
    if situation.may_take_away:
        stale = our_labels(issue, situation.done) - _keys(label.name for label in wanted) - situation.waiting_labels
        yield from (RemoveLabel(name) for name in issue.labels if name.casefold() in stale)


def plan_type(situation: Situation) -> Iterator[Action]:
    """Once, on an open issue that has never had a type."""
    issue, report = situation.issue, situation.triage.report
    if issue.type or issue.type_removed or issue.state != "open":
        return
    if any(isinstance(action, SetType) for action in (*(done.action for done in situation.done), *situation.refused)):
        return
    if report.crash:
        kind = "bug" if report.provider_crash else None
    else:
        kind = report.kind.value if report.kind and report.kind.certain else None
    if name := situation.issue_types.get(kind or ""):
        yield SetType(name)


def our_labels(issue: Issue, done: Iterable[Done]) -> set[str]:
    """Those on the issue that we added of our own accord. One that someone took off and put back is theirs."""
    return _last_changed_by_us(issue, _last_done(done), AddLabels) & _keys(issue.labels)


def declined_labels(issue: Issue, done: Sequence[Done]) -> set[str]:
    """Those that were on the issue, whoever put them there, until someone else took them off."""
    removed_by_us = _last_changed_by_us(issue, _last_done(done), RemoveLabel)
    return labels_ever_there(issue, done) - _keys(issue.labels) - removed_by_us


def labels_ever_there(issue: Issue, done: Iterable[Done]) -> set[str]:
    return _keys((*_last_done(done), *issue.labels, *(change.name for change in issue.label_changes)))


def _last_done(done: Iterable[Done]) -> dict[str, Done]:
    last = {}
    for each in done:
        match each.action:
            case AddLabels(names):
                last.update(dict.fromkeys(_keys(names), each))
            case RemoveLabel(name):
                last[name.casefold()] = each
    return last


def _last_changed_by_us(issue: Issue, last: dict[str, Done], kind: type[Action]) -> set[str]:
    changes = {change.name.casefold(): change for change in issue.label_changes}
    return {
        key
        for key, each in last.items()
        if isinstance(each.action, kind) and not each.asked_by and (key not in changes or _caused(each, changes[key]))
    }


def _caused(done: Done, change: LabelChange) -> bool:
    """Whether GitHub's last event for a label is this write. Workflows share our name, so the time must fit too."""
    if change.actor != done.login:
        return False
    if done.login != WORKFLOW_LOGIN:
        return True
    return bool(change.at and abs(change.at.timestamp() - done.at) <= MAX_WRITE_DELAY)


def _keys(names: Iterable[str]) -> set[str]:
    return {name.casefold() for name in names}
