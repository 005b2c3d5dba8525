"""Naming changes: the one to credit with a cure, and the candidates for a maintainer to look at."""

from itertools import takewhile

from msgspec.structs import replace

from rules.fixes.crashes.cures import Cure, speaks_of_crash
from rules.fixes.crashes.lineage import Code, Lineage
from rules.fixes.crashes.scene import Scene
from rules.fixes.verdict import Candidate, candidate_of
from rules.history import Change, History, first_release
from rules.releases import Release, is_prerelease, version_key

MAX_CANDIDATES = 3


def credit_for(cure: Cure, lineage: Lineage) -> Candidate:
    """A release branch may take a fix, or back it out, by hand. Only its code shows that, so the code is read."""
    history, version = lineage.history, lineage.release.version
    change = _credited(cure, history)

    def has(release: Release, code: Code | None) -> bool:
        return code is not None and code.function.text in (history.read(release.commit, code.path) or b"")

    first = first_release(history, change, version)
    while first and cure.spot and has(first, cure.before) and not has(first, cure.spot.code):
        first = first_release(history, change, first.version)
    earlier = takewhile(lambda each: each != first, history.releases.after(version))
    patches = (each for each in earlier if version_key(each.version)[2] and not is_prerelease(each.version))
    backports = (each for each in patches if cure.spot and has(each, cure.spot.code) and not history.is_stray(each))
    release = next(backports, first)
    return replace(candidate_of(change, history, version), release=release.version if release else None)


def _credited(cure: Cure, history: History) -> Change:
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
    return tuple(
        credit_for(chosen, lineage)
        if chosen and change == chosen.change
        else candidate_of(change, lineage.history, scene.release.version)
        for change in best
    )
