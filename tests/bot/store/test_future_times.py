"""A time that was stored before the clock was set back holds nothing up."""

import time
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from bot.store.actions import load_created_labels, log_action
from bot.store.commands import commands, count_recent_replies, record_commands
from rules.actions.actions import CreateLabel
from rules.commands.lines import commands_in
from tests.support.reconciling import FIXED, PRESENT

YEAR = 365 * 86400


async def test_the_days_labels_and_the_hours_replies_leave_out_those_of_next_year(bot):
    for number, at in enumerate((time.time(), time.time() + YEAR)):
        columns = {"repository_id": bot.id, "number": 1, "login": "us", "at": at}
        bot.write(log_action, CreateLabel(f"label {number}", "ededed", ""), "done", **columns)
        bot.write(record_commands, bot.id, 1, number, commands_in("/triage"), actor="mona", written_at=at)
        replied = commands.update().where(commands.c.comment_id == number).values(replied_at=at)
        bot.write(lambda connection, replied=replied: connection.execute(replied))
    assert bot.read(load_created_labels, bot.id).created_today == 1
    assert bot.read(count_recent_replies, bot.id, "mona") == 1


async def test_a_copy_of_an_issue_that_is_dated_next_year_gives_way_to_a_true_one(bot):
    issue = await bot.opened(FIXED)
    misdated = replace(bot.stored(issue), updated_at=datetime.now(UTC) + timedelta(seconds=YEAR))
    bot.workspace.stored_issues(bot.repository).triage(bot.pipeline, misdated)
    issue.edit(PRESENT.body, PRESENT.title)
    await bot.look(issue)
    assert (bot.stored(issue).title, bot.triage(issue).fix.verdict) == (PRESENT.title, "present")
