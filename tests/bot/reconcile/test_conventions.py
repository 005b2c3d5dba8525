"""The repository's own ways: its waiting label, issue types and resource labels."""

import pytest

from bot.store.actions import load_entries
from bot.store.corrections import save_corrections
from rules.actions.actions import AddLabels, SetType
from rules.fixes.verdict import Fix
from rules.issue import Case, Corrections, Issue
from rules.label import Conventions
from rules.labels.choose import choose_labels
from rules.provider.provider import Provider, Resource
from rules.provider.settings import SETTINGS_PATH
from rules.reading.report import Fact, Report
from tests.support.reconciling import FIXED, PLAIN_BUG, PRESENT

WAITING = "waiting-response"
NO_VERSION = PLAIN_BUG.body.replace("1.2.0", "")


def switch(bot, **behaviours):
    bot.push("Change settings", {SETTINGS_PATH: f"behaviours: {behaviours}"})


async def use_types(bot, *names):
    for name in names:
        bot.remote.add_old_issue("Something else").set_type(name)
    await bot.sync()


async def test_the_waiting_label_is_off_by_default(bot):
    assert WAITING not in (await bot.opened(FIXED)).labels


@pytest.mark.parametrize("how", ["edit", "comment"])
async def test_the_waiting_label_stays_on_until_the_reporter_gives_details(bot, how):
    switch(bot, waiting_label=True)
    issue = bot.remote.open_issue(PLAIN_BUG.title, NO_VERSION, labels=["bug"])
    await bot.look(issue, prompted=True)
    issue.comment("Same for me.", "passer-by")
    await bot.look(issue)
    assert WAITING in issue.labels
    issue.edit(PLAIN_BUG.body) if how == "edit" else issue.comment("I cannot look it up.", "reporter")
    for _ in range(2):
        await bot.look(issue)
        assert WAITING not in issue.labels


async def test_the_waiting_label_stays_on_until_the_reporter_has_tried_the_release(bot):
    switch(bot, waiting_label=True)
    issue, unasked = await bot.opened(FIXED), await bot.opened(PRESENT)
    issue.comment("Thanks, I'll try 1.2.0 next week.", "reporter")
    await bot.look(issue)
    assert (WAITING in issue.labels, WAITING in unasked.labels) == (True, False)
    issue.comment("Upgraded to 1.2.0 and it works now.", "reporter")
    await bot.look(issue)
    assert WAITING not in issue.labels


async def test_a_persons_word_on_the_waiting_label_stands(bot):
    switch(bot, waiting_label=True)
    issue = await bot.opened(FIXED)
    issue.unlabel(WAITING)
    await bot.look(issue)
    assert WAITING not in issue.labels
    issue.label(WAITING)
    issue.comment("Upgraded to 1.2.0 and it works now.", "reporter")
    await bot.look(issue)
    assert WAITING in issue.labels


@pytest.mark.parametrize(("seconds_later", "stays"), [(20, False), (300, True)])
async def test_with_no_log_a_waiting_label_is_ours_if_it_came_straight_after_our_question(
    start_bot, github, tmp_path, seconds_later, stays
):
    async with start_bot(app=False, github_token=github.workflow_token) as bot:
        switch(bot, waiting_label=True)
        await bot.sync()
        issue = bot.remote.open_issue(PLAIN_BUG.title, NO_VERSION, labels=["bug"])
        await bot.look(issue, prompted=True)
    assert WAITING in issue.labels
    issue.comments[0].created_at -= seconds_later
    issue.comment("I cannot look it up.", "reporter")
    async with start_bot(
        app=False,
        github_token=github.workflow_token,
        home=tmp_path / "empty",
        database_url=f"sqlite:///{tmp_path}/empty.sqlite",
    ) as bot:
        await bot.sync()
        await bot.look(issue)
    assert (WAITING in issue.labels) == stays


@pytest.mark.parametrize(("used", "given"), [(["Bug", "Task", "Feature"], "Bug"), (["Bug", "Bug"], None)])
async def test_a_type_is_set_only_where_the_repository_uses_them(start_bot, used, given):
    async with start_bot() as bot:
        await use_types(bot, *used)
        assert (await bot.opened(FIXED)).type == given


async def test_a_type_that_a_person_set_or_removed_stays_so_and_it_has_a_switch(start_bot):
    async with start_bot() as bot:
        await use_types(bot, "Bug", "Bug", "Bug")
        removed, chosen = await bot.opened(FIXED), bot.remote.open_issue(FIXED.title, FIXED.body)
        assert ("SetType", "done") in bot.log(removed)
        removed.set_type(None)
        chosen.set_type("Task")
        for issue in (removed, chosen):
            await bot.look(issue, prompted=True)
        switch(bot, issue_types=False)
        assert [issue.type for issue in (removed, chosen, await bot.opened(FIXED))] == [None, "Task", None]


async def test_a_type_that_github_drops_is_not_sent_again_and_holds_nothing_back(start_bot, github):
    async with start_bot(app=False) as bot:
        bot.remote.roles[github.token_login] = "triage"
        bot.remote.create_label("crash")
        switch(bot, create_labels=False)
        await use_types(bot, "Bug", "Bug", "Bug")
        issue = await bot.opened(FIXED)
        await bot.look(issue)
        assert (bot.log(issue).count(("SetType", "failed")), len(issue.comments)) == (1, 1)


@pytest.mark.parametrize("label", ["resource/nimbus_server", "resource/server", "R/Server"])
async def test_the_repositorys_resource_label_is_used_and_none_is_made(bot, label):
    bot.remote.create_label(label)
    await bot.sync()
    assert label in (await bot.opened(FIXED)).labels
    assert not any(name.lower().startswith("r") for name in (await bot.opened(PRESENT)).labels)
    switch(bot, resource_labels=False)
    assert label not in (await bot.opened(FIXED)).labels


@pytest.mark.parametrize("how", ["dry run", "paused"])
async def test_neither_a_type_nor_the_waiting_label_is_written_in_a_dry_run_or_with_triage_off(start_bot, github, how):
    async with start_bot(dry_run=how == "dry run") as bot:
        switch(bot, waiting_label=True)
        await use_types(bot, "Bug", "Bug", "Bug")
        issue = bot.remote.open_issue(FIXED.title, FIXED.body)
        bot.write(save_corrections, bot.id, issue.number, Corrections(paused=how == "paused"))
        await bot.look(issue, prompted=True)
        logged = {entry.action for entry in bot.read(load_entries, bot.id, issue.number)}
    assert not github.writes
    assert ({SetType("Bug"), AddLabels((WAITING,))} <= logged) == (how == "dry run")


@pytest.mark.parametrize(
    ("resources", "labels"),
    [
        (["vm_qemu"], ["resource/qemu"]),
        (["vm_disk"], []),  # two resources end so
        (["vm_qemu", "vm_disk", "lxc_disk"], ["resource/qemu"]),
        (["vm_qemu", "vm_disk", "lxc_disk", "pool"], []),
        (["invented_qemu"], []),
    ],
)
def test_a_short_resource_label_must_fit_one_resource_of_an_issue_about_few(resources, labels):
    known = {
        f"p_{name}": Resource(name=f"p_{name}", package="p") for name in ("vm_qemu", "vm_disk", "lxc_disk", "pool")
    }
    provider = Provider(repository="a/p", name="p", prefix="p_", resources=known)
    report = Report(resources=tuple(Fact(f"p_{name}", "the title") for name in resources))
    conventions = Conventions(existing=("resource/qemu", "resource/disk"))
    assert [it.name for it in choose_labels(Case(Issue(title="")), report, Fix(), provider, conventions)] == labels
