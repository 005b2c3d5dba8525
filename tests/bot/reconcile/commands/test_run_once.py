"""Each command runs once and in order, whatever goes wrong."""

import pytest

from bot.reconcile import commands
from bot.store.actions import load_entries
from bot.store.repositories import all_repositories
from rules.actions.actions import AddLabels, React
from tests.support.commands import reactions, replies, say
from tests.support.server import eventually


def sent(world, method, ending):
    return sum(each.method == method and each.path.endswith(ending) for each in world.github.writes)


async def test_repeats_and_late_deliveries_run_nothing_again(world, database_url):
    async with world.serve(database_url=database_url):
        issue, hooks = world.repository.open_issue("A question"), world.github.hooks
        await world.settle()
        issue.comment("/label crash\n/triage help")
        [delivery] = hooks.outbox
        await world.settle()
        issue.unlabel("crash")
        await world.settle()
        writes = len(world.github.writes)
        hooks.outbox += [delivery, hooks.sign("issue_comment", delivery.payload)]
        await world.settle()
    assert (world.github.writes[writes:], issue.labels, len(replies(issue))) == ([], set(), 1)


async def test_commands_run_in_the_order_written_and_not_the_order_delivered(world):
    async with world.serve():
        issue = world.repository.open_issue("A question")
        await world.settle()
        world.github.advance(2)
        for text in ("/label crash", "/label bug\n/remove-label crash"):
            issue.comment(text)
        for delivery in reversed(world.github.hooks.take()):
            world.github.hooks.outbox.append(delivery)
            await world.settle()
    assert (issue.labels, replies(issue)) == ({"bug"}, [])


@pytest.mark.parametrize("fault", ["error_after", "error"])
@pytest.mark.parametrize(("method", "ending"), [("POST", "/labels"), ("PATCH", "/2"), ("POST", "/2/comments")])
async def test_a_write_that_got_no_answer_is_made_once(world, fault, method, ending):
    async with world.serve():
        first, issue = (world.repository.open_issue(title) for title in ("One", "Two"))
        await world.settle()
        injected = world.github.faults.add(fault, method, f"{ending}$")
        command = await say(world, issue, "/label crash\n/duplicate #1\n/triage help")
    assert injected.fired
    assert (issue.labels, issue.duplicate_of, reactions(command), len(replies(issue))) == ({"crash"}, first, ["+1"], 1)
    for write in [("POST", "/labels"), ("PATCH", "/2"), ("POST", "/2/comments")]:
        assert sent(world, *write) == 1 + (fault == "error" and write == (method, ending))


@pytest.mark.parametrize(("step", "call"), [*(("advance_command", n) for n in range(1, 6)), ("finish_commands", 1)])
async def test_a_look_that_dies_at_any_step_is_carried_on(world, monkeypatch, step, call):
    real, calls = getattr(commands, step), []

    def dying(*arguments, **named):
        calls.append(step)
        if len(calls) == call:
            raise RuntimeError("cut short")
        return real(*arguments, **named)

    monkeypatch.setattr(commands, step, dying)
    async with world.serve():
        issue = world.repository.open_issue("A question")
        command = await say(world, issue, "/label crash\n/remove-label crash\n/triage help")
    assert len(calls) > call
    assert [each.method for each in world.github.writes] == ["POST", "DELETE", "POST", "POST"]
    assert (issue.labels, reactions(command), len(replies(issue))) == (set(), ["+1"], 1)


async def test_a_reply_that_landed_twice_is_kept_once(world):
    async with world.serve():
        issue = world.repository.open_issue("A question")
        await say(world, issue, "/triage help")
        [reply] = issue.bot_comments
        issue.comment(reply.body, reply.author)
        await say(world, issue, "Thanks.")
    assert issue.bot_comments == [reply]


async def test_after_downtime_only_unedited_comments_since_the_installation_are_picked_up(world):
    world.repository.create_label("upstream")
    issue = world.repository.open_issue("A question")
    issue.comment("/label upstream")
    world.github.hooks.take()
    async with world.serve():
        world.github.advance(2)
    missed = issue.comment("/label crash")
    issue.comment("/label bug", "passer-by").edit("/label bug\n\nTidied.", by="maintainer")
    late = world.github.hooks.take()
    async with world.serve():
        await eventually(lambda: missed.reactions)
        await world.settle()
        assert (issue.labels, replies(issue)) == ({"crash"}, [])
        world.github.hooks.outbox += late
        await world.settle()
    assert (issue.labels, sent(world, "POST", "/labels")) == ({"crash"}, 1)


async def test_commands_do_not_follow_an_issue_into_another_repository(world):
    elsewhere = world.github.add_repository("other/terraform-provider-other", installed=False)
    async with world.serve():
        world.github.advance(2)
        issue = elsewhere.open_issue("A question")
        issue.comment("/label crash")
        moved = issue.transfer(world.repository)
        await say(world, moved, "/label bug")
    assert moved.labels == {"bug"}


async def test_a_dry_run_logs_the_writes_and_leaves_nothing_to_run_later(world):
    async with world.serve(dry_run=True):
        issue = world.repository.open_issue("A question")
        world.github.advance(2)
        command = await say(world, issue, "/label crash")
        entries = world.read(load_entries, world.read(all_repositories)[0].id, issue.number)
    assert [(it.state, it.asked_by, it.action) for it in entries] == [
        ("dry_run", "maintainer", action) for action in (AddLabels(("crash",)), React(command.id))
    ]
    async with world.serve():
        await say(world, issue, "Any news?")
    assert world.github.writes == []


async def test_commands_given_while_they_are_switched_off_never_run(world):
    world.provider.commit("Switch commands off", {".github/tftriage.yml": "behaviours:\n  commands: false\n"})
    async with world.serve():
        issue = world.repository.open_issue("A question")
        world.github.advance(2)
        await say(world, issue, "/label crash")
        world.provider.commit("Switch commands on", {".github/tftriage.yml": "behaviours:\n  commands: true\n"})
        world.repository.push()
        await world.settle()
        assert world.github.writes == []
        await say(world, issue, "/label bug")
    assert issue.labels == {"bug"}


async def test_on_a_locked_issue_a_command_runs_unanswered(world):
    async with world.serve():
        issue = world.repository.open_issue("A question")
        issue.lock()
        await say(world, issue, "/label crash\n/triage help")
    assert (issue.labels, len(world.github.writes)) == ({"crash"}, 1)


async def test_a_write_that_github_refuses_is_told_and_holds_nothing_back(world):
    async with world.serve():
        issue = world.repository.open_issue("A question")
        world.github.faults.add("error", "POST", "/labels", status=422)
        command = await say(world, issue, "/label crash\n/label bug")
    assert (issue.labels, reactions(command)) == ({"bug"}, ["confused"])
    assert "GitHub answered 422" in replies(issue)[0]
