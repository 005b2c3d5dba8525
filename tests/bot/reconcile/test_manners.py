import pytest

from bot.github.errors import RetryLater
from bot.history.builder import HistoryBuilder
from bot.intake.backlog.sweep import Backlog
from bot.intake.reexamine import Reexamination
from bot.store.actions import load_entries
from bot.store.corrections import save_corrections
from bot.store.issues import listings_since
from bot.store.managed_issues import managed_open_numbers
from bot.store.repositories import find_repository
from bot.store.status import NOT_A_PROVIDER, load_status
from rules.issue import Corrections
from tests.support.reconciling import FIXED, FIXED_LABELS, PLAIN_BUG, PRESENT, SAME_CRASH


@pytest.mark.parametrize("app", [True, False])
async def test_a_new_crash_gets_its_labels_and_one_comment(start_bot, github, database_url, app):
    async with start_bot(app=app, database_url=database_url) as bot:
        await bot.sync()
        issue = await bot.opened(FIXED)
        assert issue.labels == FIXED_LABELS
        [comment] = issue.comments
        assert "fixed in v1.2.0" in comment.body
        assert bot.remote.labels["crash"].color == "b60205"

        github.requests.clear()
        await bot.look(issue, prompted=True)
        assert [request.path for request in github.requests] == ["/graphql"]
        assert managed_open_numbers_of(bot) == [issue.number]


def managed_open_numbers_of(bot):
    return bot.read(managed_open_numbers, bot.id)


async def test_a_second_report_links_the_first_within_six_calls(bot, github):
    first = await bot.opened(FIXED)
    github.requests.clear()
    second = await bot.opened(SAME_CRASH)
    assert f"#{first.number}" in second.comments[0].body
    assert len(github.requests) == 3


async def test_a_later_report_that_was_triaged_first_gets_another_look(bot):
    first = bot.remote.open_issue(FIXED.title, FIXED.body)
    second = await bot.opened(SAME_CRASH)
    assert await bot.look(first, prompted=True) == [second.number]
    assert await bot.look(second) == []
    assert f"#{first.number}" in second.comments[0].body
    assert await bot.look(first) == []
    first.close()
    assert await bot.look(first) == [second.number]


async def test_the_backlog_is_stored_but_not_written_to_until_prompted(bot, github):
    old = bot.remote.add_old_issue(FIXED.title, FIXED.body)
    await bot.look(old)
    assert bot.triage(old).fix.verdict == "fixed"
    assert not github.writes

    await bot.look(old, prompted=True, parts={"labels"}, run="sweep-1")
    await bot.look(old)
    assert (old.labels, old.comments) == (FIXED_LABELS, [])


async def test_writes_wait_for_the_first_sync(start_bot, github):
    async with start_bot() as bot:
        issue = bot.remote.open_issue(FIXED.title, FIXED.body)
        with pytest.raises(RetryLater):
            await bot.look(issue, prompted=True)
        await bot.sync()
        assert not github.writes
        await bot.look(issue)
        assert len(issue.comments) == 1


async def test_an_edit_changes_our_labels_and_comment_and_nobody_elses(bot):
    issue = await bot.opened(FIXED, labels=["crash"])
    issue.comment(issue.comments[0].body, author="forger")
    issue.edit(PRESENT.body, PRESENT.title)
    await bot.look(issue, prompted=True)
    assert issue.labels == {"bug", "crash", "service/networking", "v/1.x", "panic/network.expandPorts"}
    assert ["not fixed yet" in comment.body for comment in issue.comments] == [True, False]

    issue.edit(PLAIN_BUG.body, PLAIN_BUG.title)
    await bot.look(issue, prompted=True)
    assert issue.labels == {"bug", "crash", "service/storage", "v/1.x"}
    assert [comment.author for comment in issue.comments] == ["forger"]

    issue.edit(FIXED.body, FIXED.title)
    await bot.look(issue, prompted=True)
    assert issue.labels == FIXED_LABELS
    assert len(issue.bot_comments) == 1


async def test_what_a_person_removed_stays_removed_and_is_not_listed_as_missing(bot):
    issue = await bot.opened(FIXED)
    assert missing_labels(bot) == ()
    issue.unlabel("service/compute")
    issue.comments[0].delete()
    await bot.look(issue, prompted=True)
    assert (issue.labels, issue.comments) == (FIXED_LABELS - {"service/compute"}, [])
    assert missing_labels(bot) == ()


def missing_labels(bot):
    [(_, _, listing)] = bot.read(lambda connection: list(listings_since(connection, bot.id, 0)))
    return listing.missing_labels


async def test_labels_just_added_do_not_look_taken_off_when_the_stored_issue_is_triaged_again(bot):
    await bot.opened(FIXED)
    Backlog(bot.workspace, bot.repository).triage(bot.pipeline, lambda *_: None)
    [(_, _, listing)] = bot.read(lambda connection: list(listings_since(connection, bot.id, 0)))
    assert (set(listing.labels), listing.declined_labels) == (FIXED_LABELS, ())


async def test_a_label_that_a_person_deleted_is_not_created_again(bot):
    await bot.opened(FIXED)
    bot.remote.delete_label("panic/compute.resourceServerRead")
    await bot.sync()
    assert (await bot.opened(SAME_CRASH)).labels == FIXED_LABELS - {"panic/compute.resourceServerRead"}


async def test_a_label_made_since_the_last_sync_is_used_as_it_is(bot):
    bot.remote.create_label("Crash", color="123456")
    issue = await bot.opened(FIXED)
    assert "Crash" in issue.labels
    assert bot.remote.labels["crash"].color == "123456"
    assert bot.log(issue).count(("CreateLabel", "done")) == 2


async def test_the_comment_waits_with_the_issue(bot):
    issue = await bot.opened(FIXED, labels=["waiting-response"])
    assert not issue.comments
    issue.unlabel("waiting-response")
    await bot.look(issue)
    assert len(issue.comments) == 1


@pytest.mark.parametrize("how", ["locked", "archived", "paused"])
async def test_some_issues_are_left_alone(bot, github, how):
    issue = bot.remote.open_issue(FIXED.title, FIXED.body)
    issue.locked, bot.remote.archived = how == "locked", how == "archived"
    bot.write(save_corrections, bot.id, issue.number, Corrections(paused=how == "paused"))
    await bot.look(issue, prompted=True)
    assert not github.writes


async def test_switching_off_leaves_what_is_there(bot, github):
    issue = await bot.opened(FIXED)
    bot.push("Quieten the bot", {".github/tftriage.yml": "behaviours: {labels: false, comment: false}"})
    github.requests.clear()
    await bot.look(issue)
    await bot.opened(PRESENT)
    assert not github.writes


async def test_a_fix_that_ships_is_told_once(bot):
    issue = await bot.opened(PRESENT)
    bot.fix_present_crash()
    await bot.look(issue)
    assert bot.triage(issue).fix.verdict == "fixed_unreleased"
    assert len(issue.comments) == 1

    bot.push("Release", {}, tag="v1.3.0")
    await bot.look(issue)
    await bot.look(issue)
    comment, notice = issue.comments
    assert "fixed in v1.3.0" in comment.body
    assert "released in v1.3.0" in notice.body
    notice.delete()
    await bot.look(issue)
    assert issue.comments == [comment]


async def test_a_dry_run_logs_once_and_going_live_does_not_catch_up(start_bot, github):
    async with start_bot(dry_run=True) as bot:
        await bot.sync()
        issue = await bot.opened(FIXED)
        await bot.look(issue)
        assert bot.log(issue) == [
            *[("CreateLabel", "dry_run")] * 3,
            ("AddLabels", "dry_run"),
            ("PostComment", "dry_run"),
        ]
    async with start_bot() as bot:
        await bot.look(issue)
        assert not github.writes
        await bot.look(issue, prompted=True)
        assert (issue.labels, len(issue.comments)) == (FIXED_LABELS, 1)


@pytest.mark.parametrize("how", ["deleted", "transferred"])
async def test_an_issue_that_is_gone_is_forgotten_and_no_longer_linked(bot, github, how):
    first, second = await bot.opened(FIXED), await bot.opened(SAME_CRASH)
    first.delete() if how == "deleted" else first.transfer(github.add_repository("example/elsewhere"))
    assert await bot.look(first) == [second.number]
    await bot.look(second)
    assert bot.numbers == managed_open_numbers_of(bot) == [second.number]
    assert {kind for kind, _ in bot.log(first)} == {"CreateLabel"}
    assert f"#{first.number} " not in second.comments[0].body


async def test_a_dry_runs_log_holds_what_it_would_write_now(start_bot):
    async with start_bot(dry_run=True) as bot:
        await bot.sync()
        issue = await bot.opened(FIXED)
        planned = {entry.action for entry in bot.read(load_entries, bot.id, issue.number)}
        for corrections in (Corrections(not_fixed=True), Corrections()):
            bot.write(save_corrections, bot.id, issue.number, corrections)
            await bot.look(issue)
        assert {entry.action for entry in bot.read(load_entries, bot.id, issue.number)} == planned
    async with start_bot() as bot:
        await bot.look(issue, prompted=True)
        assert {state for _, state in bot.log(issue)} == {"done"}


async def test_a_repository_that_is_no_provider_gets_no_writes(world):
    HistoryBuilder(world.git_root / "example/website").commit("Start", {"index.html": "Hello"})
    website = world.github.add_repository("example/website", labels=["bug"], roles={"maintainer": "admin"})
    async with world.serve(repos=("example",)):
        issue = website.open_issue(FIXED.title, FIXED.body)
        issue.comment("/label bug\n/triage help")
        await world.settle()
        stored = world.read(find_repository, website.name)
        assert world.read(load_status, stored.id).no_writes == NOT_A_PROVIDER
    assert world.github.writes == []


@pytest.mark.parametrize(("days", "waits"), [(200, True), (500, False)])
async def test_a_closed_issue_waits_a_year_for_its_release(bot, days, waits):
    issue = bot.remote.open_issue(PRESENT.title, PRESENT.body)
    issue.close()
    issue.updated_at -= days * 86400
    await bot.look(issue, prompted=True, parts=["comments"])
    assert Reexamination(bot.workspace, bot.repository, bot.pipeline, "us").numbers() == [issue.number] * waits
