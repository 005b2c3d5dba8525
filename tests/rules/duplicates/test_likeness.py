from datetime import UTC, datetime, timedelta

import pytest

from tests.support.known import crash, index_of, known, numbers, stated

ZONE = ('Error: creating Disk "a": Code="ZoneMismatch" Message="The snapshot lies in another zone"',)
TIER = ('Error: creating Disk "a": Code="TierLocked" Message="Bursting forbids a lower tier"',)
SYMPTOMS = "Detaching hangs forever during destroy"


def disk(number, title="Trouble", version="4.10.0", on="cloud_disk", **more):
    return known(number, title, on=on, version=version, **more)


def crowd(count, title="Unrelated", **more):
    return [disk(100 + each, title, version=f"2.{each}.0", **more) for each in range(count)]


def test_the_same_error_on_the_same_resource_is_stated():
    assert stated(disk(2, "Cannot restore", "4.20.0", errors=ZONE), disk(1, errors=ZONE), *crowd(200)) == [1]


def test_the_same_error_on_a_sibling_is_not_stated():
    assert stated(disk(2, on="cloud_disk_set", errors=ZONE), disk(1, errors=ZONE)) == []


def test_an_error_that_many_resources_give_is_only_hinted():
    others = [disk(10 + each, on=f"cloud_disk_{name}", errors=ZONE) for each, name in enumerate(("set", "pool"))]
    found = index_of(disk(1, errors=ZONE), *others).duplicates(disk(2, errors=ZONE))
    assert (found.stated, found.hinted[0].number) == ((), 1)


def test_a_generic_error_is_no_evidence_even_word_for_word():
    error = "Provider produced inconsistent result after apply"
    report = {"title": error, "errors": (f"Error: {error}\n\nRoot object was present, but now absent.",)}
    assert stated(disk(2, **report), disk(1, **report)) == []


@pytest.mark.parametrize("title", ["burst_limit never settles", "The burst limit changes on every plan"])
def test_the_same_attribute_within_a_few_releases_is_stated(title):
    assert stated(disk(2, title, "4.12.0"), disk(1, "Diff on burst_limit")) == [1]


def test_the_same_attribute_a_major_version_later_is_only_hinted():
    found = index_of(disk(1, "Diff on burst_limit", "3.10.0")).duplicates(disk(2, "Diff on burst_limit"))
    assert (found.stated, numbers(found.hinted)) == ((), [1])


def test_an_attribute_that_many_issues_name_is_not_stated():
    pair = disk(2, "burst_limit never settles"), disk(1, "Diff on burst_limit")
    assert stated(*pair, *crowd(80, "About burst_limit")) == []


def test_the_same_symptoms_count_on_a_quiet_resource_only():
    pair = disk(2, "Stuck", prose=SYMPTOMS), disk(1, "No end", prose=SYMPTOMS)
    assert stated(*pair) == [1]
    found = index_of(pair[1], *crowd(40)).duplicates(pair[0])
    assert (found.stated, numbers(found.hinted)) == ((), [1])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param({"errors": ZONE}, {"errors": TIER}, id="errors"),
        pytest.param({"title": "About burst_limit"}, {"title": "About zone_name"}, id="attributes"),
        pytest.param({"kind": "feature"}, {}, id="kinds"),
        pytest.param({"crash": crash("a")}, {}, id="one crashed"),
        pytest.param({"data_sources": ("cloud_disk",)}, {}, id="a data source"),
        pytest.param({"version": "4.30.0"}, {}, id="releases"),
        pytest.param({"version": None}, {}, id="no release"),
    ],
)
def test_reports_that_differ_in_something_specific_are_not_stated(first, second):
    assert stated(disk(2, prose=SYMPTOMS, **second), disk(1, prose=SYMPTOMS, **first)) == []


def test_a_resource_and_release_alone_are_not_shown():
    found = index_of(disk(1, "Tags are dropped on import")).duplicates(disk(2, "Resizing takes the machine down"))
    assert (found.stated, found.hinted, found.ranked) == ((), (), (1,))


def test_text_alone_hints_at_three_and_ranks_ten():
    index = index_of(*(known(number, SYMPTOMS) for number in range(1, 10)), known(10, "hangs"), known(11, "destroy"))
    found = index.duplicates(known(20, SYMPTOMS))
    assert (found.stated, len(found.hinted), len(found.ranked)) == ((), 3, 10)


def test_different_things_going_wrong_with_one_attribute_are_not_stated():
    assert stated(disk(2, "burst_limit forces replacement"), disk(1, "Validation of burst_limit is too strict")) == []


def test_crashes_without_a_trace_are_not_stated():
    report = {"prose": SYMPTOMS, "needs": ("panic_output",)}
    assert stated(disk(2, **report), disk(1, **report)) == []


def test_the_same_attribute_on_a_sibling_is_hinted_and_outranks_an_old_issue_on_the_resource():
    index = index_of(disk(1, "Slow to read", "2.1.0"), disk(2, "Diff on burst_limit", on="cloud_disk_set"))
    found = index.duplicates(disk(3, "Diff on burst_limit"))
    assert (found.stated, numbers(found.hinted), found.ranked) == ((), [2], (2, 1))


@pytest.mark.parametrize(("days", "expected"), [(10, [1]), (700, [])])
def test_dates_count_where_versions_are_missing_or_stand_still(days, expected):
    start = datetime(2024, 1, 1, tzinfo=UTC)
    for version in (None, "3.0.1"):
        first = disk(1, version=version, prose=SYMPTOMS, issue={"created_at": start})
        second = disk(2, version=version, prose=SYMPTOMS, issue={"created_at": start + timedelta(days=days)})
        assert stated(second, first) == expected
