"""Which releases have a schema item, and the release and change at which that turns."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from rules.fixes.schema.items import Alternatives, SchemaItem
from rules.history import Change
from rules.provider.provider import Provider
from rules.releases import Release, VersionKey, is_prerelease, major_of, version_key
from rules.source.changes import line_for
from rules.source.resources import Resource, Subject
from rules.source.schema.schemas import Schema, schema_at
from rules.source.source import Source, cached

MAJORS_BACK = 2  # a judgement: who brings a configuration from further back meets many errors, not one


class Turn(NamedTuple):
    """Two neighbouring releases, of which one has the item."""

    before: Release | None  # None when the first release had it
    release: Release | None  # None while only the default branch has it
    proven: bool = True  # False when only a hand-written page shows it


class Availability:
    def __init__(self, provider: Provider, source: Source) -> None:
        self.provider = provider
        self.source = source
        self.head = source.history.head
        self.releases = _selectable_releases(source)

    def commit_of(self, release: Release | None) -> str:
        """No release stands for the default branch."""
        return release.commit if release else self.head

    def resource(self, subject: Subject) -> Resource | None:
        return (self.provider.data_sources if subject.data_source else self.provider.resources).get(subject.name)

    def schema(self, subject: Subject, revision: str) -> Schema | None:
        """None for a resource that no revision is known to have."""
        resource = self.resource(subject)
        return schema_at(self.source, resource, revision) if resource else None

    def proves(self, revision: str, items: Iterable[SchemaItem]) -> bool | None:
        """Whether the revision has one of them. None where neither its Go nor a generated page shows it."""
        return _any_holds(self._proves(revision, item) for item in items)

    def has(self, revision: str, items: Sequence[SchemaItem]) -> bool | None:
        """By proof, or else by a hand-written page."""
        proof = self.proves(revision, items)
        return self._documents(revision, items) if proof is None else proof

    def lacks(self, revision: str, item: SchemaItem) -> bool:
        """Beyond doubt. What a page still lists may be added where the code that was followed does not show it."""
        is_listed = item.value is None and self._documented(revision, item)
        return self._proves(revision, item) is False and not is_listed

    def seems_to_have(self, revision: str, items: Sequence[SchemaItem]) -> bool | None:
        """By the page first, which is many times quicker to read than the Go."""
        documented = self._documents(revision, items)
        return self.proves(revision, items) if documented is None else documented

    def arrival(self, items: Alternatives, baseline: Release) -> Turn | None:
        """Where a baseline's successors first have one of the items."""
        releases = [baseline, *_after(self.source, baseline)]
        if step := self._step(items, releases, sought=True):
            return self._turn(items, *step)
        lacking = self.has(releases[-1].commit, items) is False
        return self._turn(items, releases[-1], None) if lacking and self.has(self.head, items) else None

    def since(self, items: Alternatives, baseline: Release) -> Turn:
        """Where a baseline that has one of the items got it."""
        releases = self._back_from(baseline)
        step = self._step(items, releases, sought=False)
        return (
            self._turn(items, step[1], step[0])
            if step
            else Turn(None, releases[-1], proven=bool(self.proves(releases[-1].commit, items)))
        )

    def removal(self, item: SchemaItem, baseline: Release) -> Turn | None:
        """Where a baseline that lacks the item lost it. Both sides need proof."""
        step = self._step((item,), self._recent(baseline), sought=True)
        proven = step and self.proves(step[1].commit, [item]) and self.proves(step[0].commit, [item]) is False
        return Turn(step[1], step[0]) if step and proven and self.lacks(baseline.commit, item) else None

    def earlier_revisions(self, baseline: Release) -> list[str]:
        """Where a name that went before the baseline can be seen."""
        releases = self._recent(baseline)
        return [releases[index].commit for index in _ends_of_majors(releases)]

    def later_revisions(self, baseline: Release) -> list[str]:
        """Where a name that came after the baseline can be seen, even if a later major dropped or renamed it."""
        return _later_revisions(self.source, baseline)

    def last_of_each_major(self) -> list[Release]:
        return _last_of_each_major(self.source)

    def change_behind(self, item: SchemaItem, turn: Turn) -> Change | None:
        """The first change after which the item is there, among those to the files that it is read from."""
        schema = self.schema(item.subject, self.commit_of(turn.release))
        if not schema or not turn.before:
            return None
        declared = schema.declared_at(item.path) if item.value is None else None
        paths = {declared.path} if declared else set()
        for wider in (False, True):
            if wider:
                # A vendored package, or a library that validates values, changes along with go.mod.
                paths |= {"go.mod", *schema.files_behind(lambda fresh: _shows(fresh, item))}
            own = sorted(path for path in paths if not path.startswith("vendor/"))
            changes = self.source.history.changes(own, after=turn.before, until=turn.release) if own else []
            index = bisect_left(changes, True, key=lambda change: bool(self.has(change.commit, [item])))
            if index < len(changes):
                return (
                    line_for(changes[index], [*item.path[-1:], item.subject.name.partition("_")[2]]) or changes[index]
                )
        return None

    def _proves(self, revision: str, item: SchemaItem) -> bool | None:
        return _shows(schema, item) if (schema := self.schema(item.subject, revision)) else False

    def _documents(self, revision: str, items: Iterable[SchemaItem]) -> bool | None:
        return _any_holds(self._documented(revision, item) for item in items)

    def _documented(self, revision: str, item: SchemaItem) -> bool | None:
        schema = self.schema(item.subject, revision)
        if not schema or not schema.page:
            return None if schema and schema.may_be_undocumented else False
        if item.importing:
            return schema.page.shows_import
        has = schema.page.root.has(item.path, settable=item.settable)
        attribute = schema.page.root.at(item.path)
        return attribute.accepts(item.value) if attribute and item.value is not None else has

    def _turn(self, items: Alternatives, before: Release, release: Release | None) -> Turn:
        after = self.commit_of(release)
        return Turn(before, release, bool(self.proves(after, items)) and self.proves(before.commit, items) is False)

    def _back_from(self, baseline: Release) -> list[Release]:
        earlier = self.releases[: bisect_left(self.releases, _order(baseline), key=_order)]
        return [baseline, *reversed(earlier)]

    def _recent(self, baseline: Release) -> list[Release]:
        oldest = major_of(baseline.version) - MAJORS_BACK
        return [each for each in self._back_from(baseline) if major_of(each.version) >= oldest]

    def _step(self, items: Alternatives, releases: list[Release], *, sought: bool) -> tuple[Release, Release] | None:
        """The first release past the start with the sought answer, after its neighbour."""

        def found(index: int, ask: Callable[[str, Alternatives], bool | None] = self.has) -> bool:
            return bool(ask(releases[index].commit, items)) is sought

        every = range(len(releases))
        stops = _ends_of_majors(releases)
        # The pages say where to look. Only where the Go disagrees with them is the search made again on it.
        for ask in (self.seems_to_have, self.has):
            for start, end in pairwise(stops):
                if found(end, ask):
                    index = bisect_left(every, True, start + 1, end, key=lambda index: found(index, ask))
                    if found(index) and not found(index - 1):
                        return releases[index - 1], releases[index]
                    break
        return None


def _shows(schema: Schema, item: SchemaItem) -> bool | None:
    if item.importing:
        return schema.importable
    if item.value is None:
        return schema.has(item.path, settable=item.settable)
    return schema.accepts(item.path, item.value)


@cached(1)
def _selectable_releases(source: Source) -> list[Release]:
    """Terraform never selects a pre-release by itself, so one counts only until a stable release follows."""
    releases = [each for each in source.history.releases if not source.history.is_stray(each)]
    last_stable = max((index for index, each in enumerate(releases) if not is_prerelease(each.version)), default=-1)
    return [each for index, each in enumerate(releases) if index > last_stable or not is_prerelease(each.version)]


@cached(1)
def _last_of_each_major(source: Source) -> list[Release]:
    return list({major_of(each.version): each for each in _selectable_releases(source)}.values())


@cached(1000)
def _later_revisions(source: Source, baseline: Release) -> list[str]:
    later = _after(source, baseline)
    return [*(later[index].commit for index in _ends_of_majors(later)), source.history.head]


def _after(source: Source, baseline: Release) -> list[Release]:
    releases = _selectable_releases(source)
    return releases[bisect_right(releases, _order(baseline), key=_order) :]


def _order(release: Release) -> VersionKey:
    return version_key(release.version)


def _any_holds(answers: Iterable[bool | None]) -> bool | None:
    result: bool | None = False
    for answer in answers:
        if answer:
            return True
        result = None if answer is None else result
    return result


def _ends_of_majors(releases: list[Release]) -> list[int]:
    """Both ends of each major version. Between them, names are taken to come or go only once."""
    majors = [major_of(release.version) for release in releases]
    last = {major: index for index, major in enumerate(majors)}
    return sorted({*map(majors.index, last), *last.values()})
