"""Learning a provider from its repository, so that any provider works with no settings."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from posixpath import basename

from msgspec.structs import replace

from rules.history import History, HistoryError
from rules.provider.announcements import announces_releases
from rules.provider.labelers import Labeler, is_labeler, parse_labeler, path_labels
from rules.provider.profile import profile_of
from rules.provider.provider import Provider, Template
from rules.provider.settings_file import settings_in_force
from rules.provider.templates import former_templates, is_template, parse_template
from rules.source.pages import Name, documented_prefix, page_text, pages_at
from rules.source.removed_resources import removed_resources
from rules.source.resources import Resource, go_paths, own_module, prefix_of, resource_at, resources_at
from rules.source.source import Source

_MODULE = re.compile(rb"^module \S*terraform-provider-([\w-]+)", re.MULTILINE)
_PLUGIN_LIBRARY = re.compile(
    r"github\.com/hashicorp/(terraform(?:-plugin-(?:sdk|framework|go|mux))?)(?:/v\d+)? (v\S+)(?!.*indirect)"
)
# These change only how long `as_of` takes, and were chosen on azurerm.
_FEW_MOVED = 20  # finding more resources one by one is slower than reading the whole tree
_RELEASES_A_READING = 20


def discover(repository: str, source: Source | None) -> Provider:
    """Never fails for a shallow or damaged clone: it gives what could be read, and `problem` says why no more."""
    name = repository.rpartition("/")[2].lower().removeprefix("terraform-provider-")
    if source is None:
        return _from_profile(repository, name)

    history = source.history
    problems: list[str] = []
    with _noting(problems):
        if module := _MODULE.search(history.read(history.head, "go.mod") or b""):
            name = module[1].decode().lower()  # a fork or mirror may go by any name
    provider = replace(_from_profile(repository, name), commit=history.head, releases=history.releases)
    with _noting(problems):
        provider = _with_settings(provider, history)
    with _noting(problems):
        provider = _with_resources(provider, source, problems)
    with _noting(problems):
        provider = _with_github_files(provider, history, problems)
    with _noting(problems):
        provider = replace(provider, former_templates=former_templates(history, provider.templates))
    with _noting(problems):
        provider = replace(provider, is_provider=_is_provider(provider, source))
    return replace(provider, problem=problems[0] if problems else None)


def as_of(provider: Provider, earlier: Source) -> Provider:
    """With the releases and resources that it had in an earlier state. Its settings and templates stay today's."""
    head, releases = earlier.history.head, earlier.history.releases
    known = (*provider.resources.values(), *provider.data_sources.values())
    removed = [each for each in known if each.removed_in and releases.find(each.removed_in)]
    pages, module = pages_at(earlier, head, provider.prefix), own_module(earlier, head)

    def is_in_place(resource: Resource) -> bool:
        return not resource.file or resource.file in module.files(resource.package)

    then = {
        Name(each.name, each.kind): replace(each, last_release=None, removed_in=None, successors=())
        for each in known
        if not (each.removed_in and releases.find(each.removed_in))
        if (each.name, each.kind) in pages or (not each.page and each.file and is_in_place(each))
    }
    # Reading a whole tree is slow, so one a little later is tried first: it serves the releases before it too.
    later = list(provider.releases)[len(releases) // _RELEASES_A_READING * _RELEASES_A_READING :][:_RELEASES_A_READING]
    for revision in (*(each.commit for each in later[-1:]), head):
        if len(moved := [name for name, each in then.items() if not is_in_place(each)]) > _FEW_MOVED:
            found = resources_at(earlier, revision, provider.prefix)
            then |= {name: found[name] for name in moved if name in found}
    placed = (each if is_in_place(each) else resource_at(earlier, each, head) or each for each in then.values())
    return _with_tables(replace(provider, commit=head, releases=releases), [*removed, *placed])


def plugin_libraries(history: History) -> dict[str, str]:
    """Those of Terraform's that go.mod requires directly, with their versions."""
    return dict(_PLUGIN_LIBRARY.findall((history.read(history.head, "go.mod") or b"").decode(errors="replace")))


def _is_provider(provider: Provider, source: Source) -> bool:
    """A provider's website or helper library may have a provider's name, and other tools use the plugin libraries."""
    history = source.history
    registered = [each for each in provider.current if each.named_in]
    if not (provider.is_provider or _MODULE.search(history.read(history.head, "go.mod") or b"")):
        return bool(plugin_libraries(history)) and any(each.page for each in registered)
    is_program = any(basename(path) == "main.go" for path in go_paths(source, history.head))
    return bool(registered or (is_program and plugin_libraries(history)))


@contextmanager
def _noting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except HistoryError as error:
        problems.append(str(error))


def _from_profile(repository: str, name: str) -> Provider:
    profile = profile_of(name)
    return Provider(
        repository=repository,
        name=name,
        is_provider=repository.rpartition("/")[2].lower().startswith("terraform-provider-"),
        prefix=re.split("[^a-z0-9]", name)[0] + "_",  # google-beta's resources are google_*
        aliases=profile.aliases,
        file_prefix=profile.file_prefix,
        label_names=profile.label_names,
        common_attributes=profile.common_attributes,
        common_words=profile.common_words,
        settings=profile.settings,
    )


def _with_settings(provider: Provider, history: History) -> Provider:
    settings, problem = settings_in_force(history, provider.settings)
    return replace(provider, settings=settings, settings_read=True, settings_problem=problem)


def _with_resources(provider: Provider, source: Source, problems: list[str]) -> Provider:
    head = source.history.head
    prefix = documented_prefix(source, head, provider.prefix) or provider.prefix
    found = resources_at(source, head, prefix)
    if not any(each.named_in for each in found.values()) and (other := _registered_prefix(source)):
        prefix, found = other, resources_at(source, head, other)
    # A page alone confirms only a name that it spells out.
    known = {name: each for name, each in found.items() if each.named_in or _is_on_its_page(source, each)}
    if any(each.file for each in known.values()):
        with _noting(problems):
            known |= removed_resources(source, prefix, found)
    return _with_tables(replace(provider, prefix=prefix), known.values())


def _with_tables(provider: Provider, known: Collection[Resource]) -> Provider:
    data_sources = {each.name: each for each in known if each.kind == "data_source"}
    resources = {each.name: each for each in known if each.kind == "resource"}
    # People name an action or an ephemeral resource like a resource, and often it shares its name with one.
    others = {each.name: each for each in known if each.kind != "function" and each.name not in data_sources}
    return replace(provider, resources=others | resources, data_sources=data_sources)


def _registered_prefix(source: Source) -> str | None:
    """For a provider without pages, whose resources do not start with its name."""
    lines = source.history.grep(source.history.head, r'^\s+"[a-z0-9-]+_\w+": +[A-Za-z.]*[sS]ource\w*\(', ["**/*.go"])
    prefixes = Counter(prefix_of(line.text.strip().lstrip('"')) for line in lines)
    return max(sorted(prefixes), key=prefixes.__getitem__, default=None)


def _is_on_its_page(source: Source, resource: Resource) -> bool:
    return resource.name in re.findall(r"\w+", page_text(source, source.history.head, resource.page or ""))


def _with_github_files(provider: Provider, history: History, problems: list[str]) -> Provider:
    templates: list[Template] = []
    labelers: list[Labeler] = []
    files = {**history.files(history.head, ".github/"), **history.files(history.head, "ISSUE_TEMPLATE.md")}
    for path, blob in files.items():
        with _noting(problems):
            if is_labeler(path):
                labelers.append(parse_labeler(history.blob(blob)))
            elif is_template(path) and (template := parse_template(path, history.blob(blob))):
                templates.append(template)
    names = [name for names in (*(template.labels for template in templates), *labelers) for name in names]
    workflows = (history.blob(blob) for path, blob in files.items() if path.startswith(".github/workflows/"))
    provider = replace(provider, templates=tuple(templates), label_names=tuple(dict.fromkeys(names)))
    with _noting(problems):
        provider = replace(provider, announces_releases=announces_releases(workflows))
    return replace(provider, path_labels=path_labels(labelers))
