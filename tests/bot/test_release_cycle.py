"""A tracker through one release, as each person sees it."""

import asyncio
import json
import re
from collections import defaultdict
from unittest.mock import Mock

import pytest

from rules.actions.markers import marker_of, text_of
from tests.support.command_line import tftriage
from tests.support.commands import say, verdict
from tests.support.reconciling import FIREWALL, guard_ports
from tests.support.server import FIXED_CRASH, PLAIN_BUG, PRESENT_CRASH, SAME_CRASH

BUCKET = "internal/services/storage/bucket_resource.go"


@pytest.fixture
def cli(world, pool, monkeypatch):
    """Runs a command beside the server, on its database."""
    monkeypatch.setattr("bot.triage.workspace.AnalystPool", lambda: Mock(wraps=pool, close=Mock()))
    for name, value in world.variables().items():
        monkeypatch.setenv(name, value)

    async def run(*arguments, **expected):
        result = await asyncio.to_thread(tftriage, *arguments, **expected)
        await world.settle()
        return result

    return run


def markers(issue):
    return [marker_of(comment.body) for comment in issue.bot_comments]


def notifications(world):
    """Every comment that was ever posted, by issue: deleting one does not recall its email."""
    sent = defaultdict(int)
    for write in world.github.writes:
        if found := write.method == "POST" and re.search(r"/issues/(\d+)/comments$", write.path):
            sent[int(found[1])] += 1
    return sent


async def merge(world, message, files, closes=None):
    world.provider.commit(message, files)
    if closes:
        closes.link_pull(int(re.search(r"#(\d+)", message)[1]))
        closes.close()
    world.repository.push()
    await world.settle()


async def release(world, tag):
    if not world.provider.git("tag", "--list", tag):
        world.provider.commit(f"Release {tag}", {}, tag=tag)
    world.repository.release(tag, prerelease="-" in tag)
    await world.settle()


def bucket_fix(world):
    return {
        BUCKET: (world.provider.directory / BUCKET)
        .read_text()
        .replace("Optional: true", "Optional: true, Computed: true")
    }


async def test_a_tracker_through_a_release(world, cli):
    async def listed(key):
        return [
            json.loads(line)["number"] for line in (await cli("sweep", "--list", key, "--json")).stdout.splitlines()
        ]

    backlog = world.repository.add_old_issue(PRESENT_CRASH.title, PRESENT_CRASH.body, state="closed")
    async with world.serve():
        # Reports arrive, and one repeats another.
        helped, unhelped = world.open(FIXED_CRASH, author="ann"), world.open(SAME_CRASH, author="ben")
        crash, bug = world.open(PRESENT_CRASH, author="cam"), world.open(PLAIN_BUG, author="dee")
        repeat, locked = world.repository.open_issue("Labels keep changing", author="eli"), world.open(PRESENT_CRASH)
        await world.settle()
        assert "fixed in v1.2.0" in verdict(helped) and "please upgrade" in verdict(helped).lower()
        assert f"#{helped.number}" in verdict(unhelped)
        assert "not fixed yet" in verdict(crash)
        assert markers(bug) == markers(repeat) == []
        await say(world, repeat, f"/duplicate #{bug.number}")
        locked.lock()

        # A promise, a quote and a bystander change nothing. Then a reporter answers each way.
        advice = verdict(helped)
        await say(world, helped, "I'll try 1.2.0 tomorrow.", "ann")
        await say(world, helped, "> it still happens on 1.2.0\n\nWho wrote that?", "ann")
        await say(world, helped, "Upgraded to 1.2.0, works for me.", "passer-by")
        assert verdict(helped) == advice
        await say(world, helped, "Upgraded to 1.2.0 and it works now, thanks!", "ann")
        await say(world, unhelped, "Upgraded to 1.2.0, same error.", "ben")
        assert "still happens on v1.2.0" in verdict(unhelped)
        assert not any("please upgrade" in verdict(issue).lower() for issue in (helped, unhelped))
        assert ("regression" in unhelped.labels, "regression" in helped.labels) == (True, False)
        assert (await listed("ready-to-close"), await listed("still-happens")) == ([helped.number], [unhelped.number])

        # Two fixes merge, and one closes its issue. A release candidate notifies nobody.
        await merge(world, "nimbus_firewall: skip empty ports (#70)", {FIREWALL: guard_ports(world.provider)})
        await merge(world, "Read defaults back (#71)", bucket_fix(world), closes=bug)
        assert "not released yet" in verdict(crash)
        told = notifications(world)
        await release(world, "v1.3.0-rc1")
        assert notifications(world) == told

        # The release ships, and its event comes twice.
        await release(world, "v1.3.0")
        await release(world, "v1.3.0")
        assert "fixed in v1.3.0" in verdict(crash)
        assert [markers(it) for it in (crash, bug, repeat)] == [["triage", "released 1.3.0"], *[["released 1.3.0"]] * 2]
        assert text_of(bug.comments[-1].body).startswith("**The fix for this is released in v1.3.0.**")
        assert (markers(locked), markers(backlog), markers(helped)) == (["triage"], [], ["triage"])

        # A sweep shows what it would close, and closes it only when told to.
        refused = await cli("sweep", "--apply", "close", exit_code=1)
        assert re.findall(r"^  #(\d+) ", refused.stdout, re.MULTILINE) == [str(helped.number), str(crash.number)]
        assert "--yes" in refused.stderr and helped.state == "open"
        run = re.search(r"undo (\S+)", (await cli("sweep", "--apply", "close", "--yes")).stdout)[1]
        assert [(it.state, it.state_reason) for it in (helped, crash)] == [("closed", "completed")] * 2
        assert "Closing, since this is fixed in v1.2.0 (#57)" in helped.comments[-1].body
        assert unhelped.state == locked.state == "open"

        await cli("undo", run)
        assert [it.state for it in (helped, crash, bug, repeat)] == ["open", "open", "closed", "closed"]
        assert (markers(helped), markers(crash)) == (["triage"], ["triage", "released 1.3.0"])
    # One for each piece of news: the triage, the release and the closing.
    expected = {helped: 2, unhelped: 1, crash: 3, bug: 1, repeat: 1, locked: 1}
    assert notifications(world) == {issue.number: count for issue, count in expected.items()}


async def test_a_fix_that_is_reverted_before_the_release_is_taken_back_and_never_announced(world):
    async with world.serve():
        crash, bug = world.open(PRESENT_CRASH), world.open(PLAIN_BUG)
        await world.settle()
        await merge(world, "nimbus_firewall: skip empty ports (#70)", {FIREWALL: guard_ports(world.provider)})
        await merge(world, "Read defaults back (#71)", bucket_fix(world), closes=bug)
        world.provider.git("revert", "--no-edit", "HEAD", "HEAD~1")
        await release(world, "v1.3.0")
    assert (markers(crash), markers(bug)) == (["triage"], [])
    assert "is fixed" not in verdict(crash)


async def test_a_notice_is_corrected_when_the_reporter_says_that_it_still_happens(world):
    async with world.serve():
        bug = world.open(PLAIN_BUG)
        await world.settle()
        await merge(world, "Read defaults back (#71)", bucket_fix(world), closes=bug)
        await release(world, "v1.3.0")
        await say(world, bug, "I upgraded to 1.3.0 and still see the same diff.", "reporter")
    [notice] = bug.bot_comments
    assert "Correction: v1.3.0 may not fix this" in notice.body
    assert "regression" in bug.labels


async def test_closing_old_issues_and_undoing_it_does_not_start_their_triage(world, cli, monkeypatch):
    original, duplicate = (world.repository.add_old_issue(PRESENT_CRASH.title, PRESENT_CRASH.body) for _ in range(2))
    async with world.serve():
        run = re.search(r"undo (\S+)", (await cli("sweep", "--apply", "close", "--yes")).stdout)[1]
        assert (duplicate.state_reason, duplicate.duplicate_of, markers(duplicate)) == (
            "duplicate",
            original,
            ["closing"],
        )
        await cli("undo", run)
        assert [(it.state, it.labels, it.comments) for it in (original, duplicate)] == [("open", set(), [])] * 2
        with monkeypatch.context() as dry:
            dry.setenv("TFTRIAGE_DRY_RUN", "1")
            assert "1 duplicate closed" in (await cli("sweep", "--apply", "close")).stdout
        await cli("sweep", "--apply", "close", "--yes")
    assert duplicate.state == "closed"


@pytest.mark.parametrize(("typed", "state"), [(True, "closed"), (False, "open")])
async def test_a_terminal_is_asked_first_and_a_dry_run_closes_nothing(world, cli, monkeypatch, typed, state):
    issue = world.repository.add_old_issue(FIXED_CRASH.title, FIXED_CRASH.body)
    monkeypatch.setattr("bot.cli.sweep._can_ask", lambda: True)
    async with world.serve():
        monkeypatch.setenv("TFTRIAGE_DRY_RUN", "1")
        assert "otherwise 1 comment posted, 1 issue closed" in (await cli("sweep", "--apply", "close")).stdout
        assert world.github.writes == []
        monkeypatch.delenv("TFTRIAGE_DRY_RUN")
        await cli("sweep", "--apply", "close", typed="y\n" if typed else "n\n", exit_code=0 if typed else 1)
    assert issue.state == state


async def test_a_duplicate_is_not_closed_as_fixed_when_its_originals_reporter_has_just_said_otherwise(world, cli):
    original, duplicate = (world.repository.add_old_issue(it.title, it.body) for it in (FIXED_CRASH, SAME_CRASH))
    original.close()
    async with world.serve():
        original.comment("Upgraded to 1.2.0, same error.", original.author)  # its event is still on the way
        assert f"#{duplicate.number} " in (await cli("sweep", "--apply", "close", "--yes")).stdout
        assert "To be closed" not in (await cli("sweep", "--apply", "close", "--yes")).stdout
    assert (duplicate.state, world.github.writes) == ("open", [])


async def test_only_a_maintainers_later_word_outranks_the_reporters(world):
    async with world.serve():
        bug = world.open(PLAIN_BUG)
        steps = [("maintainer", "/version 1.1.0\n/fixed 1.2.0"), ("reporter", "Upgraded to 1.2.0, same error.")]
        steps += [("passer-by", "/fixed 1.2.0"), ("maintainer", "/fixed 1.2.0")]
        is_regression = []
        for author, text in steps:
            world.github.advance(5)
            await say(world, bug, text, author)
            is_regression.append("regression" in bug.labels)
    assert is_regression == [False, True, True, False]
