import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.known import crash, index_of, known, numbers, stated


def marked(number, duplicate_of=None, rejects=(), **more):
    return known(number, issue={"duplicate_of": duplicate_of}, said={"not_duplicates": rejects}, **more)


def test_a_match_is_the_end_of_its_chain():
    index = index_of(marked(1, 2, crash=crash("a")), marked(2, 9), marked(9))
    [match] = index.duplicates(known(3, crash=crash("a")), below=3).stated
    assert (match.number, match.same_crash, match.confirmed) == (9, True, False)


def test_a_canonical_issue_with_another_trace_is_not_the_same_crash():
    index = index_of(marked(1, crash=crash("b")), marked(2, 1, crash=crash("a")))
    [match] = index.duplicates(known(3, crash=crash("a"))).stated
    assert (match.number, match.same_crash) == (1, False)


def test_a_loop_ends_at_its_oldest_issue_from_anywhere():
    index = index_of(marked(1, 7), marked(7, 5), marked(5, 6), marked(6, 7))
    assert {index.canonical(number) for number in (1, 5, 6, 7)} == {5}


def test_a_chain_stops_short_of_a_deleted_issue():
    index = index_of(marked(3, 2), marked(2, 1), marked(1))
    index.remove(1)
    assert index.canonical(3) == 2


def test_a_maintainers_mark_is_confirmed_and_a_command_outranks_github():
    report = known(4, issue={"duplicate_of": 1}, said={"duplicate_of": 2})
    [match] = index_of(marked(1), marked(2, 3), marked(3)).duplicates(report).stated
    assert (match.number, match.confirmed) == (3, True)


def test_the_marked_issue_comes_before_an_older_report():
    assert stated(marked(3, 2, crash=crash("a")), marked(1, crash=crash("a")), marked(2, crash=crash("a"))) == [2, 1]


def test_an_issue_is_no_duplicate_of_its_own_duplicates():
    report = marked(2, crash=crash("a"))
    assert stated(report, marked(1, 2, crash=crash("a")), report) == []


def test_rejecting_the_marked_issue_undoes_the_mark():
    report = marked(2, 1, rejects=(1,))
    assert stated(report, marked(1), report) == []
    assert index_of(marked(1), report).canonical(2) == 2


@pytest.mark.parametrize(
    ("rejects", "others"),
    [
        pytest.param((1,), [marked(1, crash=crash("a"))], id="by this one"),
        pytest.param((), [marked(1, rejects=(9,), crash=crash("a"))], id="by the other"),
        pytest.param((1,), [marked(1), marked(2, 1, crash=crash("a"))], id="its canonical issue"),
        pytest.param((2,), [marked(1, crash=crash("a")), marked(2, 1)], id="one of its duplicates"),
        pytest.param((), [marked(1, crash=crash("a")), marked(2, 9, rejects=(1,))], id="by a duplicate of this one"),
    ],
)
def test_a_rejected_pair_is_never_suggested(rejects, others):
    report = marked(9, rejects=rejects, crash=crash("a"))
    found = index_of(*others, report).duplicates(report)
    assert (found.stated, found.hinted, found.ranked) == ((), (), ())


SOME = st.integers(1, 6)


@settings(max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.none() | SOME, st.lists(SOME, max_size=1)), min_size=5, max_size=5))
def test_no_marks_link_an_issue_to_itself_or_to_one_it_rejected(marks):
    issues = [marked(n, mark, tuple(rejects), crash=crash("a")) for n, (mark, rejects) in enumerate(marks, 1)]
    index = index_of(*issues)
    for issue in issues:
        found = index.duplicates(issue)
        shown = {*numbers(found.stated + found.hinted), *found.ranked}
        assert shown.isdisjoint({issue.number, *issue.corrections.not_duplicates})
        assert index.canonical(index.canonical(issue.number)) == index.canonical(issue.number)
