import asyncio
import json

import pytest
from click.testing import CliRunner

from bot.cli import main
from bot.github.errors import RetryLater, Unavailable
from bot.intake.backlog import sync
from bot.store.syncs import load_progress
from bot.triage.pipeline import Pipeline
from tests.support.reconciling import FIXED, PLAIN_BUG, PRESENT, SAME_CRASH


def fill(remote, count):
    return [remote.add_old_issue(f"Question {number}", "How do I import this?") for number in range(count)]


async def test_a_first_sync_triages_everything_and_a_second_costs_little(start_bot, github, database_url):
    async with start_bot(database_url=database_url) as bot:
        first = bot.remote.add_old_issue(FIXED.title, FIXED.body)
        fill(bot.remote, 230)
        second = bot.remote.add_old_issue(SAME_CRASH.title, SAME_CRASH.body)
        bot.remote.open_issue("A pull request", pull_request=True)
        first.comment("Still happens.")  # which puts it on the last page
        assert await bot.sync() == sync.Synced(issues=232, triaged=232)
        assert [match.number for match in bot.triage(second).duplicates.stated] == [first.number]
        assert set(bot.repository.labels) == set(bot.remote.label_names)
        assert github.limits.spent["graphql"] == 3 * 5
        assert not github.writes

        github.requests.clear()
        assert (await bot.sync()).triaged == 0
        assert [request.answer.status for request in github.requests] == [200, 304]


async def test_changes_deletions_transfers_and_renames_are_followed(bot, github):
    elsewhere = github.add_repository("example/elsewhere")
    deleted, moved, edited, *_ = fill(bot.remote, 5)
    comment = edited.comment("A secret")
    await bot.sync()
    deleted.delete()
    moved.transfer(elsewhere)
    comment.delete()
    arrived = elsewhere.add_old_issue("From elsewhere").transfer(bot.remote)
    arrived.updated_at = arrived.created_at
    bot.remote.rename("example/terraform-provider-cirrus")
    assert (await bot.sync()).deleted == 2
    assert bot.numbers == [3, 4, 5, 6]
    assert bot.stored(edited).comments == ()
    assert bot.repository.name == "example/terraform-provider-cirrus"


async def test_a_weekly_full_sync_finds_reactions(bot, monkeypatch):
    liked, _ = fill(bot.remote, 2)
    await bot.sync()
    liked.thumbs_up = 7
    assert (await bot.sync()).triaged == 0
    monkeypatch.setattr(sync, "FULL_EVERY", 0)
    assert (await bot.sync()).triaged == 1
    assert bot.stored(liked).reactions == 7


@pytest.mark.parametrize("stage", ["Fetching issues", "Triaging"])
async def test_it_goes_on_after_being_stopped(start_bot, github, monkeypatch, stage):
    def stop(doing, *_):
        if doing == stage:
            raise asyncio.CancelledError

    monkeypatch.setattr(sync, "STEP", 100)
    async with start_bot() as bot:
        issues = fill(bot.remote, 250)
        with pytest.raises(asyncio.CancelledError):
            await bot.sync(on_progress=stop)
        assert not bot.repository.synced_at
    async with start_bot() as bot:
        assert (await bot.sync()).triaged == (150 if stage == "Triaging" else 250)
        assert all(bot.triage(issue) for issue in issues)
    assert github.limits.spent["graphql"] <= 4 * 5


async def test_it_leaves_part_of_the_budget_to_new_issues_and_goes_on_later(start_bot, github):
    github.limits.hourly["graphql"] = 10
    async with start_bot() as bot:
        fill(bot.remote, 250)
        with pytest.raises(RetryLater):
            await bot.sync()
        assert len(bot.numbers) == 200
    github.limits.hourly["graphql"] = 5000
    async with start_bot() as bot:
        assert (await bot.sync()).issues == 250
    assert github.limits.spent["graphql"] == 3 * 5


async def test_a_page_that_times_out_shrinks_at_once_and_seldom_grows_back(bot, github):
    fill(bot.remote, 400)
    bot.remote.largest_page = 7
    github.requests.clear()
    assert (await bot.sync()).issues == 400
    timed_out = [it.json["variables"]["size"] for it in github.requests if it.answer.status == 502]
    assert timed_out == [100, 50, 25, 12, 12, 12]  # in 67 pages


@pytest.mark.parametrize("failure", ["error", "comments", "timeout"])
async def test_an_issue_that_github_cannot_give_is_set_aside_until_it_can(start_bot, failure, no_backoff):
    async with start_bot() as bot:
        _, bad, _ = fill(bot.remote, 3)
        bad.failure = failure
        assert await bot.sync() == sync.Synced(issues=2, triaged=2, unreadable=1)
        assert (await bot.opened(FIXED)).bot_comments
        status = await asyncio.to_thread(CliRunner().invoke, main, ["status"])
        assert (status.exit_code, f"{bot.remote.name}#2: GitHub" in status.output) == (1, True)
        with pytest.raises(Unavailable):  # and is not taken for deleted, or written to from half a thread
            await bot.look(bad, prompted=True)
        assert (await bot.sync()).unreadable == 1
        bad.failure = None
        assert (await bot.sync()).unreadable == 0
        assert bot.triage(bad)


async def test_an_outage_sets_nothing_aside(bot, github, no_backoff):
    fill(bot.remote, 3)
    github.faults.add("error", path="/graphql", times=None)
    with pytest.raises(Unavailable):
        await bot.sync()
    assert bot.read(load_progress, bot.id).unreadable == {}


async def test_the_events_of_a_deleted_label_are_passed_over(bot):
    issue = bot.remote.add_old_issue("Title", labels=["bug", "gone"])
    bot.remote.delete_label("gone", null_in_events=True)
    await bot.sync()
    assert [change.name for change in bot.stored(issue).label_changes] == ["bug"]


async def test_each_issue_is_read_once(start_bot, monkeypatch):
    def read(self, cases):
        for reading in real(self, cases):
            numbers.append(reading.known.number)
            yield reading

    real, numbers = Pipeline.read, []
    monkeypatch.setattr(Pipeline, "read", read)
    async with start_bot() as bot:
        for report in (FIXED, SAME_CRASH, PLAIN_BUG):
            bot.remote.add_old_issue(report.title, report.body, comments=[("someone", "Same here")])
        assert (await bot.sync()).triaged == 3
    assert numbers == [1, 2, 3]


async def test_what_was_triaged_without_a_source_is_triaged_again_with_one(start_bot, tmp_path):
    async with start_bot() as bot:
        issue = bot.remote.add_old_issue(FIXED.title, FIXED.body, state="closed")
        bot.provider.directory.rename(tmp_path / "away")
        await bot.sync()
        assert bot.triage(issue).degraded
        (tmp_path / "away").rename(bot.provider.directory)
        await bot.sync()
        assert bot.triage(issue).fix.verdict == "fixed"


async def test_retriage_updates_the_backlog_and_leaves_tended_issues_to_the_server(bot):
    old = bot.remote.add_old_issue(PRESENT.title, PRESENT.body)
    tended = await bot.opened(PRESENT)
    await bot.sync()
    bot.fix_present_crash()
    await bot.sync(retriage=True)
    assert [bot.triage(issue).fix.verdict for issue in (old, tended)] == ["fixed_unreleased", "present"]


@pytest.mark.parametrize(("by", "learnt"), [("maintainer", {"nimbus_bucket": "service/buckets"}), ("old[bot]", {})])
async def test_service_labels_are_learnt_from_people(start_bot, by, learnt):
    async with start_bot() as bot:
        labelers = (bot.provider.directory / ".github").glob("*.yml")
        bot.push("Drop the labelers", {f".github/{path.name}": None for path in labelers})
        for _ in range(4):
            bot.remote.add_old_issue(PLAIN_BUG.title, PLAIN_BUG.body).label("service/buckets", by=by)
        await bot.sync()
        assert bot.repository.learned_services == learnt


async def run(*arguments, env=None):
    return await asyncio.to_thread(CliRunner().invoke, main, ["sync", *map(str, arguments)], env=env)


async def test_the_command_syncs_and_sits_through_a_rate_limit(start_bot, github):
    async with start_bot() as bot:
        issue = bot.remote.add_old_issue(FIXED.title, FIXED.body)
        github.faults.add("primary_limit", path="/graphql", seconds=0)
        result = await run("--source", bot.provider.directory, env=github.variables())
        assert result.stdout == f"{bot.remote.name}: 1 stored, 1 triaged\n"
        assert bot.triage(issue).fix.release == "1.2.0"


async def test_the_command_loads_a_file_with_no_network(start_bot, github, tmp_path):
    reports = [(9, SAME_CRASH), (4, FIXED)]
    lines = [json.dumps({"number": n, "title": it.title, "body": it.body, "labels": ["Bug"]}) for n, it in reports]
    (file := tmp_path / "issues.jsonl").write_text("\n".join(lines))
    async with start_bot() as bot:
        result = await run("--repo", bot.remote.name, "--from", file, "--source", bot.provider.directory)
        assert result.output == f"{bot.remote.name}: 2 stored, 2 triaged\n"
        triage = bot.triage(bot.remote.add_old_issue("", number=9))
        assert (triage.duplicates.stated[0].number, triage.labels[0].name) == (4, "Bug")
        assert "2 stored, 0 triaged" in (await run("--from", file)).output  # with no source, it keeps what it knew
    assert not github.requests


async def test_the_command_follows_tftriage_repos(start_bot, github):
    other = github.add_repository("acme/terraform-provider-cloud")
    owner_only = await run("--no-source", env=github.variables())
    assert "Choose one with --repo" in owner_only.output
    async with start_bot() as bot:
        both = await run("--no-source", env=github.variables() | {"TFTRIAGE_REPOS": other.name})
    assert [line.partition(":")[0] for line in both.stdout.splitlines()] == [bot.remote.name, other.name]


async def test_the_command_names_what_is_wrong(github, tmp_path):
    (file := tmp_path / "report.md").write_text("A title\n\nA body")
    assert "has no `number`" in (await run("--from", file)).output
    assert "TFTRIAGE_GITHUB_TOKEN" in (await run("--repo", "a/b")).output
    missing = await run("--repo", "a/b", env=github.variables())
    assert (missing.exit_code, missing.output) == (1, "Error: the App is not installed on a/b\n")
