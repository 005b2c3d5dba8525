from datetime import UTC, datetime

import msgspec
import pytest

from rules.duplicates.known import KnownIssue
from rules.duplicates.matches import Duplicates
from tests.support.known import crash, index_of, known


def test_an_issue_is_searchable_as_soon_as_it_is_added():
    index = index_of(known(1, "Login loops"))
    assert index.duplicates(known(None, "Snapshots vanish")).ranked == ()
    index.add(known(2, "A snapshot vanished"))
    assert index.duplicates(known(None, "Snapshots vanish")).ranked == (2,)


@pytest.mark.parametrize("searched_between", [False, True])
def test_a_new_version_replaces_the_old(searched_between):
    old = known(1, "Snapshots vanish", crash=crash("a"))
    index = index_of(old)
    if searched_between:
        assert index.duplicates(known(2, "Snapshots vanish")).ranked == (1,)
    index.add(known(1, "Login loops"))
    assert index.duplicates(known(2, "Snapshots vanish", crash=crash("a"))) == Duplicates()
    assert index.duplicates(known(2, "Login loops")).ranked == (1,)


def test_a_removed_issue_is_gone():
    index = index_of(known(1, "Snapshots vanish", crash=crash("a")))
    index.remove(1)
    index.remove(7)
    assert index.get(1) is None
    assert index.duplicates(known(2, "Snapshots vanish", crash=crash("a"))) == Duplicates()


def test_an_issue_never_finds_itself():
    issue = known(1, "Snapshots vanish", crash=crash("a"))
    assert index_of(issue).duplicates(issue) == Duplicates()


def test_later_issues_do_not_crowd_out_earlier_ones():
    later = [known(number, "Snapshots vanish overnight") for number in range(3, 100)]
    index = index_of(known(1, "Snapshots are slow"), *later)
    assert index.duplicates(known(2, "Snapshots vanish overnight"), below=2).ranked == (1,)


def test_same_crash_lists_every_other_report():
    issues = [known(1, other_crashes=(crash("a"),)), known(2, crash=crash("a")), known(3, crash=crash("a", "b"))]
    index = index_of(*issues, known(4, crash=crash("c")))
    assert index.same_crash(issues[1]) == [1, 3]
    assert index.same_crash(issues[0]) == [2, 3]


def test_an_unfiled_report_cannot_be_added():
    with pytest.raises(ValueError, match="never filed"):
        index_of(known(None))


@pytest.mark.parametrize("title", ["", "words:* AND (number:[0 TO 9]", "磁盘 💥"])
def test_a_title_is_never_query_syntax(title):
    assert index_of(known(1, "Login loops")).duplicates(known(2, title)) == Duplicates()


def test_a_known_issue_survives_json():
    created = {"created_at": datetime(2025, 1, 2, tzinfo=UTC)}
    issue = known(1, "Diff on burst_limit", on="cloud_disk", crash=crash("a"), issue=created, said={"fixed_in": "1.0"})
    assert msgspec.json.decode(msgspec.json.encode(issue), type=KnownIssue) == issue
