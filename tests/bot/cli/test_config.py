import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml
from click.testing import CliRunner

from bot.cli import main
from rules.provider.settings import Behaviours

DOCS = Path(__file__).parents[3] / "docs"
EXAMPLE = re.search(r"```yaml\n(.*?)```", (DOCS / "settings.md").read_text(), re.DOTALL)[1]


def config(*arguments):
    return CliRunner().invoke(main, ["config", *arguments])


def test_the_documented_example_is_valid_in_its_usual_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".github").mkdir()
    (tmp_path / ".github/tftriage.yml").write_text(EXAMPLE)
    result = config("check")
    assert (result.exit_code, result.output) == (0, ".github/tftriage.yml is valid.\n")


def test_every_fault_is_listed_with_its_line(tmp_path):
    file = tmp_path / "settings.yml"
    file.write_text("lables: {}\nbehaviours:\n  comment: 3\n")
    result = config("check", str(file))
    assert result.exit_code == 1
    assert result.stderr.splitlines() == [
        f"{file}:1: unknown setting `lables`; did you mean `labels`?",
        f"{file}:3: `behaviours.comment` must be true or false",
    ]


def test_a_missing_file_is_named(tmp_path):
    result = config("check", str(tmp_path / "absent.yml"))
    assert result.exit_code == 2
    assert "absent.yml" in result.stderr


def test_the_committed_schema_is_current():
    """To renew it: tftriage config schema > docs/tftriage.schema.json"""
    assert config("schema").stdout == (DOCS / "tftriage.schema.json").read_text()


def test_the_schema_tells_good_from_bad():
    schema = json.loads(config("schema").stdout)
    jsonschema.validate(yaml.safe_load(EXAMPLE), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"behaviours": {"coment": False}}, schema)


def test_every_behaviour_is_documented():
    page = (DOCS / "settings.md").read_text()
    assert [name for name in Behaviours.__struct_fields__ if f"| `{name}` |" not in page] == []


def test_a_broken_saved_query_is_reported_with_its_line(tmp_path):
    file = tmp_path / "settings.yml"
    file.write_text("queries:\n  good: label:crash\n  bad: lable:crash\n")
    result = config("check", str(file))
    assert result.exit_code == 1
    assert f"{file}:3: The saved query `bad` is broken." in result.output
