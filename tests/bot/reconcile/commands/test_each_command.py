"""Every command and its undo, from the webhook to what GitHub shows."""

import pytest

from bot.store.commands import load_commands
from bot.store.repositories import all_repositories
from rules.commands.table import COMMANDS
from tests.support.commands import reactions, replies, say, verdict
from tests.support.server import FIXED_CRASH, PLAIN_BUG, PRESENT_CRASH, SAME_CRASH


@pytest.fixture
async def served(world):
    for name in ("upstream", "good first issue", "service/network", "service/storage"):
        world.repository.create_label(name)
    async with world.serve():
        yield world


async def opened(world, *examples):
    issues = []
    for example in examples:
        issues.append(world.open(example))
        await world.settle()
    return issues


async def test_triage_takes_on_an_issue_from_before_the_bot(world):
    issue = world.repository.add_old_issue(FIXED_CRASH.title, FIXED_CRASH.body)
    async with world.serve():
        await say(world, issue, "/label crash")
        assert (issue.labels, issue.bot_comments) == ({"crash"}, [])
        command = await say(world, issue, "/triage", "reporter")
    assert "service/compute" in issue.labels
    assert "fixed in v1.2.0" in verdict(issue)
    assert (reactions(command), replies(issue)) == (["+1"], [])


async def test_only_a_triager_brings_back_a_comment_that_a_maintainer_deleted(served):
    [issue] = await opened(served, FIXED_CRASH)
    issue.bot_comments[0].delete()
    await say(served, issue, "/triage", "reporter")
    assert not verdict(issue)
    await say(served, issue, "/triage")
    assert verdict(issue)


async def test_explain_and_help(served):
    [issue] = await opened(served, FIXED_CRASH)
    await say(served, issue, "/triage explain", "reporter")
    await say(served, issue, "/triage help", "reporter")
    explanation, table = replies(issue)
    assert "Verdict: `fixed`" in explanation
    assert "#57" in explanation
    assert all(f"`{command.syntax}`" in table for command in COMMANDS.values())


async def test_off_and_on(served):
    [issue] = await opened(served, PLAIN_BUG)
    await say(served, issue, "/triage off")
    issue.edit(FIXED_CRASH.body)
    await say(served, issue, "/triage")
    assert "crash" not in issue.labels
    assert "`/triage on`" in replies(issue)[0]
    await say(served, issue, "/triage on")
    assert "crash" in issue.labels


async def test_version_and_back(served):
    [issue] = await opened(served, FIXED_CRASH)
    await say(served, issue, "/version v1.1", "reporter")
    assert "Provider `1.1.0`" in verdict(issue)
    await say(served, issue, "/version 1.9.8", "reporter")
    assert "no release `1.9.8`. The newest is `1.2.0`" in replies(issue)[0]
    await say(served, issue, "/version auto", "reporter")
    assert "Provider `1.0.0`" in verdict(issue)


async def test_a_triagers_version_outranks_the_authors_until_it_is_taken_back(served):
    [issue] = await opened(served, FIXED_CRASH)
    await say(served, issue, "/version 1.1.0")
    await say(served, issue, "/version auto\n/version 110", "reporter")
    assert "Provider `1.1.0`" in verdict(issue)
    assert replies(issue)[0].count("Only a triager can change it") == 2
    await say(served, issue, "/version auto")
    await say(served, issue, "/version 1.10", "reporter")
    assert "Did you mean `1.1.0`?" in replies(issue)[1]


async def test_a_deleted_issues_commands_go_with_it(served):
    [issue] = await opened(served, PLAIN_BUG)
    await say(served, issue, "/query hunter2")
    [repository] = served.read(all_repositories)
    assert served.read(load_commands, repository.id, issue.number)
    issue.delete()
    await served.settle()
    assert not served.read(load_commands, repository.id, issue.number)


async def test_labels_by_command_are_a_persons(served):
    [issue] = await opened(served, FIXED_CRASH)
    await say(served, issue, "/label upstream, Good First Issue, crash\n/remove-label bug")
    assert {"upstream", "good first issue"} <= issue.labels
    await say(served, issue, "/triage")
    assert "bug" not in issue.labels

    issue.edit(PLAIN_BUG.body)
    await served.settle()
    assert issue.labels == {"upstream", "good first issue", "crash", "service/storage", "v/1.x"}

    await say(served, issue, "/remove-label upstream\n/label bug")
    assert issue.labels == {"bug", "good first issue", "crash", "service/storage", "v/1.x"}
    assert not replies(issue)


async def test_a_comments_mistakes_get_one_reply_and_its_other_commands_run(served):
    [issue] = await opened(served, PLAIN_BUG)
    command = await say(served, issue, "/label upstraem\n/label crash\n/triage of")
    [reply] = replies(issue)
    assert "Did you mean `upstream`?" in reply
    assert "Did you mean `/triage off`?" in reply
    assert reactions(command) == ["confused"]
    assert "crash" in issue.labels
    assert "upstraem" not in served.repository.label_names


async def test_service_and_back(served):
    [issue] = await opened(served, FIXED_CRASH)
    for text, label in [("network", "network"), ("service/storage", "storage"), ("auto", "compute")]:
        await say(served, issue, f"/service {text}")
        assert {name for name in issue.labels if name.startswith("service/")} == {f"service/{label}"}
    await say(served, issue, "/service netwrok")
    assert "Did you mean `network`?" in replies(issue)[0]


async def test_duplicate_closes_in_favour_of_the_canonical_issue_and_back(served):
    first, second, third = await opened(served, PLAIN_BUG, FIXED_CRASH, PRESENT_CRASH)
    await say(served, second, f"/duplicate #{first.number}")
    await say(served, third, f"/duplicate of #{second.number}.")
    assert [(it.state, it.state_reason, it.duplicate_of) for it in (second, third)] == [
        ("closed", "duplicate", first)
    ] * 2
    await say(served, third, "/not-duplicate")
    assert third.state == "open"
    assert f"#{first.number}" not in verdict(third)
    await say(served, third, f"/duplicate #{first.number}")
    assert third.duplicate_of is first


async def test_duplicate_changes_the_reason_of_a_closed_issue(served):
    first, second = await opened(served, PLAIN_BUG, FIXED_CRASH)
    second.close()
    await say(served, second, f"/duplicate #{first.number}")
    assert (second.state, second.duplicate_of) == ("closed", first)


async def test_duplicate_refuses_itself_a_loop_a_pull_request_and_an_unknown_number(served):
    first, second = await opened(served, PLAIN_BUG, FIXED_CRASH)
    pull = served.repository.open_issue("A change", pull_request=True)
    second.close(duplicate_of=first)
    for number in (first.number, second.number, pull.number, 999):
        await say(served, first, f"/duplicate #{number}")
    causes = ["own number", "duplicate of this one", "is a pull request", "no issue 999"]
    assert all(cause in reply for cause, reply in zip(causes, replies(first), strict=True))
    assert first.state == "open"


@pytest.mark.parametrize("on_the_earlier", [False, True])
async def test_a_rejected_pair_is_not_suggested_again_until_it_is_marked(served, on_the_earlier):
    first, second = await opened(served, FIXED_CRASH, SAME_CRASH)
    assert f"#{first.number} " in verdict(second)
    await say(served, *((first, f"/not-duplicate #{second.number}") if on_the_earlier else (second, "/not-duplicate")))
    assert f"#{first.number} " not in verdict(second)
    await say(served, second, "/triage")
    assert f"#{first.number} " not in verdict(second)
    await say(served, second, f"/duplicate #{first.number}")
    assert f"#{first.number} " in verdict(second)


@pytest.mark.parametrize("fix", ["#80", "1.3.0"])
async def test_fixed_teaches_the_other_reports_of_the_crash_and_back(world, fix):
    world.provider.commit("Update the API client (#80)", {"NOTES": "x"}, tag="v1.3.0")
    async with world.serve():
        first, second = await opened(world, PRESENT_CRASH, PRESENT_CRASH)
        await say(world, first, f"/fixed {fix}")
        [third] = await opened(world, PRESENT_CRASH)
        assert all("fixed in v1.3.0" in verdict(issue) for issue in (first, second, third))
        await say(world, first, "/fixed auto")
    assert not any("fixed in v1.3.0" in verdict(issue) for issue in (first, second, third))


async def test_fixed_on_a_later_report_teaches_an_earlier_one(world):
    world.provider.commit("Update the API client (#80)", {"NOTES": "x"}, tag="v1.3.0")
    async with world.serve():
        first, second = await opened(world, PRESENT_CRASH, PRESENT_CRASH)
        await say(world, second, "/fixed #80")
    assert "fixed in v1.3.0" in verdict(first)


async def test_fixed_takes_only_a_real_release_or_a_merged_pull_request(served):
    [issue] = await opened(served, PRESENT_CRASH)
    pull, before = served.repository.open_issue("A change", pull_request=True), verdict(issue)
    for argument in ("7.0.0", f"#{pull.number}", f"#{issue.number}", "#999", "other/repository#57"):
        await say(served, issue, f"/fixed {argument}")
    causes = ["no release", "is not merged", "is an issue", "no pull request 999", "of this repository"]
    assert all(cause in reply for cause, reply in zip(causes, replies(issue), strict=True))
    assert verdict(issue) == before
    pull.merged_at = served.github.now()
    assert reactions(await say(served, issue, f"/fixed #{pull.number}")) == ["+1"]
    assert f"#{pull.number}" in verdict(issue)


async def test_not_fixed_and_back(served):
    first, second = await opened(served, FIXED_CRASH, SAME_CRASH)
    await say(served, first, "/not-fixed\n/label nonesuch\n/triage")
    assert not any("fixed in v1.2.0" in verdict(issue) for issue in (first, second))
    await say(served, first, "/fixed auto")
    assert all("fixed in v1.2.0" in verdict(issue) for issue in (first, second))


async def test_not_duplicate_drops_a_fix_that_came_from_another_report_and_keeps_the_issues_own(served):
    first, second, third = await opened(served, PRESENT_CRASH, PRESENT_CRASH, PRESENT_CRASH)
    served.provider.commit("Release", {}, tag="v1.3.0")
    served.repository.push()
    await say(served, third, "/fixed 1.3.0")
    assert "fixed in v1.3.0" in verdict(first)
    await say(served, first, "/not-duplicate")
    await say(served, second, "/fixed 1.3.0\n/not-duplicate")
    assert ["fixed in v1.3.0" in verdict(issue) for issue in (first, second, third)] == [False, True, True]


async def test_a_query_sees_the_correction_above_it(served):
    [issue] = await opened(served, PRESENT_CRASH)
    await say(served, issue, "/fixed 1.2.0\n/query verdict:fixed")
    assert PRESENT_CRASH.title in replies(issue)[0]


async def test_query(served):
    _, _, issue = await opened(served, FIXED_CRASH, PRESENT_CRASH, PLAIN_BUG)
    await say(served, issue, "/query label:crash verdict:fixed")
    await say(served, issue, "/query is:open lable:crash")
    table, mistake = replies(issue)
    assert FIXED_CRASH.title in table
    assert PRESENT_CRASH.title not in table
    assert "At character 9" in mistake
    assert "Did you mean `label:`?" in mistake
