"""Finding a trace's frames in the provider's source, at the release that it came from."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace
from rapidfuzz import fuzz

from rules.fixes.crashes.failures import Failure, failing_call, failures_of
from rules.fixes.crashes.hazards import matching, suspects
from rules.fixes.crashes.lineage import Code, Spot
from rules.go.files import is_go
from rules.go.functions import Function, function_at
from rules.history import History
from rules.reading.report import Crash, Frame
from rules.releases import Release, is_version, version_key

MAX_FRAMES = 6  # a judgement: frames further out are the same for every operation of a resource
MISSPELT_NAME = 70  # of 100, a judgement
_MAX_PATH_DEPTH = 12

_CLOSURE = re.compile(r"(?:func|gowrap|deferwrap)?\d*")
_RUNTIME = re.compile(r"(?:internal/)?runtime\b")
_PACKAGE_LEVEL = {"glob", "init"}  # what the runtime calls a function literal in a package variable


class Scene(Struct, frozen=True):
    release: Release
    certain: bool  # it is the reporter's release, and not one that the trace happens to fit
    stack: tuple[Spot | None, ...]  # the provider's frames, innermost first; None for one that was not found
    site: Spot
    ambiguous: bool = False  # other releases fit as well, with another statement on that line


def scene_of(crash: Crash, version: str | None, history: History) -> Scene | None:
    """At the reporter's release, unless the trace does not fit it and fits another better."""
    frames = [frame for frame in crash.frames if frame.owner == "provider"][:MAX_FRAMES]
    if not frames:
        return None

    def scene_at(release: Release, site: Spot) -> Scene:
        return Scene(release, release == stated, (site, *(_spot(each, release, history) for each in frames[1:])), site)

    stated, scene = history.releases.find(version) if version else None, None
    is_proven = crash.plugin_version == version  # the binary's own name says so
    if stated and (site := _spot(frames[0], stated, history, is_proven) or _by_function(frames[0], stated, history)):
        scene = scene_at(stated, site)
        if is_proven or not _misfits(crash, scene):
            return scene
    sites = ((release, _spot(frames[0], release, history)) for release in _nearest_first(history, version))
    guesses = (scene_at(release, site) for release, site in sites if site and release != stated)
    guess = _best_guess(crash, guesses)
    return guess if guess and (not scene or _misfits(crash, guess) < _misfits(crash, scene)) else scene


def frames_above(crash: Crash) -> list[Frame]:
    """The frames that the site called into, innermost first, without the runtime's own."""
    above = crash.frames[: crash.frames.index(crash.site)] if crash.site else ()
    raised = max((index + 1 for index, frame in enumerate(above) if frame.function == "panic"), default=0)
    return [frame for frame in above[raised:] if not _RUNTIME.match(frame.package or frame.function)]


def failures_at_site(crash: Crash) -> list[Failure]:
    above = frames_above(crash)
    return failing_call(crash, own_name(above[-1].function)) if above else failures_of(crash)


def own_name(function: str) -> str:
    """`Read`, of `storage.(*Account).Read.func1`."""
    return next((word for word in reversed(_words(function)) if not _CLOSURE.fullmatch(word)), "")


def _misfits(crash: Crash, scene: Scene) -> int:
    """How many things in the trace a release does not bear out."""
    can_fail = any(matching(scene.site, failure) for failure in failures_at_site(crash))
    is_blank = len(scene.site.statement) <= len(b"})")
    return scene.stack.count(None) + (not can_fail and (crash.kind != "other" or is_blank))


def _best_guess(crash: Crash, guesses: Iterable[Scene]) -> Scene | None:
    """Only the best so far is kept, since each holds its files."""
    best: tuple[tuple[int, float], Scene] | None = None
    for guess in guesses:
        weights = [weight for each in failures_at_site(crash) for weight in suspects(guess.site, each).values()]
        rank = _misfits(crash, guess), -max(weights, default=0)
        if not best or rank < best[0]:
            best = rank, guess
        elif rank == best[0] and guess.site.statement != best[1].site.statement:
            best = rank, replace(best[1], ambiguous=True)
    return best[1] if best else None


def _nearest_first(history: History, version: str | None) -> list[Release]:
    releases = list(history.releases)
    keys = [version_key(release.version) for release in releases]
    centre = bisect_left(keys, version_key(version)) if version and is_version(version) else len(keys)
    return [releases[index] for index in sorted(range(len(keys)), key=lambda index: abs(index - centre))]


def _spot(frame: Frame, release: Release, history: History, loosely: bool = False) -> Spot | None:
    segments = frame.file.split("/")[-_MAX_PATH_DEPTH:]
    for path in ("/".join(segments[start:]) for start in range(len(segments))):
        if is_go(path) and (source := history.read(release.commit, path)):
            return _in_file(frame, path, source, loosely)
    return None


def _by_function(frame: Frame, release: Release, history: History) -> Spot | None:
    """For a path that the paste has damaged: the package and the function's name still tell the file."""
    directory, name = frame.file.rpartition("/")[0], own_name(frame.function)
    if (
        not re.fullmatch(r"[\w/.-]{1,200}", directory, re.ASCII)
        or ".." in directory
        or directory.startswith("/")
        or not name.isascii()
    ):
        return None
    lines = history.grep(release.commit, rf"^func (\([^)]*\) )?{name[:200]}[[(]", [f"{directory}/*.go"])
    paths = dict.fromkeys(line.path for line in lines if is_go(line.path) and line.number <= frame.line)
    spots = [spot for path in paths if (spot := _in_file(frame, path, history.read(release.commit, path) or b""))]
    return spots[0] if len(spots) == 1 else None


def _in_file(frame: Frame, path: str, source: bytes, loosely: bool = False) -> Spot | None:
    """`loosely` lets the line decide where the function's name is not in the file but is much like the one there."""
    function = function_at(source, frame.line)
    if not function:
        return None
    name = own_name(frame.function)
    misspelt = loosely and name.encode() not in source and fuzz.ratio(name, function.short_name) >= MISSPELT_NAME
    is_it = misspelt or _is_named(function, frame.function)
    return Spot(Code(path, source, function), frame.line - function.line) if is_it else None


def _is_named(function: Function, printed: str) -> bool:
    """Markdown eats underscores, and a wrapped line loses its start."""
    words = [word.replace("_", "") for word in _words(printed)]
    if not words or (function.text.startswith(b"var ") and not _PACKAGE_LEVEL.isdisjoint(words)):
        return True
    return all(part in words or part.endswith(words[0]) for part in function.name.replace("_", "").split("."))


def _words(function: str) -> list[str]:
    return re.findall(r"\w+", function)
