"""Naming changes: the one to credit with a cure, and the candidates for a maintainer to look at."""

from itertools import takewhile

from msgspec.structs import replace

from rules.fixes.crashes.cures import Cure, speaks_of_crash
from rules.fixes.crashes.lineage import Lineage
from rules.fixes.crashes.scene import Scene
from rules.fixes.verdict import Candidate
from rules.history import Change, History, first_release
from rules.releases import is_prerelease, version_key

MAX_CANDIDATES = 3


def credit_for(cure: Cure, lineage: Lineage) -> Candidate:
    """A backport made by hand shares nothing with its source but the code, so earlier patch releases are read too."""
    history, version = lineage.history, lineage.release.version
    named = candidate_of(_credited(cure, history), history, version)
    for release in takewhile(lambda each: each.version != named.release, history.releases.after(version)):
        if cure.spot and version_key(release.version)[2] and not is_prerelease(release.version):
            source = history.read(release.commit, cure.spot.code.path) or b""
            if cure.spot.code.function.text in source and not history.is_stray(release):
                return replace(named, release=release.version)
    return named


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


def candidate_of(change: Change, history: History, newer_than: str | None = None) -> Candidate:
    release = first_release(history, change, newer_than)
    version = release.version if release else None
    return Candidate(commit=change.commit, pr=change.pr, release=version, subject=change.subject)
