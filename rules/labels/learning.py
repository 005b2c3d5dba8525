"""Learning the service labels that maintainers use and no file lists, such as `service/kubernetes-cluster`."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct

from rules.issue import Issue
from rules.labels.services import is_service_label, stated_label
from rules.labels.spelling import meaning
from rules.provider.layout import path_of, resource_named, service_of
from rules.provider.provider import Provider

# Judgements, not measured.
MIN_ISSUES = 3  # fewer are an accident
MIN_AGREEMENT = 3 / 4  # of the issues that a person gave a service label
MIN_SHARE = 1 / 3  # of the issues with any service label, since many are never looked at after the labeler
RECENT_ISSUES = 30  # of each resource, so that today's habit outweighs one that was dropped years ago


class Example(Struct, frozen=True, kw_only=True, omit_defaults=True):
    number: int  # the issue's
    resources: tuple[str, ...]  # those that it is certainly about
    labels: tuple[str, ...]  # without those that we added


def example_of(issue: Issue, resources: tuple[str, ...], provider: Provider) -> Example:
    """Give it the issue without the labels that we added."""
    # The learner knows today's labeler by its files; an earlier one shows only in who added a label.
    by_bots = {change.name for change in issue.label_changes if change.by_bot}.difference(provider.label_names)
    labels = tuple(name for name in issue.labels if name not in by_bots)
    return Example(number=issue.number or 0, resources=resources, labels=labels)


def learn_services(examples: Iterable[Example], provider: Provider) -> dict[str, str]:
    """For `Conventions.services`. Only resources that the repository's files and settings give no label are learnt."""
    listed = {entry.label for entries in provider.path_labels.values() for entry in entries}
    # A labeler applies these for any resource in the pasted configuration, so they show nobody's choice.
    automatic = {meaning(name) for name in (*listed, *provider.label_names)}
    services = {service_of(path_of(resource)) for resource in provider.resources.values()} - {None}
    owners = {meaning(f"service/{service}"): service for service in services}

    votes: dict[str, list[set[str]]] = defaultdict(list)
    for example in sorted(examples, key=lambda example: -example.number):
        given = {name: meaning(name) for name in example.labels if is_service_label(provider, name)}
        for resource, service in _learnable(example, provider).items() if given else ():
            own = {name for name, key in given.items() if key not in automatic and owners.get(key, service) == service}
            votes[resource].append(own)
    habits = {resource: _habit(each[:RECENT_ISSUES]) for resource, each in votes.items()}
    return {resource: label for resource, label in habits.items() if label}


def _learnable(example: Example, provider: Provider) -> dict[str, str]:
    """Resource to service. An issue about several services does not say which label is whose."""
    paths = {name: path_of(found) for name in example.resources if (found := resource_named(provider, name))}
    services = set(map(service_of, paths.values()))
    if len(services) != 1 or not (service := services.pop()):
        return {}
    return {name: service for name, path in paths.items() if not stated_label(provider, path)}


def _habit(issues: list[set[str]]) -> str | None:
    """The usual label in its newest spelling. An empty set is an issue that has only stray labels."""
    counts = Counter(key for labels in issues for key in set(map(meaning, labels)))
    needed = max(MIN_ISSUES, MIN_AGREEMENT * sum(map(bool, issues)), MIN_SHARE * len(issues))
    usual = [key for key, count in counts.items() if count >= needed]
    if len(usual) != 1:
        return None
    return next(name for labels in issues for name in sorted(labels) if meaning(name) == usual[0])
