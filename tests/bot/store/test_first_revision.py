"""A database that the first release wrote still opens whole.

revision_0001.jsonl holds its rows after a short run against the fake GitHub, and then the issues as that left them.
"""

import json
from itertools import count
from pathlib import Path

import msgspec
import pytest
from alembic import command, config
from sqlalchemy import JSON, Boolean, LargeBinary, MetaData, create_engine, make_url, text

from bot.demo.example import REPOSITORY, build_provider
from bot.store.actions import load_entries
from bot.store.commands import load_commands
from bot.store.corrections import load_corrections
from bot.store.issues import known_since, listings_since, load_cases, load_triages, stale_numbers
from bot.store.managed_issues import managed_open_numbers
from bot.store.runs import all_runs, writes_of
from rules.actions.markers import marker_of
from rules.issue import Corrections
from tests.support.reconciling import FIXED

DUMP = [json.loads(line) for line in (Path(__file__).parent / "revision_0001.jsonl").read_text().splitlines()]


def rows(table):
    return [line["row"] for line in DUMP if line.get("table") == table]


def typed(value, column):
    conversions = {JSON: json.loads, LargeBinary: str.encode, Boolean: bool}
    convert = next((each for kind, each in conversions.items() if isinstance(column.type, kind)), None)
    return convert(value) if convert and value is not None else value


@pytest.fixture
def old_database(database_url):
    url = make_url(database_url)
    is_sqlite = url.get_backend_name() == "sqlite"
    engine = create_engine(url if is_sqlite else url.set(drivername="postgresql+psycopg"))
    settings, tables = config.Config(), MetaData()
    settings.set_main_option("script_location", "bot.store:migrations")
    with engine.begin() as connection:
        settings.attributes["connection"] = connection
        command.upgrade(settings, "0001")
        tables.reflect(connection)
        for table in tables.sorted_tables:
            for row in rows(table.name):
                connection.execute(table.insert(), {name: typed(value, table.c[name]) for name, value in row.items()})
        for name in () if is_sqlite else ("repositories", "actions", "commands"):
            connection.execute(text(f"SELECT setval('{name}_id_seq', {max(row['id'] for row in rows(name))})"))
    engine.dispose()
    return database_url


@pytest.fixture
def provider(tmp_path):
    return build_provider(tmp_path / "git" / REPOSITORY)


@pytest.fixture
def old_issues(github, provider):
    [stored] = rows("repositories")
    remote = github.add_repository(REPOSITORY, labels=json.loads(stored["labels"]))
    github.ids = count(10**6)
    for line in (line for line in DUMP if "issue" in line):
        issue = remote.open_issue(line["issue"]["title"], line["issue"]["body"])
        issue.state = line["issue"]["state"]
        issue.label(*line["issue"]["labels"], by=github.bot_login)
        for comment_id, author, body in line["comments"]:
            issue.comment(body, author).id = comment_id
    return list(remote.issues.values())


def holds(now, then):
    """Whether a value that was read has all that was stored."""
    if isinstance(now, msgspec.Struct):
        fields = {it.encode_name: getattr(now, it.name) for it in msgspec.structs.fields(now)}
        now = {"type": type(now).__name__} | fields
    if isinstance(then, dict):
        by_name = {str(name): value for name, value in now.items()}
        return all(name in by_name and holds(by_name[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return msgspec.to_builtins(now) == then


def assert_whole(values, table, column):
    stored = [json.loads(row[column]) for row in rows(table)]
    assert len(values) == len(stored) > 0
    for value, then in zip(values, stored, strict=True):
        assert holds(value, then), (value, then)


async def test_every_stored_value_is_read_whole(old_database, old_issues, start_bot):
    numbers = [row["number"] for row in rows("issues")]
    async with start_bot(database_url=old_database) as bot:
        for load, column in ((load_cases, "snapshot"), (load_triages, "triage")):
            assert_whole([bot.read(load, bot.id, [number])[number] for number in numbers], "issues", column)
        for since in (known_since, listings_since):
            found = bot.read(lambda connection, since=since: {it[1]: it[2] for it in since(connection, bot.id, 0)})
            assert sorted(each.number for each in found.values()) == sorted(numbers)
        entries = sorted((it for each in numbers for it in bot.read(load_entries, bot.id, each)), key=lambda it: it.id)
        assert_whole([entry.action for entry in entries], "actions", "action")
        records = sorted((it for each in numbers for it in bot.read(load_commands, bot.id, each)), key=lambda it: it.id)
        assert_whole([record.line for record in records], "commands", "line")
        assert_whole([record.outcome for record in records], "commands", "outcome")
        assert_whole([bot.repository.settings], "repositories", "settings")
        assert bot.read(load_corrections, bot.id, [2, 3, 5]) == {
            2: Corrections(fixed_by_pr=57),
            3: Corrections(provider_version="1.1.0", version_by_triager=True, not_duplicates=(2,)),
            5: Corrections(paused=True, duplicate_of=1),
        }
        [run] = bot.read(all_runs)
        assert bot.read(writes_of, run.id, False)


async def test_its_comments_and_labels_are_still_the_bots_own(old_database, old_issues, provider, start_bot):
    _, _, relabelled, present, _ = old_issues
    before = [[comment.id for comment in issue.comments] for issue in old_issues]
    async with start_bot(database_url=old_database) as bot:
        for issue in old_issues:
            await bot.look(issue)
        assert [[comment.id for comment in issue.comments] for issue in old_issues] == before
        assert "bug" not in relabelled.labels

        bot.provider = provider
        bot.fix_present_crash()
        bot.push("Release", {}, tag="v1.3.0")
        await bot.look(present)
        assert [marker_of(comment.body) for comment in present.comments] == ["triage", "released 1.3.0"]
        assert "fixed in v1.3.0" in present.comments[0].body

        present.edit(FIXED.body, FIXED.title)
        await bot.look(present)
        assert "panic/network.expandPorts" not in present.labels


async def test_the_next_sync_triages_its_issues_again_and_writes_nothing(old_database, old_issues, start_bot, github):
    async with start_bot(database_url=old_database) as bot:
        assert bot.read(stale_numbers, bot.id) == {issue.number for issue in old_issues}
        await bot.sync()
        assert bot.read(stale_numbers, bot.id) <= set(bot.read(managed_open_numbers, bot.id))  # the server's to redo
    assert not github.writes
