"""Comparing what the bot would have said of an issue with what became of it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, get_args

from msgspec import Struct
from msgspec.structs import replace

from rules.duplicates.known import KnownIssue
from rules.duplicates.matches import Duplicates
from rules.fixes.verdict import OFFERED_FIXES, Fix
from rules.history import Change, History, first_release
from rules.issue import Case, Issue
from rules.label import Label
from rules.labels.spelling import meaning
from rules.reading.links import log_links
from rules.reading.report import Report

Moment = Literal["opened", "today"]
Claim = Literal["fix", "present", "duplicate", "service", "kind"]
Outcome = Literal["right", "wrong", "missed"]

UNRELEASED = "unreleased"  # stands for the release of a fix that is only merged


class Judgement(Struct, frozen=True, omit_defaults=True):
    number: int
    moment: Moment
    claim: Claim
    said: str | int | None  # a release, an issue's number or labels; None when it was missed
    truth: str | int | None
    outcome: Outcome
    hint: bool = False


class Score(NamedTuple):
    moment: Moment
    claim: Claim
    hint: bool
    right: int
    wrong: int
    missed: int


class Finding(NamedTuple):
    """A judgement without its issue and moment."""

    claim: Claim
    said: str | int | None
    truth: str | int | None
    outcome: Outcome
    hint: bool = False


class KnownFix(NamedTuple):
    release: str  # the first that the reporter could upgrade to, or UNRELEASED
    pulls: tuple[int, ...]
    is_merged: bool = True  # at the moment in question; if not, `release` is the one that it later came in


def scores(judgements: Iterable[Judgement]) -> list[Score]:
    """A line for each moment and claim that something judged, with the hints on a line of their own."""
    counts: dict[tuple[Moment, Claim, bool], Counter[Outcome]] = defaultdict(Counter)
    for each in judgements:
        counts[each.moment, each.claim, each.hint][each.outcome] += 1
    order = [
        (moment, claim, hint) for moment in get_args(Moment) for claim in get_args(Claim) for hint in (False, True)
    ]
    return [Score(*key, *(counts[key][outcome] for outcome in get_args(Outcome))) for key in order if key in counts]


def wrong_statements(judgements: Iterable[Judgement]) -> list[Judgement]:
    return [each for each in judgements if each.outcome == "wrong" and not each.hint]


def as_reported(case: Case) -> Case:
    """The report alone. A list of what is kept, so that a field added to Issue cannot leak the outcome."""
    issue = case.issue
    opened_at = issue.transferred_at or issue.created_at
    reported = Issue(number=issue.number, title=issue.title, body=issue.body, author=issue.author, created_at=opened_at)
    linked = {link.url for link in log_links(reported)}
    return Case(reported, tuple(log for log in case.logs if log.url in linked))


def with_outcome(known: KnownIssue, case: Case) -> KnownIssue:
    """What later reports may know of an issue. A mark that leads to a later issue would give that one away."""
    issue, mark = case.issue, mark_of(case)
    return replace(
        known,
        status="open" if issue.state == "open" else "fixed" if _merged_closers(issue) else "closed",
        closed_at=issue.closed_at,
        closing_pulls=issue.closing_pulls,
        duplicate_of=mark if mark and mark < (issue.number or 0) else None,
    )


def mark_of(case: Case) -> int | None:
    return case.corrections.duplicate_of or case.issue.duplicate_of


def duplicate_groups(marks: Mapping[int, int]) -> dict[int, set[int]]:
    """For each issue, all that maintainers' marks join it to, itself included."""
    groups: dict[int, set[int]] = {}
    for pair in marks.items():
        smaller, larger = sorted((groups.setdefault(number, {number}) for number in pair), key=len)
        larger |= smaller
        groups |= dict.fromkeys(smaller, larger)
    return groups


def known_fix(case: Case, report: Report, today: History, then: History) -> KnownFix | None:
    """By a maintainer's `/fixed`, else by the pull request that closed the issue."""
    issue, corrections, version = case.issue, case.corrections, report.certain_version
    if corrections.not_fixed:
        return None
    pulls = (
        (corrections.fixed_by_pr,)
        if corrections.fixed_by_pr
        else ()
        if corrections.fixed_in
        else _merged_closers(issue)
    )
    if not (change := _last_change(pulls, today)):
        # Without a change, only the release's own date tells that the fix was there.
        is_out = corrections.fixed_in and then.releases.find(corrections.fixed_in)
        return KnownFix(corrections.fixed_in, ()) if corrections.fixed_in and is_out else None
    reported = today.releases.find(version or "")
    if reported and today.holds(reported, change):
        return None  # the reporter had that change already, so the tracker does not show what the fix was
    is_merged = bool(change.pr and then.change_of_pr(change.pr))
    release = first_release(then if is_merged else today, change, version)
    return KnownFix(release.version if release else UNRELEASED, pulls, is_merged)


def judge_fix(fix: Fix, report: Report, truth: KnownFix) -> Iterator[Finding]:
    if fix.verdict in OFFERED_FIXES:
        said = fix.release or UNRELEASED
        # "Unreleased" is too vague to be right by itself.
        is_right = truth.is_merged and said == truth.release and (fix.release or fix.pr in (None, *truth.pulls))
        yield Finding("fix", said, truth.release, "right" if is_right else "wrong", fix.verdict == "possibly_fixed")
    elif truth.is_merged:
        yield Finding("fix", None, truth.release, "missed")
    if fix.verdict == "present":
        yield Finding("present", "present", *((truth.release, "wrong") if truth.is_merged else ("present", "right")))
    elif report.provider_crash and not truth.is_merged:
        yield Finding("present", None, "present", "missed")


def judge_duplicates(found: Duplicates, case: Case, earlier: Collection[int]) -> Iterator[Finding]:
    """`earlier` are those that marks join it to. Most duplicates are never marked, so a missing mark proves nothing."""
    mark = mark_of(case)
    truth = mark if mark in earlier else min(earlier, default=None)
    matches, hint = found.stated or found.hinted, not found.stated
    said = [match.number for match in matches]
    if right := [number for number in said if number in earlier]:
        yield Finding("duplicate", right[0], truth, "right", hint)
    elif wrong := [number for number in said if earlier or number in case.corrections.not_duplicates]:
        yield Finding("duplicate", wrong[0], truth, "wrong", hint)
    elif earlier:
        yield Finding("duplicate", None, truth, "missed")


def judge_labels(claim: Claim, said: Sequence[Label], by_people: Sequence[str], standing: Sequence[str]) -> Finding:
    """A label that other automation set, and nobody took off, is neither right nor wrong."""
    meant = {meaning(label.name) for label in said}
    names, truth = ", ".join(label.name for label in said), ", ".join(by_people)
    if not meant <= set(map(meaning, standing)):
        return Finding(claim, names, truth, "wrong")
    if meant.isdisjoint(map(meaning, by_people)):
        return Finding(claim, None, truth, "missed")
    return Finding(claim, names, truth, "right")


def _merged_closers(issue: Issue) -> tuple[int, ...]:
    return tuple(pull.number for pull in issue.closing_pulls if pull.state == "merged" and issue.state == "closed")


def _last_change(pulls: Iterable[int], history: History) -> Change | None:
    return max(filter(None, map(history.change_of_pr, pulls)), key=lambda change: change.position, default=None)
