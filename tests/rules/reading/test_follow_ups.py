from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from rules.issue import Case, Comment, Issue
from rules.reading.reader import read_report
from rules.releases import Release, Releases
from tests.support.reports import ACME, PANIC, TRACE, form, read

ERROR = "Error: creating Disk: the snapshot lies in another zone"
REPORT = form(terraform="1.5.7", provider="3.19.0", resources="acme_disk", output=ERROR)
LATER_TRACE = TRACE.replace("3.20.0", "3.21.0").replace("1443", "1460")


def heard(text, body=REPORT, author="reporter"):
    return [(each.outcome, each.version, each.upgraded) for each in read(body, comments=[(author, text)]).follow_ups]


@pytest.mark.parametrize(
    ("text", "version", "upgraded"),
    [
        ("upgraded to 3.21, same error", "3.21.0", True),
        ("Still happening on v3.21.0", "3.21.0", False),
        ("I bumped the provider from 3.19.0 to 3.21.0. Unfortunately it still crashes.", "3.21.0", True),
        ("Just tested `4.0.1` and the problem persists.", "4.0.1", False),
        ("This is not fixed in 3.21.0, please reopen", "3.21.0", False),
        ("Upgrading didnt help", None, True),
        ("No luck with the new release :(", None, True),
        ("I can reproduce this with provider 4.0.1 as well", "4.0.1", False),
        ("We're still seeing this issue.", None, False),
        ("Thanks for the quick reply! Sadly 3.21.0 doesn’t work either.", "3.21.0", False),
        ("Works on 3.18.0, but 3.21.0 still fails.", "3.21.0", False),
        ("I thought it was fixed, but the error is back in 4.0.1", "4.0.1", False),
        ("Same result on 3.21.0, any ideas?", "3.21.0", False),
        ("Terraform 1.9.2 with acme 3.21.0: exactly the same behaviour", "3.21.0", False),
        ("> Please upgrade to 3.20.0\n\nDid that, went to 3.21.0 even. It still fails.", "3.21.0", False),
        ("Sorry, I am actually on 3.21.0", "3.21.0", False),
        ("3.21.0", "3.21.0", False),
        (f"With 3.21.0 I get this:\n```\n{ERROR}\n```", "3.21.0", False),
        (
            "Still broken:\n```\nTerraform v1.9.2\n+ provider registry.terraform.io/example/acme v4.0.1\n```",
            "4.0.1",
            False,
        ),
        ("Still an issue in 3.20.0. I'll try 3.21.0 next week.", "3.20.0", False),
        ("It is fixed for the resource, but the data source still panics on 3.21.0", "3.21.0", False),
        ("**Still not working** with provider 4.1.0", "4.1.0", False),
    ],
)
def test_it_still_happens(text, version, upgraded):
    assert heard(text) == [("still_happens", version, upgraded)]


@pytest.mark.parametrize(
    ("text", "version", "upgraded"),
    [
        ("Upgrading to 3.21.0 fixed it, thanks!", "3.21.0", True),
        ("Confirmed, works on v3.21.0", "3.21.0", False),
        ("I can confirm that this is resolved in 4.0.1.", "4.0.1", False),
        ("Works now. Thank you", None, False),
        ("After the upgrade I no longer get the same error.", None, True),
        ("The crash is gone with 3.21", "3.21.0", False),
        ("Can't reproduce anymore on the latest version", None, True),
        ("Updated the provider and everything applies without errors 🎉", None, True),
        ("3.20.0 still fails, 3.21.0 is fine", "3.21.0", False),
        ("It still failed at first; turns out my lock file was stale. It works now.", None, False),
        ("That did the trick, feel free to close", None, False),
        ("~~Still broken on 3.21.0~~ Never mind, it works on 3.21.0.", "3.21.0", False),
        ("It doesn't crash with 4.0.1", "4.0.1", False),
    ],
)
def test_it_is_solved(text, version, upgraded):
    assert heard(text) == [("solved", version, upgraded)]


@pytest.mark.parametrize(
    "text",
    [
        "I'll try 3.21",
        "Thanks, will upgrade to 3.21.0 and let you know if it still happens.",
        "Is this fixed in 3.21.0?",
        "Does it still happen for anyone on 4.0.1?",
        "Hopefully 3.21.0 fixes it",
        "This should be fixed in 3.21.0",
        "Not sure whether it still crashes on the latest version.",
        "I can't confirm that it works on 3.21.0 yet.",
        "I haven't tried 3.21.0 yet.",
        "We cannot upgrade right now, so we still have this problem.",
        "We are still on the old version and it still fails.",
        "> Still happens on 3.21.0\n\nInteresting, thanks for checking.",
        "Thanks.\n\nOn Mon, 3 Jun 2024, someone wrote:\nUpgraded to 3.21.0, same error",
        'The bot wrote "tell us if it still happens on 3.21.0".',
        "A colleague says that it still fails on 3.21.0.",
        "According to the changelog this is fixed in 3.21.0.",
        "Still waiting for a review.",
        "Any update on this?",
        "Downgrading to 3.18.0 fixed it.",
        "It works on 3.18.0.",
        "Pinning 3.18.0 removed the error. Then I lowered the size and got an error about zones.",
        "The workaround works now, thanks.",
        "I solved it by removing the tags block.",
        "It works fine in the portal.",
        "It works now if I leave out the zone.",
        "I upgraded Terraform to 1.9.2, same error.",
        "Tried your suggestion of a smaller disk, same error.",
        "On 3.21.0 I get a different error.",
        "3.21.0 fixed the crash, but now there is another problem.",
        "This looks like the same issue as #123",
        "Fixed by #456",
        "Upgraded to 3.21.0, thanks for the pointer.",
        "Here is my configuration:\n```hcl\n# still fails on 3.21.0\nsize = 1\n```",
        "Version 3.21.0 has just been released.",
        "Please fix this, it would be great to have it working in 4.0.1",
        "Removing the zone fixes the problem.",
        "I think this is fixed in 3.21.0",
        f"{'The design has several parts. ' * 10}Then the same problem arises for snapshots.",
        "The old disks still work.",
        "3.18.0",
    ],
)
def test_it_changes_nothing(text):
    assert heard(text) == []


def test_a_command_is_no_answer_and_hides_none():
    assert heard("/fixed 3.21.0") == heard("/query is:open still happens") == []
    assert heard("/triage\nStill happening on v3.21.0") == [("still_happens", "3.21.0", False)]


def test_the_same_crash_on_a_later_release_needs_no_words():
    report = read(TRACE, comments=[("reporter", LATER_TRACE)])
    assert [(each.outcome, each.version) for each in report.follow_ups] == [("still_happens", "3.21.0")]
    assert (report.certain_version, report.crash.site.line) == ("3.20.0", 1443)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        pytest.param(TRACE, f"It still crashes:\n{LATER_TRACE.replace('flattenDisk', 'readZone')}", id="another crash"),
        pytest.param(TRACE, "> " + LATER_TRACE.replace("\n", "\n> "), id="quoted"),
        pytest.param(TRACE, f"Here it is in full:\n{PANIC}", id="no version"),
        pytest.param(REPORT, f"Here is the trace:\n{TRACE}", id="the first trace"),
    ],
)
def test_a_trace_that_changes_nothing(body, text):
    assert heard(text, body) == []


def test_other_peoples_words_are_kept_apart_and_bots_are_not_heard():
    comments = [("other", "Same here on 3.21.0"), ("triage[bot]", "It still happens on 4.0.1")]
    assert [(each.by_reporter, each.version) for each in read(REPORT, comments=comments).follow_ups] == [
        (False, "3.21.0")
    ]


@pytest.mark.parametrize(("advice", "count"), [("Could you try the new release?", 1), ("Try it without the tags.", 0)])
def test_a_bare_answer_is_about_the_advice_before_it(advice, count):
    assert len(read(REPORT, comments=[("maintainer", advice), ("reporter", "It still fails.")]).follow_ups) == count


def test_latest_is_the_newest_stable_release_on_that_day():
    months = enumerate(["3.19.0", "3.20.0", "4.0.0-rc1", "4.0.0"], 1)
    releases = Releases(Release(each, each, each, datetime(2024, month, 1, tzinfo=UTC)) for month, each in months)
    comment = Comment(author="a", body="Still fails on latest", created_at=datetime(2024, 3, 9, tzinfo=UTC))
    case = Case(Issue(number=1, title="Off", body=REPORT, author="a", comments=(comment,)))
    [found] = read_report(case, replace(ACME, releases=releases)).follow_ups
    assert (found.version, found.at) == ("3.20.0", comment.created_at)


@pytest.mark.parametrize(
    "text", ["Upgraded to 3.21.0, thanks", "Provider 3.21.0 fixed it", "I will try provider 3.21.0"]
)
def test_a_release_that_cured_it_or_is_yet_to_be_tried_is_not_the_reports_version(text):
    assert read("It fails.", comments=[("reporter", text)]).provider_version is None
