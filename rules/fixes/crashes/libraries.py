"""Cures for a crash whose top frame is a library's: an update of that library."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from rules.fixes.crashes.cures import Cure, Strength, supported
from rules.fixes.crashes.failures import failures_of
from rules.fixes.crashes.hazards import suspects
from rules.fixes.crashes.lineage import Code, Lineage, Spot
from rules.fixes.crashes.scene import frames_above
from rules.fixes.crashes.statement import fates_of, statement_cures
from rules.go.functions import function_at
from rules.history import Change, FileChange
from rules.reading.report import Crash, Frame

# These panic by design on what the provider hands them, so the fault is at the call.
_PLUMBING = {
    "/terraform-plugin-": "the SDK and the framework check keys and types by panicking",
    "/terraform/helper/": "the SDK, before it had a repository of its own",
    "/go-cty/": "a null or unknown value panics when it is used",
    "/mapstructure": "the SDK's decoder",
}


class _Vendored(Lineage):
    """A vendored file changes only when its module's version does."""

    def __init__(self, lineage: Lineage, updates: list[Change]) -> None:
        super().__init__(lineage.history, lineage.release)
        self._updates = updates

    def revisions(self, path: str) -> list[tuple[Change, FileChange]]:
        return [(change, FileChange(path, None, None)) for change in self._updates]

    def _source_after(self, change: Change, file: FileChange) -> bytes:
        return self.history.read(change.commit, file.path) or b""

    def _nearest(self, change: Change, path: str) -> Iterator[FileChange]:
        return iter(())


def library_at_fault(crash: Crash) -> Frame | None:
    top = next((frame for frame in frames_above(crash) if frame.owner == "library"), None)
    return top if top and not any(mark in top.package for mark in _PLUMBING) else None


def library_cures(crash: Crash, frame: Frame, lineage: Lineage) -> Iterator[Cure]:
    module, updates = _updates(frame.package, lineage)
    if not module:  # the release predates Go modules, so only a later `go.mod` tells of an update
        module, updates = frame.package, [change for change, _ in lineage.revisions("go.mod")]
    if updates and (spot := _vendored(frame, lineage)):
        hazards = {
            hazard: weight for failure in failures_of(crash) for hazard, weight in suspects(spot, failure).items()
        }
        fates = fates_of(hazards, _Vendored(lineage, updates))
        cures = list(statement_cures(fates, f"`{module}` was updated, and its `{spot.code.function.name}`"))
        yield from (replace(cure, kind="library") for cure in cures)
        if any(cure.strength == Strength.PROVEN for cure in cures):
            return
    for change in updates:
        why = f"It updates `{module}`, the library in which the panic is raised."
        yield Cure(change, supported(Strength.CONCEIVABLE, change), "library", why)


def _updates(package: str, lineage: Lineage) -> tuple[str, list[Change]]:
    history = lineage.history
    required = (history.read(lineage.release.commit, "go.mod") or b"").decode(errors="replace").split()
    module = max(
        (word for word in required if "/" in word and f"{package}/".startswith(f"{word}/")), key=len, default=""
    )
    if not module:
        return module, []
    pinned = re.compile(rb"%s(?:/v\d+)? (.*)" % re.escape(re.sub(r"/v\d+$", "", module).encode()))
    return module, [
        change
        for change, file in lineage.revisions("go.mod")
        if file.old_blob
        and file.new_blob
        and pinned.findall(history.blob(file.old_blob)) != pinned.findall(history.blob(file.new_blob))
    ]


def _vendored(frame: Frame, lineage: Lineage) -> Spot | None:
    path = f"vendor/{frame.package}/{frame.file.rpartition('/')[2]}"
    source = lineage.history.read(lineage.release.commit, path) or b""
    function = function_at(source, frame.line)
    if function and function.short_name in frame.function:
        return Spot(Code(path, source, function), frame.line - function.line)
    return None
