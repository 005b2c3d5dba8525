from datetime import UTC, datetime

import pytest

from bot.store import issues
from bot.store.corrections import load_corrections, save_corrections
from bot.store.repositories import delete_repository, ensure_repository
from rules.issue import Case, Corrections, Issue
from rules.reading.report import Report
from rules.triage import Reading, Triage
from tests.support.known import known


def on_day(day):
    return datetime(2025, 1, day, tzinfo=UTC)


def reading(number, title="A crash", day=1, **fields):
    issue = Issue(number=number, title=title, updated_at=on_day(day), **fields)
    return Reading(Case(issue), Report(), known(number, title))


@pytest.fixture
def connection(database):
    with database.writing() as opened:
        ensure_repository(opened, "acme/one")
        ensure_repository(opened, "acme/two")
        yield opened


def title(connection, number):
    return issues.load_cases(connection, 1, [number])[number].issue.title


def test_any_text_is_stored_and_stays_in_its_repository(connection):
    issues.save_readings(connection, 1, [reading(1, "nul \0 and 🐛"), reading(2, state="closed")])
    assert title(connection, 1) == "nul \0 and 🐛"
    assert issues.issue_numbers(connection, 1) == [1, 2]
    assert issues.issue_numbers(connection, 1, only_open=True) == [1]
    assert issues.load_cases(connection, 2, [1]) == {}


def test_an_issue_that_comes_twice_in_one_batch_ends_as_the_newer(connection):
    issues.save_readings(connection, 1, [reading(1, "older"), reading(1, "newer", day=2)])
    assert title(connection, 1) == "newer"


def test_an_older_copy_replaces_neither_the_issue_nor_its_triage(connection):
    older, newer = reading(1, "older"), reading(1, "newer", day=2)
    for each in (newer, older):
        issues.save_readings(connection, 1, [each])
        issues.save_triages(connection, 1, [(each.case.issue, Triage(report=Report(), comment=each.case.issue.title))])
    assert title(connection, 1) == "newer"
    assert issues.load_triages(connection, 1, [1])[1].comment == "newer"


def test_a_cache_learns_of_changes_and_deletions_in_order(connection):
    issues.save_readings(connection, 1, [reading(1), reading(2)])
    seen = max(revision for revision, _, _ in issues.known_since(connection, 1, 0))
    issues.save_readings(connection, 1, [reading(3)])
    issues.delete_issue(connection, 1, 1, on_day(5).timestamp())
    changes = [(number, value is not None) for _, number, value in issues.known_since(connection, 1, seen)]
    assert changes == [(3, True), (1, False)]


def test_a_deleted_issue_loses_its_corrections_and_an_earlier_copy_cannot_bring_it_back(connection):
    issues.save_readings(connection, 1, [reading(1)])
    save_corrections(connection, 1, 1, Corrections(paused=True))
    issues.delete_issue(connection, 1, 1, on_day(5).timestamp())
    issues.save_readings(connection, 1, [reading(1, day=4)])
    assert issues.load_cases(connection, 1, [1]) == {}
    assert load_corrections(connection, 1, [1]) == {1: Corrections()}


def test_the_latest_corrections_are_kept(connection):
    for version in ("1.0.0", "2.0.0"):
        save_corrections(connection, 1, 1, Corrections(provider_version=version))
    assert load_corrections(connection, 1, [1, 2]) == {1: Corrections(provider_version="2.0.0"), 2: Corrections()}


def test_a_deleted_repository_leaves_no_issues_or_corrections(connection):
    issues.save_readings(connection, 1, [reading(1)])
    save_corrections(connection, 1, 1, Corrections(paused=True))
    delete_repository(connection, 1)
    assert issues.issue_numbers(connection, 1) == []
    assert load_corrections(connection, 1, [1]) == {1: Corrections()}
