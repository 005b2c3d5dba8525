"""What the reporter says after trying a release, and what that does to the verdict."""

from collections.abc import Callable
from datetime import datetime

from msgspec.structs import replace

from rules.fixes.verdict import PROVEN_FIXES, Evidence, Fix, Question
from rules.history import History
from rules.reading.report import Fact, FollowUp
from rules.releases import version_key

Judge = Callable[[Question], Fix]

_OUR_COMMENT = "<!-- tftriage:"


def after_follow_ups(question: Question, history: History | None, judge: Judge) -> Fix:
    """`judge` gives the verdict on the report alone. It is asked again when the reporter has tried a later version."""
    fix = judge(question)
    answers = [each for each in question.report.follow_ups if each.by_reporter]
    if not answers:
        return fix
    failures = _standing_failures(answers)
    latest = _latest_version(failures, question)
    if history and any(_refutes(failure, fix, question, history) for failure in failures):
        fix = _fixed_again(question, latest, judge) or _withdrawn(fix, latest, question)
    elif latest and not question.report.crash and not (fix.verdict in PROVEN_FIXES or fix.verdict == "regression"):
        fix = judge(_on_version(question, latest))
    elif fix.verdict == "regression" and failures:  # the trace that was read is already the later version's
        fix = replace(fix, answer="still_happens")
    if _says_upgrading_helped(answers[-1], fix, history):
        is_contradicted = fix.answer == "still_happens" or fix.verdict == "present"
        fix = replace(Fix() if is_contradicted else fix, answer="solved")
    return replace(fix, latest_version=latest)


def _says_upgrading_helped(answer: FollowUp, fix: Fix, history: History | None) -> bool:
    """A bare "it works now" counts only once the fix is released. Before that, something else helped."""
    if answer.outcome != "solved":
        return False
    return bool(answer.version or answer.upgraded or (fix.release and not _is_before_release(answer, fix, history)))


def _is_before_release(answer: FollowUp, fix: Fix, history: History | None) -> bool:
    release = history.releases.find(fix.release) if history and fix.release else None
    return bool(release and answer.at and answer.at < release.date)


def _standing_failures(answers: list[FollowUp]) -> list[FollowUp]:
    """Without those that the reporter took back by saying that the same version works after all."""
    standing: list[FollowUp] = []
    for answer in answers:
        if answer.outcome == "still_happens":
            standing.append(answer)
        elif works := answer.version:
            standing = [it for it in standing if it.version and version_key(it.version) < version_key(works)]
        else:
            standing = []
    return standing


def _latest_version(failures: list[FollowUp], question: Question) -> str | None:
    """None unless it is later than the report's own."""
    reported = question.report.certain_version
    latest = max((each.version for each in failures if each.version), key=version_key, default=None)
    return latest if latest and (not reported or version_key(latest) > version_key(reported)) else None


def _refutes(failure: FollowUp, fix: Fix, question: Question, history: History) -> bool:
    """Whether the reporter met the problem again on a release that has the supposed fix."""
    if fix.verdict not in ("fixed", "possibly_fixed") or not fix.release or _is_overruled(failure, question):
        return False
    if failure.version:
        tried, change = history.releases.find(failure.version), fix.pr and history.change_of_pr(fix.pr)
        if tried and change:  # a later version can lack a fix that went to an older major
            return history.holds(tried, change)
        return version_key(failure.version) >= version_key(fix.release)
    if _is_before_release(failure, fix, history):
        return False
    return failure.upgraded or _follows_our_comment(failure.at, question)


def _follows_our_comment(moment: datetime | None, question: Question) -> bool:
    """A bare "it still happens" is an answer only after the advice to upgrade."""
    ours = (each.created_at for each in question.issue.comments if each.by_bot and each.body.startswith(_OUR_COMMENT))
    return any(posted and moment and posted <= moment for posted in ours)


def _is_overruled(failure: FollowUp, question: Question) -> bool:
    """Whether a maintainer recorded the fix after the reporter had spoken."""
    recorded_at = question.corrections.fixed_at
    return bool(recorded_at and failure.at and recorded_at > failure.at)


def _fixed_again(question: Question, latest: str | None, judge: Judge) -> Fix | None:
    """A fix that came after the version on which it still happens."""
    if not latest:
        return None
    fix = judge(_on_version(question, latest))
    is_later = fix.release is None or version_key(fix.release) > version_key(latest)
    is_usable = fix.verdict in PROVEN_FIXES or (fix.verdict == "possibly_fixed" and not question.report.crash)
    return fix if is_later and is_usable else None


def _on_version(question: Question, version: str) -> Question:
    """Without the trace, whose lines are those of the version that it came from."""
    reported = Fact(version, "the reporter's later comment")
    return replace(question, report=replace(question.report, provider_version=reported, crash=None))


def _withdrawn(fix: Fix, latest: str | None, question: Question) -> Fix:
    """It is a regression only when the fix was proved and the reporter named the version."""
    is_regression = fix.verdict == "fixed" and latest is not None and not question.report.is_request
    where = f"on v{latest}" if latest else "after upgrading"
    evidence = Evidence(
        kind="follow_up",
        verdict="regression" if is_regression else "unknown",
        headline=f"Maintainers: the reporter says that this still happens {where}.",
        why=f"The fix was expected in v{fix.release}.",
        release=fix.release if is_regression else None,
        pr=fix.pr,
        commit=fix.commit,
    )
    return replace(
        fix,
        verdict=evidence.verdict,
        release=evidence.release,
        pr=fix.pr if is_regression else None,
        commit=fix.commit if is_regression else None,
        evidence=(evidence,),
        candidates=(),
        answer="still_happens",
    )
