"""For a bug that left no trace: the changes most likely to have fixed it, and to have brought it in.

Some change always ranks first, and many bugs are never fixed. So being first earns nothing by itself, and no
ranking earns more than a hint.
"""

import math
from collections.abc import Iterator
from itertools import product

from msgspec.structs import replace

from rules.fixes.claims import is_reverted
from rules.fixes.ranking.edits import plain_name
from rules.fixes.ranking.messages import Message
from rules.fixes.ranking.resource_changes import (
    code_of,
    edits_only_later_code,
    edits_only_validators,
    files_at,
    text_around,
)
from rules.fixes.ranking.scoring import RankedChange, rank
from rules.fixes.ranking.terms import ReportTerms, report_terms, resources_of, terms_of
from rules.fixes.verdict import MAX_CANDIDATES, Candidate, Evidence, Link, Question, candidate_of
from rules.history import Change, History
from rules.issue import Issue
from rules.provider.provider import Provider
from rules.reading.arguments import rejected_values, unsupported
from rules.reading.framework_errors import FrameworkError
from rules.reading.report import Report
from rules.releases import Release, version_key
from rules.source.resources import Resource
from rules.source.schema.declared import declared_in
from rules.source.schema.schemas import schema_at
from rules.source.source import Source, cached

# In the points of `scoring`, and chosen on the same reports.
DISTANCE = 0.75  # lost for each e-fold of releases: most fixes that come at all come within a few
PURPOSE = {"fix": 1.0, "feature": 0.0, "revert": 0.0, "other": 0.0, "chore": -1.0}
CLAIM = 10.0  # for naming this issue as fixed, which outweighs any likeness of words
MIN_AGREEMENT = 1.0  # being the next fix to the resource is not enough
MIN_SCORE = 0.75  # which a distant change reaches only on a close match
REPEAT = 0.75  # lost when an earlier release has a fix for the same culprit: the first is usually the one
MIN_CANDIDATE = -4.0  # below this, only touching the resource speaks for a change, and its kind, size or age against
MIN_LEAD = 1.0  # over any change in another release: repeated attempts mean that we cannot tell which one worked

RECENT_RELEASES = 3  # a judgement: an error that an older change brought in would have been reported before


def ranked_fix_evidence(question: Question, provider: Provider, source: Source) -> Iterator[Evidence]:
    report, history = question.report, source.history
    if (report.crash and report.crash.origin) or report.unknown_version:
        return
    if report.kind and report.kind.value != "bug" and not (report.is_request and report.provider_version):
        return  # a request with a version may be a bug worded as a wish, so maintainers still get candidates
    terms = report_terms(question, provider)
    baseline = _baseline(question, history)
    matches = _later_matches(question, terms, baseline, provider, source)
    if not matches:
        return
    candidates = tuple(_candidate(match, history, baseline) for match in matches[:MAX_CANDIDATES])
    if not baseline or not _deserves_hint(matches, question, terms, baseline, source):
        yield Evidence(kind="ranked", why="These changes are the closest to the report.", candidates=candidates)
        return
    yield Evidence(
        kind="ranked",
        verdict="possibly_fixed",
        why=_reason(matches[0], terms, question.issue, source),
        release=candidates[0].release,
        pr=candidates[0].pr,
        commit=candidates[0].commit,
        candidates=candidates,
    )


def introduced_by_evidence(question: Question, provider: Provider, source: Source) -> Iterator[Evidence]:
    """Since the version that worked. Without one, only a recent edit to what a framework error names is suspect."""
    report, history = question.report, source.history
    bad = history.releases.find(report.provider_version.value) if report.provider_version else None
    worked = history.releases.find(report.worked_on.value) if report.worked_on else None
    earlier = history.releases.up_to(bad.version)[:-RECENT_RELEASES] if bad and report.framework_errors else []
    good = worked or (earlier[-1] if earlier and report.certain_version else None)
    if not good or not bad or version_key(good.version) >= version_key(bad.version):
        return

    def prior(message: Message) -> float | None:
        return 0 if history.holds(bad, message.change) and not history.holds(good, message.change) else None

    terms = replace(report_terms(question, provider), may_be_provider_wide=False)
    matches = [match for match in rank(terms, bad, prior, provider, source) if not match.is_sweep]
    of_culprit = [match for match in matches if match.culprit]
    if of_culprit and (worked or terms.is_exact):
        matches, what = of_culprit, f"`{of_culprit[0].culprit}`"
    else:
        matches, what = matches if worked else [], "the resource's code"
    if matches:
        since = f"It worked on {good.tag} and fails on {bad.tag}, and {what} changed in between."
        yield Evidence(
            kind="introduced_by",
            why=since if worked else f"The code for {what} changed between {good.tag} and {bad.tag}.",
            suspects=tuple(_candidate(match, history, good) for match in matches[:MAX_CANDIDATES]),
        )


def error_site_evidence(question: Question, provider: Provider, source: Source) -> Iterator[Evidence]:
    """Where the reporter's release declares the attribute, or else the Go type, that a framework error names."""
    report, history = question.report, source.history
    release = _baseline(question, history) or history.releases.newest
    resources = resources_of(report, "", provider) if report.framework_errors else ()
    if not release or not resources:
        return
    error = report.framework_errors[0]
    if link := _error_site(error, resources[0], release, source):
        name = error.path[-1] if error.path else error.place
        index = next((index for index, text in enumerate(report.errors) if name in text), None)
        yield Evidence(kind="error_site", why=f"Terraform's error is about {link.text}.", links=(link,), error=index)


def _error_site(error: FrameworkError, resource: Resource | None, release: Release, source: Source) -> Link | None:
    if resource and error.path and (lines := schema_at(source, resource, release.commit).declared_at(error.path)):
        return Link(f"`{error.place}`", release.tag, lines.path, lines.first)
    # The provider block has no schema of its own to ask, and not every schema can be followed.
    files = files_at(source, code_of(source, resource, release, ()), release)
    spelling = [file for file in files if error.path and f'"{error.path[-1]}"'.encode() in file.content]
    declared = [(file, each) for file in spelling for each in declared_in(source, file) if each.path == error.path]
    if len(declared) == 1:
        return Link(f"`{error.place}`", release.tag, declared[0][0].path, declared[0][1].first_line)
    models = filter(None, (file.named(error.go_type or "") for file in files))
    return next((Link(f"`{each.name}`", release.tag, each.path, each.line) for each in models), None)


def _baseline(question: Question, history: History) -> Release | None:
    """The reporter's release, or else the newest when they wrote."""
    if version := question.report.provider_version:
        return history.releases.find(version.value)
    return history.releases.newest_at(question.issue.created_at) if question.issue.created_at else None


def _later_matches(
    question: Question, terms: ReportTerms, baseline: Release | None, provider: Provider, source: Source
) -> list[RankedChange]:
    """The changes that the baseline lacks and that something ties to the report, best first."""
    history, issue = source.history, question.issue
    next_release = len(history.releases.up_to(baseline.version)) if baseline else 0

    def prior(message: Message) -> float | None:
        if baseline and not history.follows(baseline, message.change):
            return None
        distance = max(_shipped(source, message.change) - next_release, 0) + 1 if baseline else 1
        return CLAIM * _claims_to_fix(message, issue, source) + PURPOSE[message.purpose] - DISTANCE * math.log(distance)

    is_bug = _is_bug(question, terms)
    if not terms.resources and not is_bug:
        return []
    matches = [
        match
        for match in rank(terms, baseline, prior, provider, source)
        if (is_bug and match.score >= MIN_CANDIDATE and not match.is_sweep)
        or (match.agreement >= MIN_AGREEMENT and (match.said or match.edited))
        or _claims_to_fix(match.message, issue, source)
    ]
    fixes = (match for match in matches if match.culprit and match.message.purpose == "fix")
    first = min((_shipped(source, match.message.change) for match in fixes), default=math.inf)
    matches = [replace(m, prior=m.prior - REPEAT) if _shipped(source, m.message.change) > first else m for m in matches]
    return sorted(matches, key=lambda match: -match.score)


def _is_bug(question: Question, terms: ReportTerms) -> bool:
    report = question.report
    return report.kind.value == "bug" if report.kind else bool(report.errors or terms.symptoms)


def _deserves_hint(
    matches: list[RankedChange], question: Question, terms: ReportTerms, baseline: Release, source: Source
) -> bool:
    best, report, history = matches[0], question.report, source.history
    change = best.message.change
    if (report.kind and report.kind.value != "bug") or not (best.code.name or terms.is_exact):
        return False
    if not report.certain_version and not _came_after(question.issue, change, source):
        return False  # the reporter may have it already
    # Of several edits to a culprit the first is usually the fix, so only an earlier one raises doubt.
    shipped = _shipped(source, change)
    close = (_shipped(source, each.message.change) for each in matches if best.score - each.score < MIN_LEAD)
    if any(other < shipped or (other > shipped and not best.culprit) for other in close):
        return False
    is_likely = _claims_to_fix(best.message, question.issue, source) or (
        _shares_a_subject(best, terms)
        and best.agreement >= MIN_AGREEMENT
        and not best.is_sweep
        and not _is_about_other_attributes(best, terms)
        and best.score >= MIN_SCORE
        and _is_meant_as_a_cure(best, terms)
        and _is_bug(question, terms)
        and not (unsupported(report) or rejected_values(report))  # the schema answers these exactly
        and (bool(best.culprit) or not edits_only_later_code(source, best.code, best.change, baseline))
        and not _only_validates(best, report, source)
        and not _edits_a_namesake(best, report, terms, baseline, source)
    )
    return is_likely and not is_reverted(change, history)


def _shares_a_subject(match: RankedChange, terms: ReportTerms) -> bool:
    """Each kind of bug is cured many times over, and an incidental term is mostly innocent, so it takes both."""
    shared = match.said | match.edited
    return bool(match.culprit or shared - terms.incidental or (shared and match.says_so))


def _only_validates(match: RankedChange, report: Report, source: Source) -> bool:
    """A validator changes no planned or stored value, so it is no cure for a wrong one unless the change says so."""
    return bool(_wrong_values(report)) and not match.says_so and edits_only_validators(source, match.code, match.change)


def _wrong_values(report: Report) -> list[FrameworkError]:
    """The other errors are conversions. Their fault is in a Go type, which validators read and blocks share."""
    return [error for error in report.framework_errors if error.kind != "value conversion"]


def _edits_a_namesake(
    match: RankedChange, report: Report, terms: ReportTerms, baseline: Release, source: Source
) -> bool:
    """Whether the change better fits an attribute that has the culprit's name, in another block."""
    paths = (each.path for each in _wrong_values(report) or report.planned_changes)
    blamed = {path for path in paths if path and path[-1] == match.culprit}
    resource = next((each for each in terms.resources if each and each.name == match.code.name), None)
    if not (blamed and resource and match.culprit):
        return False
    namesakes = set(schema_at(source, resource, baseline.commit).paths((match.culprit,)))
    text = f"{plain_name(match.message.title)}\n{text_around(source, match.code, match.change, match.culprit)}"

    def fit(path: tuple[str, ...]) -> int:
        """A change to a nested attribute names its block, often in the singular."""
        if len(path) == 1 or path[-2] in resource.name:  # all the resource's code has its name
            return 0
        return 1 if plain_name(path[-2]).removesuffix("s") in text else -1

    return max(map(fit, namesakes | blamed)) > max(map(fit, blamed))


def _is_meant_as_a_cure(match: RankedChange, terms: ReportTerms) -> bool:
    """A feature edits the attributes that it builds on, and so may a change whose message does not say what it is.

    A revert has the words and the lines of what it undoes, which may be the very fix.
    """
    if match.message.purpose in ("feature", "revert"):
        return match.says_so
    return match.message.purpose == "fix" or bool(match.said or match.says_so or (match.symptoms and terms.is_pinned))


def _is_about_other_attributes(match: RankedChange, terms: ReportTerms) -> bool:
    """A change must name or edit the report's culprit.

    Attributes of one resource share many words, so where both name some, one must also be the same or part of it.
    """
    names_whole = any(own and own <= match.said for own in map(terms_of, terms.culprits))
    if names_whole or (match.culprit and match.said & terms_of(match.culprit)):
        return False
    if terms.is_pinned and not match.culprit:
        return True
    resource = match.code.name or ""
    pairs = list(product((name for name in match.message.attributes if name not in resource), terms.attributes))
    return bool(pairs) and not any(one in other or other in one for one, other in pairs)


def _claims_to_fix(message: Message, issue: Issue, source: Source) -> bool:
    """A change that came before the issue means another one of that number, such as a fork's."""
    if issue.number is None or issue.number not in message.closes:
        return False
    if issue.state_reason == "reopened":
        return False  # people found that it did not
    pr = message.change.pr
    return _came_after(issue, message.change, source) if issue.created_at else pr is not None and pr > issue.number


def _came_after(issue: Issue, change: Change, source: Source) -> bool:
    """Whether no release had the change when the issue was filed."""
    released = list(source.history.releases)[_shipped(source, change) :]
    return issue.created_at is not None and (not released or released[0].date >= issue.created_at)


@cached(30_000)
def _shipped(source: Source, change: Change) -> int:
    """The index of the first release that has it, or the number of releases while none has."""
    releases = list(source.history.releases)
    holding = (index for index, release in enumerate(releases) if source.history.holds(release, change))
    return next(holding, len(releases))


def _reason(match: RankedChange, terms: ReportTerms, issue: Issue, source: Source) -> str:
    """In our own words and the provider's names, never the reporter's text."""
    if _claims_to_fix(match.message, issue, source):
        return "The change says that it fixes this issue."
    what = "A later bug fix" if match.message.purpose == "fix" else "A later change"
    clues = [f"deals with {min(match.symptoms)}"] if match.says_so else []
    if match.culprit:
        clues.append(f"edits the code for `{match.culprit}`")
    elif match.said - terms.incidental:
        clues.append("is described in the same terms as this report")
    elif match.edited - terms.incidental:
        clues.append("edits the code that this report mentions")
    return f"{what} to {f'`{match.code.name}`' if match.code.name else 'the provider block'} {' and '.join(clues)}."


def _candidate(match: RankedChange, history: History, baseline: Release | None) -> Candidate:
    candidate = candidate_of(match.message.change, history, baseline.version if baseline else None)
    return replace(candidate, subject=match.message.title)
