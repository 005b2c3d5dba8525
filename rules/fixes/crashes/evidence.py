"""The verdict on a crash, from the provider's history."""

from collections.abc import Iterable

from msgspec.structs import replace

from rules.fixes.crashes.credit import candidate_of, candidates, credited
from rules.fixes.crashes.cures import Cure, Strength, best_cure
from rules.fixes.crashes.hazards import Hazard
from rules.fixes.crashes.inquiry import Findings, inquire
from rules.fixes.crashes.libraries import library_at_fault
from rules.fixes.crashes.lineage import Lineage, Spot
from rules.fixes.crashes.past import introductions, undone_fix
from rules.fixes.crashes.scene import scene_of
from rules.fixes.verdict import Evidence, Link, Question, Verdict
from rules.go.functions import function_named
from rules.history import History, first_release
from rules.provider.provider import Provider
from rules.releases import is_version


def crash_evidence(question: Question, provider: Provider, history: History) -> Iterable[Evidence]:
    report = question.report
    crash, stated = report.provider_crash, report.provider_version
    version = stated.value if stated else None
    if not crash or crash.in_source is False or not (scene := scene_of(crash, version, history)):
        return
    lineage, past = Lineage(history, scene.release), Lineage(history, scene.release, backward=True)
    findings = inquire(crash, scene, _resource_files(question, provider), lineage)
    is_certain = scene.certain and stated is not None and stated.certain and crash.kind != "unknown"
    cure = best_cure(findings.cures, lineage)
    hazard = findings.fates[0].hazard if findings.fates else None
    found = None
    if is_certain and hazard and not (cure and cure.strength == Strength.PROVEN):
        found = _regression(hazard, past)
    if not found and cure and not scene.ambiguous:
        found = _fixed(cure, is_certain, version, lineage)
    if not found and is_certain and not findings.cures and hazard and (hazard.is_understood or library_at_fault(crash)):
        found = _present(findings, history)
    if not found:
        found = Evidence(kind="followed", why="No later change is shown to end this crash.")
    yield replace(
        found, candidates=() if found.verdict == "present" else candidates(cure, findings.cures, scene, lineage)
    )
    if is_certain and hazard and (causes := list(introductions(hazard, past))):
        why = f"The unguarded use of `{hazard.expression}` first appears in this release."
        yield Evidence(kind="introduced_by", why=why, suspects=tuple(candidate_of(each, history) for each in causes))


def _resource_files(question: Question, provider: Provider) -> list[str]:
    report = question.report
    named = (
        (provider.data_sources if each.value in report.data_sources else provider.resources).get(each.value)
        for each in report.resources
    )
    return [resource.file for resource in named if resource and resource.file]


def _fixed(cure: Cure, is_certain: bool, version: str | None, lineage: Lineage) -> Evidence | None:
    history = lineage.history
    change = credited(cure, history)
    release = first_release(history, change, lineage.release.version)
    if version and release and is_version(version) and release not in history.releases.after(version):
        return None  # the trace is from an older release than the reporter says, so "upgrade" would make no sense
    verdict: Verdict = "fixed" if release else "fixed_unreleased"
    return Evidence(
        kind=cure.kind,
        verdict=verdict if is_certain and cure.strength == Strength.PROVEN else "possibly_fixed",
        why=cure.why,
        release=release.version if release else None,
        pr=change.pr,
        commit=change.commit,
        links=(_link("after the change", cure.change.commit, cure.spot),) if cure.spot else (),
    )


def _regression(hazard: Hazard, past: Lineage) -> Evidence | None:
    if not (changes := undone_fix(hazard, past)):
        return None
    fix, undoing = (candidate_of(change, past.history) for change in changes)
    return Evidence(
        kind="regression",
        verdict="regression",
        why=f"Its use of `{hazard.expression}` was made safe once, and a later change undid that.",
        release=fix.release,
        pr=fix.pr,
        commit=fix.commit,
        links=(_link("the line in this release", past.release.tag, hazard.spot),),
        suspects=(undoing,),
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
        why=f"{subject} still uses `{hazard.expression}` unchecked.",
        links=(Link("the line today", history.head, code.path, function.line + hazard.spot.row),),
    )


def _link(text: str, revision: str, spot: Spot) -> Link:
    return Link(text, revision, spot.code.path, spot.line)
