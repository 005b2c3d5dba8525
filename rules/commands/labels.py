"""The commands that put labels on and take them off. None creates a label."""

import re
from collections.abc import Collection, Iterable

from msgspec.structs import replace

from rules.actions.actions import Action, AddLabels, RemoveLabel
from rules.commands.arguments import bare, is_auto, quoted
from rules.commands.command import Context, Mistake, Outcome
from rules.labels.services import service_labels
from rules.labels.spelling import meaning, spelling_of
from rules.suggestions import nearest

_QUOTES = "\"`'“”"
_WORD = re.compile(r'"[^"]*"|`[^`]*`|\S+')


def label(argument: str, context: Context) -> Outcome:
    """One that is there already is added again, which makes it the person's in the action log."""
    names = _named(argument, context.conventions.existing, "label", "This repository has no label")
    return Outcome(actions=(AddLabels(names),))


def remove_label(argument: str, context: Context) -> Outcome:
    names = _named(argument, context.issue.labels, "remove-label", "This issue has no label")
    taken_back = context.corrections.service_label in names
    return Outcome(
        actions=tuple(map(RemoveLabel, names)),
        corrections=replace(context.corrections, service_label=None) if taken_back else None,
    )


def service(argument: str, context: Context) -> Outcome:
    """Swaps the service labels that the bot derives, or an earlier `/service` set. Anyone else's stay."""
    before = context.corrections.service_label
    chosen = None if is_auto(argument) else _service_label(bare(argument), context)
    if not (chosen or before):
        raise Mistake("No service was set by command here.")
    derived = [each.name for each in service_labels(context.triage().report, context.provider, context.conventions)]
    wanted = (chosen,) if chosen else tuple(name for name in derived if name in context.conventions.existing)
    unwanted = [name for name in context.issue.labels if name in (before, *derived) and name not in wanted]
    actions: list[Action] = [AddLabels(wanted)] if wanted else []
    actions += map(RemoveLabel, unwanted)
    return Outcome(corrections=replace(context.corrections, service_label=chosen), actions=tuple(actions))


def _service_label(typed: str, context: Context) -> str:
    """By the service's directory, or by its label with or without the family's name."""
    provider, existing = context.provider, context.conventions.existing
    if not typed:
        raise Mistake("Name a service, as in `/service compute`.")
    spelling = spelling_of(provider, context.conventions)
    family = spelling.spell("service/").casefold()
    by_directory = {name: entries[-1].label for name, entries in provider.path_labels.items() if entries}
    by_directory |= provider.settings.services
    stated = {name: spelling.spell(label) for name, label in by_directory.items()}
    labels = [name for name in existing if name.casefold().startswith(family) or name in stated.values()]
    choices = {name: label for name, label in stated.items() if label in existing}
    choices |= {label.rpartition("/")[2]: label for label in labels} | {label: label for label in labels}
    return choices[_choose(typed, choices, "This repository has no label for the service")]


def _named(argument: str, choices: Collection[str], command: str, complaint: str) -> tuple[str, ...]:
    """Labels hold spaces and commas, so the longest reading that names labels wins."""
    known = {name.casefold() for name in choices}

    def are_known(names: Iterable[str]) -> bool:
        return all(name.casefold() in known for name in names)

    typed: list[str] = []
    for part in [argument] if are_known([argument.strip(_QUOTES)]) else argument.split(","):
        whole, words = part.strip(f" {_QUOTES}"), [word.strip(_QUOTES) for word in _WORD.findall(part)]
        is_list = not are_known([whole]) and any(are_known([word]) for word in words)
        typed += words if is_list and (are_known(words) or not _is_near_phrase(whole, choices)) else [whole]
    if not any(typed):
        raise Mistake(f"Name a label, as in `/{command} bug`.")
    return tuple(dict.fromkeys(_choose(name, choices, complaint) for name in typed if name))


def _is_near_phrase(typed: str, choices: Collection[str]) -> bool:
    return " " in (nearest(typed, choices) or "")


def _choose(typed: str, choices: Collection[str], complaint: str) -> str:
    if exact := [name for name in choices if name.casefold() == typed.casefold()]:
        return exact[0]
    alike = [name for name in choices if meaning(typed) in (meaning(name), meaning(name.rpartition("/")[2]))]
    guess = alike[0] if alike else nearest(typed, choices)
    raise Mistake(f"{complaint} {quoted(typed)}." + (f" Did you mean {quoted(guess)}?" if guess else ""))
