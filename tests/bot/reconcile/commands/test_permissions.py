"""Who may run what, and what is not a command at all."""

import pytest

from bot.demo.example import build_provider
from rules.commands.replies import REPLIES_AN_HOUR
from rules.commands.table import COMMANDS
from tests.support.commands import reactions, replies, say
from tests.support.server import FIXED_CRASH, PLAIN_BUG

ARGUMENTS = {
    "version": "1.1.0",
    "label": "upstream",
    "remove-label": "crash",
    "service": "storage",
    "duplicate": "#1",
    "fixed": "1.1.0",
    "query": "is:open",
}
FOR_AUTHOR = {"triage", "triage explain", "triage help", "version"}


@pytest.mark.parametrize("who", ["author", "reader"])
async def test_each_command_is_refused_to_those_below_its_role(world, who):
    world.repository.create_label("upstream")
    async with world.serve():
        world.open(PLAIN_BUG)
        issues = {}
        for n, name in enumerate(COMMANDS):  # in turn, so that no comment has a duplicate still to learn of
            issues[name] = world.open(FIXED_CRASH, author=f"author{n}")
            await world.settle()
        writes = len(world.github.writes)
        refused = {name: issue for name, issue in issues.items() if who == "reader" or name not in FOR_AUTHOR}
        said = [
            issue.comment(f"/{name} {ARGUMENTS.get(name, '')}", issue.author.replace("author", who))
            for name, issue in refused.items()
        ]
        await world.settle()
    assert all(reactions(comment) == ["confused"] for comment in said)
    assert all("the triage role or above" in replies(issue)[0] for issue in refused.values())
    assert len(world.github.writes) - writes == 2 * len(refused)


async def test_the_triage_role_or_above_and_custom_roles_by_their_base(world):
    may = {"read": False, "triage": True, "write": True, "maintain": True, "admin": True}
    world.repository.custom_roles = {f"custom-{role}": role for role in may if role != "admin"}
    may |= {custom: may[base] for custom, base in world.repository.custom_roles.items()}
    world.repository.roles = {role: role for role in may}
    may["ghost"] = False
    async with world.serve():
        issues = {login: world.repository.open_issue(login) for login in may}
        for login, issue in issues.items():
            issue.comment("/label crash", login)
        await world.settle()
    assert {login: "crash" in issue.labels for login, issue in issues.items()} == may


@pytest.mark.parametrize("status", [502, 403])
async def test_a_role_that_cannot_be_told_holds_back_the_command_and_not_the_triage(world, status):
    async with world.serve():
        fault = world.github.faults.add("error", "GET", "/permission", times=None, status=status)
        issue = world.open(FIXED_CRASH)
        command = await say(world, issue, "/remove-label crash")
        assert fault.fired > 1
        assert "crash" in issue.labels
        assert (reactions(command), replies(issue)) == ([], [])
        world.github.faults.clear()
        await say(world, issue, "Any news?", "reporter")
    assert "crash" not in issue.labels
    assert reactions(command) == ["+1"]


async def test_an_edit_runs_only_what_is_new_with_the_editors_permission(world):
    async with world.serve():
        issue = world.repository.open_issue("A question")
        comment = await say(world, issue, "/label crash", "passer-by")
        comment.edit("/LABEL  crash\n/label bug", by="maintainer")
        await world.settle()
        assert issue.labels == {"bug"}

        comment = await say(world, issue, "Thanks.")
        comment.edit("/remove-label bug", by="passer-by")
        await world.settle()
    assert issue.labels == {"bug"}


async def test_what_is_no_command_is_ignored_in_silence(world):
    world.repository.roles["helper[bot]"] = "write"
    async with world.serve():
        issue = world.repository.open_issue("A question", "/label crash", author="maintainer")
        pull = world.repository.open_issue("A change", pull_request=True)
        await world.settle()
        writes = len(world.github.writes)
        pull.comment("/label crash")
        issue.comment("/label crash", "helper[bot]").edit("/label bug", by="maintainer")
        issue.comment("/label crash").delete()
        issue.comment("/label crash").edit("On second thoughts, no.")
        issue.comment("/test\n/wr\n/help\n/subscriptions/0000/resourceGroups/a\n\n> /label crash")
        await world.settle()
    assert world.github.writes[writes:] == []


async def test_replies_are_limited_per_person(world):
    async with world.serve():
        issues = [world.repository.open_issue(title) for title in ("One", "Two")]
        said = [await say(world, issues[n % 2], "/not-fixed", "passer-by") for n in range(REPLIES_AN_HOUR + 2)]
        assert sum(len(replies(issue)) for issue in issues) == REPLIES_AN_HOUR
        assert reactions(said[-1]) == ["confused"]
        await say(world, issues[0], "/not-fixed", "another")
    assert sum(len(replies(issue)) for issue in issues) == REPLIES_AN_HOUR + 1


async def test_a_plain_tokens_owner_gives_commands_and_the_replies_give_none(world):
    owner = world.github.token_login
    world.repository.roles[owner] = "admin"
    async with world.serve(app=False):
        issue = world.repository.open_issue("A question")
        command = await say(world, issue, "/label crash\n/triage help", owner)
    assert (issue.labels, reactions(command), len(issue.comments)) == ({"crash"}, ["+1"], 2)


async def test_a_query_sees_only_the_repository_in_which_it_is_asked(world):
    private = world.github.add_repository(
        "example/terraform-provider-inner", roles={"maintainer": "admin"}, private=True
    )
    build_provider(world.git_root / private.name)
    async with world.serve(repos=("example",)):
        secret, public = private.open_issue("Unannounced product"), world.repository.open_issue("A question")
        await world.settle()
        await say(world, public, f"/query is:open\n/query repo:{private.name}")
        await say(world, secret, "/query is:open")
    assert "A question" in replies(public)[0]
    assert "Unannounced" not in replies(public)[0]
    assert "Unannounced" in replies(secret)[0]
