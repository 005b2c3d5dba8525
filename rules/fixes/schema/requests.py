"""What a feature request clearly asks for, beyond what its baseline already had."""

import re
from collections.abc import Iterator
from functools import partial

from rules.fixes.schema.schemas import Schemas
from rules.fixes.schema.shape import ARGUMENT, Path, Shape, Want, Wishes
from rules.fixes.schema.timeline import later_revisions
from rules.fixes.schema.titles import Item, items_of, words_of
from rules.fixes.verdict import Question
from rules.provider.provider import Subject
from rules.reading.arguments import LANGUAGE, configured_arguments
from rules.releases import Release

MAX_SUBJECTS = 20  # a judgement: a request that names more resources is about none of them
MAX_NAMES = 200  # likewise, of distinct arguments and values
MAX_PROSE_NAMES = 10  # likewise, of unknown names in its description
LONGEST_TITLE = 256  # characters; GitHub's limit
LONGEST_PROSE = 3_000  # characters; people say what they want at the start
DISTINCTIVE = 3  # words in a name that needs no block to tell it from others; `identity` and `key_id` do

_DATA_SOURCE = re.compile(r"\bdata[ _-]?source|\bdata\.", re.IGNORECASE)
_RESOURCE = re.compile(r"\bresource\b(?! group)", re.IGNORECASE)
_IN_PROSE = re.compile(r"`([a-z][a-z0-9]*+_[a-z0-9_]++)`")
_IMPLICIT = LANGUAGE | {"id", "timeouts", "ignore_changes"}  # Terraform's own, so in no schema
_SCAFFOLDING = {("name",), ("resource_group_name",), ("location",), ("tags",)}  # written into sketches from habit


class Request:
    """With no baseline, everything that it names counts as wanted."""

    def __init__(self, question: Question, schemas: Schemas, baseline: Release | None) -> None:
        self._schemas = schemas
        self._baseline = baseline.commit if baseline else None
        self._later = later_revisions(schemas, baseline)
        self._report = report = question.report
        self._title = question.issue.title[:LONGEST_TITLE]
        prefix = schemas.provider.prefix
        type_name = rf"\b{re.escape(prefix)}[a-z0-9_]++\b"
        titled = re.findall(type_name, self._title)
        listed = re.findall(rf"^[ \t*`-]*+({type_name})[ \t\r`,]*+$", question.issue.body, re.MULTILINE)
        affected = [fact.value for fact in report.resources]
        self._main = [each for name in dict.fromkeys(titled or affected) for each in self._subjects_named(name)]
        self._arguments = {
            (Subject(each.resource, each.data_source), each.path, each.values): None
            for each in configured_arguments(report)
            if each.resource.startswith(prefix) and each.path[0] not in _IMPLICIT and each.path not in _SCAFFOLDING
        }
        named = [
            *self._main,
            *(self._subject(name) for name in [*affected, *listed] if name not in (titled or affected)),
        ]
        self._subjects = list(dict.fromkeys([*named, *(subject for subject, _, _ in self._arguments)]))
        self._items = items_of(re.sub(rf"(?:data\.)?{type_name}\.?", "", self._title))
        self._context = words_of(" ".join(subject.name for subject in self._main))
        self._said = words_of(f"{self._title} {report.prose[:LONGEST_PROSE]}")

    def wishes(self) -> Wishes | None:
        marked = tuple(name for item in self._items for name in item.marked)
        if len(self._subjects) > MAX_SUBJECTS or sum(len(values) or 1 for *_, values in self._arguments) > MAX_NAMES:
            return None
        shapes = {subject: self._known(subject) for subject in self._subjects}
        known = {subject: shape for subject, shape in shapes.items() if shape and shape.exists}
        main = {subject: known[subject] for subject in self._main if subject in known}
        types = [Want(subject) for subject, shape in shapes.items() if shape and not shape.exists]
        wants = [*types, *self._proposed(known, marked), *self._values(known, only_mentioned=True)]
        if (titled := self._titled(main, marked, wants)) is None:
            return None
        wants += titled
        only_in_prose = not wants
        names = self._prose_names(known, wants)
        in_prose = [self._placed(name, main, ()) for name in names] if len(names) <= MAX_PROSE_NAMES else [None]
        wants += (want for placed in in_prose for want in placed or ())
        if not any(want.subject in self._main or not want.path for want in wants):
            return None
        wants += self._values(known, only_mentioned=False)
        doubts = (
            None in in_prose,
            None in shapes.values(),
            marked and not main,  # names in a resource that is itself new are not looked up
            not types and not all(_serves(wants, *each) for each in main.items()),
            only_in_prose and not _words_in(wants) & (words_of(self._title) - self._context),
        )
        return Wishes(tuple(dict.fromkeys(wants)), clear=not any(doubts)) if self._answers_title(wants) else None

    def _subjects_named(self, name: str) -> list[Subject]:
        """Of a name that the request is about, for which the title's word on data sources holds."""
        if not _DATA_SOURCE.search(self._title):
            return [self._subject(name)]
        return [Subject(name, data_source=True), *([Subject(name)] if _RESOURCE.search(self._title) else [])]

    def _subject(self, name: str) -> Subject:
        provider = self._schemas.provider
        only_data = name in provider.data_sources and name not in provider.resources
        if only_data and _RESOURCE.search(self._title):
            return Subject(name)
        return Subject(name, only_data or name in self._report.data_sources)

    def _known(self, subject: Subject) -> Shape | None:
        return self._schemas.outline(self._baseline, subject) if self._baseline else ARGUMENT

    def _proposed(self, known: dict[Subject, Shape], marked: tuple[str, ...]) -> Iterator[Want]:
        """A new block stands for its content, which the maintainers will name, except what the title names."""
        for subject, path, _ in self._arguments:
            shape = known.get(subject)
            # Data sources, and blocks that are only exported, are sketched with what they should export.
            settable = not subject.data_source and bool(shape and shape.has(path[:-1], settable=True))
            settable &= not (shape and shape.has(path) and shape.is_block(path))
            if shape and shape.has(path, settable) is False and (shape.has(path[:-1]) or path[-1] in marked):
                yield Want(subject, path, settable=settable)

    def _values(self, known: dict[Subject, Shape], *, only_mentioned: bool) -> Iterator[Want]:
        """Reading validators is slow, so values that only the configuration has wait until something is wanted."""
        for subject, path, values in self._arguments:
            for value in values:
                mentioned = words_of(value) and words_of(value) <= self._said and value not in ("true", "false")
                if subject in known and known[subject].has(path) and (mentioned or not only_mentioned):
                    yield from self._if_rejected(Want(subject, path, value))

    def _if_rejected(self, want: Want) -> list[Want]:
        return [want] if self._baseline and self._schemas.have(self._baseline, [want]) is False else []

    def _titled(self, main: dict[Subject, Shape], marked: tuple[str, ...], proposed: list[Want]) -> list[Want] | None:
        """None when the title marks a name or value that cannot be placed."""
        own = [want for want in proposed if want.subject in main]
        covered = {part for want in own for part in (*want.path, ".".join(want.path), want.value)}
        covered |= {value for _, _, values in self._arguments for value in values}
        found = [self._placed(name, main, marked) for name in marked if name not in covered]
        wanted = _words_in(proposed)
        found += (self._described(item, main) for item in self._unmarked() if not (item.words - self._context) & wanted)
        return None if None in found else [want for wants in found for want in wants or ()]

    def _unmarked(self) -> list[Item]:
        return [item for item in self._items if not item.marked and item.words - self._context]

    def _placed(self, name: str, main: dict[Subject, Shape], beside: tuple[str, ...]) -> list[Want] | None:
        """Where each resource came to have a name or value. Empty if they all had it."""
        wants = []
        steps = tuple(step for step in name.split(".") if not step.isdigit())
        for subject, shape in main.items():
            had = [path for path in shape.paths() if path[-1] in beside and path[-1] != name]
            blocks = {path[-1] for path in had if shape.is_block(path)}
            if any(_fits(path, steps, set() if shape.is_block(path) else blocks) for path in shape.paths()):
                continue
            paths = self._schemas.paths(self._later, subject, partial(_fits, steps=steps, blocks=blocks))
            arguments = [path for path in had if not shape.is_block(path) and blocks <= set(path)]
            if path := self._meant(paths, anchored=bool(blocks) or len(steps) > 1):
                wants.append(Want(subject, path))
            elif (
                not paths and len(arguments) == 1 and (rejected := self._if_rejected(Want(subject, arguments[0], name)))
            ):
                wants += rejected
            else:
                return None
        return wants

    def _described(self, item: Item, main: dict[Subject, Shape]) -> list[Want]:
        """The new argument whose name says all that the title does, and nothing more."""
        wants = []
        # Most titles spell no name at all, so the default branch's source is read only when no release is newer.
        revisions = self._later[:-1] or self._later
        for subject, shape in main.items():
            paths = self._schemas.paths(revisions, subject, partial(self._spells, item))
            if not any(map(shape.has, paths)) and (path := self._meant(paths, anchored=False)):
                wants.append(Want(subject, path))
        return wants

    def _spells(self, item: Item, path: Path) -> bool:
        if not any(word in path[-1] for word in item.words):
            return False  # the quick way out, for nearly every name
        name = words_of(path[-1])
        return bool(name - self._context) and name <= item.words <= words_of(" ".join(path)) | self._context

    def _meant(self, paths: list[Path], *, anchored: bool) -> Path | None:
        """A name at the top, or the only nested one, if its block is mentioned or it is distinctive."""
        paths = [path for path in paths if len(path) == 1] or paths
        if len(paths) != 1:
            return None
        *blocks, name = paths[0]
        told = anchored or not blocks or words_of(blocks[-1]) <= self._said or len(words_of(name)) >= DISTINCTIVE
        return paths[0] if told else None

    def _answers_title(self, wants: list[Want]) -> bool:
        """The wants are spoken of, and leave out nothing that the title lists."""
        wanted = _words_in(wants)
        if len(self._items) > 1 and not all((item.words - self._context) & wanted for item in self._unmarked()):
            return False
        return bool(wanted & self._said) or not self._items

    def _prose_names(self, known: dict[Subject, Shape], wants: list[Want]) -> list[str]:
        """Names in backticks that nothing else accounts for."""
        names = {name for name in _IN_PROSE.findall(self._report.prose) if name not in _IMPLICIT}
        names -= {path[-1] for shape in known.values() for path in shape.paths()}
        names -= {path[-1] for _, path, _ in self._arguments} | {step for want in wants for step in want.path}
        return sorted(name for name in names if not name.startswith(self._schemas.provider.prefix))


def _serves(wants: list[Want], subject: Subject, had: Shape) -> bool:
    """A resource that the request names either gains something, or is named as the example to follow."""
    return any(want.subject == subject for want in wants) or all(
        not want.value and had.has(want.path) for want in wants
    )


def _words_in(wants: list[Want]) -> frozenset[str]:
    names = (" ".join(want.path) or want.subject.name.partition("_")[2] for want in wants)
    return words_of(" ".join([*names, *(want.value or "" for want in wants)]))


def _fits(path: Path, steps: Path, blocks: set[str]) -> bool:
    return bool(steps) and path[-len(steps) :] == steps and (not blocks or bool(blocks & set(path[:-1])))
