"""What made-up issues are made of: a provider's releases, documentation pages and source files."""

import re
from functools import cache
from itertools import accumulate
from random import Random

from msgspec import Struct

from rules.history import History
from rules.provider.discovery import discover
from rules.provider.layout import resource_of_file
from rules.releases import Release, is_prerelease
from rules.source.source import Source

_PAGES = ("website/docs/r/{}.html.markdown", "docs/resources/{}.md")
_ARGUMENT = re.compile(r"^[*-] `(\w+)` (?:- )?(?:\([^)\n]*\) )?(.{20,})", re.MULTILINE)
_EXAMPLE = re.compile(r"```(?:hcl|terraform)\n(.*?)```", re.DOTALL)
_MODULE = re.compile(rb"^module (\S+)", re.MULTILINE)


class Page(Struct, frozen=True):
    """A resource as one release documents it."""

    resource: str
    arguments: tuple[tuple[str, str], ...]  # each with its description
    example: str


class Material:
    def __init__(self, repository: str, history: History, random: Random) -> None:
        self.history = history
        self.provider = discover(repository, Source(history))
        final = (each for each in history.releases if not is_prerelease(each.version) and not history.is_stray(each))
        self.releases = sorted(final, key=lambda release: release.date)
        self._random = random
        self.page = cache(self._page)
        self.sources = cache(self._sources)
        # The resources with most arguments get most reports. By this law azurerm's first gets 2%, and ten get 15%.
        sizes = {name: len(self._text(history.head, name)) for name in sorted(self.provider.resources)}
        self._resources = sorted(sizes, key=lambda name: -sizes[name] * random.lognormvariate(0, 0.4))
        self._weights = list(accumulate(1 / (rank + 10) for rank in range(len(sizes))))

    def popular_page(self, release: Release) -> Page:
        for _ in range(10_000):
            [name] = self._random.choices(self._resources, cum_weights=self._weights)
            if page := self.page(release.commit, name):
                return page
        raise LookupError(f"{release.tag} documents no resource")

    def module(self, release: Release) -> str:
        found = _MODULE.search(self.history.read(release.commit, "go.mod") or b"")
        return found[1].decode() if found else f"github.com/{self.provider.repository}"

    def _page(self, commit: str, resource: str) -> Page | None:
        text = self._text(commit, resource)
        arguments, example = _ARGUMENT.findall(text), _EXAMPLE.search(text)
        return Page(resource, tuple(arguments), example[1]) if arguments and example else None

    def _text(self, commit: str, resource: str) -> str:
        paths = (page.format(resource.removeprefix(self.provider.prefix)) for page in _PAGES)
        return next(filter(None, (self.history.read(commit, path) for path in paths)), b"").decode(errors="replace")

    def _sources(self, commit: str) -> dict[str, str]:
        """The path of each resource's file, by the resource's name."""
        paths = {path: 0 for folder in ("internal", self.provider.name) for path in self.history.files(commit, folder)}
        unmoved = {
            name: each.file for name, each in self.provider.resources.items() if each.file and each.file in paths
        }
        named = ((resource_of_file(self.provider, path), path) for path in paths if "data_source" not in path)
        return unmoved | {resource.name: path for resource, path in named if resource and "resource" in path}
