"""Following one function through history, forward or backward, across renames and moves."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice, tee
from typing import NamedTuple

from msgspec import Struct
from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from rules.fixes.crashes.messages import described
from rules.history import Change, FileChange
from rules.releases import Release
from rules.source.changes import Revision, file_history
from rules.source.declarations import Declaration, GoFile, go_blob, is_go
from rules.source.packages import Module, module_at
from rules.source.source import Source

# All judgements. A sweep touches thousands of files, but code moves to one with a like name.
NEAREST_FILES = 12
FURTHEST_FILES = 100
RENAMED_OVERLAP = 0.35  # the share of lines that a function keeps when it is renamed in its file, or moved
RENAMED_AND_MOVED_OVERLAP = 0.6  # higher, since sibling resources share their boilerplate
SIMILAR_ROW = 62  # of 100: a line that was edited, rather than replaced
_VOCABULARY = re.compile(rb'\.[A-Z]\w+|"\w+"')
_TRIVIAL_ROW = len(b"iferr!=nil{")


class CodeLine(Struct, frozen=True):
    function: Declaration
    row: int

    @property
    def line(self) -> int:
        return self.function.line + self.row

    @property
    def statement(self) -> bytes:
        return self.function.rows[self.row]


class FunctionEdit(Struct, frozen=True):
    """`before` and `after` are in the order of the walk."""

    change: Change
    before: Declaration
    after: Declaration | None  # None once the function is gone

    @property
    def place(self) -> CodeLine | None:
        """The first line that it writes."""
        if not (after := self.after):
            return None
        written = (row for row in added_rows(self.before, after) if len(after.rows[row]) > len(b"})"))
        return CodeLine(after, next(written, 0))


class FileStep(NamedTuple):
    """A file as one step of a walk leaves it."""

    change: Change
    path: str
    blob: str | None


class FunctionHistory:
    """The changes that follow a release, oldest first; or, backward, those that it holds, newest first."""

    def __init__(self, source: Source, release: Release, backward: bool = False) -> None:
        self.source = source
        self.history = source.history
        self.release = release
        self._backward = backward
        self._revisions: dict[str, list[Revision]] = {}
        self._walks: dict[tuple[str, bytes, Change | None], Iterator[FunctionEdit]] = {}

    def close(self) -> None:
        """Its unfinished walks refer to it, so they would keep their files until the next full collection."""
        self._walks.clear()

    def module(self, after: Change | None = None) -> Module:
        """The provider's own packages as a change left them, or as the release has them."""
        return module_at(self.source, after.commit if after else self.release.commit, vendored=False)

    def revisions(self, path: str) -> list[Revision]:
        if path not in self._revisions:
            every = file_history(self.source, path, self.release)
            is_ours = self.history.holds if self._backward else self.history.follows
            ours = [each for each in every if is_ours(self.release, each[0])]
            self._revisions[path] = ours[::-1] if self._backward else ours
        return self._revisions[path]

    def walk(self, function: Declaration, since: Change | None = None) -> Iterator[FunctionEdit]:
        """Each change to the function's text or place. Callers share one walk, which goes no further than asked."""
        key = function.path, function.text, since
        self._walks[key], walk = tee(self._walks.get(key) or self._walk(function, since))
        return walk

    def written(
        self, change: Change, near: str, name: str | None = None
    ) -> Iterator[tuple[Declaration | None, Declaration]]:
        """The functions that a change adds or alters in the files nearest a path, each after its former self.

        Files further off are searched only when given a function's `name`: those that have it, and new ones.
        """
        for rank, file in enumerate(islice(self._nearest(change, near), FURTHEST_FILES if name else NEAREST_FILES)):
            old_blob, new_blob = self._sides(file)
            new = self._file(file.path, new_blob)
            is_far = rank >= (NEAREST_FILES if old_blob else 2 * NEAREST_FILES)
            if name and is_far and f" {name.lower()}(".encode() not in new.content.lower():
                continue
            old = self._file(file.path, old_blob)
            yield from ((old.named(each.name), each) for each in new.functions if each.text not in old.content)

    def _walk(self, function: Declaration, since: Change | None) -> Iterator[FunctionEdit]:
        direction = -1 if self._backward else 1
        steps = [
            each
            for each in self._steps(function.path)
            if not since or (each.change.position - since.position) * direction > 0
        ]
        index = 0
        while (index := self._next_edit(function, steps, index)) < len(steps):
            step, index = steps[index], index + 1
            file = self._after(step)
            change = step.change if self._backward else described(self.source, step.change, step.path)
            after = file.named(function.name) or self._relocate(function, change, file)
            if not after or (after.path, after.text) != (function.path, function.text):
                yield FunctionEdit(change, function, after)
            if not after or after.path != file.path:
                yield from self._walk(after, change) if after else ()
                return
            function = after

    def _next_edit(self, function: Declaration, steps: list[FileStep], start: int) -> int:
        """The first step from `start` on after which the file no longer has the function as it is.

        Most changes to a file leave a given function alone, so a walk forward takes ever longer strides. It may stride
        over an edit that was undone, which ended no crash. A walk backward is looking for just those.
        """

        def is_edited(step: FileStep) -> bool:
            return step.path != function.path or b"\n%s\n" % function.text not in self._after(step).content

        stride = 1
        while start < len(steps):
            end = min(start + stride, len(steps))
            if is_edited(steps[end - 1]):
                return bisect_left(steps, True, start, end - 1, key=is_edited)
            start, stride = end, 1 if self._backward else 2 * stride
        return start

    def _steps(self, path: str) -> list[FileStep]:
        """Going backward, the file has the name that the older change gave it."""
        revisions = self.revisions(path)
        return [
            FileStep(change, following.path if self._backward else file.path, self._sides(file)[1])
            for (change, file), (_, following) in zip(revisions, revisions[1:] + revisions[-1:], strict=True)
        ]

    def _after(self, step: FileStep) -> GoFile:
        return self._file(step.path, step.blob)

    def _file(self, path: str, blob: str | None) -> GoFile:
        return go_blob(self.source, path, blob) if blob else GoFile(path, b"")

    def _sides(self, file: FileChange) -> tuple[str | None, str | None]:
        return (file.new_blob, file.old_blob) if self._backward else (file.old_blob, file.new_blob)

    def _nearest(self, change: Change, path: str) -> list[FileChange]:
        """The Go files that a change writes, those most like a path first, with room for new ones among the first."""
        directory, _, name = path.rpartition("/")
        words = _words(name)

        def likeness(file: FileChange) -> float:
            its_directory, _, its_name = file.path.rpartition("/")
            return 2 * fuzz.token_sort_ratio(words, _words(its_name)) + fuzz.ratio(directory, its_directory)

        files = (file for file in self.history.touched(change) if self._sides(file)[1] and is_go(file.path))
        ranked = sorted(files, key=likeness, reverse=True)
        added = [file for file in ranked[NEAREST_FILES:] if not self._sides(file)[0]][:NEAREST_FILES]
        return list(dict.fromkeys([*ranked[:NEAREST_FILES], *added, *ranked]))

    def _relocate(self, function: Declaration, change: Change, file: GoFile) -> Declaration | None:
        """What a function became when its file no longer has it under its name."""
        best, best_score = None, 0.0
        for former, candidate in self.written(change, file.path, function.name):
            if former:
                continue
            same_name = candidate.name.lower() == function.name.lower()
            shared = overlap(function, candidate)
            if same_name and shared == 1:
                return candidate
            if same_file := candidate.path.rpartition("/")[2] == file.path.rpartition("/")[2]:
                shared = max(shared, shared_vocabulary(function, candidate) - RENAMED_OVERLAP)
            needed = RENAMED_OVERLAP if same_name or same_file else RENAMED_AND_MOVED_OVERLAP
            score = shared + fuzz.ratio(function.name, candidate.name) / 100
            if shared >= needed and score > best_score:
                best, best_score = candidate, score
        return best


def overlap(old: Declaration, new: Declaration) -> float:
    """The share of a function's telling lines that another has too."""
    telling = {row for row in old.rows[1:] if len(row) > _TRIVIAL_ROW} or set(old.rows)
    return len(telling.intersection(new.rows)) / len(telling)


def kept_rows(old: Declaration, new: Declaration) -> Mapping[int, int]:
    """Where each unchanged line went."""
    return _kept_rows(old.rows, new.rows)


def added_rows(old: Declaration | None, new: Declaration) -> list[int]:
    kept = set(kept_rows(old, new).values()) if old else set()
    return [row for row in range(len(new.rows)) if row not in kept]


def edited_row(old: Declaration, row: int, new: Declaration) -> int | None:
    """The line that a changed line became: each must be the other's closest match."""
    added = added_rows(old, new)
    best = max(added, key=lambda each: (row_likeness(old.rows[row], new.rows[each]), -abs(each - row)), default=None)
    if best is None or (likeness := row_likeness(old.rows[row], new.rows[best])) < SIMILAR_ROW:
        return None
    rivals = (each for each in range(len(old.rows)) if each not in kept_rows(old, new))
    return None if any(row_likeness(old.rows[each], new.rows[best]) > likeness for each in rivals) else best


def row_likeness(one: bytes, other: bytes) -> float:
    """Of 100. Lines of a provider look alike, and it is the attribute that they name that tells them apart."""
    ours, theirs = (
        {word for word in row.split(b'"')[1::2] if word.isascii() and word.islower()} for row in (one, other)
    )
    return fuzz.ratio(one, other) + (0 if not ours or not theirs else 15 if ours & theirs else -10)


@lru_cache(maxsize=64)
def _kept_rows(old: tuple[bytes, ...], new: tuple[bytes, ...]) -> dict[int, int]:
    kept = {
        block.a + offset: block.b + offset
        for block in Indel.opcodes(old, new).as_matching_blocks()
        for offset in range(block.size)
    }
    taken = set(kept.values())
    arrived = {
        text: row for row, text in reversed(list(enumerate(new))) if row not in taken and len(text) > _TRIVIAL_ROW
    }
    for row, text in enumerate(old):
        if row not in kept and text in arrived:  # moved within the function
            kept[row] = arrived.pop(text)
    return kept


def shared_vocabulary(old: Declaration, new: Declaration) -> float:
    """A function that is written anew still reads the same fields and attributes."""
    ours = set(_VOCABULARY.findall(old.text))
    return len(ours.intersection(_VOCABULARY.findall(new.text))) / max(len(ours), 1)


def _words(file_name: str) -> str:
    return file_name.removesuffix(".go").replace("_", " ")
