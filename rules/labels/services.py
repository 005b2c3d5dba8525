"""Which service an issue is about, and that service's label."""

from fnmatch import fnmatchcase
from posixpath import basename, dirname
from weakref import WeakKeyDictionary

from cachetools import cached

from rules.label import MAX_DESCRIPTION, MAX_NAME, Conventions, Label
from rules.labels.spelling import spelling_of
from rules.provider.layout import path_of, resource_named, resource_of_file, service_of
from rules.provider.provider import Provider
from rules.reading.report import Crash, Report
from rules.source.resources import Resource

MAX_SERVICES = 3  # an issue that names more is about the provider as a whole
COLOUR = "5319e7"


def service_labels(report: Report, provider: Provider, conventions: Conventions) -> list[Label]:
    affected = [
        resource
        for fact in report.resources
        if fact.certain
        and (resource := resource_named(provider, fact.value, data_source=fact.value in report.data_sources))
    ]
    if report.provider_crash and (label := _of_crash(report.provider_crash, affected, provider, conventions)):
        return [label]
    labels: dict[str, Label] = {}
    for resource in affected:
        if label := label_of(resource, provider, conventions):
            labels.setdefault(label.name, label)
    return list(labels.values()) if len(labels) <= MAX_SERVICES else []


def label_of(resource: Resource, provider: Provider, conventions: Conventions) -> Label | None:
    return _label(path_of(resource), resource, f"it registers {resource.name}", provider, conventions)


def is_service_label(provider: Provider, name: str) -> bool:
    """One that the settings or the path-to-label file give to a service, or another of such a label's family."""
    return name.casefold().startswith(_label_families(provider)) or name in provider.settings.services.values()


def stated_label(provider: Provider, path: str) -> str | None:
    """The label that the settings or the repository's path-to-label file give to a file."""
    service = service_of(path)
    if mapped := provider.settings.services:
        directory = dirname(path)
        while directory.strip("/"):
            if label := mapped.get(directory) or mapped.get(f"{directory}/"):
                return label
            directory = dirname(directory)
        if service in mapped:
            return mapped[service]
    entries = provider.path_labels.get(service or "", ())
    return next((entry.label for entry in entries if fnmatchcase(basename(path), entry.files)), None)


@cached(WeakKeyDictionary(), key=lambda provider: provider)
def _services_of(provider: Provider) -> frozenset[str]:
    """Today's service directories; none unless most resources are kept in one."""
    services = [service_of(path_of(resource)) for resource in provider.current]
    return frozenset(filter(None, services)) if services.count(None) * 2 < len(services) else frozenset()


@cached(WeakKeyDictionary(), key=lambda provider: provider)
def _label_families(provider: Provider) -> tuple[str, ...]:
    listed = [entry.label for entries in provider.path_labels.values() for entry in entries]
    ours = spelling_of(provider, Conventions()).spell("service/")
    return tuple({"".join(name.casefold().partition("/")[:2]) for name in (*listed, ours, "service/") if name})


def _of_crash(crash: Crash, affected: list[Resource], provider: Provider, conventions: Conventions) -> Label | None:
    """The first frame that belongs to a service decides, since those above it are helpers that many share."""
    files = [frame.file for frame in crash.frames if frame.owner == "provider"]
    for file in files:
        service = service_of(file)
        resource = resource_of_file(provider, file)
        # A file from a flat layout, or from a service since renamed, counts where its resource is kept today.
        moved = service not in _services_of(provider) and not stated_label(provider, file)
        path = path_of(resource) if resource and moved else file
        if service and not moved:
            nearby = (resource, *(resource_of_file(provider, caller) for caller in files), *affected)
            resource = next((each for each in nearby if each and service_of(path_of(each)) == service), None)
        label = _label(path, resource, "the crash is in its code", provider, conventions)
        # Anyone can type a path, so a service that the source lacks counts only if it has a label already.
        is_lacking = provider.resources and not resource
        if label and (label.may_create or not is_lacking or label.name in conventions.existing):
            return label
    return None


def _label(
    path: str, resource: Resource | None, why: str, provider: Provider, conventions: Conventions
) -> Label | None:
    service = service_of(path)
    name = stated = stated_label(provider, path)
    # Without a source, the path alone shows the layout.
    if not name and service and (_services_of(provider) or not provider.resources):
        name = conventions.services.get(resource.name) if resource else None
        name = name or f"service/{service}"[:MAX_NAME]
    elif not name:
        return None
    is_confirmed = service in _services_of(provider) or service in provider.path_labels
    spelling = spelling_of(provider, conventions)
    return Label(
        name=spelling.in_existing_case(name) if name in provider.settings.services.values() else spelling.spell(name),
        why=why,
        description=f"Issues in the {service} service"[:MAX_DESCRIPTION] if is_confirmed else "",
        colour=COLOUR,
        may_create=is_confirmed or stated is not None,  # a service that is gone needs no new label
        is_service=True,
    )
