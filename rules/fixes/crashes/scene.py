"""Finding a trace's frames in the provider's source, at the release that it came from."""

import re
from bisect import bisect_left

from msgspec import Struct

from rules.fixes.crashes.failures import Failure, failing_call, failures_of
from rules.fixes.crashes.hazards import matching
from rules.fixes.crashes.lineage import Code, Spot, is_go
from rules.go.functions import Function, function_at
from rules.history import History
from rules.reading.report import Crash, Frame
from rules.releases import Release, is_version, version_key

MAX_FRAMES = 6  # a judgement: frames further out are the same for every operation of a resource
_MAX_PATH_DEPTH = 12

_CLOSURE = re.compile(r"(?:func|gowrap|deferwrap)?\d*")
_PACKAGE_LEVEL = {"glob", "init"}  # what the runtime calls a function literal in a package variable


class Scene(Struct, frozen=True):
    release: Release
    certain: bool  # it is the reporter's release, and not one that the trace happens to fit
    stack: tuple[Spot | None, ...]  # the provider's frames, innermost first; None for one that was not found
    site: Spot
    ambiguous: bool = False  # other releases fit as well, with another statement on that line


def scene_of(crash: Crash, version: str | None, history: History) -> Scene | None:
    frames = [frame for frame in crash.frames if frame.owner == "provider"][:MAX_FRAMES]
    if not frames:
        return None
    stated = history.releases.find(version) if version else None
    fits: list[tuple[int, Scene]] = []
    if stated and (site := _spot(frames[0], stated, history) or _by_function(frames[0], stated, history)):
        fits.append(_fit(crash, frames, site, stated, history, certain=True))
        if crash.plugin_version == version or fits[0][0] == 0:
            return fits[0][1]
    for release in _nearest_first(history, version):
        if release != stated and (site := _spot(frames[0], release, history)):
            fits.append(_fit(crash, frames, site, release, history, certain=False))
    if not fits:
        return None
    fewest, best = min(fits, key=lambda fit: fit[0])
    rivals = {scene.site.statement for misfits, scene in fits if misfits == fewest}
    return best if best.certain else Scene(best.release, False, best.stack, best.site, ambiguous=len(rivals) > 1)


def frames_above(crash: Crash) -> list[Frame]:
    """The frames that the site called into, innermost first, without the runtime's own."""
    above = crash.frames[: crash.frames.index(crash.site)] if crash.site else ()
    raised = max((index + 1 for index, frame in enumerate(above) if frame.function == "panic"), default=0)
    return [frame for frame in above[raised:] if not frame.function.startswith(("runtime.", "maps.fatal"))]


def failures_at_site(crash: Crash) -> list[Failure]:
    above = frames_above(crash)
    return [failing_call(crash, own_name(above[-1].function))] if above else failures_of(crash)


def own_name(function: str) -> str:
    """`Read`, of `storage.(*Account).Read.func1`."""
    return next((word for word in reversed(_words(function)) if not _CLOSURE.fullmatch(word)), "")


def _fit(
    crash: Crash, frames: list[Frame], site: Spot, release: Release, history: History, certain: bool
) -> tuple[int, Scene]:
    """With the number of things in the trace that this release does not bear out."""
    stack = (site, *(_spot(frame, release, history) for frame in frames[1:]))
    can_fail = any(matching(site, failure) for failure in failures_at_site(crash))
    misfits = stack.count(None) + (not can_fail and (crash.kind != "other" or len(site.statement) < 3))
    return misfits, Scene(release, certain, stack, site)


def _nearest_first(history: History, version: str | None) -> list[Release]:
    releases = list(history.releases)
    keys = [version_key(release.version) for release in releases]
    centre = bisect_left(keys, version_key(version)) if version and is_version(version) else len(keys)
    return [releases[index] for index in sorted(range(len(keys)), key=lambda index: abs(index - centre))]


def _spot(frame: Frame, release: Release, history: History) -> Spot | None:
    segments = frame.file.split("/")[-_MAX_PATH_DEPTH:]
    for path in ("/".join(segments[start:]) for start in range(len(segments))):
        if is_go(path) and (source := history.read(release.commit, path)):
            return _in_file(frame, path, source)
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


def _in_file(frame: Frame, path: str, source: bytes) -> Spot | None:
    function = function_at(source, frame.line)
    if function and _is_named(function, frame.function):
        return Spot(Code(path, source, function), frame.line - function.line)
    return None


def _is_named(function: Function, printed: str) -> bool:
    """Markdown eats underscores, and a wrapped line loses its start."""
    words = [word.replace("_", "") for word in _words(printed)]
    if not words or (function.text.startswith(b"var ") and not _PACKAGE_LEVEL.isdisjoint(words)):
        return True
    return all(part in words or part.endswith(words[0]) for part in function.name.replace("_", "").split("."))


def _words(function: str) -> list[str]:
    return re.findall(r"\w+", function)
