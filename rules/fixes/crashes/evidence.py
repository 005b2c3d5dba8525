"""The verdict on a crash, from the provider's history."""

from collections.abc import Iterable, Iterator

from cachetools import LRUCache, cached
from msgspec.structs import replace

from rules.fixes.crashes.credit import candidates, credit_for
from rules.fixes.crashes.cures import Cure, Strength, best_cure, speaks_of_crash
from rules.fixes.crashes.hazards import Hazard
from rules.fixes.crashes.inquiry import Findings, inquire
from rules.fixes.crashes.libraries import library_at_fault
from rules.fixes.crashes.lineage import Lineage, Spot
from rules.fixes.crashes.neighbours import is_still_called
from rules.fixes.crashes.past import introductions, undone_fix
from rules.fixes.crashes.scene import scene_of
from rules.fixes.crashes.wording import use_of
from rules.fixes.verdict import Evidence, Link, Question, Verdict, candidate_of
from rules.go.functions import function_named
from rules.history import Change, History, first_release
from rules.provider.provider import Provider
from rules.reading.report import Crash, Fact
from rules.releases import is_version, version_key
from rules.source.source import Source


def crash_evidence(question: Question, provider: Provider, source: Source) -> Iterable[Evidence]:
    history = source.history
    crash, stated = question.report.provider_crash, question.report.provider_version
    if not crash or crash.in_source is False:
        return ()
    files = tuple(_resource_files(question, provider))
    return _remembered(history, replace(crash, where=""), replace(stated, where="") if stated else None, files)


# One crash is reported many times over. A clone's releases are read anew whenever it changes, so they stand for it.
@cached(LRUCache(500), key=lambda history, *report: (history.releases, *report))
def _remembered(history: History, crash: Crash, stated: Fact | None, files: tuple[str, ...]) -> tuple[Evidence, ...]:
    return tuple(_evidence(history, crash, stated, list(files)))


def _evidence(history: History, crash: Crash, stated: Fact | None, resource_files: list[str]) -> Iterator[Evidence]:
    version = stated.value if stated else None
    if not (scene := scene_of(crash, version, history)):
        return
    lineage, past = Lineage(history, scene.release), Lineage(history, scene.release, backward=True)
    findings = inquire(crash, scene, resource_files, lineage)
    is_certain = scene.certain and stated is not None and stated.certain and crash.kind != "unknown"
    cure = best_cure(findings.cures, lineage)
    hazard = findings.fates[0].hazard if findings.fates else None
    undone = None
    if is_certain and hazard and not (cure and cure.strength == Strength.PROVEN):
        is_sole = all(fate.weight < findings.fates[0].weight for fate in findings.fates[1:])
        undone = undone_fix(hazard, past, needs_claim=bool(cure) or not is_sole)
    found = _regression(hazard, *undone, past) if hazard and undone else None
    if not found and cure and not scene.ambiguous:
        found = _fixed(cure, is_certain, version, lineage)
    if not found and is_certain and not findings.cures and hazard and (hazard.is_understood or library_at_fault(crash)):
        found = _present(findings, history) if is_still_called(scene, lineage) else None
    if not found:
        found = Evidence(kind="followed", why="No later change is shown to end this crash.")
    yield replace(
        found, candidates=() if found.verdict == "present" else candidates(cure, findings.cures, scene, lineage)
    )
    if is_certain and hazard and (causes := [undone[1]] if undone else list(introductions(hazard, past))):
        when = "was safe in an earlier release" if undone else "first appears in this release"
        why = f"The use of `{hazard.expression}` {when}."
        yield Evidence(kind="introduced_by", why=why, suspects=tuple(candidate_of(each, history) for each in causes))


def _resource_files(question: Question, provider: Provider) -> list[str]:
    report = question.report
    named = (
        (provider.data_sources if each.value in report.data_sources else provider.resources).get(each.value)
        for each in report.resources
    )
    return [resource.file for resource in named if resource and resource.file]


def _fixed(cure: Cure, is_certain: bool, version: str | None, lineage: Lineage) -> Evidence | None:
    fix = credit_for(cure, lineage)
    if version and fix.release and is_version(version) and version_key(fix.release) <= version_key(version):
        return None  # the trace is from an older release than the reporter says, so "upgrade" would make no sense
    verdict: Verdict = "fixed" if fix.release else "fixed_unreleased"
    return Evidence(
        kind=cure.kind,
        verdict=verdict if is_certain and cure.strength == Strength.PROVEN else "possibly_fixed",
        why=cure.why,
        release=fix.release,
        pr=fix.pr,
        commit=fix.commit,
        links=(_link("after the change", cure.change.commit, cure.spot),) if cure.spot else (),
    )


def _regression(hazard: Hazard, fixing: Change, undoing: Change, past: Lineage) -> Evidence | None:
    """A guard that nobody called a crash fix, and that was lost releases ago, is only pointed out as a cause."""
    fix, lost_in = candidate_of(fixing, past.history), first_release(past.history, undoing)
    is_fresh = lost_in and version_key(lost_in.version)[:2] == version_key(past.release.version)[:2]
    if not is_fresh and not speaks_of_crash(fixing):
        return None
    return Evidence(
        kind="regression",
        verdict="regression",
        why=f"It made the use of `{hazard.expression}` safe, and a later change undid that.",
        release=fix.release,
        pr=fix.pr,
        commit=fix.commit,
        links=(_link("the line in this release", past.release.tag, hazard.spot),),
        suspects=(candidate_of(undoing, past.history),),
    )


def _present(findings: Findings, history: History) -> Evidence | None:
    hazard = findings.fates[0].last if findings.fates else None
    if not hazard or not hazard.origins:
        return None
    code = hazard.spot.code
    function = function_named(history.read(history.head, code.path) or b"", code.function.name)
    if not function or function.text != code.function.text:
        return None
    has_moved = function.name != findings.fates[0].hazard.spot.code.function.name
    subject = f"That code is now in `{function.name}`, which" if has_moved else "It"
    return Evidence(
        kind="unguarded",
        verdict="present",
        why=f"{subject} still {use_of(hazard)}, with no check.",
        links=(Link("the line today", history.head, code.path, function.line + hazard.spot.row),),
    )


def _link(text: str, revision: str, spot: Spot) -> Link:
    return Link(text, revision, spot.code.path, spot.line)
