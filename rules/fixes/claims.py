"""What people say fixed an issue: maintainers' corrections, and the pull requests that close it or its duplicates."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from rules.duplicates.matches import Match
from rules.fixes.verdict import PROVEN_FIXES, Evidence, Question
from rules.history import Change, History, first_release
from rules.issue import Corrections, Pull
from rules.provider.provider import Provider
from rules.releases import version_key
from rules.source.source import Source

_PULL_NUMBER = re.compile(r" \(#\d+\)$")
_REVERT = re.compile(r"^(?:revert|reapply)", re.IGNORECASE | re.MULTILINE)
_FILES_WATCHED = 5  # a revert restores every file of the change, so a few of them find it


def is_rejected(question: Question) -> bool:
    """Whether a maintainer has said that this bug is not fixed."""
    corrections, _ = _governing(question)
    return corrections.not_fixed


def correction_evidence(question: Question, history: History | None) -> Iterator[Evidence]:
    corrections, twin = _governing(question)
    where = f" on issue {twin.number}" if twin else ""
    if corrections.not_fixed:
        yield Evidence(kind="correction", why=f"A maintainer said{where} that this is not fixed.")
        return
    claim = Evidence(kind="correction", why=f"A maintainer recorded the fix{where}.", pr=corrections.fixed_by_pr)
    if corrections.fixed_in:
        version = question.report.certain_version
        had_it = version is not None and version_key(corrections.fixed_in) <= version_key(version)
        claim = replace(claim, verdict="regression" if had_it else "fixed", release=corrections.fixed_in)
    elif history and corrections.fixed_by_pr and (change := history.change_of_pr(corrections.fixed_by_pr)):
        if is_reverted(change, history):
            yield replace(claim, why=f"A maintainer recorded the fix{where}, and it was later reverted.")
            return
        claim = _placed(claim, change, question, history)
    elif corrections.fixed_by_pr:  # merged in a way that leaves no number in history, so its release is not known
        claim = replace(claim, verdict="fixed")
    else:
        return
    if twin:
        yield _carried_over(claim, twin, question)
    else:  # on the issue itself a maintainer's word is final, whatever version was typed
        yield replace(claim, verdict="fixed") if claim.verdict == "regression" else claim


def closing_pull_evidence(question: Question, provider: Provider, source: Source) -> Iterator[Evidence]:
    history = source.history
    issue = question.issue
    if issue.state == "closed" and (change := _last_merged(issue.closing_pulls, history)):
        claim = _placed(Evidence(kind="closing_pull", why="It closed this issue."), change, question, history)
        if claim.verdict != "regression":
            yield claim
    for twin in _twins(question):
        if twin.status == "fixed" and (change := _last_merged(twin.closing_pulls, history)):
            claim = Evidence(kind="closing_pull", why=f"It closed issue {twin.number}, which reports the same.")
            claim = _carried_over(_placed(claim, change, question, history), twin, question)
            unconfirmed = claim.verdict in PROVEN_FIXES and not twin.confirmed
            yield replace(claim, verdict="possibly_fixed") if unconfirmed else claim


def pending_pulls(question: Question) -> tuple[int, ...]:
    """Open pull requests that say they close this issue or a stated duplicate."""
    of_duplicates = (pull for match in question.duplicates.stated for pull in match.closing_pulls)
    pulls = (*question.issue.closing_pulls, *of_duplicates)
    return tuple(dict.fromkeys(pull.number for pull in pulls if pull.state == "open"))


def is_reverted(change: Change, history: History) -> bool:
    """Whether a later change says that it undoes this one, and was not undone in its turn."""
    title = _PULL_NUMBER.sub("", change.subject)
    names = [f"commit {change.commit[:7]}", re.escape(f'"{title}"'), re.escape(f'"{change.subject}"')]
    if change.pr:
        # Inside the quoted title, only the number at its end is that of the change which is undone.
        names.append(rf'(?i:^(?:revert|reapply))(?:(?:[^"\n]|"[^"\n]*")*#{change.pr}\b|.*\(#{change.pr}\)")')
    named = re.compile("|".join(names), re.MULTILINE)
    paths = [file.path for file in history.touched(change)[:_FILES_WATCHED]]
    later = (each for each in history.changes(paths) if each.position > change.position)
    messages = ((each, f"{each.subject}\n{each.body}") for each in later)
    mentions = [(each, message) for each, message in messages if _REVERT.search(message) and named.search(message)]
    # The revert of a revert quotes the first title too, so only the earliest is known to undo the change.
    return bool(mentions) and not is_reverted(mentions[0][0], history)


def _twins(question: Question) -> list[Match]:
    """Duplicates so certain that a fix for one is a fix for the other."""
    return [match for match in question.duplicates.stated if match.confirmed or match.same_crash]


def _governing(question: Question) -> tuple[Corrections, Match | None]:
    """The issue's own word on its fix, else that of the latest twin that has one."""
    latest_first = sorted((*_twins(question), *question.duplicates.later), key=lambda twin: -twin.number)
    for corrections, twin in ((question.corrections, None), *((twin.corrections, twin) for twin in latest_first)):
        if corrections.speak_of_fix:
            return corrections, twin
    return question.corrections, None


def _placed(claim: Evidence, change: Change, question: Question, history: History) -> Evidence:
    """Gives a claim the verdict and release that its change has for this reporter."""
    version = question.report.certain_version
    reported = history.releases.find(version) if version else None
    had_it = reported is not None and history.holds(reported, change)
    release = first_release(history, change, None if had_it else version)
    return replace(
        claim,
        verdict="regression" if had_it else "fixed" if release else "fixed_unreleased",
        release=release and release.version,
        pr=change.pr,
        commit=change.commit,
    )


def _carried_over(claim: Evidence, twin: Match, question: Question) -> Evidence:
    """Another issue's fix says "upgrade" only to a reporter whose version is known, and only a crash regresses."""
    if claim.verdict == "regression" and not twin.same_crash:
        return replace(claim, verdict="unknown", release=None)
    if claim.verdict == "fixed" and not (question.report.certain_version and claim.release):
        return replace(claim, verdict="possibly_fixed")
    return claim


def _last_merged(pulls: tuple[Pull, ...], history: History) -> Change | None:
    changes = (history.change_of_pr(pull.number) for pull in pulls if pull.state == "merged")
    standing = (change for change in changes if change and not is_reverted(change, history))
    return max(standing, key=lambda change: change.position, default=None)
