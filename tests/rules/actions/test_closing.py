from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from rules.actions.actions import CloseAsDuplicate, CloseAsFixed, Done, PostComment, Reopen
from rules.actions.plan import plan
from rules.actions.situation import Situation
from rules.actions.undo import plan_undo
from rules.duplicates.matches import Duplicates, Match
from rules.fixes.verdict import Evidence, Fix
from rules.issue import Comment, Corrections, Issue
from rules.provider.provider import Provider
from rules.reading.report import FollowUp, Report
from rules.releases import Release, Releases
from rules.triage import Triage

US = "tftriage[bot]"
ISSUE = Issue(number=2, id=22, title="")
FIXED = Fix(verdict="fixed", release="4.3.0", pr=7)
ORIGINAL = Issue(number=1, id=11, title="")
RELEASED = datetime(2024, 1, 1, tzinfo=UTC)
RELEASES = Releases([Release("4.3.0", "v4.3.0", "c0ffee", RELEASED)])


def planned(fix=FIXED, issue=None, said=(), duplicates=None, source="c0ffee", parts=("close",), **more):
    triage = Triage(
        report=Report(follow_ups=said), fix=fix, duplicates=duplicates or Duplicates(), source_commit=source
    )
    provider = Provider(repository="a/b", name="b", prefix="b_", releases=RELEASES)
    situation = Situation(issue=replace(ISSUE, **issue or {}), triage=triage, provider=provider, login=US, **more)
    return plan(situation, parts)


def duplicate(status, state, fix=None, how="stated", **more):
    match = Match(number=1, title="", status=status, why="the same crash")
    original = replace(ORIGINAL, state=state)
    return planned(fix or Fix(), duplicates=Duplicates(**{how: (match,)}), original=original, **more)


def test_a_fixed_issue_is_closed_with_one_comment_and_only_when_asked():
    comment, closing = planned()
    assert ("fixed in v4.3.0 (#7)" in comment.body, closing) == (True, CloseAsFixed())
    assert planned(issue={"comments": (Comment(author=US, body=comment.body),)}) == [closing]
    assert planned(parts=("labels", "comments")) == []


@pytest.mark.parametrize(
    "details",
    [
        {"fix": replace(FIXED, verdict="possibly_fixed")},
        {"fix": replace(FIXED, verdict="fixed_unreleased", release=None)},
        {"fix": replace(FIXED, release="4.3.0-rc1")},
        {"fix": replace(FIXED, evidence=(Evidence(kind="shipped", verdict="fixed", why="", partial=True),))},
        {"said": (FollowUp(outcome="still_happens", by_reporter=False),)},
        {"said": (FollowUp(outcome="still_happens"),)},
        {"source": None},
        {"done": (Done(action=CloseAsFixed(), login=US),)},  # GitHub's reads lag behind
        {"corrections": Corrections(paused=True)},
        {"issue": {"locked": True}},
        {"issue": {"state_reason": "reopened", "state_changed_by": "mona"}},
        {
            "issue": {"state_reason": "reopened", "state_changed_by": US},
            "done": (Done(action=Reopen(), login=US, asked_by="mona"),),
        },
    ],
)
def test_what_is_left_open(details):
    assert planned(**details) == []


def test_a_reporter_can_take_back_that_it_still_happens():
    said = (FollowUp(outcome="still_happens"), FollowUp(outcome="solved"))
    assert planned(replace(FIXED, answer="solved"), said=said)[-1] == CloseAsFixed()


def test_a_duplicate_is_closed_only_in_favour_of_an_issue_that_is_open_or_fixed():
    assert duplicate("open", "open")[-1] == duplicate("fixed", "closed")[-1] == CloseAsDuplicate(1, 11)
    assert duplicate("closed", "closed") == duplicate("open", "closed") == []
    assert duplicate("open", "open", how="hinted") == []


@pytest.mark.parametrize("fix", [Fix(verdict="regression"), Fix(evidence=(Evidence(kind="closing_pull", why=""),))])
def test_a_report_on_a_version_that_has_its_originals_fix_stays_open(fix):
    assert duplicate("fixed", "closed", fix) == []


@pytest.mark.parametrize(("closed_by", "undone"), [(US, ["Reopen", "DeleteComment"]), ("mona", [])])
def test_an_undo_reopens_unless_someone_has_closed_it_again(closed_by, undone):
    comment, closing = planned()
    assert isinstance(comment, PostComment)
    done = [Done(action=comment, login=US, comment_id=5), Done(action=closing, login=US)]
    comments = (Comment(id=5, author=US, body=comment.body),)
    issue = replace(ISSUE, state="closed", state_changed_by=closed_by, comments=comments)
    assert [type(action).__name__ for action in plan_undo(issue, done, done, ())] == undone


@pytest.mark.parametrize(
    ("days_after_release", "version", "is_closed"),
    [(-1, None, True), (-1, "4.2.0", True), (-1, "4.3.0-rc1", False), (-1, "4.3.0", False), (1, None, False)],
)
def test_a_same_here_from_before_the_release_holds_nothing_open(days_after_release, version, is_closed):
    at = RELEASED + timedelta(days_after_release)
    said = FollowUp(outcome="still_happens", by_reporter=False, version=version, at=at)
    assert (CloseAsFixed() in planned(said=(said,))) == is_closed


def test_a_fix_that_did_not_help_the_originals_reporter_is_no_reason_to_close():
    failed = {"original_fix": Fix(verdict="regression", answer="still_happens")}
    assert duplicate("fixed", "closed", **failed) == duplicate("fixed", "closed", FIXED, **failed) == []
    assert duplicate("open", "open", FIXED, **failed)[-1] == CloseAsDuplicate(1, 11)
    assert duplicate("fixed", "closed", replace(FIXED, answer="solved"), **failed)[-1] == CloseAsFixed()


def test_an_original_that_was_just_reopened_is_not_called_fixed():
    assert "Please subscribe there" in duplicate("fixed", "open")[0].body
