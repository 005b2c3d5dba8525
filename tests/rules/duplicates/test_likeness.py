from datetime import UTC, datetime, timedelta

import pytest

from rules.issue import Pull
from rules.reading.framework_errors import FrameworkError
from tests.support.known import RELEASES, crash, index_of, known, numbers, stated

ZONE = ('Error: creating Disk "a": Code="ZoneMismatch" Message="The snapshot lies in another zone"',)
TIER = ('Error: creating Disk "a": Code="TierLocked" Message="Bursting forbids a lower tier"',)
SYMPTOMS = "Detaching hangs forever during destroy"
FIXED = {
    "state": "closed",
    "closing_pulls": (Pull(number=90, state="merged"),),
    "closed_at": RELEASES.find("4.10.0").date + timedelta(days=2),
}


def disk(number, title="Trouble", version="4.10.0", on="cloud_disk", **more):
    return known(number, title, on=on, version=version, **more)


def crowd(count, title="Unrelated", **more):
    return [disk(100 + each, title, version=f"2.{each % 100}.0", **more) for each in range(count)]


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


@pytest.mark.parametrize("version", ["3.10.0", "3.70.0"])
def test_the_same_attribute_many_releases_later_is_hinted_on_a_second_clue_only(version):
    index = index_of(disk(1, "burst_limit is lost on import", version))
    found = index.duplicates(disk(2, "Import drops burst_limit"))
    assert (found.stated, numbers(found.hinted)) == ((), [1])
    found = index.duplicates(disk(2, "Wrong burst_limit"))
    assert (found.stated, found.hinted) == ((), ())


def test_an_attribute_that_many_issues_name_is_not_stated():
    pair = disk(2, "burst_limit never settles"), disk(1, "Diff on burst_limit")
    assert stated(*pair, *crowd(80, "About burst_limit")) == []


def test_the_same_symptoms_count_on_a_quiet_resource_only():
    pair = disk(2, "Detach is stuck", prose=SYMPTOMS), disk(1, "No end to a detach", prose=SYMPTOMS)
    assert stated(*pair) == [1]
    found = index_of(pair[1], *crowd(40)).duplicates(pair[0])
    assert (found.stated, numbers(found.hinted)) == ((), [1])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param({"errors": ZONE}, {"errors": TIER}, id="errors"),
        pytest.param({"title": "Trouble: burst_limit"}, {"title": "Trouble: zone_name"}, id="attributes"),
        pytest.param({"kind": "feature"}, {}, id="kinds"),
        pytest.param({"crash": crash("a")}, {}, id="one crashed"),
        pytest.param({"data_sources": ("cloud_disk",)}, {}, id="a data source"),
        pytest.param({"version": "4.12.0"}, {}, id="releases"),
        pytest.param({"version": None}, {}, id="no release"),
    ],
)
def test_reports_that_differ_in_something_specific_are_not_stated(first, second):
    assert stated(disk(2, prose=SYMPTOMS, **second), disk(1, prose=SYMPTOMS, **first)) == []


def test_like_descriptions_need_a_title_word_or_a_symptom_in_common():
    prose = "The volume is mounted under the wrong letter"
    assert stated(disk(2, "Odd mount", prose=prose), disk(1, "Wrong mount", prose=prose)) == [1]
    assert stated(disk(2, "Odd mount", prose=prose), disk(1, "Trouble", prose=prose)) == []


def test_a_resource_and_release_alone_are_not_shown():
    found = index_of(disk(1, "Tags are dropped on import")).duplicates(disk(2, "Resizing takes the machine down"))
    assert (found.stated, found.hinted, found.ranked) == ((), (), (1,))


def test_text_alone_ranks_ten_and_shows_none():
    found = index_of(*(known(number, SYMPTOMS) for number in range(1, 12))).duplicates(known(20, f"{SYMPTOMS} again!"))
    assert (found.stated, found.hinted, len(found.ranked)) == ((), (), 10)


def test_the_same_title_without_a_resource_hints_at_three():
    index = index_of(*(known(number, SYMPTOMS, version="4.1.0") for number in range(1, 6)))
    found = index.duplicates(known(20, SYMPTOMS, version="4.2.0"))
    assert (found.stated, len(found.hinted)) == ((), 3)


@pytest.mark.parametrize(("title", "expected"), [(SYMPTOMS, [1]), ("Creation fails with a bad request", [])])
def test_the_same_title_is_stated_if_it_is_specific(title, expected):
    assert stated(disk(2, f"cloud_disk: {title}", "4.20.0"), disk(1, title), *crowd(40)) == expected


@pytest.mark.parametrize(("version", "expected"), [("4.10.0", [1]), ("4.11.0", [])])
def test_a_report_on_a_release_from_after_the_others_fix_is_another_bug(version, expected):
    assert stated(disk(2, version=version, errors=ZONE), disk(1, errors=ZONE, issue=FIXED)) == expected


@pytest.mark.parametrize(("version", "expected"), [("4.40.0", [1]), ("4.45.0", [])])
def test_the_same_error_is_stated_only_while_it_is_no_coincidence(version, expected):
    assert stated(disk(2, "Cannot restore", version, errors=ZONE), disk(1, errors=ZONE)) == expected


def test_a_services_name_for_an_attribute_is_that_attribute():
    assert stated(disk(2, "BurstLimitSize is refused", "4.20.0"), disk(1, "Wrong burst_limit_size")) == [1]


@pytest.mark.parametrize(
    ("on", "version", "expected"),
    [("cloud_windows_data_disk", "4.12.0", [1]), ("cloud_windows_data_disk", "4.15.0", []), ("cloud_vm", "4.10.0", [])],
)
def test_the_same_attribute_of_a_sibling_is_stated_at_about_the_same_release(on, version, expected):
    first = disk(1, "Diff on burst_limit", on="cloud_linux_data_disk")
    assert stated(disk(2, "Diff on burst_limit", version, on=on), first) == expected


def framework_error(number, path="size", change="null to empty", resource="cloud_disk", **more):
    error = FrameworkError(kind="inconsistent result", resource=resource, path=(path,), change=change)
    return known(number, f"Title {number}", framework_errors=(error,), **more)


@pytest.mark.parametrize(
    ("other", "expected"),
    [({}, [1]), ({"path": "zone"}, []), ({"change": "still unknown"}, []), ({"resource": "cloud_vm"}, [])],
)
def test_a_framework_error_is_stated_by_its_fingerprint(other, expected):
    assert stated(framework_error(2, **other), framework_error(1)) == expected


@pytest.mark.parametrize(
    ("first", "version", "is_stated"),
    [
        ({}, "4.90.0", True),
        ({"state": "closed"}, "4.30.0", True),
        ({"state": "closed"}, "4.40.0", False),
        (FIXED, "4.10.0", True),
        (FIXED, "4.11.0", False),
    ],
)
def test_a_fingerprint_from_long_ago_or_from_before_a_fix_is_only_hinted(first, version, is_stated):
    found = index_of(framework_error(1, version="4.10.0", issue=first)).duplicates(framework_error(2, version=version))
    assert (numbers(found.stated), numbers(found.hinted)) == (([1], []) if is_stated else ([], [1]))


@pytest.mark.parametrize(("first", "second", "expected"), [("4.0.0", "4.2.0", [1]), ("3.99.0", "4.1.0", [])])
def test_an_attribute_is_not_stated_across_a_major_release_but_an_error_is(first, second, expected):
    assert stated(disk(2, "Diff on burst_limit", second), disk(1, "burst_limit never settles", first)) == expected
    assert stated(disk(2, version=second, errors=ZONE), disk(1, version=first, errors=ZONE)) == [1]


@pytest.mark.parametrize(("title", "expected"), [("Creating one fails", [1]), ("The wrong speed is chosen", [])])
def test_an_attribute_in_one_title_needs_both_to_fail_or_neither(title, expected):
    assert (
        stated(disk(2, title, "4.12.0", prose="I set burst_limit"), disk(1, "burst_limit gives an error")) == expected
    )


@pytest.mark.parametrize(
    ("title", "version", "expected"),
    [
        ("Detach is stuck", "4.11.0", [1]),
        ("Detach and zone_name", "4.10.0", [1]),
        ("Detach and zone_name", "4.11.0", []),
    ],
)
def test_like_wording_needs_the_same_release_when_only_one_names_an_attribute(title, version, expected):
    assert stated(disk(2, title, version, prose=SYMPTOMS), disk(1, "No end to a detach", prose=SYMPTOMS)) == expected


def test_a_failure_and_a_wrong_plan_are_different_bugs():
    assert stated(disk(2, "burst_limit shows changes"), disk(1, "Unable to create with burst_limit")) == []


def test_a_shared_block_is_no_shared_attribute():
    assert stated(disk(2, "Wrong io_policy.0.burst_limit"), disk(1, "io_policy.zone_name is lost")) == []
    block = 'resource "cloud_disk" "x" {\n io_policy {\n burst_limit = 1\n }\n}'
    assert stated(disk(2, "Wrong io_policy"), disk(1, "io_policy is lost", configuration=block)) == []


@pytest.mark.parametrize("other", [{"crash": crash("a")}, {"kind": "feature"}])
def test_a_crash_or_a_request_is_not_hinted_for_another_bug(other):
    index = index_of(disk(1, "Diff on burst_limit", prose=SYMPTOMS))
    found = index.duplicates(disk(2, "Diff on burst_limit", prose=SYMPTOMS, **other))
    assert (found.stated, found.hinted, found.ranked) == ((), (), (1,))


def test_an_old_issue_is_hinted_only_while_it_is_open():
    for state, expected in (("open", [1]), ("closed", [])):
        index = index_of(disk(1, "burst_limit is lost on import", "3.10.0", issue={"state": state}))
        assert numbers(index.duplicates(disk(2, "Import drops burst_limit")).hinted) == expected


def test_different_things_going_wrong_with_one_attribute_are_not_stated():
    assert stated(disk(2, "burst_limit forces replacement"), disk(1, "Validation of burst_limit is too strict")) == []


def test_crashes_without_a_trace_are_not_stated():
    report = {"prose": SYMPTOMS, "needs": ("panic_output",)}
    assert stated(disk(2, **report), disk(1, **report)) == []


def test_the_same_attribute_on_a_sibling_is_hinted_and_outranks_an_old_issue_on_the_resource():
    index = index_of(disk(1, "Slow to read", "2.1.0"), disk(2, "Diff on burst_limit", on="cloud_disk_set"))
    found = index.duplicates(disk(3, "Diff on burst_limit"))
    assert (found.stated, numbers(found.hinted), found.ranked) == ((), [2], (2, 1))


@pytest.mark.parametrize(("days", "expected"), [(5, [1]), (700, [])])
def test_dates_count_where_versions_are_missing_or_stand_still(days, expected):
    start = datetime(2024, 1, 1, tzinfo=UTC)
    for version in (None, "3.0.1"):
        first = disk(1, version=version, prose=SYMPTOMS, issue={"created_at": start})
        second = disk(2, version=version, prose=SYMPTOMS, issue={"created_at": start + timedelta(days=days)})
        assert stated(second, first) == expected
