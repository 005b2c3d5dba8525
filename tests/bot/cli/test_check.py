import json
import os
import sqlite3
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import bot.demo
from bot.cli import main
from bot.demo.example import REPOSITORY, build_provider

ISSUES = sorted(map(str, (Path(bot.demo.__path__[0]) / "issues").glob("*.md")))


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    return build_provider(tmp_path_factory.mktemp("provider"))


def check(*arguments, **options):
    return CliRunner().invoke(main, ["check", "--repo", REPOSITORY, *map(str, arguments)], **options)


def answers(result):
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_reports_are_triaged_in_order_and_nothing_is_stored(provider, home):
    fixed, duplicate, present, plain = answers(check(*ISSUES, "--source", provider.directory, "--json"))

    assert (fixed["terraform_version"], fixed["provider_version"]) == ("1.9.8", "1.0.0")
    assert fixed["crash"]["site"] == {
        "function": "compute.resourceServerRead",
        "file": "internal/services/compute/server_resource.go",
        "line": 20,
    }
    assert set(fixed["labels"]) == {"bug", "crash", "service/compute", "v/1.x", "panic/compute.resourceServerRead"}
    assert (fixed["fix"]["verdict"], fixed["fix"]["release"], fixed["fix"]["pr"]) == ("fixed", "1.2.0", 57)
    assert fixed["comment"].startswith("**This crash is fixed in v1.2.0.**")
    assert (fixed["duplicates"], duplicate["duplicates"], present["duplicates"]) == ([], [1], [])
    assert present["fix"]["verdict"] == "present"
    assert "service/networking" in present["labels"]
    assert (plain["crash"], plain["comment"]) == (None, None)
    assert not (home / "tftriage.sqlite").exists()


def test_links_lead_to_the_provider_that_the_source_is_a_clone_of(provider):
    [answer] = answers(CliRunner().invoke(main, ["check", ISSUES[0], "--source", str(provider.directory), "--json"]))
    assert f"https://github.com/{REPOSITORY}/blob/v1.0.0/" in answer["comment"]


def test_without_a_source_option_the_repository_is_cloned(provider, tmp_path, monkeypatch):
    provider.git("clone", "--quiet", "--bare", ".", str(tmp_path / "host" / REPOSITORY))
    monkeypatch.setenv("TFTRIAGE_GIT_URL", (tmp_path / "host").as_uri())
    [answer] = answers(check("-", "--json", input=Path(ISSUES[0]).read_bytes()))
    assert (answer["number"], answer["fix"]["release"]) == (None, "1.2.0")


def test_an_unreachable_source_costs_one_line_and_only_the_answers_that_need_it(tmp_path):
    result = check(ISSUES[0], "--source", (tmp_path / "absent").as_uri(), "--json")
    [answer] = answers(result)
    assert len(result.stderr.splitlines()) == 1
    assert (answer["provider_version"], answer["crash"]["site"]["line"]) == ("1.0.0", 20)
    assert answer["fix"]["verdict"] == "unknown"


def test_a_shallow_clone_gives_no_verdict_and_says_why(provider, tmp_path):
    provider.git(
        "clone", "--quiet", "--depth=1", "--no-single-branch", provider.directory.as_uri(), str(tmp_path / "s")
    )
    result = check(ISSUES[2], "--source", tmp_path / "s", "--json")
    assert answers(result)[0]["fix"]["verdict"] == "unknown"
    assert "shallow" in result.stderr


def test_the_terminal_view_shows_the_evidence_and_no_escape_from_the_issue(provider):
    text = "\x1b]0;owned\x07[bold]" + Path(ISSUES[0]).read_text()
    result = check("-", "--source", provider.directory, input=text)
    assert "fixed, v1.2.0, #57" in result.stdout
    assert "[bold]" in result.stdout
    assert "\x1b" not in result.stdout


def test_an_unreadable_input_fails_with_its_file_and_line(tmp_path):
    (tmp_path / "issues.jsonl").write_text('{"title": "a"}\n{oops}\n')
    result = check(tmp_path / "issues.jsonl", "--no-source")
    assert result.exit_code == 1
    assert "issues.jsonl:2:" in result.stderr


def test_a_full_disk_is_named_in_one_line(provider, home, monkeypatch):
    def fail(*_):
        raise sqlite3.OperationalError("disk I/O error")

    monkeypatch.setattr("bot.triage.pool.AnalystPool.provider", fail)
    assert isinstance(check(ISSUES[0], "--no-source").exception, sqlite3.OperationalError)
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
    result = check(ISSUES[0], "--no-source")
    assert result.output == f"Error: The disk that holds {home} is full. Make room, and run it again.\n"


def test_a_clone_that_cannot_be_fetched_never_shows_a_crash_to_be_present(tmp_path, home):
    remote = build_provider(tmp_path / "remote").directory
    arguments = ISSUES[2], "--source", remote.as_uri(), "--json"
    assert answers(check(*arguments))[0]["fix"]["verdict"] == "present"
    remote.rename(tmp_path / "gone")
    os.utime(next(home.glob("clones/*/tftriage-fetched")), (1, 1))
    assert answers(check(*arguments))[0]["fix"]["verdict"] == "unknown"
