"""What the bot understands of a repository, for a maintainer to check before trusting it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from msgspec import Struct

from rules.label import Conventions
from rules.labels.services import label_of
from rules.provider.discovery import plugin_libraries
from rules.provider.provider import Provider, Template
from rules.provider.settings import Settings
from rules.reading.sections import Role, normal_heading, role_of
from rules.source.pages import Kind
from rules.source.resources import Resource, implementation_of, resources_at
from rules.source.source import Source

# A file that more resources use is a shared helper. Judgements: a family of variants may share the files of one
# directory, while elsewhere only a resource with its data sources does.
FAMILY_AT_HOME = 12
FAMILY_ELSEWHERE = 3


class PlacedResource(Struct, frozen=True, kw_only=True):
    name: str
    kind: Kind
    files: list[str]  # its own code, the declaring file first
    page: str | None
    label: str | None  # its service's


class RemovedResource(Struct, frozen=True, kw_only=True):
    name: str
    kind: Kind
    last_release: str
    removed_in: str | None  # None until a release lacks it
    successors: tuple[str, ...]


class TemplateOutline(Struct, frozen=True, kw_only=True):
    name: str
    labels: tuple[str, ...]
    headings: list[str]
    roles: dict[str, Role]  # what each heading is taken to ask for


class Inspection(Struct, frozen=True, kw_only=True):
    repository: str
    is_provider: bool
    name: str
    prefix: str
    commit: str
    sdks: dict[str, str]  # to its version
    releases: list[str]
    resources: list[PlacedResource]
    unplaced: list[str]
    removed: list[RemovedResource]
    services: dict[str, int]  # a label, to the number of resources that get it
    labels: tuple[str, ...]  # those that its labeler files and templates name
    templates: list[TemplateOutline]
    settings: Settings
    problems: list[str]


def inspect(provider: Provider, source: Source, on_progress: Callable[[int, int], None] | None) -> Inspection:
    """Without `on_progress`, the slow part is left out, and a resource's only file is the declaring one."""
    head = source.history.head
    found = sorted(resources_at(source, head, provider.prefix).values(), key=lambda each: (each.name, each.kind))
    placed = [each for each in found if each.file]
    files = _own_files(source, placed, on_progress) if on_progress else {}
    conventions = Conventions()
    resources = [
        PlacedResource(
            name=each.name,
            kind=each.kind,
            files=files.get(each) or [each.file or ""],
            page=each.page,
            label=label.name if (label := label_of(each, provider, conventions)) else None,
        )
        for each in placed
    ]
    return Inspection(
        repository=provider.repository,
        is_provider=provider.is_provider,
        name=provider.name,
        prefix=provider.prefix,
        commit=head,
        sdks=plugin_libraries(source.history),
        releases=[each.version for each in provider.releases],
        resources=resources,
        unplaced=list(dict.fromkeys(each.name for each in found if each.page and not each.file)),
        removed=[
            RemovedResource(
                name=each.name,
                kind=each.kind,
                last_release=each.last_release,
                removed_in=each.removed_in,
                successors=each.successors,
            )
            for each in (*provider.resources.values(), *provider.data_sources.values())
            if each.last_release
        ],
        services=dict(sorted(Counter(each.label for each in resources if each.label).items())),
        labels=provider.label_names,
        templates=[_outline(each, provider) for each in provider.templates],
        settings=provider.settings,
        problems=list(filter(None, (provider.problem, provider.settings_problem))),
    )


def _outline(template: Template, provider: Provider) -> TemplateOutline:
    headings = [field.heading for field in template.fields]
    roles = {heading: role_of(normal_heading(heading), provider.name) for heading in headings}
    return TemplateOutline(name=template.name, labels=template.labels, headings=headings, roles=roles)


def _own_files(
    source: Source, resources: Sequence[Resource], on_progress: Callable[[int, int], None]
) -> dict[Resource, list[str]]:
    reached: dict[Resource, list[str]] = {}
    users: dict[str, set[str | None]] = defaultdict(set)  # a file, to the declaring files of the resources that use it
    for done, resource in enumerate(sorted(resources, key=lambda each: each.file or "")):  # a package at a time
        on_progress(done, len(resources))
        if implementation := implementation_of(source, resource, source.history.head):
            reached[resource] = implementation.files
            for path in reached[resource]:
                users[path].add(resource.file)

    def is_own(path: str, resource: Resource) -> bool:
        is_at_home = path.startswith(f"{resource.package}/".lstrip("/"))
        return path == resource.file or len(users[path]) <= (FAMILY_AT_HOME if is_at_home else FAMILY_ELSEWHERE)

    return {resource: [path for path in paths if is_own(path, resource)] for resource, paths in reached.items()}
