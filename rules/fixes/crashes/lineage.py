"""Following one function through history, forward or backward, across renames and moves."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice, tee

from msgspec import Struct
from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from rules.go.files import is_go
from rules.go.functions import Function, function_named, functions
from rules.history import Change, FileChange, History
from rules.releases import Release

# All judgements. A sweep touches thousands of files, but code moves to one with a like name.
NEAREST_FILES = 12
FURTHEST_FILES = 100
RENAMED_OVERLAP = 0.35  # the share of lines that a function keeps when it is renamed in its file, or moved
RENAMED_AND_MOVED_OVERLAP = 0.6  # higher, since sibling resources share their boilerplate
SIMILAR_ROW = 62  # of 100: a line that was edited, rather than replaced
_VOCABULARY = re.compile(rb'\.[A-Z]\w+|"\w+"')
_TRIVIAL_ROW = len(b"iferr!=nil{")


class Code(Struct, frozen=True):
    """A function as one revision of a file has it."""

    path: str
    source: bytes
    function: Function


class Spot(Struct, frozen=True):
    code: Code
    row: int

    @property
    def line(self) -> int:
        return self.code.function.line + self.row

    @property
    def statement(self) -> bytes:
        return self.code.function.rows[self.row]


class Edit(Struct, frozen=True):
    """`before` and `after` are in the order of the walk."""

    change: Change
    before: Code
    after: Code | None  # None once the function is gone


class Lineage:
    """The changes that a release lacks, oldest first; or, backward, those that it holds, newest first."""

    def __init__(self, history: History, release: Release, backward: bool = False) -> None:
        self.history = history
        self.release = release
        self._backward = backward
        self._revisions: dict[str, list[tuple[Change, FileChange]]] = {}
        self._walks: dict[tuple[str, bytes, Change | None], Iterator[Edit]] = {}

    def revisions(self, path: str) -> list[tuple[Change, FileChange]]:
        if path not in self._revisions:
            every = self.history.revisions(path)
            ours = [each for each in every if self.history.holds(self.release, each[0]) == self._backward]
            self._revisions[path] = ours[::-1] if self._backward else ours
        return self._revisions[path]

    def walk(self, code: Code, since: Change | None = None) -> Iterator[Edit]:
        """Each change to the function's text or place. Hazards share one walk, which goes no further than asked."""
        key = code.path, code.function.text, since
        self._walks[key], walk = tee(self._walks.get(key) or self._walk(code, since))
        return walk

    def written(self, change: Change, near: str, name: str | None = None) -> Iterator[tuple[Function | None, Code]]:
        """The functions that a change adds or alters in the files nearest a path, each after its former self.

        Files further off are searched only when given a function's `name`: those that have it, and new ones.
        """
        for rank, file in enumerate(islice(self._nearest(change, near), FURTHEST_FILES if name else NEAREST_FILES)):
            source = self._source_after(change, file)
            is_far = rank >= (NEAREST_FILES if self._sides(file)[0] else 2 * NEAREST_FILES)
            if name and is_far and f" {name.lower()}(".encode() not in source.lower():
                continue
            old, new = (self.history.blob(blob) if blob else b"" for blob in self._sides(file))
            for function in functions(new):
                if function.text not in old:
                    yield function_named(old, function.name), Code(file.path, new, function)

    def _walk(self, code: Code, since: Change | None) -> Iterator[Edit]:
        direction = -1 if self._backward else 1
        for change, file in self.revisions(code.path):
            if since and (change.position - since.position) * direction <= 0:
                continue
            source = self._source_after(change, file)
            function = function_named(source, code.function.name)
            after = Code(code.path, source, function) if function else self._relocate(code, change)
            if not after or after.path != code.path:
                yield Edit(change, code, after)
                yield from self._walk(after, change) if after else ()
                return
            if after.function.text != code.function.text:
                yield Edit(change, code, after)
            code = after

    def _source_after(self, change: Change, file: FileChange) -> bytes:
        blob = self._sides(file)[1]
        return self.history.blob(blob) if blob else b""

    def _sides(self, file: FileChange) -> tuple[str | None, str | None]:
        return (file.new_blob, file.old_blob) if self._backward else (file.old_blob, file.new_blob)

    def _nearest(self, change: Change, path: str) -> Iterator[FileChange]:
        """The plain heirs come before the others are even ranked, since a move of the whole tree has thousands."""
        touched = self.history.touched(change)
        moved = next((self._sides(file)[0] for file in touched if file.path == path), None)
        directory, _, name = path.rpartition("/")
        ending, words = "/".join(path.split("/")[-2:]), _words(name)

        def closeness(file: FileChange) -> tuple[bool, bool, float]:
            its_directory, _, its_name = file.path.rpartition("/")
            likeness = 2 * fuzz.token_sort_ratio(words, _words(its_name)) + fuzz.ratio(directory, its_directory)
            return file.path == path, self._sides(file)[1] == moved, likeness

        def ranked(files: Iterable[FileChange]) -> list[FileChange]:
            return sorted(
                (file for file in files if self._sides(file)[1] and is_go(file.path)), key=closeness, reverse=True
            )

        heirs = [
            file
            for file in touched
            if file.path.endswith(ending) or (moved and moved in (file.old_blob, file.new_blob))
        ]
        yield from ranked(heirs)
        paths = {file.path for file in heirs}
        others = ranked(file for file in touched if file.path not in paths)
        near = max(NEAREST_FILES - len(paths), 0)
        added = [file for file in others[near:] if not self._sides(file)[0]][:NEAREST_FILES]
        yield from dict.fromkeys([*others[:near], *added, *others[near:]])

    def _relocate(self, code: Code, change: Change) -> Code | None:
        best, best_score = None, 0.0
        for former, candidate in self.written(change, code.path, code.function.name):
            if former:
                continue
            same_name = candidate.function.name.lower() == code.function.name.lower()
            shared = overlap(code.function, candidate.function)
            if same_name and shared == 1:
                return candidate
            if same_file := candidate.path.rpartition("/")[2] == code.path.rpartition("/")[2]:
                shared = max(shared, shared_vocabulary(code.function, candidate.function) - RENAMED_OVERLAP)
            needed = RENAMED_OVERLAP if same_name or same_file else RENAMED_AND_MOVED_OVERLAP
            score = shared + fuzz.ratio(code.function.name, candidate.function.name) / 100
            if shared >= needed and score > best_score:
                best, best_score = candidate, score
        return best


def overlap(old: Function, new: Function) -> float:
    """The share of a function's telling lines that another has too."""
    telling = {row for row in old.rows[1:] if len(row) > _TRIVIAL_ROW} or set(old.rows)
    return len(telling.intersection(new.rows)) / len(telling)


def kept_rows(old: Function, new: Function) -> Mapping[int, int]:
    """Where each unchanged line went."""
    return _kept_rows(old.rows, new.rows)


def added_rows(old: Function | None, new: Function) -> list[int]:
    kept = set(kept_rows(old, new).values()) if old else set()
    return [row for row in range(len(new.rows)) if row not in kept]


def edited_row(old: Function, row: int, new: Function) -> int | None:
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


def shared_vocabulary(old: Function, new: Function) -> float:
    """A function that is written anew still reads the same fields and attributes."""
    ours = set(_VOCABULARY.findall(old.text))
    return len(ours.intersection(_VOCABULARY.findall(new.text))) / max(len(ours), 1)


def _words(file_name: str) -> str:
    return file_name.removesuffix(".go").replace("_", " ")
