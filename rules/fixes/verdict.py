"""The question that the fix rules are asked, the evidence they find, and the answer."""

from typing import Literal

from msgspec import Struct

from rules.duplicates.matches import Duplicates
from rules.history import Change, History, first_release
from rules.issue import Corrections, Issue
from rules.reading.report import Report

Verdict = Literal["fixed", "fixed_unreleased", "possibly_fixed", "regression", "present", "unknown"]

PROVEN_FIXES = ("fixed", "fixed_unreleased")
OFFERED_FIXES = (*PROVEN_FIXES, "possibly_fixed")
MAX_CANDIDATES = 3  # a judgement: what a maintainer will open
CRASHED_LINE = "the line that crashed"  # the text of a crash finding's link to the reporter's release
# The kinds of evidence that the comment may word without a verdict. None of them offers a fix.
NOTICES = ("removed", "renamed", "follow_up")


class Question(Struct, frozen=True, kw_only=True):
    issue: Issue
    report: Report
    corrections: Corrections = Corrections()
    duplicates: Duplicates = Duplicates()
    clone_is_behind: bool = False  # the last fetch failed, or is older than a push that we were told of


class Link(Struct, frozen=True, omit_defaults=True):
    """A file of the repository at a tag or commit."""

    text: str
    revision: str
    path: str
    line: int | None = None
    anchor: str | None = None  # a heading of a Markdown page


class Candidate(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A change that may have fixed the bug, or may have brought it in."""

    commit: str
    pr: int | None = None
    release: str | None = None
    subject: str = ""


def candidate_of(change: Change, history: History, newer_than: str | None = None) -> Candidate:
    """With its first release above `newer_than`, the reporter's version: a patch of an older major may have it too."""
    release = first_release(history, change, newer_than)
    version = release.version if release else None
    return Candidate(commit=change.commit, pr=change.pr, release=version, subject=change.subject)


class Evidence(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One finding. Its sentences are plain text in which `backticks` mark code; whoever shows them escapes them."""

    kind: str  # names the rule: "guarded", "shipped", "removed"
    verdict: Verdict = "unknown"  # `unknown` for a finding that informs without deciding
    why: str  # one sentence
    headline: str | None = None  # replaces the verdict's usual first sentence; NOTICES are shown only with one
    release: str | None = None
    pr: int | None = None
    commit: str | None = None
    links: tuple[Link, ...] = ()
    candidates: tuple[Candidate, ...] = ()  # possible fixes, best first
    suspects: tuple[Candidate, ...] = ()  # possible causes, best first
    error: int | None = None  # the index in `Report.errors` of the error that it answers
    partial: bool = False  # only part of the report is answered, or a later release dropped it again


class Fix(Struct, frozen=True, kw_only=True, omit_defaults=True):
    verdict: Verdict = "unknown"
    release: str | None = None
    pr: int | None = None
    commit: str | None = None
    evidence: tuple[Evidence, ...] = ()  # what decided the verdict comes first
    candidates: tuple[Candidate, ...] = ()
    suspects: tuple[Candidate, ...] = ()
    pending_prs: tuple[int, ...] = ()
    answer: Literal["still_happens", "solved"] | None = None  # the reporter's, after trying the release that we named
    latest_version: str | None = None  # a later version on which the reporter says that it still happens
    attribute: Link | None = None  # where the source declares what the report's first framework error names
    problem: str | None = None  # why history could not be read; a triage with one is degraded

    @property
    def finding(self) -> Evidence | None:
        """The only evidence that the comment words: what decided the verdict, or without one, a notice."""
        if self.verdict != "unknown":
            return next((each for each in self.evidence if each.verdict == self.verdict), None)
        return next((each for each in self.evidence if each.kind in NOTICES and each.headline), None)
