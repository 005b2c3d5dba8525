"""`tftriage action`, one process for each event."""

import re
import sqlite3
import sys
from contextlib import closing

import pytest
from click.testing import CliRunner

from bot.cli import main
from bot.intake.action import run
from bot.intake.action.summary import JobSummary
from rules.actions.markers import text_of
from tests.support.fake_github import FakeGitHub
from tests.support.server import FIXED_CRASH, PLAIN_BUG, PRESENT_CRASH, SAME_CRASH, World

MANUAL = ("workflow_dispatch", {"inputs": {}})


def seen(world):
    """What maintainers see, without the addresses and commits that differ between two fakes."""

    def shown(comment):
        text = re.sub(r"\(http\S+?\)", "", text_of(comment.body))
        return text, [content for _, content in comment.reactions]

    return [(issue.labels, issue.state, list(map(shown, issue.comments))) for issue in world.repository.issues.values()]


def story(world):
    """Pauses after each thing that people do."""
    world.repository.add_old_issue(PRESENT_CRASH.title, PRESENT_CRASH.body)
    yield
    first = world.open(FIXED_CRASH)
    yield
    second = world.open(SAME_CRASH)
    yield
    first.comment("/not-fixed", author="maintainer")
    yield
    second.unlabel("crash")
    second.edit(f"{SAME_CRASH.body}\n\nThanks!")
    yield


@pytest.mark.parametrize("cache", ["current", "old", "empty"])
async def test_maintainers_see_what_they_would_with_the_server(world, runner, pool, tmp_path, cache):
    with FakeGitHub() as other:
        served = World(other, tmp_path / "served", pool)
        steps = story(served)
        next(steps)
        async with served.serve(database_url=f"sqlite:///{tmp_path}/served.sqlite"):
            for _ in steps:
                await served.settle()

    steps, events = story(world), []
    next(steps)
    runner.run()
    saved = runner.home  # on GitHub an issue's run cannot save the cache
    for _ in steps:
        events.append(runner.event())
        for is_rerun in (False, True):
            if cache != "current":
                runner.lose_cache(back_to=saved if cache == "old" else None)
            assert not (runner.run(events[-1]).writes and is_rerun)
    assert seen(world) == seen(served)
    assert "#2" in world.repository.issues[3].bot_comments[0].body

    runner.lose_cache()
    assert [runner.run(event).writes for event in events] == [[]] * len(events)


def test_the_next_run_makes_up_for_those_that_were_dropped(world, runner):
    old = world.repository.add_old_issue(PRESENT_CRASH.title, PRESENT_CRASH.body)
    untouched = world.repository.add_old_issue(FIXED_CRASH.title, FIXED_CRASH.body)
    edited = world.repository.add_old_issue(FIXED_CRASH.title, "It crashes.")
    assert runner.run().writes == []
    world.github.advance(5)
    edited.edit(FIXED_CRASH.body)
    dropped = world.open(FIXED_CRASH)
    command = old.comment("/triage", author="maintainer")
    untouched.comment("Same here.", author="passer-by")
    world.open(PLAIN_BUG)
    runner.run(runner.event())
    assert (len(dropped.bot_comments), len(command.reactions)) == (1, 1)
    assert "crash" in old.labels & edited.labels
    assert (untouched.labels, untouched.bot_comments) == (set(), [])


def test_the_next_run_makes_up_for_whatever_would_have_started_an_old_issues_triage(world, runner):
    def old(body=FIXED_CRASH.body, **how):
        return world.repository.add_old_issue(FIXED_CRASH.title, body, **how)

    reopened, undone, retitled, given_a_log = old(state="closed"), old(state="closed"), old(), old("It crashes.")
    runner.run()
    world.github.advance(5)
    reopened.reopen()
    undone.reopen(by=world.github.workflow_login)
    retitled.edit(title="A better title")
    given_a_log.comment(FIXED_CRASH.body, author=given_a_log.author)
    world.open(PLAIN_BUG)
    runner.run(runner.event())
    assert ["crash" in it.labels for it in (reopened, retitled, given_a_log, undone)] == [True, True, True, False]


@pytest.mark.parametrize("how", ["edited", "locked"])
def test_a_rerun_does_not_repeat_a_command_whose_answer_github_cannot_show(world, runner, how):
    issue = world.repository.add_old_issue(PLAIN_BUG.title, PLAIN_BUG.body)
    world.repository.create_label("upstream")
    if how == "edited":
        issue.comment("Hm.").edit("/label upstream")
    else:
        issue.locked = True
        issue.comment("/label upstream")
    event = runner.event()
    runner.run(event)
    issue.unlabel("upstream")
    runner.lose_cache()
    assert runner.run(event, GITHUB_RUN_ATTEMPT="2").writes == []


@pytest.mark.parametrize("closed_issues", [0, run.SYNC_IN_ISSUE_RUN.issues + 1])
def test_without_a_cache_its_own_comments_show_when_it_began(world, runner, closed_issues):
    for number in range(closed_issues):
        world.repository.add_old_issue(f"Question {number}", state="closed")
    world.github.advance(-7200)
    before = world.open(PRESENT_CRASH)
    world.github.advance(3000)
    world.open(FIXED_CRASH)
    runner.run(runner.event())
    world.github.advance(3000)
    dropped = world.open(SAME_CRASH)
    world.github.advance(1200)
    runner.lose_cache()
    world.open(PLAIN_BUG)
    runner.run(runner.event())
    assert (before.labels, len(dropped.bot_comments)) == (set(), 1)


def test_since_says_where_the_backlog_ends(world, runner):
    earlier = world.repository.add_old_issue(PRESENT_CRASH.title, PRESENT_CRASH.body)
    later = world.repository.add_old_issue(FIXED_CRASH.title, FIXED_CRASH.body, number=100)
    runner.run()
    runner.run(TFTRIAGE_SINCE="2020-01-03")
    assert (earlier.labels, len(later.bot_comments)) == (set(), 1)


def test_an_early_since_costs_no_request_for_each_closed_issue(world, runner):
    for number in range(40):
        world.repository.add_old_issue(f"Question {number}", state="closed")
    assert len(runner.run(TFTRIAGE_SINCE="2019-01-01").requests) <= 15


def test_since_still_holds_when_the_dry_run_ends(world, runner):
    issue = world.repository.add_old_issue(FIXED_CRASH.title, FIXED_CRASH.body)
    assert "post a comment" in runner.run(TFTRIAGE_SINCE="2019-01-01", TFTRIAGE_DRY_RUN="true").summary
    runner.run(TFTRIAGE_SINCE="2019-01-01")
    assert len(issue.bot_comments) == 1


def test_a_push_and_a_release_reach_an_issue_whose_text_the_cache_lacks(world, runner):
    issue = world.open(PRESENT_CRASH)
    runner.run(runner.event())
    runner.run()
    path = "internal/services/network/firewall_resource.go"
    append = "\t\tports = append(ports, port.(string))\n"
    source = (world.provider.directory / path).read_text()
    guarded = source.replace(append, f"\t\tif port == nil {{\n\t\t\tcontinue\n\t\t}}\n{append}")
    world.provider.commit("nimbus_firewall: skip empty ports (#70)", {path: guarded})
    world.repository.push()
    runner.run(runner.event())
    assert "#70" in issue.bot_comments[0].body
    world.provider.commit("Prepare v1.3.0", {"CHANGELOG.md": "1.3.0"}, "v1.3.0")
    world.repository.release("v1.3.0")
    release = runner.event()
    runner.run(release)
    assert "1.3.0" in issue.bot_comments[0].body
    runner.lose_cache()
    assert runner.run(release).writes == []


def test_the_first_sync_goes_on_across_runs_and_leaves_room_for_new_issues(world, runner):
    github, add = world.github, world.repository.add_old_issue
    for number in range(run.SYNC_IN_ISSUE_RUN.issues + 200):
        add(f"Question {number}", "How do I import this?", state="closed")
        if number == 150:
            original = add(FIXED_CRASH.title, FIXED_CRASH.body)
    github.limits.hourly["graphql"] = 30
    first = runner.run()
    assert ("The sync is not done" in first.summary, github.limits.spent["graphql"] < 30) == (True, True)

    issue = world.open(PRESENT_CRASH)
    runner.run(runner.event())
    assert "crash" in issue.labels
    assert issue.bot_comments

    github.advance(3600)
    github.limits.hourly["graphql"] = 1000
    spent = github.limits.spent["graphql"]
    assert "The sync knows 702 issues" in runner.run().summary
    assert github.limits.spent["graphql"] - spent < 8 * 5  # less than all of it again
    assert f"/issues/{original.number})" in runner.run(MANUAL, TFTRIAGE_COMMAND="query verdict:fixed").summary


def test_an_issues_run_does_not_spend_the_budget_on_a_sync_that_it_cannot_save(world, runner):
    for number in range(run.SYNC_IN_ISSUE_RUN.issues + 1):
        world.repository.add_old_issue(f"Question {number}", state="closed")
    issue = world.open(FIXED_CRASH)
    assert len(runner.run(runner.event()).requests) <= 15
    assert "1.2.0" in issue.bot_comments[0].body


def test_neither_the_cache_nor_the_summary_holds_a_token_or_a_reports_text(world, runner):
    secret = "hunter2swordfish"
    body = FIXED_CRASH.body.replace("nil pointer dereference", f"nil pointer dereference {secret}")
    body += f'\nMy password is {secret}\n```hcl\nresource "nimbus_server" "a" {{\n  password = "{secret}"\n}}\n```\n'
    body += f"```\nError: creating the server: the key {secret} is not valid for this account\n```\n"
    body += (
        "```\nError: Provider produced inconsistent result after apply\n\nWhen applying changes to "
        f'nimbus_server.{secret}["{secret}"], provider "provider[\\"registry.terraform.io/example/nimbus\\"]" produced '
        f'an unexpected new value: .tags["{secret}"]: was cty.StringVal("{secret}"), but now null.\n```\n'
        f'```\n  # nimbus_server.a must be replaced\n  ~ name = "{secret}" -> "b" # forces replacement\n```\n'
    )
    own_panic = re.sub("panic: .*", f"panic: the key {secret} is wrong", FIXED_CRASH.body)
    world.repository.open_issue("Another", own_panic)
    world.repository.open_issue("Support for a key", f"Please add `{secret}_key` to `nimbus_server`: `{secret}`.")
    world.repository.add_old_issue("Old", body, comments=[("reporter", body)])
    issue = world.repository.open_issue("New", body)
    jobs = [runner.run(runner.event())]
    issue.comment(f"/triage\n{body}", author="maintainer")
    jobs += [runner.run(runner.event()), runner.run(MANUAL, TFTRIAGE_COMMAND="sweep"), runner.run()]

    assert all(job.outputs == {"cache-ready": "true"} for job in jobs)
    texts = {file: file.read_bytes() for file in runner.home.rglob("*") if file.is_file()}
    texts |= {index: (job.summary + job.log).encode() for index, job in enumerate(jobs)}
    for word in (secret[:11], world.github.workflow_token, "dereference hunter"):
        assert [where for where, text in texts.items() if word.encode() in text] == []
    with closing(sqlite3.connect(runner.home / "tftriage.sqlite")) as cached:
        assert cached.execute("SELECT count(*) FROM issues WHERE triage IS NOT NULL").fetchone() == (4,)


def test_a_dry_run_shows_what_it_would_write_each_time(world, runner):
    world.open(FIXED_CRASH)
    event = runner.event()
    for _ in range(2):
        job = runner.run(event, TFTRIAGE_DRY_RUN="true")
        assert job.writes == []
        for shown in ("Dry run", "`nimbus_server`", "`fixed` in `1.2.0`", "**Would write:**", "post a comment", "> "):
            assert shown in job.summary


def test_a_manual_run_sweeps_and_another_undoes_it(world, runner):
    old = world.repository.add_old_issue(FIXED_CRASH.title, FIXED_CRASH.body)
    runner.run()
    assert "triaged 0 in this run" in runner.run().summary
    swept = runner.run(MANUAL, TFTRIAGE_COMMAND="tftriage sweep --apply labels --query 'is:open'")
    assert "crash" in old.labels
    runner.run(MANUAL, TFTRIAGE_COMMAND=re.search(r"undo [\w-]+", swept.summary)[0])
    assert old.labels == set()
    assert "No such option" in runner.run(MANUAL, status=1, TFTRIAGE_COMMAND="sweep --nonsense").summary


def test_a_manual_query_keeps_its_own_quotes(world, runner):
    easy = world.repository.add_old_issue("Rename the disk", labels=["good first issue"])
    world.repository.add_old_issue("Disk: the rename fails on a first issue", labels=["good"])
    for query in (
        'label:"good first issue"',
        """'label:"good first issue"'""",
        '"rename the"',
        '"is:open -label:good"',
    ):
        summary = runner.run(MANUAL, TFTRIAGE_COMMAND=f"query {query}").summary
        assert re.findall(r"/issues/(\d+)\)", summary.partition("###")[2]) == [str(easy.number)], query


def test_a_command_that_takes_too_long_is_stopped_and_the_job_succeeds(world, runner):
    old = world.repository.add_old_issue(FIXED_CRASH.title, FIXED_CRASH.body)
    impatient = "from bot.cli import action, main; action.COMMAND_TIME = 0; main(['action'])"
    variables = {"TFTRIAGE_HOME": str(runner.home), "TFTRIAGE_GITHUB_TOKEN": world.github.workflow_token}
    job = runner.step(
        [sys.executable, "-c", impatient], MANUAL, variables | {"TFTRIAGE_COMMAND": "sweep --apply labels"}
    )
    assert (job.status, job.outputs, old.labels) == (0, {"cache-ready": "true"}, set())
    assert "The command was stopped" in job.summary


def test_a_summary_is_cut_between_lines_to_what_github_accepts():
    summary, row = JobSummary("workflow_dispatch", dry_run=False), "| 👍 | a title |"
    summary.fail("#7: refused")
    summary.note_command("query", f"{row}\n" * 100_000, "")
    text = summary.markdown()
    assert 900_000 < len(text.encode()) <= 2**20
    assert "refused" in text
    assert text.endswith(f"\n{row}\n\nThe rest is past GitHub's limit for a summary.\n")


def test_a_manual_backtest_has_the_text_that_the_cache_lacks(world, runner):
    world.repository.add_old_issue(FIXED_CRASH.title, FIXED_CRASH.body, labels=["bug"], state="closed")
    first, second = (runner.run(MANUAL, TFTRIAGE_COMMAND="backtest").summary.partition("###")[2] for _ in range(2))
    assert first == second
    assert "| kind" in first.lower()


def test_a_damaged_cache_costs_only_a_sync(world, runner):
    runner.home.mkdir()
    (runner.home / "tftriage.sqlite").write_text("Not a database" * 100)
    issue = world.open(FIXED_CRASH)
    runner.run(runner.event())
    assert issue.bot_comments


def test_a_token_that_may_not_write_fails_the_job_and_the_next_run_mends_it(world, runner):
    world.github.permissions["issues"] = "read"
    issue = world.open(FIXED_CRASH)
    job = runner.run(runner.event(), status=1)
    assert ("not accessible" in job.summary, job.outputs) == (True, {"cache-ready": "true"})
    world.github.permissions["issues"] = "write"
    runner.run()
    assert issue.bot_comments


def test_a_pull_requests_comment_costs_no_request(world, runner):
    world.repository.open_issue("A change", pull_request=True).comment("/triage")
    assert runner.run(runner.event()).requests == []


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({}, "GITHUB_EVENT_NAME is not set"),
        ({"TFTRIAGE_SINCE": "last week"}, "give a date such as"),
        ({"TFTRIAGE_SINCE": "2999-01-01"}, "a date that has begun"),
        ({"TFTRIAGE_COMMAND": "serve"}, "start with one of"),
        ({"TFTRIAGE_COMMAND": "query 'is:open"}, "No closing quotation"),
        ({"TFTRIAGE_COMMAND": "sweep --json"}, "no other format"),
    ],
)
def test_a_mistake_is_named(variables, message):
    result = CliRunner().invoke(main, ["action"], env={"GITHUB_EVENT_NAME": None} | variables)
    assert (result.exit_code != 0, message in result.output) == (True, True)
