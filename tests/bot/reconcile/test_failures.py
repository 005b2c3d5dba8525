import pytest

from bot.github.errors import AnswerLost, NotFound, Refused, RetryLater, Unavailable
from bot.github.links.fetcher import DelayedLog
from bot.github.reads import Reads
from bot.reconcile.reconciler import Reconciler
from bot.reconcile.sources import SourceFetcher
from bot.store.corrections import save_corrections
from bot.store.issues import stale_numbers
from bot.store.repositories import update_repository
from bot.store.status import SETTINGS_UNKNOWN, load_status
from rules.issue import Corrections, LinkedLog
from rules.provider.settings import SETTINGS_PATH
from tests.support.reconciling import FIXED, FIXED_LABELS, PLAIN_BUG, PRESENT

pytestmark = pytest.mark.usefixtures("no_backoff")


class LeaseLost(Exception):
    pass


@pytest.mark.parametrize("kind", ["error", "error_after", "drop_after"])
@pytest.mark.parametrize("path", ["nimbus/labels", r"\d/labels", "/comments"])
async def test_a_write_whose_answer_is_lost_happens_once(bot, github, kind, path):
    fault = github.faults.add(kind, "POST", path)
    issue = await bot.opened(FIXED)
    assert fault.fired
    assert (issue.labels, len(issue.comments)) == (FIXED_LABELS, 1)
    assert len([write for write in github.writes if write.answer.status < 300]) == 5
    assert [state for _, state in bot.log(issue) if state != "failed"] == ["done"] * 5


async def test_a_write_that_keeps_failing_is_a_failure(bot, github):
    github.faults.add("error", "POST", "/comments", times=None)
    with pytest.raises(AnswerLost):
        await bot.opened(FIXED)


async def test_an_archived_label_costs_neither_the_comment_nor_the_other_labels(bot):
    bot.remote.labels["bug"].archived_at = 1
    issue = bot.remote.open_issue(FIXED.title, FIXED.body)
    with pytest.raises(Refused):
        await bot.look(issue, prompted=True)
    assert len(issue.comments) == 1
    await bot.sync()
    await bot.look(issue)
    assert issue.labels == FIXED_LABELS - {"bug"}


@pytest.mark.parametrize("status", [403, 404, 422])
async def test_a_label_that_cannot_be_created_costs_nothing_else(bot, github, status):
    github.faults.add("error", "POST", "nimbus/labels", times=None, status=status)
    bot.write(update_repository, bot.id, served_since=1)
    issue = bot.remote.open_issue(FIXED.title, FIXED.body)
    command = issue.comment("/triage", issue.author)
    with pytest.raises(Refused):
        await bot.look(issue, prompted=True)
    assert (issue.labels, len(issue.bot_comments), len(command.reactions)) == ({"bug", "v/1.x"}, 1, 1)


async def test_a_write_that_lands_after_its_repeat_is_removed(bot):
    issue = await bot.opened(FIXED)
    [older] = issue.comments
    issue.comment(older.body, author=older.author)
    await bot.look(issue)
    assert issue.comments == [older]


async def test_nothing_is_written_once_the_lease_is_lost(bot, github):
    async def ours_for_one_write():
        if github.writes:
            raise LeaseLost

    issue = bot.remote.open_issue(FIXED.title, FIXED.body)
    with pytest.raises(LeaseLost):
        await bot.look(issue, ours_for_one_write, prompted=True)
    assert len(github.writes) == 1
    assert bot.log(issue) == [("CreateLabel", "done")]


async def test_a_rate_limit_puts_off_the_rest(bot, github):
    github.faults.add("secondary_limit", "POST", "/comments", seconds=90)
    issue = bot.remote.open_issue(FIXED.title, FIXED.body)
    with pytest.raises(RetryLater) as wait:
        await bot.look(issue, prompted=True)
    assert wait.value.seconds == pytest.approx(90, abs=5)
    assert bot.log(issue)[-1] == ("AddLabels", "done")


async def test_an_issue_is_not_forgotten_on_doubtful_word(bot, monkeypatch):
    issue = await bot.opened(FIXED)
    bot.remote.private, bot.remote.installed = True, False
    with pytest.raises(NotFound):
        await bot.look(issue)

    async def lagging(*_):
        return None

    bot.remote.installed = True
    monkeypatch.setattr(Reads, "issue", lagging)
    with pytest.raises(Unavailable):
        await bot.look(issue)
    assert bot.numbers == [issue.number]


async def test_without_a_clone_it_waits_then_adds_but_takes_nothing_away(bot, start_bot, tmp_path):
    issue = await bot.opened(FIXED)
    told = issue.comments[0].body
    bot.provider.directory.rename(tmp_path / "away")
    issue.edit(PRESENT.body, PRESENT.title)
    async with start_bot(home=tmp_path / "empty disk") as replica:
        with pytest.raises(RetryLater):
            await replica.look(issue, prompted=True)
        impatient = SourceFetcher(replica.workspace, replica.client, patience=0)
        replica.reconciler = Reconciler(replica.workspace, replica.client, sources=impatient)
        await replica.look(issue)
        assert replica.triage(issue).fix.verdict == "fixed"
        assert replica.read(stale_numbers, replica.id) == {issue.number}
        assert issue.labels >= FIXED_LABELS
        assert [comment.body for comment in issue.comments] == [told]
        assert "crash" in (await replica.opened(PRESENT)).labels


@pytest.mark.parametrize("has_old_clone", [False, True])
async def test_what_is_switched_off_stays_off_while_the_source_is_out_of_reach(bot, start_bot, tmp_path, has_old_clone):
    bot.write(update_repository, bot.id, served_since=1)
    async with start_bot(home=tmp_path / "other disk") as replica:
        if has_old_clone:
            await replica.sync()
        bot.push("Quieten the bot", {SETTINGS_PATH: "labels: {crash: panic}\nbehaviours: {comment: false}"})
        await bot.sync()
        bot.provider.directory.rename(tmp_path / "away")
        impatient = SourceFetcher(replica.workspace, replica.client, patience=0)
        replica.reconciler = Reconciler(replica.workspace, replica.client, sources=impatient)
        await replica.opened(FIXED)
        again = await replica.opened(FIXED)
    assert "panic" in again.labels
    assert "crash" not in again.labels
    assert not again.comments
    assert not bot.repository.settings.behaviours.comment


async def test_a_replica_with_an_older_clone_fetches_first(bot, start_bot, tmp_path):
    issue = await bot.opened(PRESENT)
    async with start_bot(home=tmp_path / "other disk") as replica:
        bot.fix_present_crash()
        bot.write(lambda connection: connection.exec_driver_sql("UPDATE repositories SET pushed_at = NULL"))
        await replica.look(issue)
    told = issue.comments[0].body
    assert "not fixed yet" not in told
    await bot.look(issue)
    assert issue.comments[0].body == told


async def test_an_unknown_version_fetches_but_not_every_time(bot, monkeypatch):
    bot.provider.commit("Release", {}, tag="v1.3.0")
    issue = bot.remote.open_issue(PRESENT.title, PRESENT.body.replace("1.2.0", "1.3.0"))
    await bot.look(issue)
    assert bot.triage(issue).report.unknown_version == "1.3.0"
    monkeypatch.setattr("bot.reconcile.reconciler.REFETCH_AGE", 0)
    await bot.look(issue)
    assert bot.triage(issue).report.provider_version.value == "1.3.0"


async def test_a_log_that_is_late_is_tried_again_without_complaint(bot):
    class Logs:
        late = True

        async def fetch(self, links):
            [link] = links
            return (
                DelayedLog(url=link.url, problem="too slow") if self.late else LinkedLog(url=link.url, text=FIXED.body),
            )

    bot.reconciler = Reconciler(bot.workspace, bot.client, logs := Logs())
    issue = bot.remote.open_issue(PLAIN_BUG.title, f"{PLAIN_BUG.body}\nhttps://gist.github.com/someone/{'a' * 32}")
    for _ in range(4):  # other events bring looks, which must not use up its tries
        with pytest.raises(RetryLater):
            await bot.look(issue, prompted=True)
    assert "bug" in issue.labels
    assert not any("too slow" in comment.body for comment in issue.comments)
    logs.late = False
    await bot.look(issue)
    assert "crash" in issue.labels


async def test_nothing_is_written_until_the_settings_are_known(start_bot, github, tmp_path):
    async with start_bot() as bot:
        bot.push("Quieten the bot", {SETTINGS_PATH: "behaviours: {comment: false}"})
        bot.provider.directory.rename(tmp_path / "away")
        await bot.sync()
        bot.reconciler = Reconciler(bot.workspace, bot.client, sources=SourceFetcher(bot.workspace, bot.client, 0))
        issue = bot.remote.open_issue(FIXED.title, FIXED.body)
        with pytest.raises(RetryLater, match="settings"):
            await bot.look(issue, prompted=True)
        assert (github.writes, bot.read(load_status, bot.id).no_writes) == ([], SETTINGS_UNKNOWN)

        (tmp_path / "away").rename(bot.provider.directory)
        bot.reconciler = Reconciler(bot.workspace, bot.client)
        await bot.look(issue)
        assert (issue.labels, issue.comments, bot.read(load_status, bot.id).no_writes) == (FIXED_LABELS, [], None)


async def test_a_maintainers_correction_replaces_a_stored_verdict_even_without_a_source(bot):
    issue = await bot.opened(FIXED)
    without_source = bot.workspace.pipeline_from(bot.repository, None)
    bot.write(save_corrections, bot.id, issue.number, Corrections(not_fixed=True))
    bot.workspace.stored_issues(bot.repository).triage(without_source, bot.stored(issue))
    assert bot.triage(issue).fix.verdict == "unknown"
