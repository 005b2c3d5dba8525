"""Finding a trace's frames in the provider's source, at the release that it came from."""

import re
from bisect import bisect_left
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace
from rapidfuzz import fuzz

from rules.fixes.crashes.function_history import CodeLine
from rules.fixes.crashes.hazards import matching, suspects
from rules.fixes.crashes.operations import Failure, failing_call, failures_of
from rules.history import History
from rules.reading.report import Crash, Frame
from rules.releases import Release, is_version, version_key
from rules.source.declarations import Declaration, GoFile, is_go
from rules.source.packages import module_at
from rules.source.source import Source, cached

MAX_FRAMES = 6  # a judgement: frames further out are the same for every operation of a resource
MISSPELT_NAME = 70  # of 100, a judgement
_MAX_PATH_DEPTH = 12

_CLOSURE = re.compile(r"(?:func|gowrap|deferwrap)?\d*")
_RUNTIME = re.compile(r"(?:internal/)?runtime\b")
PACKAGE_LEVEL = {"glob", "init"}  # what the runtime calls a function literal in a package variable


class ResolvedTrace(Struct, frozen=True):
    release: Release
    certain: bool  # it is the reporter's release, and not one that the trace happens to fit
    stack: tuple[CodeLine | None, ...]  # the provider's frames, innermost first; None for one that was not found
    site: CodeLine
    ambiguous: bool = False  # other releases fit as well, with another statement on that line


def without_place(crash: Crash) -> Crash:
    """What is the same wherever the trace was posted, and before and after it is looked up."""
    return replace(crash, where="", in_source=None, keys=())


@cached(24)  # few, since each holds its files; the verdict is reached soon after the trace is read
def resolve_trace(source: Source, crash: Crash, version: str | None) -> ResolvedTrace | None:
    """At the reporter's release, unless the trace does not fit it and fits another better."""
    history = source.history
    frames = [frame for frame in crash.frames if frame.owner == "provider"][:MAX_FRAMES]
    if not frames:
        return None

    def trace_at(release: Release, site: CodeLine) -> ResolvedTrace:
        return ResolvedTrace(
            release, release == stated, (site, *(_place(source, each, release) for each in frames[1:])), site
        )

    stated, trace = history.releases.find(version) if version else None, None
    is_proven = crash.plugin_version == version  # the binary's own name says so
    if stated and (site := _place(source, frames[0], stated, is_proven) or _by_function(source, frames[0], stated)):
        trace = trace_at(stated, site)
        if is_proven or not _misfits(crash, trace):
            return trace
    guesses = (
        trace_at(release, site)
        for release in _fitting_releases(source, frames, version)
        if release != stated and (site := _place(source, frames[0], release))
    )
    guess = _best_guess(crash, guesses)
    return guess if guess and (not trace or _misfits(crash, guess) < _misfits(crash, trace)) else trace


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


def _misfits(crash: Crash, trace: ResolvedTrace) -> int:
    """How many things in the trace a release does not bear out."""
    can_fail = any(matching(trace.site, failure) for failure in failures_at_site(crash))
    is_blank = len(trace.site.statement) <= len(b"})")
    return trace.stack.count(None) + (not can_fail and (crash.kind != "other" or is_blank))


def _best_guess(crash: Crash, guesses: Iterable[ResolvedTrace]) -> ResolvedTrace | None:
    """Only the best so far is kept, since each holds its files."""
    best: tuple[tuple[int, float], ResolvedTrace] | None = None
    for guess in guesses:
        weights = [weight for each in failures_at_site(crash) for weight in suspects(guess.site, each).values()]
        rank = _misfits(crash, guess), -max(weights, default=0)
        if not best or rank < best[0]:
            best = rank, guess
        elif rank == best[0] and guess.site.statement != best[1].site.statement:
            best = rank, replace(best[1], ambiguous=True)
    return best[1] if best else None


def _fitting_releases(source: Source, frames: list[Frame], version: str | None) -> list[Release]:
    """Those in which the site and most other frames fall into functions of their names, nearest to a version first."""
    fits = []
    for frame in frames:
        words = [word.replace("_", "") for word in _words(frame.function)] or [""]
        fits.append(
            {
                release
                for release, spans in _function_spans(source, frame.file).items()
                if any(
                    frame.line in lines and (not name or name in words or name.endswith(words[0]))
                    for name, lines in spans
                )
            }
        )
    counts = {release: sum(release in each for each in fits) for release in fits[0]}
    best = max(counts.values(), default=0)
    return [release for release in _nearest_first(source.history, version) if counts.get(release) == best]


@cached(32)
def _function_spans(source: Source, printed_path: str) -> dict[Release, list[tuple[str, range]]]:
    """The name and lines of each function that each release has in a file. A package variable has no name here.

    Reports of one crash, and the traces in one thread, ask about the same few files.
    """
    found: dict[Release, list[tuple[str, range]]] = {}
    previous, spans = None, []
    for release in source.history.releases:
        file = _file_at(source, printed_path, release)
        if file and file != previous:
            named = ((each.short_name if each.keyword == "func" else "", each) for each in file.functions)
            previous, spans = (
                file,
                [(name.replace("_", ""), range(each.line, each.last_line + 1)) for name, each in named],
            )
        if file:
            found[release] = spans
    return found


def _nearest_first(history: History, version: str | None) -> list[Release]:
    releases = list(history.releases)
    keys = [version_key(release.version) for release in releases]
    centre = bisect_left(keys, version_key(version)) if version and is_version(version) else len(keys)
    return [releases[index] for index in sorted(range(len(keys)), key=lambda index: abs(index - centre))]


def _place(source: Source, frame: Frame, release: Release, loosely: bool = False) -> CodeLine | None:
    file = _file_at(source, frame.file, release)
    return _in_file(frame, file, loosely) if file else None


def _file_at(source: Source, printed_path: str, release: Release) -> GoFile | None:
    """The printed path may start with the directories of the machine that built the provider."""
    segments = printed_path.split("/")[-_MAX_PATH_DEPTH:]
    for path in ("/".join(segments[start:]) for start in range(len(segments))):
        if is_go(path) and (content := source.history.read(release.commit, path)):
            return _go_file(source, path, content)
    return None


@cached(16)  # most releases have a file as the one before them did
def _go_file(_: Source, path: str, content: bytes) -> GoFile:
    return GoFile(path, content)


def _by_function(source: Source, frame: Frame, release: Release) -> CodeLine | None:
    """For a path that the paste has damaged: the package and the function's name still tell the file."""
    directory = frame.file.rpartition("/")[0]
    if not re.fullmatch(r"\w[\w/.-]{0,200}", directory, re.ASCII) or ".." in directory:
        return None
    named = module_at(source, release.commit).find_all(directory, own_name(frame.function))
    places = [place for file in {each.file for each in named} if (place := _in_file(frame, file))]
    return places[0] if len(places) == 1 else None


def _in_file(frame: Frame, file: GoFile, loosely: bool = False) -> CodeLine | None:
    """`loosely` lets the line decide where the function's name is not in the file but is much like the one there."""
    function = file.at(frame.line)
    if not function or function.keyword not in ("func", "var"):
        return None
    name = own_name(frame.function)
    misspelt = loosely and name.encode() not in file.content and fuzz.ratio(name, function.short_name) >= MISSPELT_NAME
    return CodeLine(function, frame.line - function.line) if misspelt or _is_named(function, frame.function) else None


def _is_named(function: Declaration, printed: str) -> bool:
    """Markdown eats underscores, and a wrapped line loses its start."""
    words = [word.replace("_", "") for word in _words(printed)]
    if not words or (function.keyword == "var" and not PACKAGE_LEVEL.isdisjoint(words)):
        return True
    return all(part in words or part.endswith(words[0]) for part in function.name.replace("_", "").split("."))


def _words(function: str) -> list[str]:
    return re.findall(r"\w+", function)
