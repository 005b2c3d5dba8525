"""What each event ends in, as a maintainer would see it."""

import pytest

from bot.demo.example import REPOSITORY, build_provider
from bot.store.issues import issue_numbers, load_cases, load_triages
from bot.store.repositories import all_repositories
from tests.support.server import FIXED_CRASH, PLAIN_BUG, PRESENT_CRASH, SAME_CRASH, eventually

FIREWALL = "internal/services/network/firewall_resource.go"


def the_repository(world):
    [repository] = world.read(all_repositories)
    return repository


def fix_the_firewall(world):
    loop, guard = "range input {\n", "\t\tif port == nil {\n\t\t\tcontinue\n\t\t}\n"
    guarded = (world.provider.directory / FIREWALL).read_text().replace(loop, loop + guard)
    world.provider.commit("nimbus_firewall: skip empty ports (#70)", {FIREWALL: guarded})


@pytest.mark.parametrize("app", [True, False], ids=["app", "token"])
async def test_a_crash_gets_labels_and_one_comment_and_a_repeat_changes_nothing(world, database_url, app):
    async with world.serve(app, database_url=database_url):
        first = world.open(FIXED_CRASH)
        [opened] = world.github.hooks.outbox
        await world.settle()
        assert {"bug", "crash", "service/compute"} <= first.labels
        [comment] = first.bot_comments
        assert "fixed in v1.2.0" in comment.body

        writes = len(world.github.writes)
        world.github.hooks.outbox += [opened, world.github.hooks.sign("issues", opened.payload)]
        await world.settle()
        assert len(world.github.writes) == writes

        second = world.open(SAME_CRASH)
        await world.settle()
    [comment] = second.bot_comments
    assert f"#{first.number}" in comment.body


@pytest.mark.parametrize("app", [True, False], ids=["app", "token"])
async def test_the_bots_own_events_cause_no_request(world, app):
    async with world.serve(app):
        world.open(FIXED_CRASH)
        await world.github.hooks.deliver()
        await world.idle()
        own = [each for each in world.github.hooks.take() if app or each.event != "label"]
        assert {each.event for each in own} - {"label"} == {"issues", "issue_comment"}
        requests = len(world.github.requests)
        await world.github.hooks.deliver(deliveries=own)
        await world.idle()
    assert world.github.requests[requests:] == []


async def test_the_tokens_owner_has_their_own_issues_triaged(world):
    async with world.serve(app=False):
        issue = world.open(FIXED_CRASH, author=world.github.token_login)
        await world.settle()
    assert "crash" in issue.labels


async def test_an_old_issue_is_left_alone_until_its_reporter_brings_a_trace(world):
    issue = world.repository.add_old_issue("It crashes", "No idea why.")
    async with world.serve():
        issue.comment("Any news?", author="reporter")
        issue.comment(PRESENT_CRASH.body, author="passer-by")
        await world.settle()
        assert world.github.writes == []
        [case] = world.read(load_cases, the_repository(world).id, [issue.number]).values()
        assert len(case.issue.comments) == 2

        issue.comment(FIXED_CRASH.body, author="reporter")
        await world.settle()
    assert "service/compute" in issue.labels


async def test_a_deleted_comment_and_a_deleted_issue_leave_the_store(world):
    issue = world.repository.add_old_issue("Odd", comments=[("reporter", "my password")])
    async with world.serve():
        repository = the_repository(world)
        issue.comments[0].delete()
        await world.settle()
        assert world.read(load_cases, repository.id, [1])[1].issue.comments == ()
        issue.delete()
        await world.settle()
        assert world.read(issue_numbers, repository.id) == []


async def test_a_signed_body_replayed_as_another_event_deletes_nothing(world):
    issue = world.repository.add_old_issue("Odd", comments=[("reporter", "oops")])
    async with world.serve():
        issue.comments[0].delete()
        [deleted] = world.github.hooks.take()
        for event in ("issues", "repository", "installation"):
            world.github.hooks.outbox.append(world.github.hooks.sign(event, deleted.payload))
        await world.settle()
        assert world.read(issue_numbers, the_repository(world).id) == [1]


async def test_an_issue_transferred_in_is_triaged(world):
    elsewhere = world.github.add_repository("example/elsewhere")
    async with world.serve():
        moved = elsewhere.open_issue(FIXED_CRASH.title, FIXED_CRASH.body).transfer(world.repository)
        await world.settle()
    assert len(moved.bot_comments) == 1


async def test_a_new_label_becomes_known(world):
    async with world.serve():
        world.repository.create_label("Service/Compute")
        await world.settle()
        assert "Service/Compute" in the_repository(world).labels


async def test_a_fix_and_its_release_update_only_the_issue_that_they_concern(world):
    async with world.serve():
        crash, *others = [world.open(each) for each in (PRESENT_CRASH, FIXED_CRASH, PLAIN_BUG)]
        await world.settle()
        seen = len(world.github.requests)

        fix_the_firewall(world)
        world.repository.push()
        await world.settle()
        [comment] = crash.bot_comments
        assert "#70" in comment.body

        world.provider.git("tag", "v1.3.0")
        for _ in range(2):
            world.repository.release("v1.3.0")
            await world.settle()
    assert ["v1.3.0" in each.body for each in crash.bot_comments] == [True, True]  # the edit, and one notice
    asked_about = {
        each.json["variables"].get("number") for each in world.github.requests[seen:] if each.path == "/graphql"
    }
    assert crash.number in asked_about
    assert asked_about.isdisjoint(other.number for other in others)


async def test_a_bug_is_concluded_again_only_when_its_resources_package_changes(world):
    world.repository.add_old_issue(PLAIN_BUG.title, PLAIN_BUG.body)
    async with world.serve():
        for service, is_affected in (("network", False), ("storage", True)):
            commit = world.provider.commit(
                "Add a file", {f"internal/services/{service}/doc.go": f"package {service}\n"}
            )
            world.repository.push()
            await world.settle()
            triage = world.read(load_triages, the_repository(world).id, [1])[1]
            assert (triage.source_commit == commit) == is_affected
    assert world.github.writes == []


async def test_a_repository_is_synced_when_installed_and_deleted_when_uninstalled(world, database_url):
    world.repository.add_old_issue("Odd")
    world.repository.installed = False
    async with world.serve(database_url=database_url) as server:
        assert world.read(all_repositories) == []
        world.repository.install()
        await world.settle()
        repository = the_repository(world)
        assert world.read(issue_numbers, repository.id) == [1]
        world.open(PLAIN_BUG)
        await world.settle()

        world.repository.uninstall()
        await world.settle()
        assert world.read(all_repositories) == []
        await eventually(lambda: not server.workspace.clone(repository).path.exists())


async def test_a_renamed_repository_keeps_its_issues_and_stays_served(world):
    async with world.serve():
        first = world.open(FIXED_CRASH)
        await world.settle()
        build_provider(world.git_root / f"{REPOSITORY}-next")
        world.repository.rename(f"{REPOSITORY}-next")
        second = world.open(SAME_CRASH)
        await world.settle()
    async with world.serve():
        assert the_repository(world).name == f"{REPOSITORY}-next"
    assert f"#{first.number}" in second.bot_comments[0].body


async def test_a_token_serving_an_owner_takes_a_repository_on_at_its_first_event(world):
    old = world.repository.add_old_issue(FIXED_CRASH.title, FIXED_CRASH.body)
    async with world.serve(app=False, repos=("example",)):
        new = world.open(SAME_CRASH)
        await world.settle()
    assert old.bot_comments == []
    assert f"#{old.number}" in new.bot_comments[0].body
