"""Learning the service labels that maintainers use and no file lists, such as `service/kubernetes-cluster`."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct

from rules.labels.services import stated_label
from rules.labels.spelling import meaning
from rules.provider.layout import path_of, resource_named, service_of
from rules.provider.provider import Provider

# Judgements: one or two issues are an accident, and three in four leaves room for a label that was once renamed.
MIN_ISSUES = 3
MIN_SHARE = 0.75
RECENT_ISSUES = 30  # of each resource, so that today's habit outweighs one that was dropped years ago


class Example(Struct, frozen=True, kw_only=True, omit_defaults=True):
    number: int  # the issue's
    resources: tuple[str, ...]  # those that it is certainly about
    labels: tuple[str, ...]  # without those that we added


def learn_services(examples: Iterable[Example], provider: Provider) -> dict[str, str]:
    """For `Conventions.services`. Only resources that the repository's files and settings give no label are learnt."""
    listed = {entry.label for entries in provider.path_labels.values() for entry in entries}
    families = ("service/", *(label.casefold().partition("/")[0] + "/" for label in listed if "/" in label))
    # A labeler applies these for any resource in the pasted configuration, so they show nobody's choice.
    automatic = {meaning(name) for name in (*listed, *provider.label_names)}

    votes: dict[str, list[set[str]]] = defaultdict(list)
    for example in sorted(examples, key=lambda example: -example.number):
        chosen = {name for name in example.labels if name.casefold().startswith(families)}
        chosen = {name for name in chosen if meaning(name) not in automatic}
        if chosen:
            for name in _learnable(example, provider):
                votes[name].append(chosen)
    habits = {name: _habit(each[:RECENT_ISSUES]) for name, each in votes.items()}
    return {name: label for name, label in habits.items() if label}


def _learnable(example: Example, provider: Provider) -> list[str]:
    """An issue about several services does not say which label is whose."""
    paths = {name: path_of(found) for name in example.resources if (found := resource_named(provider, name))}
    services = set(map(service_of, paths.values()))
    if len(services) != 1 or None in services:
        return []
    return [name for name, path in paths.items() if not stated_label(provider, path)]


def _habit(issues: list[set[str]]) -> str | None:
    """The label on most of the issues, in its newest spelling, unless another is on just as many."""
    newest_spelling = {meaning(name): name for labels in reversed(issues) for name in sorted(labels)}
    (best, count), *others = Counter(each for labels in issues for each in set(map(meaning, labels))).most_common(2)
    tied = any(other == count for _, other in others)
    return newest_spelling[best] if count >= max(MIN_ISSUES, MIN_SHARE * len(issues)) and not tied else None
