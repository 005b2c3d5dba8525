"""Everything that later history shows about one crash, gathered from each kind of cure."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from rules.fixes.crashes.allocations import allocation_cures
from rules.fixes.crashes.attributes import schema_cures
from rules.fixes.crashes.cures import Cure, Strength, supported
from rules.fixes.crashes.hazards import POSSIBLE, Hazard, suspects
from rules.fixes.crashes.libraries import library_at_fault, library_cures
from rules.fixes.crashes.lineage import Code, Lineage
from rules.fixes.crashes.mentions import mentioned_cures
from rules.fixes.crashes.neighbours import callee_cures, caller_cures, caller_fates
from rules.fixes.crashes.scene import Scene, failures_at_site, frames_above
from rules.fixes.crashes.statement import Fate, fates_of, statement_cures
from rules.go.files import is_go
from rules.reading.report import Crash

MAX_USERS = 6  # a judgement: resources that share a schema come in pairs, or two pairs


class Findings(Struct, frozen=True):
    fates: list[Fate]  # of the hazards on the crashing line, likeliest first
    cures: list[Cure]  # oldest first


def inquire(crash: Crash, scene: Scene, resource_files: list[str], lineage: Lineage) -> Findings:
    hazards = {
        hazard: weight
        for failure in failures_at_site(crash)
        for hazard, weight in suspects(scene.site, failure).items()
    }
    fates = sorted(fates_of(hazards, lineage), key=lambda fate: -fate.weight)
    cures = [*statement_cures(fates), *mentioned_cures(scene, fates, lineage)]
    if library := library_at_fault(crash):
        updates = list(library_cures(crash, library, lineage))
        if crash.kind != "nil_dereference" or len(frames_above(crash)) > 2:
            cures = [_beside_library_bug(cure, updates) for cure in cures]
        cures += updates
    for fate in fates:
        if fate.weight >= min(fates[0].weight, POSSIBLE):
            cures += _around(fate, fate.weight == fates[0].weight, scene, resource_files, lineage)
    return Findings(fates, sorted(cures, key=lambda cure: (cure.change.position, -cure.strength)))


def _around(
    fate: Fate, is_likeliest: bool, scene: Scene, resource_files: list[str], lineage: Lineage
) -> Iterator[Cure]:
    callers = list(caller_fates(fate.hazard, scene.stack[1:], lineage))
    yield from caller_cures(fate.hazard, callers, is_likeliest)
    codes = [spot.code for spot in scene.stack if spot]
    moved = (edit.after for code in codes for edit in lineage.walk(code) if edit.after)
    paths = dict.fromkeys(
        [*(code.path for code in (*codes, *moved)), *_users(fate.hazard, codes[-1], resource_files, lineage)]
    )
    for cure in (
        *callee_cures(fate, lineage),
        *allocation_cures(fate.hazard, paths, lineage),
        *schema_cures(fate.hazard, [each.hazard for each in callers], paths, lineage),
    ):
        yield cure if is_likeliest else replace(cure, strength=min(cure.strength, Strength.LIKELY))


def _users(hazard: Hazard, outermost: Code, resource_files: list[str], lineage: Lineage) -> list[str]:
    """The files whose schema the crash may have read. A trace that ends in a shared function does not show which."""
    if hazard.failure.found != "nil" or b"Schema{" in outermost.source:
        return resource_files
    directory = outermost.path.rpartition("/")[0]
    calls = lineage.history.grep(
        lineage.release.commit,
        rf"(^|[^[:alnum:]_]){outermost.function.short_name}\(",
        [f"{directory}/*.go".lstrip("/")],
    )
    users = sorted({line.path for line in calls if is_go(line.path)})
    return [path for path in resource_files if path in users] or users[:MAX_USERS] + resource_files


def _beside_library_bug(cure: Cure, updates: list[Cure]) -> Cure:
    """Calling a library another way need not avoid its bug, and an earlier update may have ended it."""
    updated = any(update.change.position < cure.change.position for update in updates)
    ceiling = supported(Strength.CONCEIVABLE if updated else Strength.LIKELY, cure.change)
    return replace(cure, strength=min(cure.strength, ceiling))
