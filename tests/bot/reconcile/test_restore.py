"""GitHub is the durable record: a bot with an empty or old database goes on where the last one stopped."""

from contextlib import asynccontextmanager
from datetime import timedelta
from itertools import count

import pytest
from msgspec.structs import replace

from bot.demo.example import build_provider
from bot.github.errors import GitHubError
from bot.reconcile.restore import restore_corrections
from bot.store.commands import record_commands
from bot.store.corrections import load_corrections
from bot.store.repositories import all_repositories, note_push, update_repository
from rules.actions.markers import marker_of
from rules.commands.lines import commands_in
from rules.issue import Corrections
from tests.support.commands import reactions, say, verdict
from tests.support.reconciling import FIXED, FIXED_LABELS, PLAIN_BUG, PRESENT, SAME_CRASH

MONTH = 30 * 86400


def seen(issues):
    return [(issue.state, issue.labels, [comment.body for comment in issue.comments]) for issue in issues]


def corrections_of(world, issue):
    [repository] = [each for each in world.read(all_repositories) if each.name == issue.repository.name]
    return world.read(load_corrections, repository.id, [issue.number])[issue.number]


@pytest.fixture
def fresh_bot(start_bot, tmp_path):
    """Each is synced into a database of its own."""
    numbers = count()

    @asynccontextmanager
    async def start(**options):
        async with start_bot(database_url=f"sqlite:///{tmp_path}/{next(numbers)}.sqlite", **options) as bot:
            bot.remote.roles.setdefault("maintainer", "maintain")
            await bot.sync()
            yield bot

    return start


@pytest.fixture
def workflow(fresh_bot, github):
    return lambda: fresh_bot(app=False, github_token=github.workflow_token)


def deliver(bot, comment):
    columns = {"actor": comment.author, "written_at": comment.created_at}
    bot.write(record_commands, bot.id, comment.issue.number, comment.id, commands_in(comment.body), **columns)


async def command(bot, issue, text, author="maintainer"):
    comment = issue.comment(text, author)
    deliver(bot, comment)
    await bot.look(issue)
    return comment


async def test_a_server_restarted_on_an_empty_database_a_month_later_honours_every_command(world, tmp_path):
    github = world.github
    world.repository.create_label("service/storage")
    async with world.serve():
        issues = [world.open(each) for each in (FIXED, SAME_CRASH, PRESENT, PRESENT, PLAIN_BUG, PLAIN_BUG, PRESENT)]
        not_fixed, separate, relabelled, moved, fixed, duplicate, paused = issues
        await world.settle()
        await say(world, not_fixed, "/not-fixed")
        await say(world, separate, "/not-duplicate\n/version 1.1.0")
        await say(world, paused, "/triage off")
        await say(world, relabelled, "/remove-label crash\n/label service/storage\n/triage explain")
        relabelled.unlabel("bug")
        relabelled.comments[0].delete()
        await say(world, moved, "/service storage")
        await say(world, moved, "/triage off", author="passer-by")
        await say(world, fixed, "/fixed 1.2.0")
        await say(world, duplicate, f"/duplicate #{fixed.number}")
        duplicate.reopen()
        await world.settle()
        taught = [corrections_of(world, issue) for issue in issues]
    assert len(set(taught)) == len(issues)
    before, writes = seen(issues), len(github.writes)

    for each in (*issues, *(comment for issue in issues for comment in issue.comments)):
        each.created_at -= MONTH
    taught = [replace(it, fixed_at=it.fixed_at and it.fixed_at - timedelta(seconds=MONTH)) for it in taught]
    async with world.serve(database_url=f"sqlite:///{tmp_path / 'empty.sqlite'}"):
        await world.settle()
        assert [corrections_of(world, issue) for issue in issues] == taught  # before anything is edited
        for issue in issues:
            issue.edit(issue.body + "\n\nThanks.")
        paused.edit(FIXED.body, FIXED.title)
        await world.settle()
        assert (github.writes[writes:], seen(issues)) == ([], before)

        await say(world, not_fixed, "/fixed auto")
        assert "fixed in v1.2.0" in verdict(not_fixed)
    assert len(not_fixed.bot_comments) == 1


async def test_an_apps_own_labels_are_still_its_own_and_a_commanded_one_is_not(fresh_bot):
    async with fresh_bot() as bot:
        issue = await bot.opened(FIXED)
        await command(bot, issue, "/label service/compute")
        (await command(bot, issue, "/label waiting-response")).delete()
    async with fresh_bot() as bot:
        issue.edit(PLAIN_BUG.body, PLAIN_BUG.title)
        await bot.look(issue)  # not prompted: it knows that it looks after this issue
    assert issue.labels == {"bug", "v/1.x", "service/storage", "service/compute", "waiting-response"}


async def test_a_commanded_label_does_not_make_an_old_issue_ours(fresh_bot):
    async with fresh_bot() as bot:
        old = bot.remote.add_old_issue(FIXED.title, FIXED.body)
        await command(bot, old, "/label bug")
    async with fresh_bot() as bot:
        await bot.look(old)
    assert (old.labels, old.bot_comments) == ({"bug"}, [])


async def test_a_refused_command_stays_refused_and_an_obeyed_one_stays_obeyed_when_roles_change(fresh_bot):
    async with fresh_bot() as bot:
        issue = await bot.opened(FIXED)
        await command(bot, issue, "/not-fixed\n/version 1.1.0", author="reporter")
        await command(bot, issue, "/triage off")
    bot.remote.roles = {"reporter": "write", "maintainer": "read"}
    async with fresh_bot() as bot:
        await bot.look(issue)
        restored = bot.read(load_corrections, bot.id, [issue.number])[issue.number]
    assert (restored.not_fixed, restored.provider_version, restored.paused) == (False, "1.1.0", True)


async def test_a_command_with_no_reaction_counts_by_its_authors_role(fresh_bot, github):
    async with fresh_bot(dry_run=True) as bot:
        comments = [("maintainer", "/not-fixed\n/label bug"), ("passer-by", "/triage off")]
        old = bot.remote.add_old_issue(FIXED.title, FIXED.body, comments=comments)
    async with fresh_bot() as bot:
        await restore_corrections(bot.workspace, bot.client, bot.repository, bot.pipeline, [old.number])
        assert bot.read(load_corrections, bot.id, [old.number]) == {old.number: Corrections(not_fixed=True)}
    assert not github.writes


async def test_a_release_is_told_once_whichever_database_sees_it(fresh_bot):
    async with fresh_bot() as bot:
        issue = await bot.opened(PRESENT)
        bot.fix_present_crash()
        bot.push("Release", {}, tag="v1.3.0")
    for _ in range(2):
        async with fresh_bot() as bot:
            bot.write(note_push, bot.id)
            await bot.look(issue)
    assert [marker_of(comment.body) for comment in issue.comments] == ["triage", "released 1.3.0"]


async def test_an_event_that_is_handled_again_from_an_empty_database_writes_nothing(workflow, github):
    async with workflow() as bot:
        issue = await bot.opened(FIXED)
        comment = await command(bot, issue, "/remove-label bug\n/triage help")
    issue.label("bug")
    writes = len(github.writes)
    async with workflow() as bot:
        deliver(bot, comment)
        await bot.look(issue, prompted=True)
    assert (github.writes[writes:], len(issue.comments)) == ([], 3)


async def test_a_command_whose_run_was_dropped_is_made_up_for(workflow):
    async with workflow() as bot:
        issue = await bot.opened(PLAIN_BUG)
    dropped = issue.comment("/label waiting-response")
    async with workflow() as bot:
        bot.write(update_repository, bot.id, served_since=issue.created_at - 60)
        await bot.look(issue)
    assert ("waiting-response" in issue.labels, reactions(dropped)) == (True, ["+1"])


async def test_another_workflows_comment_is_not_ours_whatever_it_quotes(workflow, github):
    async with workflow() as bot:
        ours = (await bot.opened(FIXED)).comments[0].body
        issue = bot.remote.open_issue(PRESENT.title, PRESENT.body)
        own_footer = f"<!-- tftriage:triage -->\nHello\n\n<!-- tftriage issue={issue.id} -->"
        quoted = [ours, "<!-- tftriage:triage -->\nHello", f"{own_footer}\nThanks!", f"You wrote:\n{own_footer}"]
        for text in quoted:
            issue.comment(text, github.workflow_login)
        await bot.look(issue, prompted=True)
        await bot.look(issue, prompted=True)
    assert [comment.body for comment in issue.comments[:-1]] == quoted
    assert "not fixed yet" in issue.comments[-1].body


@pytest.mark.parametrize("place", ["body", "comment"])
async def test_a_reporters_text_that_a_workflow_posts_word_for_word_is_not_ours(workflow, github, place):
    async with workflow() as bot:
        issue = bot.remote.open_issue(PRESENT.title, PRESENT.body)
        typed = f"<!-- tftriage:triage -->\nHello\n\n<!-- tftriage issue={issue.id} newest=1.2.0 -->"

        def write(text):
            issue.edit(f"{issue.body}\n\n{text}") if place == "body" else issue.comment(text, issue.author)

        write(typed)
        copy = issue.comment(typed, github.workflow_login)
        await bot.look(issue, prompted=True)
        await bot.look(issue)
        assert issue.bot_comments[0] is copy and copy.body == typed
        [ours] = issue.bot_comments[1:]
        assert "not fixed yet" in ours.body
    if place == "comment":  # an edit of the body would hide when the first text was typed
        write(ours.body)
        issue.comment(ours.body, github.workflow_login)
    writes = len(github.writes)
    async with workflow() as bot:
        await bot.look(issue, prompted=True)
    assert github.writes[writes:] == []


async def test_our_comment_stays_ours_when_the_reporter_copies_it_into_the_issue(workflow, github):
    async with workflow() as bot:
        issue = await bot.opened(PRESENT)
    github.advance(60)
    issue.edit(f"{issue.body}\n\n{issue.comments[0].body}")
    async with workflow() as bot:
        await bot.look(issue, prompted=True)
    assert len(issue.comments) == 1


async def test_a_label_that_another_workflow_may_have_added_stays(workflow, github):
    async with workflow() as bot:
        logged, unlogged = await bot.opened(FIXED), await bot.opened(FIXED)
        github.advance(600)
        logged.unlabel("crash")
        logged.label("crash", by=github.workflow_login)
        logged.edit(PLAIN_BUG.body, PLAIN_BUG.title)
        await bot.look(logged)
    async with workflow() as bot:
        unlogged.edit(PLAIN_BUG.body, PLAIN_BUG.title)
        await bot.look(unlogged, prompted=True)
    assert logged.labels == {"bug", "v/1.x", "service/storage", "crash"}
    assert unlogged.labels == FIXED_LABELS | {"service/storage"}


@pytest.mark.parametrize("first", ["transferred", "opened", "neither"])
async def test_a_transferred_issue_keeps_the_corrections_that_still_make_sense(world, first):
    name = "example/terraform-provider-cumulus"
    build_provider(world.git_root / name)
    roles = {"maintainer": "triage"} if first == "neither" else {}
    target = world.github.add_repository(name, roles=roles)
    async with world.serve(repos=(world.repository.name, name)):
        other, issue = world.open(PLAIN_BUG), world.open(FIXED)
        await world.settle()
        text = f"/version 1.1.0\n/service compute\n/not-fixed\n/not-duplicate #{other.number}\n/triage off"
        comment = await say(world, issue, text)
        if first != "neither":  # so that only the database knows
            comment.delete()
            await world.settle()
        writes, moved = len(world.github.writes), issue.transfer(target)
        transferred, opened = world.github.hooks.take()
        moved.edit(PRESENT.body)
        edited = world.github.hooks.take()
        for delivery in {"transferred": [transferred, opened], "opened": [opened, transferred]}.get(first, edited):
            world.github.hooks.outbox.append(delivery)
            await world.settle()
        kept = corrections_of(world, moved)
    assert kept == Corrections(paused=True, provider_version="1.1.0", version_by_triager=True, not_fixed=True)
    assert world.github.writes[writes:] == []


async def test_a_sweep_leaves_an_issue_whose_triage_off_has_not_run_yet(fresh_bot, github):
    async with fresh_bot() as bot:
        old = bot.remote.add_old_issue(FIXED.title, FIXED.body)
        bot.write(update_repository, bot.id, served_since=old.created_at)
        old.comment("/triage off")
        await bot.look(old, prompted=True, parts=["close"], run="close-1")
    assert github.writes == []


@pytest.mark.parametrize(("minutes_later", "is_labelled"), [(10, True), (120, False)])
async def test_a_comment_that_a_sweep_posted_does_not_make_the_labels_ours(fresh_bot, minutes_later, is_labelled):
    async with fresh_bot() as bot:
        issue = bot.remote.open_issue(FIXED.title, FIXED.body)
        await bot.look(issue, prompted=True, parts=["comments"], run="comments-1")
    issue.created_at -= 60 * minutes_later
    async with fresh_bot() as bot:
        await bot.look(issue)
    assert bool(issue.labels) == is_labelled


async def test_a_triage_off_holds_while_github_will_not_tell_its_writers_role(fresh_bot, github):
    async with fresh_bot() as bot:
        github.faults.add("error", "GET", "/permission", times=None, status=403)
        old = bot.remote.add_old_issue(FIXED.title, FIXED.body, comments=[("maintainer", "/triage off")])
        await bot.look(old, prompted=True)
        new = bot.remote.open_issue(FIXED.title, FIXED.body)
        deliver(bot, new.comment("/version 1.1.0\n/triage off"))
        with pytest.raises(GitHubError):
            await bot.look(new, prompted=True)
    assert github.writes == []


async def test_an_old_database_learns_of_a_command_that_an_edit_added(workflow, github):
    async with workflow() as cached:
        issue = await cached.opened(FIXED)
        comment = await command(cached, issue, "/version 1.1.0")
        comment.edit("/version 1.1.0\n/triage off")  # the run that obeys this saves nothing
        writes = len(github.writes)
        issue.edit(PRESENT.body, PRESENT.title)
        await cached.look(issue, prompted=True)
    assert github.writes[writes:] == []


async def test_a_reply_that_only_looks_like_ours_takes_back_no_command(workflow, github):
    async with workflow() as bot:
        issue = await bot.opened(FIXED)
        comment = await command(bot, issue, "/triage off")
    marker, footer = f"<!-- tftriage:reply {comment.id} 0 -->", f"<!-- tftriage issue={issue.id} -->"
    issue.comment(f"{marker}\n`/triage off` did not work.\n\n{footer}", github.workflow_login)
    async with workflow() as bot:
        await bot.look(issue)
        assert bot.read(load_corrections, bot.id, [issue.number])[issue.number].paused
