"""Naming changes: the one to credit with a cure, and the candidates for a maintainer to look at."""

from msgspec.structs import replace

from rules.fixes.crashes.cures import Cure, speaks_of_crash
from rules.fixes.crashes.lineage import Lineage
from rules.fixes.crashes.scene import Scene
from rules.fixes.verdict import Candidate
from rules.history import Change, History, first_release

MAX_CANDIDATES = 3


def credited(cure: Cure, history: History) -> Change:
    """Within a merge, the step that left the function as the cure has it. A patch release may hold that step alone."""
    change = cure.change
    while cure.spot and (steps := history.merged(change)):
        code = cure.spot.code
        blobs = ((step, file.new_blob) for step, files in steps for file in files if file.path == code.path)
        step = next((step for step, blob in blobs if blob and code.function.text in history.blob(blob)), None)
        if not step:
            break
        change = replace(step, pr=change.pr or step.pr)
    return change


def candidates(chosen: Cure | None, cures: list[Cure], scene: Scene, lineage: Lineage) -> tuple[Candidate, ...]:
    """Cures by strength, then edits to the functions on the stack, then changes to the file that speak of a crash."""
    edits = [edit.change for spot in scene.stack[:2] if spot for edit in lineage.walk(spot.code)]
    ranked = [
        *([chosen.change] if chosen else []),
        *(cure.change for cure in sorted(cures, key=lambda cure: -cure.strength)),
        *filter(speaks_of_crash, edits),
        *filter(speaks_of_crash, (change for change, _ in lineage.revisions(scene.site.code.path))),
        *edits,
    ]
    best = list(dict.fromkeys(ranked))[:MAX_CANDIDATES]
    if chosen:
        best[0] = credited(chosen, lineage.history)
    return tuple(candidate_of(change, lineage.history, scene.release.version) for change in best)


def candidate_of(change: Change, history: History, newer_than: str | None = None) -> Candidate:
    release = first_release(history, change, newer_than)
    version = release.version if release else None
    return Candidate(commit=change.commit, pr=change.pr, release=version, subject=change.subject)
