"""The verdict on a crash, from everything that the provider's history shows about it."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import takewhile

from msgspec.structs import replace

from rules.fixes.crashes.caller_fixes import call_fixes, caller_fixes, caller_outcomes, is_still_called
from rules.fixes.crashes.frames import ResolvedTrace, failures_at_site, resolve_trace, without_place
from rules.fixes.crashes.function_history import CodeLine, FunctionHistory
from rules.fixes.crashes.hazards import LIKELY, ON_THE_WAY, POSSIBLE, Hazard, suspects
from rules.fixes.crashes.indirect_fixes import called_from, declared_fixes, indirect_fixes
from rules.fixes.crashes.library_fixes import (
    is_library_bug,
    library_at_fault,
    library_fixes,
    supplying_library_fixes,
    updates_about_crashes,
)
from rules.fixes.crashes.local_fixes import HazardOutcome, local_fixes, outcomes_of, use_of
from rules.fixes.crashes.messages import described, speaks_of_crash
from rules.fixes.crashes.possible_fixes import (
    Certainty,
    PossibleFix,
    best_fix,
    credited,
    is_soon,
    supported,
)
from rules.fixes.crashes.regressions import introductions, undone_fix
from rules.fixes.crashes.schema_fixes import schema_fixes
from rules.fixes.crashes.source_fixes import (
    helper_fixes,
    setup_fixes,
    source_fixes,
    swapped_callee_fixes,
    upgrader_fixes,
)
from rules.fixes.verdict import CRASHED_LINE, Candidate, Evidence, Link, Question, Verdict, candidate_of
from rules.history import Change, first_release
from rules.provider.provider import Provider
from rules.reading.report import Crash
from rules.releases import is_version, version_key
from rules.source.declarations import GoFile
from rules.source.resources import Resource
from rules.source.source import Source, cached

MAX_CANDIDATES = 3
MAX_RESOURCES = 4  # a judgement: resources that share code come in pairs, or two pairs


def crash_evidence(question: Question, provider: Provider, source: Source) -> Iterable[Evidence]:
    report = question.report
    crash, version = report.provider_crash, report.provider_version
    if not crash or crash.in_source is False:
        return ()
    named = (
        (provider.data_sources if each.value in report.data_sources else provider.resources).get(each.value)
        for each in report.resources
    )
    resources = tuple(resource for resource in named if resource and resource.file)[:MAX_RESOURCES]
    return _evidence(
        source, without_place(crash), version.value if version else None, bool(report.certain_version), resources
    )


@cached(500)  # one crash is reported many times over
def _evidence(
    source: Source, crash: Crash, version: str | None, is_version_certain: bool, resources: tuple[Resource, ...]
) -> tuple[Evidence, ...]:
    if not (trace := resolve_trace(source, crash, version)):
        return ()
    with (
        closing(FunctionHistory(source, trace.release)) as later,
        closing(FunctionHistory(source, trace.release, backward=True)) as past,
    ):
        return _followed(crash, trace, version, is_version_certain, resources, later, past)


def _followed(
    crash: Crash,
    trace: ResolvedTrace,
    version: str | None,
    is_version_certain: bool,
    resources: tuple[Resource, ...],
    later: FunctionHistory,
    past: FunctionHistory,
) -> tuple[Evidence, ...]:
    source = later.source
    weights = {each: weight for kind in failures_at_site(crash) for each, weight in suspects(trace.site, kind).items()}
    outcomes = outcomes_of(weights, later)
    fixes = _possible_fixes(crash, trace, outcomes, resources, later)
    fix, hazard = best_fix(fixes, later), outcomes[0].hazard if outcomes else None
    is_certain = trace.certain and is_version_certain and crash.kind != "unknown"
    is_sole = all(each.weight < outcomes[0].weight for each in outcomes[1:])

    undone = None
    if is_certain and hazard and not (fix and fix.certainty == Certainty.PROVEN):
        undone = undone_fix(hazard, past, needs_claim=bool(fix) or not is_sole)
    found = _regression(hazard, *undone, past) if hazard and undone else None
    if not found and fix and not trace.ambiguous:
        found = _fixed(fix, is_certain, version, later)
    if not found and is_certain and not fixes and hazard and (hazard.is_understood or library_at_fault(crash)):
        found = _present(outcomes[0], is_sole, source) if is_still_called(hazard, trace, later) else None
    found = found or Evidence(kind="followed", why="No later change is shown to end this crash.")

    crashed = () if trace.ambiguous else (_link(CRASHED_LINE, trace.release.commit, trace.site),)
    candidates = () if found.verdict == "present" else _candidates(fix, fixes, trace, later)
    found = replace(found, links=(*found.links, *crashed), candidates=candidates)
    if is_certain and hazard and (causes := [undone[1]] if undone else list(introductions(hazard, past))):
        when = "was safe in an earlier release" if undone else "first appears in this release"
        suspected = tuple(candidate_of(each, source.history) for each in causes)
        return found, Evidence(
            kind="introduced_by", why=f"The use of `{hazard.expression}` {when}.", suspects=suspected
        )
    return (found,)


def _possible_fixes(
    crash: Crash,
    trace: ResolvedTrace,
    outcomes: list[HazardOutcome],
    resources: tuple[Resource, ...],
    later: FunctionHistory,
) -> list[PossibleFix]:
    """Oldest first."""
    functions = [place.function for place in trace.stack if place]
    fixes = [*local_fixes(outcomes, later), *call_fixes(trace, later)]
    if outcomes:
        fixes += indirect_fixes(outcomes[0], later)
    if not outcomes or not outcomes[0].hazard.is_understood:
        fixes += declared_fixes([*(() if outcomes else functions[:1]), *called_from(trace.site)], later)
        # A caller is long, and its crash fixes are mostly for crashes of its own.
        fixes += (
            fix.at_most(Certainty.CONCEIVABLE) for fix in declared_fixes([] if outcomes else functions[1:], later)
        )
    if library := library_at_fault(crash):
        updates = list(library_fixes(crash, library, later))
        if is_library_bug(crash):
            fixes = [_beside_library_bug(fix, updates) for fix in fixes]
        fixes += updates
    if not _is_settled(fixes, later):
        fixes += _all_upstream(trace, outcomes, resources, later)
    return sorted(fixes, key=lambda fix: (fix.change.position, -fix.certainty))


def _is_settled(fixes: list[PossibleFix], later: FunctionHistory) -> bool:
    """No fix upstream can have been released before one that the very next release is proven to have."""
    following = later.history.releases.after(later.release.version)[:1]
    proven = (fix.change for fix in fixes if fix.certainty == Certainty.PROVEN)
    return any(later.history.holds(release, change) for change in proven for release in following)


def _all_upstream(
    trace: ResolvedTrace, outcomes: list[HazardOutcome], resources: tuple[Resource, ...], later: FunctionHistory
) -> Iterator[PossibleFix]:
    paths = _files_on_stack(trace, outcomes, later)
    for outcome in outcomes:
        if outcomes[0].weight < LIKELY or outcome.weight >= POSSIBLE:
            # A guard upstream shows that the value can be nil, which ranks it above those that no code tests.
            leads = outcome.weight == outcomes[0].weight or outcomes[0].weight < POSSIBLE - ON_THE_WAY
            for fix in _upstream(outcome, trace, paths, resources, later):
                yield fix if leads else fix.at_most(supported(Certainty.CONCEIVABLE, fix.change))
    yield from _crash_fixes_nearby(trace, [*paths, *(each.file for each in resources if each.file)], later)


def _crash_fixes_nearby(trace: ResolvedTrace, paths: list[str], later: FunctionHistory) -> Iterator[PossibleFix]:
    """Changes that speak of a crash elsewhere in these files, or that only update libraries. Any may mean this one."""
    judged = {edit.change.commit for edit in later.walk(trace.site.function)}
    changes = [
        described(later.source, change, file.path)
        for path in dict.fromkeys(paths)
        for change, file in takewhile(lambda each: is_soon(each[0], later), later.revisions(path))
    ]
    updates = (each for each in updates_about_crashes(later.source) if later.history.follows(later.release, each))
    for change in (*changes, *updates):
        if speaks_of_crash(change) and change.commit not in judged and is_soon(change, later):
            yield PossibleFix(change, Certainty.RELATED, "described")


def _upstream(
    outcome: HazardOutcome,
    trace: ResolvedTrace,
    paths: list[str],
    resources: tuple[Resource, ...],
    later: FunctionHistory,
) -> Iterator[PossibleFix]:
    hazard = outcome.hazard
    callers = list(caller_outcomes(hazard, trace.stack[1:], later))
    yield from caller_fixes(hazard, callers, later)
    yield from source_fixes(hazard, later)
    is_handed = all(origin.source == "parameter" for origin in hazard.origins)
    for caller in (each for each in callers if each.weight == LIKELY):
        for fix in source_fixes(caller.hazard, later):
            yield fix if is_handed else fix.at_most(supported(Certainty.CONCEIVABLE, fix.change))
    yield from helper_fixes(hazard, later)
    yield from supplying_library_fixes(hazard, later)
    yield from swapped_callee_fixes(outcome, later)
    yield from upgrader_fixes(hazard, later)
    yield from setup_fixes(hazard, later)
    yield from schema_fixes(hazard, [each.hazard for each in callers], paths, resources, later)


def _files_on_stack(trace: ResolvedTrace, outcomes: list[HazardOutcome], later: FunctionHistory) -> list[str]:
    """With those that the functions moved to, and the callers' where the trace ends in a shared function."""
    functions = [place.function for place in trace.stack if place]
    functions += [edit.after for function in functions for edit in later.walk(function) if edit.after]
    outermost = next(place.function for place in reversed(trace.stack) if place)
    if any(each.hazard.failure.found == "nil" for each in outcomes) and b"Schema{" not in outermost.file.content:
        functions += later.module().users(outermost)[:MAX_RESOURCES]
    return list(dict.fromkeys(function.path for function in functions))


def _beside_library_bug(fix: PossibleFix, updates: list[PossibleFix]) -> PossibleFix:
    """Calling a library another way need not avoid its bug, and an earlier update may have ended it."""
    is_updated = any(update.change.position < fix.change.position for update in updates)
    return fix.at_most(supported(Certainty.CONCEIVABLE if is_updated else Certainty.LIKELY, fix.change))


def _fixed(fix: PossibleFix, is_certain: bool, version: str | None, later: FunctionHistory) -> Evidence | None:
    named = credited(fix, later)
    if version and named.release and is_version(version) and version_key(named.release) <= version_key(version):
        return None  # the trace is from an older release than the reporter says, so "upgrade" would make no sense
    verdict: Verdict = "fixed" if named.release else "fixed_unreleased"
    return Evidence(
        kind=fix.kind,
        verdict=verdict if is_certain and fix.certainty == Certainty.PROVEN else "possibly_fixed",
        why=fix.why,
        release=named.release,
        pr=named.pr,
        commit=named.commit,
        links=(_link("after the change", fix.change.commit, fix.place),) if fix.place else (),
    )


def _regression(hazard: Hazard, fixing: Change, undoing: Change, past: FunctionHistory) -> Evidence | None:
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
        suspects=(candidate_of(undoing, past.history),),
    )


def _present(outcome: HazardOutcome, is_sole: bool, source: Source) -> Evidence | None:
    """`is_sole` says that no other value on the line is as likely to have been the bad one."""
    hazard, head = outcome.last, source.history.head
    if not hazard or not hazard.origins:
        return None
    path, name = hazard.place.function.path, hazard.place.function.name
    today = GoFile(path, source.history.read(head, path) or b"").named(name)
    if not today or today.text != hazard.place.function.text:
        return None
    subject = "It" if name == outcome.hazard.place.function.name else f"That code is now in `{name}`, which"
    still = (
        f"{use_of(hazard)}, and no check rules the crash out"
        if is_sole and outcome.weight >= POSSIBLE
        else "has the line that crashed"
    )
    return Evidence(
        kind="unguarded",
        verdict="present",
        why=f"{subject} still {still}.",
        links=(_link("the line today", head, CodeLine(today, hazard.place.row)),),
    )


def _candidates(
    chosen: PossibleFix | None, fixes: list[PossibleFix], trace: ResolvedTrace, later: FunctionHistory
) -> tuple[Candidate, ...]:
    """The surest first, then edits to the functions at the top of the stack."""
    ranked = sorted(fixes, key=lambda fix: (fix != chosen, -fix.certainty, not speaks_of_crash(fix.change)))
    edits = [edit for place in trace.stack[:2] if place for edit in later.walk(place.function)]
    for edit in sorted(edits, key=lambda edit: not speaks_of_crash(edit.change)):
        ranked.append(PossibleFix(edit.change, Certainty.RELATED, "", place=edit.place))
    best: dict[str, PossibleFix] = {}
    for fix in [*([chosen] if chosen else []), *ranked]:
        best.setdefault(fix.change.commit, fix)
    return tuple(credited(fix, later) for fix in list(best.values())[:MAX_CANDIDATES])


def _link(text: str, revision: str, place: CodeLine) -> Link:
    return Link(text, revision, place.function.path, place.line)
