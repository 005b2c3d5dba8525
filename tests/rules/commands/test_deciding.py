import pytest
from msgspec.structs import replace

from rules.actions.actions import AddLabels, Reopen
from rules.commands.arguments import number_in
from rules.commands.command import Context, Outcome, Target
from rules.commands.deciding import decide
from rules.commands.duplicates import MAX_CHAIN
from rules.commands.lines import commands_in
from rules.commands.querying import MAX_ROWS
from rules.commands.replies import reply
from rules.comment.links import RepositoryPages
from rules.issue import Corrections, Issue
from rules.label import Conventions
from rules.provider.provider import Provider
from rules.queries.catalog import Answer
from rules.queries.listing import Listing

PAGES = RepositoryPages("https://github.com", "acme/terraform-provider-cloud")
LABELS = ("bug", "crash", "good first issue", "good", "needs: a, b", "service/key-vault")
LISTINGS = [Listing(number=n, title="@mona see #7 | x", is_open=True) for n in range(100, 140)]
CONTEXT = Context(
    issue=Issue(number=5, title="A crash"),
    corrections=Corrections(),
    provider=Provider(repository=PAGES.repository, name="cloud", prefix="cloud_"),
    conventions=Conventions(existing=LABELS),
    pages=PAGES,
    is_triager=True,
    triage=lambda: pytest.fail("no triage is needed"),
    answer=lambda _: Answer(LISTINGS),
)


def outcome(text, **changes):
    [line] = commands_in(text)
    return decide(line, replace(CONTEXT, **changes))


def issues(*numbers):
    return tuple(Target(number=number, kind="issue", id=number) for number in numbers)


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        *((typed, 12) for typed in ("#12", "12", "of #12.", "`#12`", "GH-12", "by PR #12")),
        ("Acme/terraform-provider-cloud#12", 12),
        ("https://github.com/acme/terraform-provider-cloud/issues/12#issuecomment-3", 12),
        ("https://github.com/acme/terraform-provider-cloud/pull/12/files", 12),
        ("https://github.com/acme/terraform-provider-cloud2/issues/12", None),
        *((typed, None) for typed in ("other/repository#12", "#12 #13", "#0", "#" + "9" * 30, "4.17.0", "")),
    ],
)
def test_numbers(typed, number):
    assert number_in(typed, PAGES) == number


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("BUG", ("bug",)),
        ("bug crash", ("bug", "crash")),
        ("bug,crash,", ("bug", "crash")),
        ("good first issue", ("good first issue",)),
        ('bug "good first issue"', ("bug", "good first issue")),
        ("`bug`, “good first issue”", ("bug", "good first issue")),
        ("needs: a, b", ("needs: a, b",)),
    ],
)
def test_label_names(typed, names):
    assert outcome(f"/label {typed}").actions == (AddLabels(names),)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("/label", "Name a label"),
        ("/label bug carsh", "no label `carsh`. Did you mean `crash`?"),
        ("/label good frist issue", "Did you mean `good first issue`?"),
        ("/label keyvault", "Did you mean `service/key-vault`?"),
        ("/remove-label bug", "This issue has no label `bug`"),
        ("/service", "Name a service"),
        ("/service bug", "no label for the service `bug`"),
        ("/service auto", "No service was set"),
        ("/version ~> 4.0", "exact version"),
        ("/version 4.0.0", "cannot be checked"),
        ("/duplicate", "Name one issue"),
        ("/query", "Give a query"),
    ],
)
def test_a_mistake_names_its_cause_and_does_nothing(text, advice):
    mistake = outcome(text)
    assert (mistake.result, mistake.actions, mistake.corrections) == ("mistake", (), None)
    assert advice in mistake.reply


def test_a_loop_among_other_issues_is_refused():
    assert "never end" in outcome("/duplicate #1", targets=issues(*[1, 2] * MAX_CHAIN)).reply


def test_rejecting_another_issue_leaves_a_duplicate_closed():
    closed = replace(CONTEXT.issue, state="closed", state_reason="duplicate", duplicate_of=1)
    assert outcome("/not-duplicate #2", issue=closed, targets=issues(2)).actions == ()
    through_its_duplicate = outcome("/not-duplicate #2", issue=closed, targets=issues(2, 1))
    assert through_its_duplicate.actions == (Reopen(),)
    assert through_its_duplicate.corrections.not_duplicates == (1, 2)


def test_a_querys_table_is_short_and_leaves_no_backlinks():
    answer = outcome("/query is:open").reply
    assert answer.count(f"(https://redirect.github.com/{PAGES.repository}/issues/") == MAX_ROWS
    assert not any(text in answer for text in ("@mona", "#7", "//github.com"))
    elsewhere = outcome("/query is:open", pages=replace(PAGES, web_url="https://git.example.com")).reply
    assert "| 100 |" in elsewhere
    assert "http" not in elsewhere


def test_a_reply_cannot_be_made_to_mention_or_command():
    [line] = commands_in("/label ` @mona `` /triage off")
    body = reply("reply 1 1", [(line, decide(line, CONTEXT))], CONTEXT.issue).body
    assert not any("@mona" in outside_code for outside_code in body.split("`")[::2])
    assert commands_in(body.partition("\n")[2]) == []


def test_a_reply_stays_within_githubs_limit_and_keeps_every_short_answer():
    lines = commands_in("/triage explain\n/query is:open\n/label nope")
    long = Outcome(reply="| a row of a table |\n" * 5000)
    body = reply(
        "reply 1 1", list(zip(lines, (long, long, decide(lines[2], CONTEXT)), strict=True)), CONTEXT.issue
    ).body
    assert 60_000 < len(body) <= 65_536
    assert body.count("| a row of a table |\n\n*The rest is left out") == 2
    assert "`/label nope` did not work. This repository has no label" in body
