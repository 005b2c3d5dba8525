import csv
import io
import json
import os

import pytest
from click.testing import CliRunner

from bot.cli import main, output
from bot.demo.example import REPOSITORY
from rules.tables import Table

HOSTILE = "=SUM(A1) \x1b[31m| @mona"
ISSUES = [
    {"number": 1, "title": "Disks vanish", "state": "open", "labels": ["bug", "good first issue"]},
    {"number": 2, "title": HOSTILE, "state": "open", "labels": ["help wanted"]},
    {"number": 3, "title": "Disks are slow", "state": "closed", "labels": ["bug"]},
]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    home = tmp_path_factory.mktemp("stored")
    file = home / "issues.json"
    file.write_text(
        json.dumps([it | {"body": "", "labels": [{"name": name} for name in it["labels"]]} for it in ISSUES])
    )
    arguments = ["sync", "--repo", REPOSITORY, "--from", str(file), "--no-source"]
    result = CliRunner(env={"TFTRIAGE_HOME": str(home), "DATABASE_URL": None}).invoke(main, arguments)
    assert result.exit_code == 0, result.output
    return home


@pytest.fixture
def query(stored, monkeypatch):
    monkeypatch.setenv("TFTRIAGE_HOME", str(stored))
    return lambda *arguments: run("query", *arguments)


@pytest.mark.parametrize(
    ("words", "numbers"),
    [
        (["label:bug is:open"], [1]),
        (["label:bug", "sort:number-asc"], [1, 3]),
        (["-label:bug"], [2]),
        (['-label:"help wanted"', "disks", "--limit", 1], [3]),
        (["label:good first issue"], []),
        (["label:nonesuch"], []),
    ],
)
def test_json_has_one_issue_a_line(query, words, numbers):
    result = query(*words, "--json")
    assert result.exit_code == 0, result.output
    assert [json.loads(line)["number"] for line in result.stdout.splitlines()] == numbers


def test_groups(query):
    assert json.loads(query("group:label", "--json").stdout.splitlines()[0]) == {"label": "bug", "count": 2}


def test_the_table_is_the_default_and_its_summary_stays_out_of_a_pipe(query):
    result = query("is:open", "--limit", 1)
    header, row = result.stdout.splitlines()
    assert header.index("TITLE") == row.index("=SUM")
    assert "\x1b" not in row
    assert "2 issues; the first" in result.stderr


def test_a_title_stays_text_in_csv_and_markdown(query):
    [row] = csv.DictReader(io.StringIO(query("mona", "--csv").stdout))
    assert row["title"].startswith("'=SUM")
    markdown = query("mona", "--format", "markdown").stdout
    assert f"[#2](https://github.com/{REPOSITORY}/issues/2)" in markdown
    assert "\\|" in markdown
    assert "@mona" not in markdown


def test_a_bad_query_is_pointed_at(query):
    result = query("is:open  lable:bug")
    message, echo, pointer = result.stderr.splitlines()
    assert (result.exit_code, result.stdout) == (1, "")
    assert "Did you mean `label:`?" in message
    assert pointer.index("^") == echo.index("lable")


def test_a_mistyped_option_is_not_searched_for(query):
    result = query("is:open", "--jsno")
    assert (result.exit_code, "--jsno" in result.stderr) == (2, True)


def test_a_repository_that_is_not_stored_is_named(query):
    result = query("is:open", "--repo", "acme/other")
    assert (result.exit_code, "tftriage sync --repo acme/other" in result.stderr) == (1, True)


def test_a_table_is_cut_to_fit_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setattr("shutil.get_terminal_size", lambda: os.terminal_size((40, 24)))
    output.print_table(Table(("number", "title"), [(1, "long " * 30)]), "table", "")
    row = capsys.readouterr().out.splitlines()[1]
    assert len(row) <= 40
    assert row.endswith("…")
