"""Joining every kind of evidence into one verdict."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from rules.fixes.claims import closing_pull_evidence, correction_evidence, is_rejected, pending_pulls
from rules.fixes.crashes.evidence import crash_evidence
from rules.fixes.follow_ups import after_follow_ups
from rules.fixes.ranking.evidence import error_site_evidence, introduced_by_evidence, ranked_fix_evidence
from rules.fixes.schema.evidence import schema_evidence
from rules.fixes.verdict import MAX_CANDIDATES, OFFERED_FIXES, PROVEN_FIXES, Candidate, Evidence, Fix, Question
from rules.provider.provider import Provider
from rules.source.source import Source

Finder = Callable[[Question, Provider, Source], Iterable[Evidence]]

# Asked in this order, of every report, until one proves a verdict. A hint stops nothing, and the first hint is shown.
DECIDERS: tuple[Finder, ...] = (
    crash_evidence,
    schema_evidence,
    closing_pull_evidence,  # "Fixes #N" is a claim, so what the code shows comes first
    ranked_fix_evidence,
)
# Always asked. They add to a verdict and never make one.
INFORMERS: tuple[Finder, ...] = (error_site_evidence, introduced_by_evidence)

_UNPROVEN = ("unknown", "possibly_fixed")


def judge(question: Question, provider: Provider, source: Source | None) -> Fix:
    """Without history, only people's corrections and pending pull requests count."""
    history = source.history if source else None
    return after_follow_ups(question, history, lambda asked: _judge_report(asked, provider, source))


def _judge_report(question: Question, provider: Provider, source: Source | None) -> Fix:
    found = list(correction_evidence(question, source.history if source else None))
    if source:
        for find in DECIDERS:
            if any(evidence.verdict not in _UNPROVEN for evidence in found):
                break
            found += (_weighed(evidence, question) for evidence in find(question, provider, source))
        found += (evidence for find in INFORMERS for evidence in find(question, provider, source))
    found.sort(key=lambda evidence: (evidence.verdict in _UNPROVEN, evidence.verdict == "unknown"))
    decisive = found[0] if found and found[0].verdict != "unknown" else Evidence(kind="none", why="")
    return Fix(
        verdict=decisive.verdict,
        release=decisive.release,
        pr=decisive.pr,
        commit=decisive.commit,
        evidence=tuple(found),
        candidates=_best(candidate for evidence in found for candidate in _candidates(evidence, source)),
        suspects=_best(suspect for evidence in found for suspect in evidence.suspects),
        attribute=next((evidence.links[0] for evidence in found if evidence.kind == "error_site"), None),
        pending_prs=pending_pulls(question),
    )


def _weighed(evidence: Evidence, question: Question) -> Evidence:
    """A maintainer's `/not-fixed` outranks a finding, and nothing is stated on a guessed version or an old clone."""
    report = question.report
    # That a release has what a request asks for is true whichever version the reporter runs.
    is_guess = report.provider_version and not report.certain_version and not report.is_request
    if evidence.verdict not in ("present", "unknown") and is_rejected(question):
        return replace(evidence, verdict="unknown", headline=None, release=None, pr=None, commit=None)
    if evidence.verdict == "present" and (question.clone_is_behind or report.unknown_version):
        return replace(evidence, verdict="unknown", headline=None)
    if evidence.verdict == "fixed_unreleased" and report.unknown_version:  # the reporter's release may have it
        return replace(evidence, verdict="unknown", headline=None)
    if is_guess and evidence.verdict in PROVEN_FIXES:
        return replace(evidence, verdict="possibly_fixed", headline=None)
    if is_guess and evidence.verdict == "regression":
        return replace(evidence, verdict="unknown", headline=None)
    return evidence


def _candidates(evidence: Evidence, source: Source | None) -> Iterable[Candidate]:
    """The change that the evidence names comes first, with the evidence's own pull request and release."""
    if evidence.commit and evidence.verdict in OFFERED_FIXES:
        listed = next((each for each in evidence.candidates if each.commit == evidence.commit), None)
        titled = listed or (source.history.change_of_pr(evidence.pr) if source and evidence.pr else None)
        subject = titled.subject if titled else ""
        yield Candidate(commit=evidence.commit, pr=evidence.pr, release=evidence.release, subject=subject)
    yield from evidence.candidates


def _best(candidates: Iterable[Candidate]) -> tuple[Candidate, ...]:
    distinct: dict[str, Candidate] = {}
    for candidate in candidates:
        distinct.setdefault(candidate.commit, candidate)
    return tuple(distinct.values())[:MAX_CANDIDATES]
