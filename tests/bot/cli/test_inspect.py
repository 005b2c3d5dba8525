import json

import pytest

from bot.demo.example import REPOSITORY, build_provider
from tests.support.command_line import tftriage


@pytest.fixture
def inspected(tmp_path):
    builder = build_provider(tmp_path / "provider")

    def inspected_(files, *options):
        builder.commit("Add", files)
        return tftriage("inspect", "--repo", REPOSITORY, "--source", builder.directory, *options).stdout

    return inspected_


def test_names_what_it_placed_and_what_it_could_not(inspected):
    found = json.loads(inspected({"docs/resources/lost.md": "# nimbus_lost"}, "--json"))
    server = next(each for each in found["resources"] if each["name"] == "nimbus_server")
    assert (server["kind"], server["label"]) == ("resource", "service/compute")
    assert server["files"] == ["internal/services/compute/server_resource.go"]
    assert (found["unplaced"], found["releases"]) == (["nimbus_lost"], ["1.0.0", "1.1.0", "1.2.0"])


@pytest.mark.parametrize(
    ("users", "expected"),
    [(2, ["x/near.go", "y/far.go"]), (6, ["x/near.go"]), (20, [])],
    ids=["own", "family", "shared"],
)
def test_a_helper_that_many_resources_use_is_none_of_their_own(inspected, users, expected):
    code = """package x

import "github.com/example/terraform-provider-nimbus/y"

type r{0} struct{{}}

func (r{0}) ResourceType() string {{ return "nimbus_{0}" }}

func (r{0}) Create() {{ near(y.Far()) }}
"""
    files = {f"x/r{number}.go": code.format(number) for number in range(users)}
    helpers = {"x/near.go": "package x\n\nfunc near() {}\n", "y/far.go": "package y\n\nfunc Far() {}\n"}
    first = json.loads(inspected(files | helpers, "--json"))["resources"][0]
    assert first["files"] == ["x/r0.go", *expected]


def test_the_summary_shows_settings_and_problems(inspected):
    settings = "behaviours:\n  comment: false\nlables: {}\n"
    summary = inspected({".github/tftriage.yml": settings, "docs/resources/lost.md": "# nimbus_lost"})
    for phrase in ("3 resources", "behaviours.comment: false", "unknown setting `lables`", "(1):\n  nimbus_lost"):
        assert phrase in summary


def test_it_shows_which_headings_it_understands(inspected):
    template = {".github/ISSUE_TEMPLATE/odd.md": "### Name of the resource\n\n### Things involved\n"}
    [asking] = [line for line in inspected(template).splitlines() if line.startswith("Resource field")]
    assert '"Name of the resource"' in asking
    assert "Things" not in asking


def test_needs_a_source(tmp_path):
    assert "without the provider's source" in tftriage("inspect", "--source", tmp_path, exit_code=1).stderr
