"""Keys that two reports share exactly when they are the same crash.

A statement is known by where it was first written. The past does not change, so keys stay comparable as the head moves.
"""

import hashlib
import re

from rules.fixes.crashes.failures import failures_of
from rules.fixes.crashes.hazards import suspects
from rules.fixes.crashes.libraries import library_at_fault
from rules.fixes.crashes.lineage import Edit, Lineage, Spot, added_rows, edited_row, kept_rows
from rules.fixes.crashes.scene import Scene, own_name
from rules.history import History, HistoryError
from rules.reading.report import Crash

_SHARED_PATH = re.compile(r"(?:^|[/_])(?:utils?|helpers?|common|sdk|tf|pluginsdk|structures?|validate)(?:[/_.])")
_SERVICE_PATH = re.compile(r"(?:^|/)services?/")
_NUMBER = re.compile(r"\d+")


def keys_of(crash: Crash, scene: Scene, history: History) -> tuple[str, ...]:
    kind: tuple[str, ...] = (crash.kind,)
    keys = []
    if library := library_at_fault(crash):
        kind = (crash.kind, library.package.rpartition("/")[2], own_name(library.function))
        if crash.kind in ("type_assertion", "index", "nil_map"):  # a nil pointer may be the caller's doing
            keys.append(_key(*kind, library.file.rpartition("/")[2], _NUMBER.sub("", crash.message or "")))
    if scene.ambiguous:
        return tuple(keys)
    spots = [scene.site]
    if _serves_anyone(scene.site, crash):
        user = next((spot for spot in scene.stack[1:] if spot and not _is_shared(spot.code.path, scene.site)), None)
        if not user:
            return tuple(keys)
        spots.append(user)
    if all(spot.code.function.rows.count(spot.statement) == 1 for spot in spots):
        keys.append(_key(*kind, *((spot.code.path, spot.code.function.name, spot.statement) for spot in spots)))
    try:
        past = Lineage(history, scene.release, backward=True)
        births = [_birth(spot, past) for spot in spots]
    except HistoryError:  # a shallow clone still knows the statement as it is
        births = spots
    keys.append(_key(*kind, *((spot.code.path, spot.code.function.text, spot.row) for spot in births)))
    return tuple(keys)


def _serves_anyone(site: Spot, crash: Crash) -> bool:
    """A shared helper that fails on whatever it is handed, rather than on a field or attribute that it names."""
    path = site.code.path
    if _SERVICE_PATH.search(path) or not _SHARED_PATH.search(path):
        return False
    found = [
        origin for failure in failures_of(crash) for hazard in suspects(site, failure) for origin in hazard.origins
    ]
    named = any(step.startswith((".", '["')) for origin in found for step in origin.steps)
    return not found or (not named and any(origin.source == "parameter" for origin in found))


def _is_shared(path: str, site: Spot) -> bool:
    return not _SERVICE_PATH.search(path) and (path == site.code.path or bool(_SHARED_PATH.search(path)))


def _birth(spot: Spot, past: Lineage) -> Spot:
    since = None
    while True:
        for edit in past.walk(spot.code, since):
            if not (earlier := _earlier(spot, edit, past)):
                return Spot(edit.before, spot.row)
            spot, since = earlier, edit.change
            if spot.code != edit.after:
                break
        else:
            return spot


def _earlier(spot: Spot, edit: Edit, past: Lineage) -> Spot | None:
    function = spot.code.function
    if edit.after:
        row = kept_rows(function, edit.after.function).get(spot.row)
        if row is not None or (row := edited_row(function, spot.row, edit.after.function)) is not None:
            return Spot(edit.after, row)
    moved_from = [
        Spot(code, row)
        for later, code in past.written(edit.change, spot.code.path)
        if spot.statement in code.function.rows
        and (code.path == spot.code.path or (later and function.short_name.encode() in later.text))
        for row in added_rows(later, code.function)
        if code.function.rows[row] == spot.statement
    ]
    return moved_from[0] if len(moved_from) == 1 else None


def _key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
