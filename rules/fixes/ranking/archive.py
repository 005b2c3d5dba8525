"""Each resource's changes, read from history once and kept in bounded caches."""

import sys
from bisect import bisect_left
from collections.abc import Iterator

from cachetools import LRUCache, cached
from msgspec import Struct

from rules.fixes.ranking.changelog import Changelog
from rules.fixes.ranking.edits import EditedLine, edited_lines
from rules.fixes.ranking.footprint import Footprints
from rules.fixes.ranking.summary import Summary, summarise
from rules.go.files import is_go
from rules.history import Change, History
from rules.language.symptoms import symptoms_cured
from rules.language.terms import terms_of
from rules.provider.provider import Provider, Resource
from rules.releases import Release

# Judgements: a fix is a few lines in a file or two.
MAX_FILES_READ = 4
REWRITE_LINES = 300
SWEEP_FILES = 30


class Touch(Struct, frozen=True, gc=False):
    """A change, as it bears on one resource."""

    summary: Summary
    resource: str | None
    paths: tuple[str, ...]  # the resource's own file first; empty when only the changelog ties the two
    direct: bool  # it edits the resource's own file, or names the resource
    elsewhere: bool  # it names other resources only
    shipped: int  # the index of its release, or the number of releases while it has none


class Dossier(Struct, frozen=True):
    touches: tuple[Touch, ...]
    helpers: tuple[str, ...]  # the names of the functions that the resource uses


class Edit(Struct, frozen=True, gc=False):
    """Empty for a sweep or a rewrite, which mentions everything and so tells nothing."""

    lines: int = 0
    declarations: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()
    cures: tuple[str, ...] = ()


class Archive:
    def __init__(self, provider: Provider, history: History) -> None:
        self._provider = provider
        self.history = history
        self.releases = list(history.releases)
        self._changelog = Changelog(provider, history)
        self._footprints = Footprints(provider, history)
        # With all of azurerm asked about, the caches take some 75 MB; smaller ones made a sweep half as slow again.
        self._summaries: LRUCache[int, tuple[Summary, int]] = LRUCache(12_000)
        self._dossiers: LRUCache[Resource | None, Dossier] = LRUCache(100_000, lambda each: len(each.touches) + 1)
        self._edits: LRUCache[tuple[int, tuple[str, ...]], Edit] = LRUCache(800_000, lambda each: len(each.terms) + 30)

    def dossier(self, resource: Resource | None) -> Dossier:
        """Without a resource, the fixes that the changelog lists for the provider as a whole."""
        if (dossier := self._dossiers.get(resource)) is None:
            dossier = self._dossiers[resource] = self._compile(resource)
        return dossier

    def edit(self, touch: Touch) -> Edit:
        key = (touch.summary.change.position, touch.paths)
        if (edit := self._edits.get(key)) is None:
            edit = self._edits[key] = self._read_edit(touch)
        return edit

    def mends_later_code(self, touch: Touch, release: Release) -> bool:
        """Whether the release has none of the lines that the change replaces, and so never had that fault."""
        found = []
        for path, removed, _ in self._edited_files(touch):
            source = " ".join(self._footprints.source_in(release, path).decode(errors="replace").split())
            found += [line.text in source for line in removed]
        return bool(found) and not any(found)

    def _compile(self, resource: Resource | None) -> Dossier:
        name = resource.name if resource else None
        paths: dict[Change, list[str]] = {}
        own: set[Change] = set()
        helpers = self._footprints.helpers(resource) if resource else set()
        if resource and resource.file:
            for file in (resource.file, *sorted({path for path, _ in helpers})):
                for path, changes in self._footprints.lineage(file):
                    for change in changes:
                        paths.setdefault(change, []).append(sys.intern(path))
                    if file == resource.file:
                        own.update(changes)
        for number in self._changelog.numbers.get(name, ()):
            if listed := self.history.change_of_pr(number):
                paths.setdefault(listed, [])
        touches = []
        for change, touched in paths.items():
            summary, shipped = self._summary(change)
            named = name in summary.types
            elsewhere = bool(summary.types) and not named
            touches.append(
                Touch(summary, name, tuple(dict.fromkeys(touched)), named or change in own, elsewhere, shipped)
            )
        return Dossier(tuple(touches), tuple({sys.intern(name) for _, name in helpers}))

    def _summary(self, change: Change) -> tuple[Summary, int]:
        if (known := self._summaries.get(change.position)) is None:
            files = sum(is_go(file.path) for file in self.history.touched(change))
            # Bisection can miss a cherry-pick, which is close enough for a distance; the release shown is looked up.
            shipped = bisect_left(self.releases, True, key=lambda release: self.history.holds(release, change))
            known = summarise(change, files, self._provider, self._changelog), shipped
            self._summaries[change.position] = known
        return known

    def _read_edit(self, touch: Touch) -> Edit:
        if touch.summary.files > SWEEP_FILES:
            return Edit()
        lines = {line for _, removed, added in self._edited_files(touch) for line in removed | added}
        if len(lines) > REWRITE_LINES:
            return Edit()
        text = "\n".join(f"{line.attribute} {line.text}" for line in lines)
        declarations = tuple({sys.intern(line.declaration) for line in lines})
        return Edit(len(lines), declarations, tuple(terms_of(text)), symptoms_cured(text))

    def _edited_files(self, touch: Touch) -> Iterator[tuple[str, set[EditedLine], set[EditedLine]]]:
        touched = {file.path: file for file in self.history.touched(touch.summary.change) if is_go(file.path)}
        for file in [touched[path] for path in touch.paths or touched if path in touched][:MAX_FILES_READ]:
            old, new = (self.history.blob(blob) if blob else b"" for blob in (file.old_blob, file.new_blob))
            yield file.path, *edited_lines(old, new)


@cached(LRUCache(2))  # a worker mostly stays with one repository, and a fetch gives a new history
def archive_of(provider: Provider, history: History) -> Archive:
    return Archive(provider, history)
