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
from rules.triage import Triage

US = "tftriage[bot]"
ISSUE = Issue(number=2, id=22, title="")
FIXED = Fix(verdict="fixed", release="4.3.0", pr=7)
ORIGINAL = Issue(number=1, id=11, title="")


def planned(fix=FIXED, issue=None, said=(), duplicates=None, source="c0ffee", parts=("close",), **more):
    triage = Triage(
        report=Report(follow_ups=said), fix=fix, duplicates=duplicates or Duplicates(), source_commit=source
    )
    provider = Provider(repository="a/b", name="b", prefix="b_")
    situation = Situation(issue=replace(ISSUE, **issue or {}), triage=triage, provider=provider, login=US, **more)
    return plan(situation, parts)


def duplicate(status, state, fix=None, how="stated"):
    match = Match(number=1, title="", status=status, why="the same crash")
    return planned(fix or Fix(), duplicates=Duplicates(**{how: (match,)}), original=replace(ORIGINAL, state=state))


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
