import pytest

from rules.duplicates.matches import Duplicates, Match
from rules.fixes import judge as judging
from rules.fixes.verdict import Evidence, Question
from rules.issue import Corrections, Issue, Pull
from rules.provider.discovery import discover
from rules.reading.report import Fact, Report
from rules.source.source import Source

MERGED = (Pull(number=20, state="merged"),)


@pytest.fixture
def verdict(builder, open_history):
    builder.commit("First", {"a": "1"}, tag="v1.0.0")
    builder.commit("Mend it (#20)", {"a": "2"}, tag="v1.1.0")
    builder.commit("Mend more (#30)", {"a": "3"})

    def judge(version="1.0.0", twin=None, certain=True, issue=None, behind=False, unknown=None, **corrections):
        history = open_history()
        provider = discover("example/terraform-provider-acme", Source(history))
        question = Question(
            issue=issue or Issue(number=9, title="t"),
            report=Report(provider_version=version and Fact(version, "the form", certain), unknown_version=unknown),
            clone_is_behind=behind,
            corrections=Corrections(**corrections),
            duplicates=Duplicates(stated=(twin,) if twin else ()),
        )
        judge.fix = judging.judge(question, provider, Source(history))
        return judge.fix.verdict, judge.fix.release, judge.fix.pr

    return judge


@pytest.fixture
def code_says_fixed(monkeypatch):
    found = Evidence(kind="guarded", verdict="fixed", why="It is guarded.", release="1.1.0", pr=7, commit="c" * 40)
    monkeypatch.setattr(judging, "DECIDERS", (lambda *_: [found], *judging.DECIDERS))


def twin(**fields):
    return Match(**{"number": 3, "title": "t", "status": "fixed", "why": "the same"} | fields)


def test_the_pull_request_that_closed_a_confirmed_duplicate_is_the_fix(verdict):
    assert verdict(twin=twin(confirmed=True, closing_pulls=MERGED)) == ("fixed", "1.1.0", 20)


def test_a_closing_pull_request_is_only_a_hint_for_an_unconfirmed_twin_or_an_unknown_version(verdict):
    assert verdict(twin=twin(same_crash=True, closing_pulls=MERGED))[0] == "possibly_fixed"
    assert verdict(None, twin(confirmed=True, closing_pulls=MERGED))[0] == "possibly_fixed"


def test_a_lookalike_or_a_reopened_issue_proves_nothing(verdict):
    assert verdict(twin=twin(closing_pulls=MERGED))[0] == "unknown"
    assert verdict(twin=twin(confirmed=True, status="open", closing_pulls=MERGED))[0] == "unknown"


def test_the_same_crash_on_the_release_that_fixed_it_is_a_regression(verdict):
    assert verdict("1.1.0", twin(same_crash=True, closing_pulls=MERGED)) == ("regression", "1.1.0", 20)
    assert verdict("1.1.0", twin(same_crash=True, corrections=Corrections(fixed_in="1.1.0")))[0] == "regression"
    assert verdict("1.1.0", twin(same_crash=True, closing_pulls=MERGED), certain=False)[0] != "regression"


def test_nobody_is_told_to_upgrade_to_a_release_they_have(verdict):
    assert verdict("1.1.0", twin(confirmed=True, closing_pulls=MERGED)) == ("unknown", None, None)


def test_a_closed_issue_is_fixed_by_its_own_pull_request(verdict):
    assert verdict(issue=Issue(title="t", state="closed", closing_pulls=MERGED)) == ("fixed", "1.1.0", 20)
    assert verdict(issue=Issue(title="t", closing_pulls=MERGED))[0] == "unknown"


def test_a_correction_outranks_the_code(verdict, code_says_fixed):
    assert verdict() == ("fixed", "1.1.0", 7)
    assert verdict(fixed_by_pr=30) == ("fixed_unreleased", None, 30)
    assert verdict(not_fixed=True) == ("unknown", None, None)


def test_a_correction_teaches_the_next_report_of_that_crash(verdict, code_says_fixed):
    assert verdict(twin=twin(same_crash=True, corrections=Corrections(fixed_by_pr=20))) == ("fixed", "1.1.0", 20)
    assert verdict(twin=twin(same_crash=True, corrections=Corrections(not_fixed=True)))[0] == "unknown"


def test_nothing_is_stated_on_a_guessed_version(verdict, code_says_fixed):
    assert verdict(certain=False)[0] == "possibly_fixed"


def test_open_pull_requests_of_the_issue_and_its_duplicates_are_pending(verdict):
    own = Issue(title="t", closing_pulls=(Pull(number=40, state="open"), Pull(number=41, state="closed")))
    verdict(issue=own, twin=twin(status="open", closing_pulls=(Pull(number=42, state="open"),)))
    assert verdict.fix.pending_prs == (40, 42)


def test_a_reverted_fix_is_no_fix_until_the_revert_is_reverted(verdict, builder):
    closed = Issue(title="t", state="closed", closing_pulls=MERGED)
    builder.commit('Revert "Mend it" (#31)', {"a": "1"})
    assert verdict(issue=closed)[0] == "unknown"
    assert verdict(fixed_by_pr=20)[0] == "unknown"
    builder.commit('Revert "Revert "Mend it"" (#32)', {"a": "2"})
    assert verdict(issue=closed)[0] == "fixed"


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        ('Revert "Log more, after #20" (#31)', "fixed"),
        ('Revert "Retitled (#20)"', "unknown"),
        ("Revert #20", "unknown"),
    ],
)
def test_a_number_inside_a_reverted_title_is_not_the_reverted_one(verdict, builder, subject, expected):
    builder.commit(subject, {"a": "1"})
    assert verdict(fixed_by_pr=20)[0] == expected


def test_a_clone_that_is_behind_never_shows_that_a_crash_is_present(verdict, monkeypatch):
    monkeypatch.setattr(judging, "DECIDERS", (lambda *_: [Evidence(kind="k", verdict="present", why="Unguarded.")],))
    assert verdict()[0] == "present"
    assert verdict(behind=True)[0] == "unknown"
    assert verdict(unknown="2.0.0")[0] == "unknown"


def test_the_deciding_change_leads_the_candidates_with_its_title(verdict):
    verdict(fixed_by_pr=20)
    assert [(each.pr, each.subject) for each in verdict.fix.candidates] == [(20, "Mend it (#20)")]
