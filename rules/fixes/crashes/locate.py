"""Looking a crash up in the provider's source, and the keys that two reports share when they are the same crash.

A statement is known by where it was first written. The past does not change, so keys stay comparable as the head moves.
"""

import hashlib
import re
from collections.abc import Iterator
from contextlib import closing

from cachetools import LRUCache
from msgspec.structs import replace

from rules.fixes.crashes.flow.slices import conditions_before
from rules.fixes.crashes.frames import PACKAGE_LEVEL, ResolvedTrace, own_name, resolve_trace, without_place
from rules.fixes.crashes.function_history import (
    CodeLine,
    FunctionEdit,
    FunctionHistory,
    added_rows,
    edited_row,
    kept_rows,
)
from rules.fixes.crashes.hazards import suspects
from rules.fixes.crashes.library_fixes import library_at_fault
from rules.fixes.crashes.messages import speaks_of_crash
from rules.fixes.crashes.operations import failures_of
from rules.history import HistoryError
from rules.provider.layout import service_of
from rules.reading.report import Crash, Frame
from rules.source.source import Source, cached

_SHARED_PATH = re.compile(r"(?:^|[/_])(?:utils?|helpers?|common|sdk|tf|pluginsdk|structures?|validate)(?:[/_.])")
_Address = tuple[str, bytes, int]  # a path, the text of a function in it, and a row of that
_NUMBER = re.compile(r"\d+")
_CLOSURES = re.compile(r"(?:\.(?:func|gowrap|deferwrap)?\d{1,4}){1,6}$", re.ASCII)


def locate(crash: Crash, version: str | None, source: Source) -> Crash:
    """With its frames as the source has them, and with its keys."""
    if not crash.site or not source.history.releases:
        return crash
    trace = resolve_trace(source, without_place(crash), version or crash.commenter_version)
    if not trace:
        return replace(crash, in_source=False)
    places = iter(trace.stack)
    frames = (_corrected(frame, next(places, None)) if frame.owner == "provider" else frame for frame in crash.frames)
    return replace(crash, frames=tuple(frames), in_source=True, keys=_keys(crash, trace, source))


def _corrected(frame: Frame, place: CodeLine | None) -> Frame:
    """The frame as the runtime would print it. Labels and comments show it, so every word comes from the source."""
    if not place:
        return frame
    function = place.function
    name = function.name
    if function.keyword == "var":
        name = next((word for word in sorted(PACKAGE_LEVEL) if f".{word}." in frame.function), name)
    elif f"*{function.receiver}".encode() in function.rows[0].partition(b")")[0] and function.receiver:
        name = f"(*{function.receiver}).{function.short_name}"
    closures = _CLOSURES.search(frame.function)
    package = function.file.directory.rpartition("/")[2] or "main"
    return replace(frame, file=function.path, function=f"{package}.{name}{closures[0] if closures else ''}")


def _keys(crash: Crash, trace: ResolvedTrace, source: Source) -> tuple[str, ...]:
    kind: tuple[str, ...] = (crash.kind,)
    keys = []
    if library := library_at_fault(crash):
        kind = (crash.kind, library.package.rpartition("/")[2], own_name(library.function))
        if crash.kind in ("type_assertion", "index", "nil_map"):  # a nil pointer may be the caller's doing
            keys.append(_key(*kind, library.file.rpartition("/")[2], _NUMBER.sub("", crash.message or "")))
    if trace.ambiguous:
        return tuple(keys)
    places = [trace.site]
    if _serves_anyone(trace.site, crash):
        user = next(
            (place for place in trace.stack[1:] if place and not _is_shared(place.function.path, trace.site)), None
        )
        if not user:
            return tuple(keys)
        places.append(user)
    if all(place.function.rows.count(place.statement) == 1 for place in places):
        keys.append(_key(*kind, *((place.function.path, place.function.name, place.statement) for place in places)))
    try:
        with closing(FunctionHistory(source, trace.release, backward=True)) as past:
            firsts = [_first_written(place, past) for place in places]
    except HistoryError:  # a shallow clone still knows the statement as it is
        firsts = [_address(place) for place in places]
    keys.append(_key(*kind, *firsts))
    return tuple(keys)


def _serves_anyone(site: CodeLine, crash: Crash) -> bool:
    """A shared helper that fails on whatever it is handed, rather than on a field or attribute that it names."""
    path = site.function.path
    if service_of(path) or not _SHARED_PATH.search(path):
        return False
    found = [
        origin for failure in failures_of(crash) for hazard in suspects(site, failure) for origin in hazard.origins
    ]
    named = any(step.startswith((".", '["')) for origin in found for step in origin.steps)
    return not found or (not named and any(origin.source == "parameter" for origin in found))


def _is_shared(path: str, site: CodeLine) -> bool:
    return not service_of(path) and (path == site.function.path or bool(_SHARED_PATH.search(path)))


def _first_written(place: CodeLine, past: FunctionHistory) -> _Address:
    """Reports from many releases lead back through the same revisions, so each of those remembers where it leads."""
    known, passed = _known_beginnings(past.source), []
    for each in _earlier_places(place, past):
        passed.append(_address(each))
        if passed[-1] in known:
            break
    first = known.get(passed[-1], passed[-1])
    known.update(dict.fromkeys(passed, first))
    return first


@cached(1)
def _known_beginnings(_: Source) -> LRUCache[_Address, _Address]:
    return LRUCache(1000)


def _address(place: CodeLine) -> _Address:
    return place.function.path, place.function.text, place.row


def _earlier_places(place: CodeLine, past: FunctionHistory) -> Iterator[CodeLine]:
    """The place, and then the same statement in each earlier revision."""
    yield place
    since = None
    while True:
        for edit in past.walk(place.function, since):
            if not (earlier := _earlier(place, edit, past)):
                return
            yield (place := earlier)
            since = edit.change
            if place.function != edit.after:
                break
        else:
            return


def _earlier(place: CodeLine, edit: FunctionEdit, past: FunctionHistory) -> CodeLine | None:
    function = place.function
    if edit.after:
        if (row := kept_rows(function, edit.after).get(place.row)) is not None:
            return CodeLine(edit.after, row)
        if (row := edited_row(function, place.row, edit.after)) is not None:
            # A statement that a crash fix rewrote and guarded, and that crashes still, fails in another way.
            earlier = CodeLine(edit.after, row)
            return None if speaks_of_crash(edit.change) and _branches(place) > _branches(earlier) else earlier
    moved_from = [
        CodeLine(other, row)
        for newer, other in past.written(edit.change, function.path)
        if place.statement in other.rows
        and (other.path == function.path or (newer and function.short_name.encode() in newer.text))
        for row in added_rows(newer, other)
        if other.rows[row] == place.statement
    ]
    return moved_from[0] if len(moved_from) == 1 else None


def _branches(place: CodeLine) -> int:
    """How many conditions the statement lies inside."""
    return sum(each.encloses for each in conditions_before(place.function, place.row))


def _key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
