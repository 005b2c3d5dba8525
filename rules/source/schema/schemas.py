"""A resource's schema at one revision, from its Go source and its page together.

The Go source is proof, and so is a page that tfplugindocs generated from it. A hand-written page only gives a guess.
"""

from collections.abc import Callable
from functools import cached_property

from rules.source.packages import module_at
from rules.source.pages import Name, pages_at
from rules.source.resources import Resource, prefix_of, resource_at, start_of
from rules.source.schema.attribute import Attribute, AttributePath, Lines
from rules.source.schema.from_go import GoResource
from rules.source.schema.from_page import Page
from rules.source.source import Source, cached


@cached(64, lasting=True)  # a verdict asks about a dozen or two
def schema_at(source: Source, resource: Resource, revision: str) -> "Schema":
    return Schema(source, resource, revision)


class Schema:
    """Nothing is read until a question needs it. An answer of None means that it cannot be told."""

    def __init__(self, source: Source, resource: Resource, revision: str) -> None:
        self._source = source
        self._resource = resource
        self._revision = revision
        self._name = Name(resource.name, resource.kind)
        self._own_go: GoResource | None = None

    @cached_property
    def page(self) -> Page | None:
        return self._page_at(self._resource.page) or self._page_at(self._pages.get(self._name))

    @property
    def go(self) -> GoResource | None:
        return self._own_go or _go_resource(self._source, self._resource, self._revision)

    def files_behind(self, ask: Callable[["Schema"], object]) -> set[str]:
        """Those that an answer rests on. The Go is read afresh, so that no earlier question has a part in it."""
        fresh = Schema(self._source, self._resource, self._revision)
        go = fresh._own_go = _read_go(self._source, self._resource, self._revision)
        ask(fresh)
        return {*(go.consulted if go else ()), *([self.page.path] if self.page else ())}

    @cached_property
    def exists(self) -> bool | None:
        if self.go:
            return not self.go.switched_off
        if self.page:
            return self.page.generated or None
        # Not finding its code proves nothing, but the registry shows only what has a page.
        return None if self.may_be_undocumented else False

    @property
    def may_be_undocumented(self) -> bool:
        """Whether it could exist without a page, as it does elsewhere or as everything does here."""
        return not self._resource.page or not self._pages

    @property
    def importable(self) -> bool | None:
        """An importer that the page does not show is often a stub that cannot work."""
        coded = self.exists and (self.go.importable if self.go else None)
        return None if coded and self.page and not self.page.shows_import else coded

    def at(self, path: AttributePath) -> Attribute | None:
        """As the source declares it, or else as the page lists it."""
        return (self.go and self.go.root.at(path)) or (self.page.root.at(path) if self.page else None)

    def paths(self, ending: AttributePath = ()) -> list[AttributePath]:
        """Those that end so. Without those that a hand-written page lists and the source is known to lack."""

        def found_in(root: Attribute) -> list[AttributePath]:
            return [path for path, _ in root.walk() if path[len(path) - len(ending) :] == ending]

        listed = found_in(self.page.root) if self.page else []
        if self._generated or not self.go:
            return listed
        return [*found_in(self.go.root), *(path for path in listed if self.has(path) is None)]

    def values(self, path: AttributePath) -> tuple[str, ...]:
        """The allowed values that the source or the page spells out."""
        attributes = (each.root.at(path) for each in (self.go, self.page) if each)
        return tuple(dict.fromkeys(value for each in attributes if each for value in each.values))

    def declared_at(self, path: AttributePath) -> Lines | None:
        attribute = self.go and self.go.root.at(path)
        return attribute.declared_at if attribute else None

    def has(self, path: AttributePath, *, settable: bool = False) -> bool | None:
        if not self.exists or not path:
            return self.exists
        coded = self.go.root.has(path, settable=settable) if self.go else None
        # A page that was not generated again lacks the newest attributes, but never makes one up.
        if coded or not self._generated:
            return coded
        return self._generated.has(path, settable=settable)

    def accepts(self, path: AttributePath, value: str) -> bool | None:
        if not (has := self.has(path)):
            return has
        attribute = self.go and self.go.root.at(path)
        if attribute and (coded := attribute.accepts(value)) is not None:
            return coded
        documented = self._generated and self._generated.at(path)
        return documented.accepts(value) if documented else None

    def _page_at(self, path: str | None) -> Page | None:
        content = self._source.history.read(self._revision, path) if path else None
        return _page(self._source, path, content) if path and content is not None else None

    @property
    def _generated(self) -> Attribute | None:
        return self.page.root if self.page and self.page.generated else None

    @property
    def _pages(self) -> dict[Name, str]:
        return pages_at(self._source, self._revision, prefix_of(self._resource.name))


def _read_go(source: Source, resource: Resource, revision: str) -> GoResource | None:
    module, then = module_at(source, revision), resource_at(source, resource, revision)
    start = then and start_of(module, then)
    return GoResource(module, start) if start else None


# Each keeps its declarations' syntax trees alive, which take some ten times the size of their file.
_go_resource = cached(2 << 20, lambda go: min(max(go.file_size if go else 0, 30_000), 200_000), lasting=True)(_read_go)


@cached(1 << 20, lambda page: len(page.text) + 1000, lasting=True)  # characters; most releases share a page
def _page(source: Source, path: str, content: bytes) -> Page:
    return Page(path, content.decode(errors="replace").replace("\\_", "_"))
