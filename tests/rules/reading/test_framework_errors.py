import json
import textwrap

import pytest

from rules.provider.provider import Provider
from rules.reading.attributes import PlannedChange, read_api_members, read_planned_changes
from rules.reading.framework_errors import read_framework_errors

GARDEN = Provider(repository="example/terraform-provider-garden", name="garden", prefix="garden_")
BY = r'provider "provider[\"registry.terraform.io/example/garden\"]"'


def applied(detail, address='module.yard["a.b"].garden_pond.koi[0]'):
    return f"When applying changes to {address}, {BY} produced an unexpected new value: {detail}."


def conversion(detail, place='with garden_pond.koi, on main.tf line 1, in resource "garden_pond" "koi":'):
    return f"Error: Value Conversion Error {place} An unexpected error was encountered trying to {detail}"


def fingerprints(text, subject=None):
    return [error.fingerprint for error in read_framework_errors([text], GARDEN, subject)]


@pytest.mark.parametrize("width", [40, 73, 2000])
@pytest.mark.parametrize("margin", ["", "│ ", "> "])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (applied(".fish: was null, but now cty.ListValEmpty(cty.String)"), "garden_pond.fish: null to empty"),
        (
            applied('.pump[0].tags["a]. b"]: was cty.StringVal(""), but now null'),
            "garden_pond.pump.tags: empty to null",
        ),
        (applied('.name: was cty.StringVal("a"), but now cty.StringVal("A")'), "garden_pond.name: value changed"),
        (applied(".fish: element 1 has vanished"), "garden_pond.fish: element vanished"),
        (applied(".key: inconsistent values for sensitive attribute"), "garden_pond.key: sensitive value changed"),
        (applied(".pump: block count changed from 0 to 1"), "garden_pond.pump: length changed"),
        (
            f"When expanding the plan for garden_pond.koi to include new values learned so far during apply, {BY}"
            " produced an invalid new value for .depth: was known, but now unknown.",
            "garden_pond.depth: known to unknown",
        ),
        (
            'Provider "garden" planned an invalid value for garden_pond.koi["x"].pump[0].speed: planned value'
            " cty.NumberIntVal(3) for a non-computed attribute.",
            "garden_pond.pump.speed: planned but not computed",
        ),
        (
            "the provider still indicated an unknown value for module.m.garden_pond.koi.volume. All values must",
            "garden_pond.volume: still unknown",
        ),
        (
            conversion(
                'build a value. Received unknown value. Path: pump[Value({"a":["]"]})].parts Target Type: []string'
            ),
            "garden_pond.pump.parts: cannot hold unknown",
        ),
        (
            conversion(
                "build a value. Received null value. Path: Target Type: []*pond.pumpModel", "with data.garden_pond.k,"
            ),
            "data.garden_pond.pumpModel: cannot hold null",
        ),
        (
            conversion(
                "convert it. Object defines fields not found in struct: url, token, and user.", 'in provider "garden":'
            ),
            "provider.token: missing from the model",
        ),
    ],
)
def test_fingerprint_survives_wrapping(text, expected, width, margin):
    lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    assert fingerprints("\n".join(margin + line for line in lines * 2)) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        applied("Root object was present, but now absent"),
        applied(".size: was null, but now cty.False", "kitchen_oven.main"),
        conversion("build a value. Path: size", 'in provider "kitchen":'),
        conversion("convert the Terraform value: unexpected end of JSON input"),
    ],
)
def test_no_fingerprint_without_a_place_in_this_provider(text):
    assert fingerprints(text, "garden_pond") == []


def test_a_conversion_without_an_address_is_about_the_reports_resource():
    text = conversion("build a value. Received unknown value. Path: fish Target Type: []string", "")
    assert fingerprints(text, "garden_pond") == ["garden_pond.fish: cannot hold unknown"]
    assert fingerprints(text.partition("Conversion Error")[2], "garden_pond") == fingerprints(text, "garden_pond")
    assert fingerprints(text) == []


PLAN = """
  + resource "garden_bed" "new" {
      + soil = "loam"
    }
  ~ resource "garden_pond" "koi" {
      ~ id   = "1" -> (known after apply)
        name = "koi"
      ~ tags = {
          + "owner" = "me"
        }
      ~ pump {
          ~ speed = 1 -> 2%s
        }
      - depth = 3 -> null
    }
"""


def test_a_plan_gives_what_changes():
    assert [each.path for each in read_planned_changes([PLAN % ""])] == [("tags",), ("pump", "speed"), ("depth",)]


def test_what_forces_a_replacement_stands_alone():
    assert read_planned_changes([PLAN % " # forces replacement"]) == (
        PlannedChange(resource="garden_pond", path=("pump", "speed"), replaces=True),
    )
    old = 'id: "1" => <computed> (forces new resource)\npump.0.speed: "1" => "2" (forces new resource)'
    assert read_planned_changes([old]) == (PlannedChange(path=("pump", "speed"), replaces=True),)


def test_api_members_are_what_the_service_complains_of():
    errors = [
        'Error: PUT https://garden.example/pondGroups/1: {"requestId": "7", "message": "no member \'fastDrain\'"}',
        "Error: only root can set 'depth'; the field \"Pump.Speed\" must be 'true'",
        'Error: .a: was cty.StringVal("myValue"). This is a bug in the provider',
    ]
    assert read_api_members(errors) == ("fastDrain", "depth", "Speed")


def test_an_error_in_a_json_log_has_the_same_fingerprint():
    text = applied('.pump["a"].tags: was cty.StringVal(""), but now null')
    assert fingerprints(json.dumps({"detail": text.replace(" produced", "\nproduced")})) == fingerprints(text) != []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (".pump[0].filter: block count changed from 0 to 1.", ["garden_pond.pump.filter: length changed"]),
        ('Unexpected new value: .name: was null, but now cty.StringVal("a")', ["garden_pond.name: null to value"]),
        ("My .terraformrc: was empty", []),
        (applied(".size: was null, but now cty.True", "other_pond.koi"), []),
    ],
)
def test_the_end_of_a_message_alone_is_about_the_reports_resource(text, expected):
    assert (fingerprints(text, "garden_pond"), fingerprints(text)) == (expected, [])


def test_a_very_long_text_is_no_path():
    def read(steps):
        return fingerprints(applied(f"{'.pump' * steps}: was null, but now cty.True"))

    assert (len(read(30)), read(120)) == (1, [])
