import tracemalloc

import pytest

from bot.triage.search.text import TextIndex
from rules.duplicates.terms import weighted_terms
from tests.support.known import known

DISK = weighted_terms("disk")
LONG = weighted_terms(" ".join(f"word{each}x" for each in range(50)))


def index_of(count, terms):
    index = TextIndex()
    for number in range(1, count + 1):
        index.add(number, terms)
    return index


def bytes_to_search(index):
    tracemalloc.start()
    try:
        index.similar(DISK, None, 1, ())
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_on_a_new_tracker_a_shared_word_counts_nearly_as_much_as_an_unseen_one():
    [score] = index_of(1, DISK).similar(weighted_terms("disk", prose="zone"), None, 1, ()).values()
    assert score == pytest.approx(0.62, abs=0.03)


@pytest.mark.parametrize(("count", "expected"), [(10_000, [1]), (40_000, [])])
def test_a_term_that_too_many_issues_have_is_not_read(count, expected):
    assert list(index_of(count, DISK).similar(DISK, None, 1, ())) == expected


@pytest.mark.parametrize(("count", "share"), [(100, False), (200, True)])
def test_a_word_is_common_above_a_share_of_the_issues(count, share):
    index = index_of(3_000, weighted_terms("zone"))
    for number in range(1, count + 1):
        index.add(number, DISK)
    assert bool(index.common(["disk"], None)) == share


@pytest.mark.parametrize(("count", "expected"), [(8, set()), (12, {"disk"})])
def test_no_word_is_common_among_a_few_issues(count, expected):
    assert index_of(count, DISK).common(["disk"], None) == expected


def test_loading_takes_little_more_memory_than_the_index():
    assert bytes_to_search(index_of(10_000, LONG)) < 2 * (10_000 * 2 * len(LONG))


def test_a_new_issue_does_not_copy_the_index():
    index = index_of(2_000, LONG)
    index.similar(DISK, None, 1, ())
    index.add(2_001, LONG)
    assert bytes_to_search(index) < 100_000


def test_only_the_start_of_a_body_is_indexed():
    def is_indexed(padding):
        return (
            known(1, issue={"body": "z\n" * (padding // 2) + "snapshot"}).terms != known(1, issue={"body": "z"}).terms
        )

    assert (is_indexed(6_000), is_indexed(24_000)) == (True, False)
