"""Fixes for a crash whose top frame is a library's: an update of that library."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from rules.fixes.crashes.frames import frames_above
from rules.fixes.crashes.function_history import CodeLine, FileStep, FunctionHistory
from rules.fixes.crashes.hazards import Hazard, suspects
from rules.fixes.crashes.local_fixes import local_fixes, outcomes_of
from rules.fixes.crashes.messages import speaks_of_crash
from rules.fixes.crashes.operations import failures_of
from rules.fixes.crashes.possible_fixes import Certainty, PossibleFix, supported
from rules.history import Change, FileChange
from rules.reading.report import Crash, Frame
from rules.source.declarations import GoFile, is_go
from rules.source.dialects import panics
from rules.source.source import Source, cached

ENTRY_FRAMES = 2  # a method, and the one that it wraps

_PANICS_BY_DESIGN = panics.in_any("panics_by_design")


class _Vendored(FunctionHistory):
    """A vendored file changes only when its module's version does."""

    def __init__(self, later: FunctionHistory, updates: list[Change]) -> None:
        super().__init__(later.source, later.release)
        self._updates = updates

    def _steps(self, path: str) -> list[FileStep]:
        return [FileStep(change, path, None) for change in self._updates]

    def _after(self, step: FileStep) -> GoFile:
        return GoFile(step.path, self.history.read(step.change.commit, step.path) or b"")

    def _nearest(self, change: Change, path: str) -> list[FileChange]:
        return []


def library_at_fault(crash: Crash) -> Frame | None:
    top = next((frame for frame in frames_above(crash) if frame.owner == "library"), None)
    return top if top and not _PANICS_BY_DESIGN.search(top.package) else None


def is_library_bug(crash: Crash) -> bool:
    """A nil pointer that fails right at a library's entrance was handed in by the provider."""
    return crash.kind != "nil_dereference" or len(frames_above(crash)) > ENTRY_FRAMES


def library_fixes(crash: Crash, frame: Frame, later: FunctionHistory) -> Iterator[PossibleFix]:
    module, updates = _updates(frame.package, later)
    if not module:  # the release predates Go modules, so only a later `go.mod` tells of an update
        module, updates = frame.package, [change for change, _ in later.revisions("go.mod")]
    if updates and (place := _vendored(frame, later)):
        hazards = {
            hazard: weight for failure in failures_of(crash) for hazard, weight in suspects(place, failure).items()
        }
        vendored = _Vendored(later, updates)
        subject = f"`{module}` was updated, and its `{place.function.name}`"
        fixes = list(local_fixes(outcomes_of(hazards, vendored), vendored, subject))
        yield from (replace(fix, kind="library") for fix in fixes)
        if any(fix.certainty == Certainty.PROVEN for fix in fixes):
            return
    for change in updates:
        certainty = Certainty.CONCEIVABLE if is_library_bug(crash) else Certainty.RELATED
        # In a change that also edits the provider, words about a crash may be about that edit.
        why = f"It updates `{module}`, the library in which the panic is raised."
        yield PossibleFix(
            change, certainty if _edits_go(change, later.source) else supported(certainty, change), "library", why
        )


def supplying_library_fixes(hazard: Hazard, later: FunctionHistory) -> Iterator[PossibleFix]:
    """Updates of the library whose function returned the value. Of a method's library nothing is known."""
    function = hazard.place.function
    # Using the result of a call that failed is the provider's own fault, whichever version of the library it calls.
    is_returned = all(origin.source in ("result", "failed") and not origin.is_missing for origin in hazard.origins)
    names = {origin.name for origin in hazard.origins if is_returned}
    packages = (
        {function.file.imports.get(call.callee.operand) for call in function.calls if call.callee.name in names}
        if names
        else set()
    )
    for package in sorted(filter(None, packages)):
        is_library = "." in package.partition("/")[0] and later.module().directory_of(package).startswith("vendor/")
        if is_library and not _PANICS_BY_DESIGN.search(package):
            yield from (PossibleFix(each, Certainty.RELATED, "library") for each in _updates(package, later)[1])


@cached(1)
def updates_about_crashes(source: Source) -> list[Change]:
    """The changes that speak of a crash and do nothing but update libraries."""
    changes = filter(speaks_of_crash, source.history.edits(["go.mod"]))
    return [each for each in changes if not _edits_go(each, source)]


def _edits_go(change: Change, source: Source) -> bool:
    return any(is_go(file.path) for file in source.history.touched(change))


def _updates(package: str, later: FunctionHistory) -> tuple[str, list[Change]]:
    history = later.history
    required = (history.read(later.release.commit, "go.mod") or b"").decode(errors="replace").split()
    module = max(
        (word for word in required if "/" in word and f"{package}/".startswith(f"{word}/")), key=len, default=""
    )
    if not module:
        return module, []
    pinned = re.compile(rb"%s(?:/v\d+)? (.*)" % re.escape(re.sub(r"/v\d+$", "", module).encode()))
    return module, [
        change
        for change, file in later.revisions("go.mod")
        if file.old_blob
        and file.new_blob
        and pinned.findall(history.blob(file.old_blob)) != pinned.findall(history.blob(file.new_blob))
    ]


def _vendored(frame: Frame, later: FunctionHistory) -> CodeLine | None:
    path = f"vendor/{frame.package}/{frame.file.rpartition('/')[2]}"
    function = GoFile(path, later.history.read(later.release.commit, path) or b"").at(frame.line)
    is_it = function and function.short_name in frame.function
    return CodeLine(function, frame.line - function.line) if function and is_it else None
