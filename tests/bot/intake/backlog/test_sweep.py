"""`sweep` on issues loaded from a file, with no network and no credentials."""

import csv
import io
import json
import subprocess

import pytest

from bot.demo.example import REPOSITORY, build_provider
from bot.triage.pipeline import Pipeline
from tests.support.command_line import tftriage
from tests.support.server import FIXED_CRASH, PLAIN_BUG, PRESENT_CRASH, SAME_CRASH

HOSTILE = "=cmd|'/c calc'!A1 @octocat <img src=x> \x1b[31m"


@pytest.fixture
def provider(tmp_path, monkeypatch, shared_pool):
    monkeypatch.setenv("TFTRIAGE_GIT_URL", str(tmp_path / "nowhere"))
    return build_provider(tmp_path / "provider")


@pytest.fixture
def load(tmp_path, provider):
    def load_(*options, added=""):
        issues = [
            {"title": FIXED_CRASH.title, "body": FIXED_CRASH.body + added},
            {"title": HOSTILE, "body": SAME_CRASH.body, "reactions": {"+1": 7}},
            {"title": PRESENT_CRASH.title, "body": PRESENT_CRASH.body},
            {"title": PLAIN_BUG.title, "body": PLAIN_BUG.body, "closedByPullRequestsReferences": [{"number": 90}]},
            {"title": FIXED_CRASH.title, "body": FIXED_CRASH.body, "state": "closed"},
        ]
        file = tmp_path / "issues.json"
        file.write_text(json.dumps([issue | {"number": number} for number, issue in enumerate(issues, 1)]))
        tftriage("sync", "--repo", REPOSITORY, "--from", file, *(options or ("--source", provider.directory)))

    return load_


def listed(*options):
    lists = {}
    for row in map(json.loads, tftriage("sweep", "--json", *options).stdout.splitlines()):
        lists.setdefault(row["list"], []).append(row["number"])
    return lists


def test_lists_open_issues_most_certain_first_and_most_wanted_first(load, provider):
    load()
    lists = listed("--source", provider.directory)
    assert list(lists.items())[:3] == [("fixed", [2, 1]), ("duplicates", [2]), ("pending", [4])]
    assert list(lists)[-1] == "labels"
    assert sorted(lists["labels"]) == [1, 2, 3, 4]


def test_the_table_names_the_release_and_the_pull_request(load):
    load()
    heading, _, _, _, row = tftriage("sweep").stdout.splitlines()[:5]
    assert heading == "Already fixed (2)"
    assert row.split()[-4:] == ["1.0.0", "1.2.0", "57", "0"]


def test_titles_stay_text_in_every_format(load):
    load()
    assert "\x1b" not in tftriage("sweep").stdout
    markdown = tftriage("sweep", "--markdown").stdout
    assert "## Already fixed (2)" in markdown
    assert " <img" not in markdown
    assert " @octocat" not in markdown
    first = next(csv.DictReader(io.StringIO(tftriage("sweep", "--csv").stdout)))
    assert (first["list"], first["number"], first["fixed in"], first["title"][:2]) == ("fixed", "2", "1.2.0", "'=")


def test_lists_can_be_chosen_narrowed_and_cut(load):
    load()
    assert listed("--list", "fixed", "--limit", "1") == {"fixed": [2]}
    assert listed("--list", "labels", "--query", "resource:firewall") == {"labels": [3]}
    assert "Did you mean `service:`" in tftriage("sweep", "--query", "servce:x", exit_code=2).stderr


def test_without_source_the_second_time_it_shows_what_is_stored_and_fetches_nothing(load):
    load()
    assert tftriage("sweep").stderr.startswith("These are the stored verdicts.")
    assert listed()["fixed"] == [2, 1]


@pytest.mark.parametrize("weaker", ["none", "missing", "shallow"])
def test_a_weaker_source_never_replaces_stored_verdicts(load, provider, tmp_path, weaker):
    load()
    before = listed()
    if weaker == "shallow":
        subprocess.run(["git", "clone", "-q", "--depth=1", provider.directory.as_uri(), tmp_path / weaker], check=True)
    assert listed(*(["--no-source"] if weaker == "none" else ["--source", tmp_path / weaker])) == before
    assert listed() == before


@pytest.mark.parametrize("weaker", ["none", "shallow"])
def test_a_changed_issue_keeps_its_verdict_when_it_is_loaded_with_a_weaker_source(load, provider, tmp_path, weaker):
    load()
    subprocess.run(["git", "clone", "-q", "--depth=1", provider.directory.as_uri(), tmp_path / "shallow"], check=True)
    load(*(["--no-source"] if weaker == "none" else ["--source", tmp_path / weaker]), added="\nIt happened again.")
    assert listed()["fixed"] == [2, 1]


def test_a_sweep_reads_each_issue_once_and_only_when_something_has_changed(load, provider, monkeypatch):
    read, real = [], Pipeline.read

    def counted(pipeline, cases):
        return real(pipeline, (read.append(case.issue.number) or case for case in cases))

    def swept():
        read.clear()
        listed("--source", provider.directory)
        return sorted(read)

    monkeypatch.setattr(Pipeline, "read", counted)
    load("--no-source")
    assert (swept(), swept()) == ([1, 2, 3, 4, 5], [])
    provider.commit("Tidy", {"README.md": "Nimbus"})
    assert (swept(), swept()) == ([1, 2, 3, 4], [])
    load("--no-source", added="\nIt happened again.")
    assert swept() == [1, 2, 3, 4]
    load()
    assert swept() == []


def test_a_source_named_for_the_first_time_gives_verdicts(load, provider):
    load("--no-source")
    assert "fixed" not in listed("--no-source")
    lists = listed("--source", provider.directory)
    assert (lists["fixed"], lists["duplicates"]) == ([2, 1], [2])


def test_a_newer_source_changes_the_verdicts(load, provider):
    load()
    path = "internal/services/network/firewall_resource.go"
    source = (provider.directory / path).read_text()
    statement = "ports = append(ports, port.(string))"
    checked = "if name, ok := port.(string); ok {\n\t\t\tports = append(ports, name)\n\t\t}"
    provider.commit("nimbus_firewall: fix a crash (#70)", {path: source.replace(statement, checked)})
    assert listed("--source", provider.directory)["unreleased"] == [3]


def test_it_says_what_is_missing(load):
    assert "tftriage sync" in tftriage("sweep", exit_code=1).stderr
    load()
    assert "TFTRIAGE_GITHUB_TOKEN" in tftriage("sweep", "--apply", "labels", exit_code=1).stderr
    assert "There is no run nonsense" in tftriage("undo", "nonsense", exit_code=1).stderr
