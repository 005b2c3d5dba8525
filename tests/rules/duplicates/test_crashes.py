import pytest

from rules.duplicates.selection import MAX_STATED
from rules.issue import Pull
from tests.support.known import crash, index_of, known, numbers, stated

MERGED = {"state": "closed", "closing_pulls": (Pull(number=90, state="merged"),)}


def test_one_shared_key_is_the_same_crash_whatever_the_text_and_function():
    earlier = known(1, "Apply dies", crash=crash("a", "b", function="disk.oldName"))
    [match] = index_of(earlier).duplicates(known(2, "Plugin did not respond", crash=crash("b", "c"))).stated
    assert (match.number, match.same_crash, match.status) == (1, True, "open")


def test_another_statement_of_the_function_is_not_shown_though_the_text_is_the_same():
    text = {"title": "Crash on disk_size", "on": "cloud_disk", "version": "4.1.0", "prose": "Growing panics at once"}
    found = index_of(known(1, crash=crash("a"), **text)).duplicates(known(2, crash=crash("b"), **text))
    assert (found.stated, found.hinted, found.ranked) == ((), (), (1,))


@pytest.mark.parametrize("earlier_keys", [(), ("a",)])
def test_without_keys_function_and_kind_only_hint(earlier_keys):
    index = index_of(known(1, crash=crash(*earlier_keys)), known(2, crash=crash(kind="index")))
    found = index.duplicates(known(3, crash=crash()))
    assert (found.stated, numbers(found.hinted)) == ((), [1])


def test_a_crash_in_a_comment_brings_neither_the_hosts_fix_nor_its_mark():
    host = known(1, other_crashes=(crash("a"),), issue={**MERGED, "duplicate_of": 2}, said={"fixed_in": "4.2.0"})
    [match] = index_of(host, known(2)).duplicates(known(3, crash=crash("a"))).stated
    assert (match.number, match.same_crash, match.status) == (1, False, "closed")
    assert (match.closing_pulls, match.corrections.fixed_in) == ((), None)


def test_a_crash_in_a_comment_does_not_make_its_host_a_duplicate():
    assert stated(known(2, other_crashes=(crash("a"),)), known(1, crash=crash("a"))) == []


def test_a_host_with_a_different_crash_is_only_hinted():
    found = index_of(known(1, crash=crash("b"), other_crashes=(crash("a"),))).duplicates(known(2, crash=crash("a")))
    assert (found.stated, numbers(found.hinted)) == ((), [1])


def test_reports_that_know_of_a_fix_are_stated_among_many():
    index = index_of(*(known(number, crash=crash("a")) for number in range(1, 100)))
    index.add(known(40, crash=crash("a"), said={"fixed_in": "4.2.0"}, issue={"duplicate_of": 1}))
    index.add(known(50, crash=crash("a"), issue=MERGED))
    found = index.duplicates(known(100, crash=crash("a")))
    assert numbers(found.stated) == [1, 40, 50]
    assert found.stated[1].corrections.fixed_in == "4.2.0"
    assert all(match.same_crash for match in found.stated)


def test_only_a_few_are_stated():
    fixed = [known(number, crash=crash("a"), issue=MERGED) for number in range(1, 30)]
    assert len(stated(known(30, crash=crash("a")), *fixed)) == MAX_STATED


def test_an_open_report_is_preferred_to_older_ones_closed_without_a_fix():
    closed = [known(number, crash=crash("a"), issue={"state": "closed"}) for number in range(1, 40)]
    later = [known(number, crash=crash("a"), issue={"state": "closed"}) for number in range(41, 90)]
    assert stated(known(99, crash=crash("a")), *closed, known(40, crash=crash("a")), *later) == [40]


@pytest.mark.parametrize(
    ("issue", "said", "status"),
    [
        ({"state": "closed", "state_reason": "completed"}, {}, "closed"),
        ({"state": "closed", "closing_pulls": (Pull(number=9, state="closed"),)}, {}, "closed"),
        (MERGED, {}, "fixed"),
        (MERGED, {"not_fixed": True}, "closed"),
        ({"state": "closed"}, {"fixed_by_pr": 9}, "fixed"),
        ({**MERGED, "state": "open"}, {}, "open"),
    ],
)
def test_closed_does_not_mean_fixed(issue, said, status):
    assert known(1, issue=issue, said=said).status == status
