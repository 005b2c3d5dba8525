"""Whether the best-ranked change is likely enough to tell the reporter about.

Some change always ranks first, and many bugs are never fixed, so being first earns nothing by itself.
"""

from collections.abc import Sequence
from itertools import product

from rules.fixes.ranking.archive import Archive, Touch
from rules.fixes.ranking.complaint import Complaint
from rules.fixes.ranking.scoring import Match
from rules.fixes.verdict import Question
from rules.issue import Issue
from rules.reading.arguments import rejected_values, unsupported
from rules.reading.report import Report
from rules.releases import Release

# In points, chosen on model-labelled azurerm reports of fixed and never-fixed bugs.
MIN_AGREEMENT = 1.0  # being the next fix to the resource is not enough
MIN_SCORE = 0.75  # which a distant change reaches only on a close match
MAX_AGREEMENT = 3.0  # naming the same attribute proves little more: a troublesome one is mended many times
MIN_LEAD = 1.0  # over any change in another release: repeated attempts mean that we cannot tell which one worked


def claims_to_fix(touch: Touch, issue: Issue, archive: Archive) -> bool:
    """A change that came before the issue means another one of that number, such as a fork's."""
    if issue.number is None or issue.number not in touch.summary.closes:
        return False
    if issue.state_reason == "reopened":
        return False  # people found that it did not
    pr, released = touch.summary.change.pr, archive.releases[touch.shipped : touch.shipped + 1]
    if issue.created_at:
        return not released or released[0].date >= issue.created_at
    return pr is not None and pr > issue.number


def may_get_hint(report: Report) -> bool:
    return bool(report.certain_version) and (not report.kind or report.kind.value == "bug")


def deserves_hint(
    matches: Sequence[Match], question: Question, complaint: Complaint, release: Release, archive: Archive
) -> bool:
    best, report = matches[0], question.report
    if not may_get_hint(report) or not best.touch.resource:
        return False
    rivals = (match for match in matches if match.touch.shipped != best.touch.shipped)
    if any(best.score - rival.score < MIN_LEAD for rival in rivals):
        return False
    likely = claims_to_fix(best.touch, question.issue, archive) or (
        best.agreement >= MIN_AGREEMENT
        and bool(best.said or best.edited)  # the kind of bug is not enough, as each is cured many times over
        and not _is_about_other_attributes(best, complaint)
        and best.prior + min(best.agreement, MAX_AGREEMENT) >= MIN_SCORE
        and bool(report.kind or report.errors or complaint.symptoms)  # else nothing shows that it is a bug
        and not (unsupported(report) or rejected_values(report))  # the schema answers these exactly
        and not archive.mends_later_code(best.touch, release)
    )
    return likely and not _is_reverted(best.touch, complaint, archive)


def reason(match: Match, question: Question, complaint: Complaint, archive: Archive) -> str:
    """In our own words and the provider's names, never the reporter's text."""
    if claims_to_fix(match.touch, question.issue, archive):
        return "The change says that it fixes this issue."
    what = "A later bug fix" if match.touch.summary.purpose == "fix" else "A later change"
    clues = []
    if match.symptoms:
        clues.append(f"deals with {min(match.symptoms)}")
    if match.said:
        clues.append("is described in the same terms as this report")
    elif match.edited:
        clues.append("edits the code that this report mentions")
    return f"{what} to `{match.touch.resource}` {' and '.join(clues)}."


def _is_about_other_attributes(match: Match, complaint: Complaint) -> bool:
    """Attributes of one resource share many words, so where both name some, one must be the same or part of it."""
    pairs = list(product(match.touch.summary.attributes, complaint.attributes))
    return bool(pairs) and not any(one in other or other in one for one, other in pairs)


def _is_reverted(touch: Touch, complaint: Complaint, archive: Archive) -> bool:
    change = touch.summary.change
    return any(
        later.summary.change.position > change.position
        and "revert" in later.summary.title.lower()
        and (touch.summary.title in later.summary.title or f"#{change.pr}" in later.summary.title)
        for resource in complaint.resources
        for later in archive.dossier(resource).touches
    )
