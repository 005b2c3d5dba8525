import random
from datetime import UTC, datetime

import msgspec
import pytest

from bot.triage.search import text
from rules.duplicates.known import KnownIssue
from rules.duplicates.matches import Duplicates
from tests.support.known import crash, index_of, known, numbers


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


ZONE = ('Error: creating Disk "a": Code="ZoneMismatch" Message="The snapshot lies in another zone"',)
WORDS = "snapshot zone burst tier attach resize quota image clone backup mount label region encrypt".split()  # noqa: SIM905


def tracker(count, start=1):
    chance = random.Random(start)
    return [
        known(
            number,
            " ".join(chance.sample(WORDS, 3)),
            on=chance.choice(["cloud_disk", "cloud_vm"]),
            version="4.10.0",
            prose=" ".join(chance.choices(WORDS, k=8)),
            errors=ZONE if number % 4 == 0 else (),
        )
        for number in range(start, start + count)
    ]


@pytest.mark.parametrize("most_recent", [0, 200, 10**6])
def test_the_answer_depends_only_on_the_earlier_issues(monkeypatch, most_recent):
    monkeypatch.setattr(text, "MAX_RECENT", most_recent)
    issues = tracker(40)
    on_arrival = [index_of(*issues[:count]).duplicates(issue) for count, issue in enumerate(issues)]
    assert any(found.stated for found in on_arrival)

    # Another replica met them in another order, with earlier texts, later issues and deleted ones.
    index = index_of()
    outdated = [msgspec.structs.replace(each, number=each.number - 500) for each in tracker(50, start=501)]
    for each in (*outdated, *tracker(300, start=51), *reversed(issues)):
        index.add(each)
        index.duplicates(issues[0])
    for number in range(41, 51):
        index.remove(number)
    assert [index.duplicates(issue, below=issue.number) for issue in issues] == on_arrival


def test_a_deleted_issue_leaves_the_counts():
    issues, gone = tracker(20, start=100), [known(number, "snapshot zone burst") for number in range(1, 60)]
    index = index_of(*gone, *issues)
    index.duplicates(issues[0])
    for each in gone:
        index.remove(each.number)
    report = known(200, "snapshot zone tier attach")
    assert index.duplicates(report) == index_of(*issues).duplicates(report)


def test_of_equal_issues_the_oldest_come_first():
    index = index_of(*(known(number, "Snapshots vanish") for number in range(99, 0, -1)))
    assert index.duplicates(known(100, "Vanishing snapshots")).ranked == tuple(range(1, 11))


def test_code_and_output_are_searched_with_identifiers_split_and_whole():
    def pasted(number, code):
        return known(number, "", issue={"body": f"```\n{code}\n```"})

    index = index_of(pasted(1, "burst limit zone"), pasted(2, "burstLimit zone"), pasted(3, "zone"))
    assert index.duplicates(pasted(4, "burst_limit = 1")).ranked == (2, 1)


def test_a_templates_own_words_tie_nothing_together():
    form = "### Community Note\n\nVote with a reaction.\n\n### Steps to Reproduce\n\n_No response_\n"
    index = index_of(known(1, "Login loops", issue={"body": form}))
    assert index.duplicates(known(2, "Snapshots vanish", issue={"body": form})).ranked == ()


def test_a_long_log_does_not_drown_the_title():
    def logged(number, title, frames):
        return known(number, title, issue={"body": "```\n" + "\n".join(f"frame{each}" for each in frames) + "\n```"})

    index = index_of(logged(1, "Login loops", range(40, 200)), logged(2, "Snapshots vanish", range(300, 460)))
    assert index.duplicates(logged(3, "Snapshots vanish", range(-80, 80))).ranked == (2, 1)


def test_of_two_like_issues_the_nearer_in_time_comes_first():
    index = index_of(known(1, "Snapshots vanish", version="3.1.0"), known(2, "Snapshots vanish", version="4.1.0"))
    assert index.duplicates(known(3, "Snapshots are slow", version="4.2.0")).ranked == (2, 1)


def test_what_is_stored_holds_none_of_the_pasted_text():
    error = 'Error: expected tier to be one of ["a"], got swordfish'
    issue = known(
        1, on="cloud_disk", prose="It refuses sk_live_opensesame", errors=(error, "Error: bad token swordfish sent")
    )
    stored = msgspec.json.encode(issue)
    assert issue.asks and issue.causes and issue.attributes
    assert b"swordfish" not in stored and b"opensesam" not in stored


def test_an_issue_stored_by_version_0_1_stays_searchable():
    stored = b"""{"number":1,"title":"FailedWork","kind":"bug","provider_version":"4.10.0","subjects":["cloud_disk"],
        "causes":["anoth lie mismatch snapshot zone"],"likely_fix":{"commit":"a","release":"4.11.0"},
        "title_words":"troubl","text_words":"troubl detach hang forev"}"""
    index = index_of(msgspec.json.decode(stored, type=KnownIssue))
    assert index.duplicates(known(2, "Detaching hangs")).ranked == (1,)
    assert numbers(index.duplicates(known(2, on="cloud_disk", version="4.10.0", errors=ZONE)).stated) == [1]


def test_a_number_beyond_githubs_is_found_by_its_clues():
    index = index_of(known(2**40, "Snapshots vanish", crash=crash("a")), known(1, "Snapshots vanish"))
    assert index.duplicates(known(2**41, "Snapshots vanish", crash=crash("a")), below=2**41).ranked == (2**40, 1)


def test_nearness_in_time_outweighs_a_little_wording_but_not_much():
    def first(near_title):
        index = index_of(known(1, "zone burst tier", version="2.1.0"), known(2, near_title, version="4.2.0"))
        return index.duplicates(known(3, "zone burst tier", version="4.2.0")).ranked[0]

    assert (first("zone burst tier quota"), first("zone quota")) == (2, 1)


def test_a_shared_resource_outweighs_a_little_wording_but_not_much():
    def first(title):
        index = index_of(known(1, "Unrelated", on="cloud_disk"), known(2, title, on="cloud_vm"))
        return index.duplicates(known(3, "alpha beta gamma delta omega sigma kappa theta", on="cloud_disk")).ranked[0]

    assert (first("alpha beta gamma plum pear fig lime kiwi"), first("alpha beta gamma delta plum pear fig")) == (1, 2)


def test_words_in_a_row_count_for_more_than_the_same_words_apart():
    index = index_of(known(1, "tier zone burst clone"), known(2, "zone tier clone burst"), known(3, "zone tier quota"))
    assert index.duplicates(known(4, "zone tier clone burst")).ranked == (2, 1, 3)


def test_the_newest_issues_on_the_resource_are_ranked_without_a_word_in_common():
    index = index_of(*(known(number, "FailedWork", on="cloud_disk") for number in range(1, 40)))
    report = msgspec.structs.replace(known(40, "Snapshots vanish"), subjects=("cloud_disk",))
    assert index.duplicates(report).ranked == tuple(range(25, 35))


def test_a_search_reads_the_rarest_terms_first(monkeypatch):
    index = index_of(*(known(number, "zone") for number in range(1, 9)), known(9, "burst"))
    assert len(index.duplicates(known(10, "zone burst")).ranked) == 9
    monkeypatch.setattr(text, "MAX_POSTINGS", 5)
    assert index.duplicates(known(10, "zone burst")).ranked == (9,)
