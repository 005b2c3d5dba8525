from datetime import UTC, datetime

import pytest

from rules.fixes.follow_ups import after_follow_ups
from rules.fixes.verdict import Fix, Question
from rules.issue import Comment, Corrections, Issue
from rules.reading.report import Fact, FollowUp, Report

BEFORE, AFTER, LATER = (datetime(year, 1, 1, tzinfo=UTC) for year in (2023, 2025, 2026))
FIXED = Fix(verdict="fixed", release="1.2.0", pr=57)
HINT = Fix(verdict="possibly_fixed", release="1.2.0", pr=57)
OUR_COMMENT = Comment(body="<!-- tftriage:triage -->\nUpgrade", by_bot=True, created_at=AFTER)


def still(version=None, at=AFTER, **more):
    return FollowUp(outcome="still_happens", version=version, at=at, **more)


def solved(version=None, at=LATER, **more):
    return FollowUp(outcome="solved", version=version, at=at, **more)


@pytest.fixture
def verdict(builder, open_history):
    builder.commit("Start", {"a.go": "1"}, tag="v1.0.0")
    builder.commit("Tidy", {"a.go": "2"}, tag="v1.1.0")
    builder.commit("Mend (#57)", {"a.go": "3"}, tag="v1.2.0")
    builder.commit("Tidy again", {"a.go": "4"}, tag="v1.3.0")
    history = open_history()

    def verdict(*said, fix=FIXED, on_later=None, kind="bug", comments=(), corrections=None):
        """`fix` is what the rules find on the report's version, and `on_later` on any other."""
        report = Report(kind=Fact(kind, ""), provider_version=Fact("1.0.0", ""), follow_ups=said)
        issue = Issue(title="", author="reporter", comments=comments)
        question = Question(issue=issue, report=report, corrections=corrections or Corrections())
        found = after_follow_ups(question, history, lambda it: fix if it is question else on_later or Fix())
        return found.verdict, found.answer, found.latest_version

    return verdict


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ([still("1.2.0")], ("regression", "still_happens", "1.2.0")),
        ([still("1.3.0")], ("regression", "still_happens", "1.3.0")),
        ([still(upgraded=True)], ("unknown", "still_happens", None)),
        ([still("1.1.0")], ("fixed", None, "1.1.0")),
        ([still(upgraded=True, at=BEFORE)], ("fixed", None, None)),
        ([still()], ("fixed", None, None)),
        ([still("1.2.0", by_reporter=False)], ("fixed", None, None)),
        ([solved("1.2.0")], ("fixed", "solved", None)),
        ([solved("1.2.0", by_reporter=False)], ("fixed", None, None)),
        ([solved(at=BEFORE)], ("fixed", None, None)),
        ([still("1.2.0"), solved()], ("fixed", "solved", None)),
        ([still("1.2.0"), solved("1.3.0")], ("unknown", "solved", "1.2.0")),
        ([solved("1.2.0"), still("1.3.0")], ("regression", "still_happens", "1.3.0")),
    ],
)
def test_what_the_reporter_says_of_a_fix(verdict, said, expected):
    assert verdict(*said) == expected


def test_a_bare_it_still_happens_is_an_answer_after_our_advice(verdict):
    assert verdict(still(at=LATER), comments=(OUR_COMMENT,)) == ("unknown", "still_happens", None)


def test_a_hint_or_a_request_is_withdrawn_without_becoming_a_regression(verdict):
    withdrawn = ("unknown", "still_happens", "1.2.0")
    assert verdict(still("1.2.0"), fix=HINT) == verdict(still("1.2.0"), kind="feature") == withdrawn


def test_a_later_version_gets_a_verdict_of_its_own(verdict):
    second = Fix(verdict="fixed", release="1.3.0")
    assert verdict(still("1.2.0"), on_later=second) == ("fixed", None, "1.2.0")
    assert verdict(still("1.1.0"), fix=Fix(), on_later=HINT) == ("possibly_fixed", None, "1.1.0")


@pytest.mark.parametrize(("recorded_at", "expected"), [(BEFORE, "regression"), (LATER, "fixed")])
def test_of_the_reporter_and_a_maintainer_the_later_one_counts(verdict, recorded_at, expected):
    refused = Comment(author="passer-by", body="/fixed 1.2.0", created_at=LATER)
    corrections = Corrections(fixed_in="1.2.0", fixed_at=recorded_at)
    assert verdict(still("1.2.0"), comments=(refused,), corrections=corrections)[0] == expected


def test_not_fixed_yet_is_withdrawn_when_upgrading_helped(verdict):
    assert verdict(solved("1.3.0"), fix=Fix(verdict="present")) == ("unknown", "solved", None)
