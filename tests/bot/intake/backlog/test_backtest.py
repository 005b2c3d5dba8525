"""`backtest` on a tracker with planted outcomes."""

import json
from contextlib import closing
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from bot.common.environment import read_environment
from bot.demo.example import REPOSITORY, build_provider, example_issues
from bot.intake.backlog import backtest
from bot.store.repositories import ensure_repository, update_repository
from bot.triage.workspace import Workspace
from rules.issue import Comment, LabelChange, Pull
from tests.support.command_line import tftriage

SERVER_CRASH, SAME_CRASH, FIREWALL_CRASH, PLAIN_BUG = example_issues()


def noon(day):
    """The provider's releases 1.0.0 to 1.3.0 are of January 2 to 5."""
    return datetime(2024, 1, day, 12, tzinfo=UTC)


def closed_by(number, day):
    return {"state": "closed", "closed_at": noon(day), "closing_pulls": (Pull(number=number, state="merged"),)}


def tracker(*issues):
    return [replace(issue, number=number) for number, issue in enumerate(issues, 1)]


PLANTED = tracker(
    replace(SERVER_CRASH, created_at=noon(2), labels=("service/compute", "bug"), **closed_by(57, 4)),
    replace(FIREWALL_CRASH, created_at=noon(4), labels=("service/storage", "question"), **closed_by(60, 5)),
    replace(SAME_CRASH, created_at=noon(10), duplicate_of=1),
    replace(PLAIN_BUG, created_at=noon(11), duplicate_of=2),
    replace(SERVER_CRASH, created_at=noon(12), **closed_by(60, 13)),
    replace(SERVER_CRASH, created_at=noon(14), duplicate_of=2),
    replace(PLAIN_BUG, created_at=noon(15), title="Hello", body="Nice weather.", labels=("service/network",)),
    replace(SERVER_CRASH, created_at=noon(16), state="closed", closed_at=noon(17)),
)
AT_BOTH_MOMENTS = [
    (1, "service", "service/compute", "service/compute", "right"),
    (1, "kind", "bug", "bug", "right"),
    (2, "service", "service/networking", "service/storage", "wrong"),
    (2, "kind", "bug", "question", "wrong"),
    (3, "duplicate", 1, 1, "right"),
    (4, "duplicate", None, 2, "missed"),
    (5, "fix", "1.2.0", "1.3.0", "wrong"),
    (6, "duplicate", 1, 2, "wrong"),
    (7, "service", None, "service/network", "missed"),
]


@pytest.fixture
def provider(tmp_path, shared_pool):
    builder = build_provider(tmp_path / "provider")
    message = "nimbus_bucket: tidy up (#60)\n\nFixes #1"
    bucket = "internal/services/storage/bucket_resource.go"
    builder.commit(message, {bucket: (builder.directory / bucket).read_text() + "\nfunc tidy() {}\n"}, tag="v1.3.0")
    return builder


@pytest.fixture
def run(provider):
    def run_(issues, *options):
        with closing(Workspace(read_environment())) as workspace:
            with workspace.database.writing() as connection:
                repository = ensure_repository(connection, REPOSITORY)
                update_repository(connection, repository.id, synced_at=1.0)
            list(workspace.stored_issues(repository).record(workspace.pipeline_from(repository, None), issues))
        result = tftriage("backtest", "--source", provider.directory, *options)
        return [json.loads(line) for line in result.stdout.splitlines()] if "--json" in options else result.stdout

    return run_


def at(moment, rows):
    fields = ("number", "claim", "said", "truth", "outcome")
    return sorted((tuple(row[key] for key in fields) for row in rows if row["moment"] == moment), key=str)


def test_reports_exactly_the_planted_outcomes(run):
    rows = run(PLANTED, "--json")
    opened = [(1, "present", "present", "present", "right"), (2, "present", "present", "present", "right")]
    today = [
        (1, "fix", "1.2.0", "1.2.0", "right"),
        (2, "fix", None, "1.3.0", "missed"),
        (2, "present", "present", "1.3.0", "wrong"),
    ]
    assert at("opened", rows) == sorted(AT_BOTH_MOMENTS + opened, key=str)
    assert at("today", rows) == sorted(AT_BOTH_MOMENTS + today, key=str)


def test_a_false_closer_changes_the_truth_and_not_the_answer(run):
    crash = replace(SERVER_CRASH, created_at=noon(10))
    [true] = at("today", run(tracker(replace(crash, **closed_by(57, 11))), "--json"))
    [false] = at("today", run(tracker(replace(crash, **closed_by(60, 11))), "--json"))
    assert (true, false) == ((1, "fix", "1.2.0", "1.2.0", "right"), (1, "fix", "1.2.0", "1.3.0", "wrong"))


def test_neither_the_closer_nor_a_commits_mention_nor_a_comment_reaches_the_bot(run):
    later = (Comment(author="reporter", body=SERVER_CRASH.body),)
    rows = run(tracker(replace(PLAIN_BUG, created_at=noon(4), comments=later, **closed_by(60, 5))), "--json")
    assert (at("opened", rows), at("today", rows)) == ([], [(1, "fix", None, "1.3.0", "missed")])


def test_a_later_issue_is_no_duplicate_to_find(run):
    first, second = replace(SERVER_CRASH, created_at=noon(10), duplicate_of=2), replace(SAME_CRASH, created_at=noon(11))
    assert at("today", run(tracker(first, second), "--json")) == [(2, "duplicate", 1, 1, "right")]


def test_a_bots_label_is_no_truth(run):
    by_bot = (LabelChange(name="service/network", added=True, by_bot=True),)
    issue = replace(SERVER_CRASH, created_at=noon(10), labels=("service/network",), label_changes=by_bot)
    assert run(tracker(issue)) == "Replayed 1 issue, 1 of them with no known outcome.\n"


def test_labels_are_learnt_from_earlier_issues_only(run, provider):
    provider.commit("Drop the labelers", dict.fromkeys((".github/labeler.yml", ".github/issue-labeler.yml")))
    issue = replace(PLAIN_BUG, created_at=noon(10), labels=("service/buckets",))
    rows = at("today", run(tracker(*[issue] * 4), "--json"))
    assert [outcome for *_, outcome in rows] == ["wrong", "wrong", "wrong", "right"]


def test_since_judges_later_issues_against_all_earlier_ones(run):
    rows = run(PLANTED[:4], "--json", "--since", "2024-01-10")
    assert at("today", rows) == [(3, "duplicate", 1, 1, "right"), (4, "duplicate", None, 2, "missed")]


def test_the_report_counts_and_links_each_wrong_statement(run):
    table, markdown = run(PLANTED), run([], "--markdown")
    assert table.startswith("Replayed 8 issues, 1 of them with no known outcome.")
    assert ["today", "fix", "stated", "1", "1", "1"] in [line.split() for line in table.splitlines()]
    assert "Wrong statements (9)" in table
    assert table.count(f"{REPOSITORY}/issues/") == markdown.count(f"{REPOSITORY}/issues/") == 9
    assert "| today | duplicate | 1 | 2 | [#6](" in markdown


@pytest.mark.parametrize(("hours", "then_saved"), [(8, [5, 6, 6]), (72, [1, 2, 3, 4, 5, 6, 6])])
def test_goes_on_after_a_stop_unless_days_have_passed(run, monkeypatch, hours, then_saved):
    monkeypatch.setattr(backtest, "PART", 3)
    whole = run(PLANTED, "--json")
    save, saved = backtest.save_backtest, []

    def save_or_stop(connection, repository_id, progress, judgements=()):
        if progress.parts == 5 and 5 not in saved:
            saved.append(5)
            raise InterruptedError
        saved.append(progress.parts)
        save(connection, repository_id, progress, judgements)

    monkeypatch.setattr(backtest, "save_backtest", save_or_stop)
    with pytest.raises(InterruptedError):
        run([])
    monkeypatch.setattr(backtest, "datetime", Mock(now=lambda zone: datetime.now(zone) + timedelta(hours=hours)))
    assert run([], "--json") == whole
    assert saved == [1, 2, 3, 4, 5, *then_saved]
