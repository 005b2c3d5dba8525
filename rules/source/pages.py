"""A provider's documentation pages. The registry demands one for each resource, so they name them all."""

import re
from collections import Counter
from typing import Literal, NamedTuple

from rules.source.source import Source, cached

Kind = Literal["resource", "data_source", "ephemeral_resource", "action", "list_resource", "function"]

# The two layouts that the Terraform Registry reads.
DIRECTORIES: dict[str, Kind] = {
    "website/docs/r": "resource",
    "website/docs/d": "data_source",
    "website/docs/ephemeral-resources": "ephemeral_resource",
    "website/docs/actions": "action",
    "website/docs/list-resources": "list_resource",
    "website/docs/functions": "function",
    "docs/resources": "resource",
    "docs/data-sources": "data_source",
    "docs/ephemeral-resources": "ephemeral_resource",
    "docs/actions": "action",
    "docs/list-resources": "list_resource",
    "docs/functions": "function",
}
GUIDES = ("website/docs/guides", "docs/guides")

_PAGE = re.compile(r"([\w-]+)(?:\.html)?\.(?:md|markdown)", re.ASCII)
_TITLE = re.compile(r"^(?:page_title:|#{1,2} ).*", re.MULTILINE)
_SAMPLED_PAGES = 5  # a judgement: enough to outvote a page with a slip in it


class Name(NamedTuple):
    """A resource, a data source and an action may share one name."""

    name: str
    kind: Kind = "resource"


@cached(32, lasting=True)
def pages_at(source: Source, revision: str, prefix: str, kind: Kind | None = None) -> dict[Name, str]:
    """The path of each page, by the name that its file's name implies. Those of one kind are quicker to list."""
    known = _known_pages(source, prefix)
    directories = [directory for directory, held in DIRECTORIES.items() if kind in (None, held)]
    paths = [path for directory in directories for path in source.history.files_in(revision, directory)]
    known.update((path, _page(path, prefix)) for path in set(paths) - known.keys())
    return dict(filter(None, map(known.__getitem__, paths)))


def page_text(source: Source, revision: str, path: str) -> str:
    """Without Markdown's escapes in names."""
    return (source.history.read(revision, path) or b"").decode(errors="replace").replace("\\_", "_")


def titled_names(page: str, prefix: str) -> list[str]:
    """The names in a page's title and main headings, for a page whose file is named otherwise."""
    return list(dict.fromkeys(re.findall(rf"\b{re.escape(prefix)}\w+", "\n".join(_TITLE.findall(page)))))


def documented_prefix(source: Source, revision: str, likely: str) -> str | None:
    """What the pages put before their files' names, which need not be the repository's name."""
    votes: Counter[str] = Counter()
    pages = [(name, path) for name, path in pages_at(source, revision, "").items() if name.kind != "function"]
    for (stem, _), path in pages[:_SAMPLED_PAGES]:
        declared = rf'\b(?:resource|data) +"(?=[\w-]*{re.escape(stem)}")([a-z0-9-]+_)'
        votes.update(set(re.findall(declared, page_text(source, revision, path))))
    return likely if likely in votes else max(sorted(votes), key=votes.__getitem__, default=None)


@cached(4, lasting=True)
def _known_pages(source: Source, prefix: str) -> dict[str, tuple[Name, str] | None]:
    """Revisions have most of their pages in common, so each path is read and stored once."""
    return {}


def _page(path: str, prefix: str) -> tuple[Name, str] | None:
    directory, _, file = path.rpartition("/")
    if not (page := _PAGE.fullmatch(file)) or page[1] in ("index", "README"):
        return None
    kind = DIRECTORIES[directory]
    is_whole = kind == "function" or f"{page[1]}_".startswith(prefix)
    return Name(page[1] if is_whole else prefix + page[1], kind), path
