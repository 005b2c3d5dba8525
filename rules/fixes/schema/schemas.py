"""Whether a revision has what a report wants: True, False, or None where it cannot be told."""

from collections.abc import Callable, Iterable

from cachetools import LRUCache

from rules.fixes.schema.listing import listed_shape
from rules.fixes.schema.pages import documented_shape
from rules.fixes.schema.shape import OPAQUE, Path, Shape, Want, all_hold
from rules.fixes.schema.source import Source
from rules.history import History
from rules.provider.provider import Provider, Resource, Subject

# Keyed by commit, so they hold for any clone. A shape takes a few kilobytes.
_CODED: LRUCache[tuple[str, Subject, Resource | None], Shape | None] = LRUCache(1500)
_ANSWERS: LRUCache[tuple[str, Want, Resource | None], bool | None] = LRUCache(4096)


class Schemas:
    """The source has the last word. Where it cannot be read, the listing and the documentation must not differ."""

    def __init__(self, provider: Provider, history: History) -> None:
        self.provider = provider
        self.history = history

    def guess(self, revision: str, wants: Iterable[Want]) -> bool | None:
        """By the listing where there is one, which is quick but proves nothing."""
        return all_hold(self._guess(revision, want) for want in wants)

    def have(self, revision: str, wants: Iterable[Want]) -> bool | None:
        return all_hold(self._has(revision, want) for want in wants)

    def coded(self, revision: str, wants: Iterable[Want]) -> bool | None:
        """By the source alone, which is all that holds between releases."""
        return all_hold(self._in_source(revision, want) for want in wants)

    def outline(self, revision: str, subject: Subject) -> Shape | None:
        """The quickest account of a resource's names."""
        return (
            self._listed(revision, subject) or self._legible(revision, subject) or self._documented(revision, subject)
        )

    def paths(self, revisions: Iterable[str], subject: Subject, fits: Callable[[Path], bool]) -> list[Path]:
        """Those that fit, in the first revision that has any."""
        for revision in revisions:
            # No listing has what is not yet released.
            coded = self._legible(revision, subject) if revision == self.history.head else None
            shape = coded or self.outline(revision, subject)
            if shape and (found := list(filter(fits, shape.paths()))):
                return found
        return []

    def source(self, revision: str, subject: Subject) -> Source | None:
        resource = self.resource(subject)
        return Source(self.history, revision, self.provider.repository, subject, resource) if resource else None

    def resource(self, subject: Subject) -> Resource | None:
        return (self.provider.data_sources if subject.data_source else self.provider.resources).get(subject.name)

    def _guess(self, revision: str, want: Want) -> bool | None:
        listed = self._listed(revision, want.subject) if want.value is None else None
        return listed.has(want.path, want.settable) if listed else self._has(revision, want)

    def _has(self, revision: str, want: Want) -> bool | None:
        if (answer := self._in_source(revision, want)) is not None or want.value is not None:
            return answer
        shapes = self._listed(revision, want.subject), self._documented(revision, want.subject)
        answers = {shape.has(want.path, want.settable) for shape in shapes if shape} - {None}
        return answers.pop() if len(answers) == 1 else None

    def _in_source(self, revision: str, want: Want) -> bool | None:
        key = revision, want, self.resource(want.subject)
        if key not in _ANSWERS:
            _ANSWERS[key] = self._work_out(revision, want)
        return _ANSWERS[key]

    def _work_out(self, revision: str, want: Want) -> bool | None:
        if want.value is None:
            shape = self._coded(revision, want.subject, want.path)
            return shape.has(want.path, want.settable) if shape else None
        source = self.source(revision, want.subject)
        return source.accepts(want.path, want.value) if source else None

    def _listed(self, revision: str, subject: Subject) -> Shape | None:
        return listed_shape(self.history, revision, subject)

    def _coded(self, revision: str, subject: Subject, along: Path | None = None) -> Shape | None:
        key = revision, subject, self.resource(subject)
        if key in _CODED:
            return _CODED[key]
        source = self.source(revision, subject)
        if along is not None:
            return source.shape(along) if source else None
        shape = _CODED[key] = source.shape() if source else None
        return shape

    def _legible(self, revision: str, subject: Subject) -> Shape | None:
        shape = self._coded(revision, subject)
        return None if shape == OPAQUE else shape

    def _documented(self, revision: str, subject: Subject) -> Shape | None:
        return documented_shape(self.history, revision, subject)
