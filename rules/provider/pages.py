"""What the names of a provider's documentation pages add to its source."""

import re

from rules.history import History
from rules.provider.provider import Resource, Subject
from rules.provider.registrations import Registrations

# The two layouts that the Terraform Registry reads: resources, data sources and guides.
LAYOUTS = (
    ("website/docs/r/", "website/docs/d/", "website/docs/guides/"),
    ("docs/resources/", "docs/data-sources/", "docs/guides/"),
)
# Whether each directory of pages documents data sources.
PAGES = {layout[data_source]: data_source for layout in LAYOUTS for data_source in (False, True)}
_STEM = re.compile(r"[a-z0-9_]+(?=\.)")


def documented_by(path: str, prefix: str) -> Subject | None:
    folder, _, page = path.rpartition("/")
    directory, stem = f"{folder}/", _STEM.match(page)
    return Subject(prefix + stem[0].removeprefix(prefix), PAGES[directory]) if stem and directory in PAGES else None


def table_of(registrations: Registrations, name: Subject) -> dict[str, Resource]:
    return registrations.data_sources if name.data_source else registrations.resources


def with_computed(history: History, prefix: str, found: Registrations) -> Registrations:
    """Where Go joins a name from a constant such as "vault_identity_mfa_", the pages tell how it ends."""
    families = {start: package for start, package in found.families if start != prefix}
    if not families:
        return found
    found = found._replace(resources=dict(found.resources), data_sources=dict(found.data_sources))
    paths = (path for directory in PAGES for path in history.files(history.head, directory))
    for name in filter(None, (documented_by(path, prefix) for path in paths)):
        for start, package in families.items():
            if name.name.startswith(start):
                table_of(found, name).setdefault(name.name, Resource(name=name.name, package=package))
    return found
