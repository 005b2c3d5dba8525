from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from rules.actions.actions import Awaited, Done, EditComment, PostComment
from rules.actions.markers import CLOSING, TRIAGE, marked, marker_of
from rules.actions.plan import plan
from rules.actions.recorded import first_known_release
from rules.actions.situation import Situation
from rules.fixes.verdict import Evidence, Fix
from rules.issue import Comment, Corrections, DeletedComment, Issue, Pull
from rules.provider.provider import Provider
from rules.provider.settings import Behaviours, Settings
from rules.reading.report import Fact, Report
from rules.releases import Release, Releases
from rules.triage import Triage

US = "tftriage[bot]"
DAYS = {"4.0.0": 0, "4.1.0": 60, "4.2.0": 100, "3.9.1": 101, "4.3.0-rc1": 102, "4.3.0": 107, "4.4.0": 114}
START = datetime(2024, 1, 1, tzinfo=UTC)
RELEASES = Releases(Release(version, f"v{version}", "c0ffee", START + timedelta(day)) for version, day in DAYS.items())
ISSUE = Issue(number=1, id=11, title="")
MERGED = (Pull(number=7, state="merged"),)


def fixed(release, verdict="fixed", **more):
    return Fix(verdict=verdict, release=release, pr=7, **more)


def situation(fix, issue=None, announces=None, switches=None, version=None, comment=None, since="4.2.0", **more):
    settings = Settings(behaviours=Behaviours(**switches or {}))
    provider = Provider(repository="a/b", name="b", prefix="b_", commit="c0ffee", releases=RELEASES, settings=settings)
    report = Report(provider_version=version and Fact(version, "the form"))
    return Situation(
        issue=replace(ISSUE, **issue or {}),
        triage=Triage(report=report, fix=fix, comment=comment, source_commit="c0ffee"),
        provider=replace(provider, announces_releases=announces),
        login=US,
        managed_since=since,
        **more,
    )


def posted(fix, **details):
    actions = plan(situation(fix, **details), ["comments"])
    return [marker_of(action.body) for action in actions if isinstance(action, PostComment)]


def notice_of(release):
    [notice] = plan(situation(fixed(release)), ["comments"])
    return {"comments": (Comment(id=6, author=US, body=notice.body),)}


@pytest.mark.parametrize(
    ("release", "since", "is_told"),
    [
        ("4.3.0", "4.2.0", True),
        ("3.9.1", "4.2.0", True),  # an old major's patch
        ("4.2.0", "4.2.0", False),
        ("3.9.1", "3.9.1", False),
        ("4.3.0-rc1", "4.2.0", False),
        ("4.2.0", "4.0.0", True),  # two weeks behind the newest
        ("4.1.0", "4.0.0", False),  # two months behind
    ],
)
def test_a_notice_is_for_a_recent_stable_release_that_came_after_the_bot_did(release, since, is_told):
    assert posted(fixed(release), since=since, issue={"state": "closed"}) == [f"released {release}"] * is_told


@pytest.mark.parametrize(
    "details",
    [
        {"issue": {"locked": True}},
        {"issue": {"labels": ("waiting-response",)}},
        {"issue": {"deleted_comments": (DeletedComment(author=US, actor="mona"),)}},
        {"issue": {"milestone": "v4.3.0"}, "announces": "milestone"},
        {"issue": {"closing_pulls": MERGED}, "announces": "closing_pull"},
        {"issue": {"comments": (Comment(author="other[bot]", by_bot=True, body="Released in v4.3.0!"),)}},
        {"switches": {"release_notices": False}},
        {"switches": {"comment": False}},
        {"corrections": Corrections(paused=True)},
        {"incomplete": True},
    ],
)
def test_when_a_notice_is_withheld(details):
    assert posted(fixed("4.3.0"), **details) == []


@pytest.mark.parametrize(
    "details",
    [
        {"announces": "milestone"},
        {"issue": {"milestone": "Blocked"}, "announces": "milestone"},
        {"issue": {"milestone": "v4.3.0"}},
        {"announces": "closing_pull"},
        {"issue": {"comments": (Comment(author="other[bot]", by_bot=True, body="Released in v4.3.0-rc1."),)}},
    ],
)
def test_an_issue_that_the_repositorys_automation_misses_is_told(details):
    assert posted(fixed("4.3.0"), **details) == ["released 4.3.0"]


@pytest.mark.parametrize(
    "fix",
    [fixed("4.3.0", "possibly_fixed"), fixed("4.3.0", evidence=(Evidence(kind="shipped", why="", partial=True),))],
)
def test_a_hint_or_a_partial_fix_gets_a_notice_only_when_its_pull_request_closed_the_issue(fix):
    assert posted(fix) == []
    assert posted(fix, issue={"closing_pulls": MERGED}) == ["released 4.3.0"]


def test_a_first_comment_that_names_the_release_is_the_notice_too():
    [post] = plan(situation(fixed("4.3.0"), comment="Fixed"), ["comments"])
    afterwards = {"comments": (Comment(author=US, body=post.body),)}
    assert posted(fixed("4.3.0"), comment="Fixed", issue=afterwards) == []


def test_a_confirmed_duplicate_is_told_unless_it_was_reported_on_that_release():
    assert posted(Fix(), original_fix=fixed("4.3.0")) == ["released 4.3.0"]
    assert posted(Fix(), original_fix=fixed("4.3.0"), version="4.3.0") == []


def test_a_notice_is_not_repeated_for_a_backport_or_after_it_was_deleted():
    told = notice_of("4.3.0")
    assert plan(situation(fixed("3.9.1"), told), ["comments"]) == []
    logged = Done(action=PostComment(told["comments"][0].body), login=US, comment_id=6)
    assert posted(fixed("4.3.0"), done=(logged,)) == []


@pytest.mark.parametrize("fix", [Fix(), fixed("4.3.0", "regression", answer="still_happens")])
def test_a_wrong_notice_is_corrected_in_place(fix):
    [edit] = plan(situation(fix, notice_of("4.3.0")), ["comments"])
    assert isinstance(edit, EditComment)
    assert "Correction: v4.3.0 may not fix this" in edit.body


def test_the_release_that_really_fixes_it_is_told_after_a_wrong_notice():
    correction, notice = plan(situation(fixed("4.4.0"), notice_of("4.3.0")), ["comments"])
    assert ("Correction" in correction.body, marker_of(notice.body)) == (True, "released 4.4.0")


def test_when_the_bot_began_is_read_from_its_comment_or_an_older_log():
    def began(**details):
        return first_known_release(situation(Fix(), **details), served_since=None)

    old = "<!-- tftriage:triage -->\nNot fixed yet"
    noted = marked(TRIAGE, "Not fixed yet", ISSUE, {"newest": "4.1.0"})
    assert began() == "4.4.0"
    assert began(issue={"comments": (Comment(author=US, body=noted),)}) == "4.1.0"
    assert began(issue={"comments": (Comment(author=US, body=old, created_at=START + timedelta(103)),)}) == "3.9.1"
    assert began(done=(Done(action=PostComment(old, Awaited("4.2.0", None)), login=US),)) == "4.2.0"


def test_a_duplicates_notice_is_corrected_when_its_original_still_happens():
    original = fixed("4.3.0", "regression", answer="still_happens")
    [edit] = plan(situation(fixed("4.3.0"), notice_of("4.3.0"), original_fix=original), ["comments"])
    assert "Correction" in edit.body


def test_a_release_that_an_undone_closing_comment_named_is_not_told_again():
    closing = PostComment(marked(CLOSING, "Fixed in v4.3.0", ISSUE, {"newest": "4.3.0"}))
    assert posted(fixed("4.3.0"), done=(Done(action=closing, login=US, comment_id=6),)) == []
