"""Learning a provider from its repository, so that any provider works with no settings."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from rules.history import History, HistoryError
from rules.provider.announcements import announces_releases
from rules.provider.former import with_former
from rules.provider.labelers import Labeler, is_labeler, parse_labeler, path_labels
from rules.provider.pages import with_computed
from rules.provider.profile import profile_of
from rules.provider.provider import Provider, Template
from rules.provider.registrations import ANY_PREFIX, Registrations, find_registrations
from rules.provider.settings_file import settings_in_force
from rules.provider.templates import former_templates, is_template, parse_template
from rules.source.source import Source

_MODULE = re.compile(rb"^module \S*terraform-provider-([\w-]+)", re.MULTILINE)
_PLUGIN_LIBRARY = re.compile(
    rb"github\.com/hashicorp/terraform(?:-plugin-(?:sdk|framework|go))?(?:/v\d+)? v\S+(?!.*indirect)"
)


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
        provider = _with_resources(provider, history, problems)
    with _noting(problems):
        provider = _with_github_files(provider, history, problems)
    with _noting(problems):
        provider = replace(provider, former_templates=former_templates(history, provider.templates))
    with _noting(problems):
        provider = replace(provider, is_provider=_is_provider(provider, history))
    return replace(provider, problem=problems[0] if problems else None)


def _is_provider(provider: Provider, history: History) -> bool:
    """A name is not enough, since a provider's website or examples may have such a name. Nor is a library."""
    manifest = history.read(history.head, "go.mod") or b""
    signs = (
        provider.is_provider or _MODULE.search(manifest),
        _PLUGIN_LIBRARY.search(manifest),
        provider.resources or provider.data_sources,
    )
    return sum(map(bool, signs)) >= 2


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
        settings=profile.settings,
    )


def _with_settings(provider: Provider, history: History) -> Provider:
    settings, problem = settings_in_force(history, provider.settings)
    return replace(provider, settings=settings, settings_read=True, settings_problem=problem)


def _with_resources(provider: Provider, history: History, problems: list[str]) -> Provider:
    prefix = provider.prefix.removesuffix("_")
    found = find_registrations(history, history.head, prefix)
    if not _names(found) and (names := _names(find_registrations(history, history.head, ANY_PREFIX))):
        [(prefix, _)] = Counter(name.partition("_")[0] for name in names).most_common(1)
        found = find_registrations(history, history.head, prefix)
    with _noting(problems):
        found = with_computed(history, f"{prefix}_", found)
        found = with_former(history, f"{prefix}_", found)
    return replace(provider, prefix=f"{prefix}_", resources=found.resources, data_sources=found.data_sources)


def _names(found: Registrations) -> list[str]:
    return [*found.resources, *found.data_sources]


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
