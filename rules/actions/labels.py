"""Which labels to create, add and remove. People win. Names are compared without case, as GitHub does."""

from collections.abc import Iterable, Iterator

from rules.actions.actions import Action, AddLabels, CreateLabel, Done, RemoveLabel
from rules.actions.situation import Situation
from rules.issue import Issue

MAX_CREATED_DAILY = 20  # a judgement: anyone can paste a trace, and a real day brings a few new panic sites at most
MAX_ON_ISSUE = 100  # GitHub's limit


def plan_labels(situation: Situation) -> Iterator[Action]:
    issue, stock, wanted = situation.issue, situation.stock, situation.triage.labels
    settled = _keys(issue.labels) | declined_labels(issue, situation.done)
    existing = {name.casefold(): name for name in stock.existing}
    retired = _keys((*stock.created, *stock.archived))  # unless it is among those that exist
    room = MAX_CREATED_DAILY - stock.created_today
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
        stale = our_labels(issue, situation.done) - _keys(label.name for label in wanted)
        yield from (RemoveLabel(name) for name in issue.labels if name.casefold() in stale)


def our_labels(issue: Issue, done: Iterable[Done]) -> set[str]:
    """Those on the issue that we added of our own accord. One that someone took off and put back is theirs."""
    return _our_last_word(issue, _last_done(done), AddLabels) & _keys(issue.labels)


def declined_labels(issue: Issue, done: Iterable[Done]) -> set[str]:
    """Those that were on the issue, whoever put them there, until someone else took them off."""
    last = _last_done(done)
    once_there = last.keys() | _keys(change.name for change in issue.label_changes)
    return once_there - _keys(issue.labels) - _our_last_word(issue, last, RemoveLabel)


def _last_done(done: Iterable[Done]) -> dict[str, Done]:
    last = {}
    for each in done:
        match each.action:
            case AddLabels(names):
                last.update(dict.fromkeys(_keys(names), each))
            case RemoveLabel(name):
                last[name.casefold()] = each
    return last


def _our_last_word(issue: Issue, last: dict[str, Done], kind: type[Action]) -> set[str]:
    actors = {change.name.casefold(): change.actor for change in issue.label_changes}
    return {
        key
        for key, each in last.items()
        if isinstance(each.action, kind) and not each.asked_by and actors.get(key, each.login) == each.login
    }


def _keys(names: Iterable[str]) -> set[str]:
    return {name.casefold() for name in names}
