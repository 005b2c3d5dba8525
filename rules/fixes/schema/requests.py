"""What a feature request clearly asks for, beyond what its baseline already had."""

import re
from collections.abc import Iterator

from rules.fixes.schema.schemas import Schemas
from rules.fixes.schema.shape import ARGUMENT, Path, Shape, Subject, Want, Wishes
from rules.fixes.schema.titles import Item, items_of, words_of
from rules.fixes.verdict import Question
from rules.reading.arguments import LANGUAGE, configured_arguments

MAX_SUBJECTS = 20  # a judgement: a request that names more resources is about none of them
MAX_NAMES = 200  # likewise, of distinct arguments, values and names
DISTINCTIVE = 3  # words in a name that needs no block to tell it from others; `identity` and `key_id` do

_DATA_SOURCE = re.compile(r"\bdata[ _-]?source|\bdata\.", re.IGNORECASE)
_RESOURCE = re.compile(r"\bresource\b(?! group)", re.IGNORECASE)
_IN_PROSE = re.compile(r"`([a-z][a-z0-9]*+_[a-z0-9_]++)`")
_IMPLICIT = LANGUAGE | {"id", "timeouts", "ignore_changes"}  # Terraform's own, so in no schema


class Request:
    """With no baseline, everything that it names counts as wanted."""

    def __init__(self, question: Question, schemas: Schemas, baseline: str | None) -> None:
        self._schemas = schemas
        self._baseline = baseline
        self._report = report = question.report
        self._title = question.issue.title
        prefix = schemas.provider.prefix
        type_name = rf"\b{re.escape(prefix)}[a-z0-9_]++\b"
        titled = re.findall(type_name, self._title)
        listed = re.findall(rf"^[ \t*`-]*+({type_name})[ \t\r`,]*+$", question.issue.body, re.MULTILINE)
        affected = [fact.value for fact in report.resources]
        self._main = [self._subject(name) for name in dict.fromkeys(titled or affected)]
        self._arguments = {
            (Subject(each.resource, each.data_source), each.path, each.values): None
            for each in configured_arguments(report)
            if each.resource.startswith(prefix) and each.path[0] not in _IMPLICIT
        }
        named = map(self._subject, dict.fromkeys([*titled, *affected, *listed]))
        self._subjects = list(dict.fromkeys([*named, *(subject for subject, _, _ in self._arguments)]))
        self._items = items_of(re.sub(rf"(?:data\.)?{type_name}\.?", "", self._title))
        self._context = words_of(" ".join(subject.name for subject in self._main))
        self._said = words_of(f"{self._title} {report.prose}")

    def wishes(self) -> Wishes | None:
        marked = sum(len(item.marked) + 1 for item in self._items)
        if len(self._subjects) > MAX_SUBJECTS or len(self._arguments) + marked > MAX_NAMES:
            return None
        shapes = {subject: self._known(subject) for subject in self._subjects}
        known = {subject: shape for subject, shape in shapes.items() if shape and shape.exists}
        types = [Want(subject) for subject, shape in shapes.items() if shape and not shape.exists]
        wants = [*types, *self._proposed(known), *self._values(known, only_mentioned=True)]
        main = {subject: known[subject] for subject in self._main if subject in known}
        if not types or (main and any(item.marked for item in self._items)):
            if (titled := self._titled(main, wants)) is None:
                return None
            wants += titled
        if not wants or not self._answers_title(wants):
            return None
        wants += self._values(known, only_mentioned=False)
        in_prose = [self._placed(name, main, ()) for name in self._prose_names(known, wants)]
        wants += (want for placed in in_prose for want in placed or ())
        served = {want.subject for want in wants}
        clear = None not in in_prose and (bool(types) or served >= main.keys())
        return Wishes(tuple(dict.fromkeys(wants)), clear)

    def _subject(self, name: str) -> Subject:
        provider = self._schemas.provider
        only_data = name in provider.data_sources and name not in provider.resources
        if name in self._title and _DATA_SOURCE.search(self._title) and not _RESOURCE.search(self._title):
            return Subject(name, data_source=True)
        return Subject(name, name in self._report.data_sources or (only_data and not _RESOURCE.search(self._title)))

    def _known(self, subject: Subject) -> Shape | None:
        return self._schemas.outline(self._baseline, subject) if self._baseline else ARGUMENT

    def _proposed(self, known: dict[Subject, Shape]) -> Iterator[Want]:
        """A new block stands for its content, which the maintainers will name, except what the title names."""
        marked = {name for item in self._items for name in item.marked}
        for subject, path, _ in self._arguments:
            shape = known.get(subject)
            if shape and shape.has(path, settable=True) is False and (shape.has(path[:-1]) or path[-1] in marked):
                yield Want(subject, path, settable=True)

    def _values(self, known: dict[Subject, Shape], *, only_mentioned: bool) -> Iterator[Want]:
        """Reading validators is slow, so values that only the configuration has wait until something is wanted."""
        for subject, path, values in self._arguments:
            for value in values:
                mentioned = words_of(value) and words_of(value) <= self._said and value not in ("true", "false")
                if subject in known and known[subject].has(path) and (mentioned or not only_mentioned):
                    yield from self._if_rejected(Want(subject, path, value))

    def _if_rejected(self, want: Want) -> list[Want]:
        return [want] if self._baseline and self._schemas.have(self._baseline, [want]) is False else []

    def _titled(self, main: dict[Subject, Shape], proposed: list[Want]) -> list[Want] | None:
        """None when the title names something that cannot be placed."""
        covered = {part for want in proposed for part in (*want.path, ".".join(want.path), want.value)}
        covered |= {value for _, _, values in self._arguments for value in values}
        marked = tuple(name for item in self._items for name in item.marked)
        found = [self._placed(name, main, marked) for name in marked if name not in covered]
        if not proposed and not marked:
            found = [self._described(item, main) for item in self._items if item.words - self._context]
        return None if None in found else [want for wants in found for want in wants or ()]

    def _placed(self, name: str, main: dict[Subject, Shape], beside: tuple[str, ...]) -> list[Want] | None:
        """Where each resource came to have a name or value. Empty if they all had it."""
        wants = []
        steps = tuple(step for step in name.split(".") if not step.isdigit())
        for subject, shape in main.items():
            had = [path for path in shape.paths() if path[-1] in beside and path[-1] != name]
            blocks = {path[-1] for path in had if shape.is_block(path)}
            if any(_fits(path, steps, set() if shape.is_block(path) else blocks) for path in shape.paths()):
                continue
            latest = self._schemas.latest(subject)
            paths = [path for path in latest.paths() if _fits(path, steps, blocks)] if latest else []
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

    def _described(self, item: Item, main: dict[Subject, Shape]) -> list[Want] | None:
        """The argument whose name says all that the title does, and nothing more."""
        wants = []
        for subject, shape in main.items():
            had = any(self._spells(item, path) for path in shape.paths())
            latest = None if had else self._schemas.latest(subject)
            paths = [path for path in latest.paths() if self._spells(item, path)] if latest else []
            if not (path := self._meant(paths, anchored=False)):
                return None
            wants.append(Want(subject, path))
        return wants

    def _spells(self, item: Item, path: Path) -> bool:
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
        """The wants concern the request's own resources, and leave out nothing that its title lists."""
        if self._main and not any(want.subject in self._main or not want.path for want in wants):
            return False
        wanted = words_of(" ".join(f"{' '.join(want.path) or want.subject.name} {want.value or ''}" for want in wants))
        items = [item for item in self._items if not item.marked and item.words - self._context]
        if len(self._items) > 1:
            return all((item.words - self._context) & wanted for item in items)
        return bool(wanted & self._said) or not items

    def _prose_names(self, known: dict[Subject, Shape], wants: list[Want]) -> list[str]:
        """Names in backticks that nothing else accounts for."""
        names = {name for name in _IN_PROSE.findall(self._report.prose) if name not in _IMPLICIT}
        names -= {path[-1] for shape in known.values() for path in shape.paths()}
        names -= {path[-1] for _, path, _ in self._arguments} | {step for want in wants for step in want.path}
        return sorted(name for name in names if not name.startswith(self._schemas.provider.prefix))[:MAX_NAMES]


def _fits(path: Path, steps: Path, blocks: set[str]) -> bool:
    return bool(steps) and path[-len(steps) :] == steps and (not blocks or bool(blocks & set(path[:-1])))
