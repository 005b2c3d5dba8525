import time

import pytest

from rules.reading.arguments import Unsupported, configured_arguments, rejected_values, unsupported
from rules.reading.report import Fact, Report


def about(*resources, error="", configuration=""):
    facts = tuple(Fact(name, "the title") for name in resources)
    return Report(resources=facts, errors=(error,), configuration=configuration)


def paths(configuration):
    found = configured_arguments(about(configuration=configuration))
    return {f"{each.resource}.{'.'.join(each.path)}": each.values for each in found}


def test_arguments_come_with_their_blocks_and_literal_values():
    assert paths("""
        provider "acme" { features {} }
        resource "acme_app" "main" {
          count = 2
          name  = "a-${lookup(var.names, "}")}" # old = 1
          tiers = ["Basic", "Plus"]
          tags  = { owner = "me" }
          script = <<-EOT
            hidden = {
          EOT
          /* gone = 1 */
          site { stack { version = 22 } }
          dynamic "rule" {
            for_each = var.rules
            content {
              open = true
              size = 1 + var.more
            }
          }
          lifecycle { ignore_changes = [tags] }
        }
        locals { other = 1 }
    """) == {
        "acme_app.name": (),
        "acme_app.tiers": ("Basic", "Plus"),
        "acme_app.tags": (),
        "acme_app.script": (),
        "acme_app.site": (),
        "acme_app.site.stack": (),
        "acme_app.site.stack.version": ("22",),
        "acme_app.rule": (),
        "acme_app.rule.open": ("true",),
        "acme_app.rule.size": (),
    }


def test_a_missing_brace_or_quote_spoils_no_later_resource():
    found = paths('resource "acme_a" "x" {\n site {\n ...\n name = "open\nresource acme_b y {\r\n size = 1\r\n}')
    assert found == {"acme_a.site": (), "acme_a.site.name": (), "acme_b.size": ("1",)}


@pytest.mark.parametrize(
    "error",
    [
        'Error: expected site.0.tier to be one of ["A" "B"], got Extra Large',
        "Error: expected site.0.tier to be one of [A B], got Extra Large\n\n  on main.tf line 3",
        'expected "site.0.tier" to be one of ["A"\n"B"], got "Extra Large"',
        'Error: expected site.0.tier to be one of ["A" "B"], got Extra Large with acme_app.main, on main.tf line 3',
        'Attribute site[0].tier value must be one of: ["A" "B"], got: "Extra Large"',
    ],
)
def test_a_rejected_value_is_read_in_each_spelling(error):
    (found,) = rejected_values(about("acme_app", error=error))
    assert (found.resource, found.path, found.value) == ("acme_app", ("site", "tier"), "Extra Large")


def test_the_error_outranks_the_report_on_whose_value_it_is():
    error = "Error: expected tier to be one of [A], got B"
    placed = about("acme_app", error=f'{error}\n on main.tf line 1, in data "acme_plan" "x":')
    assert [(each.resource, each.data_source) for each in rejected_values(placed)] == [("acme_plan", True)]
    assert rejected_values(about("acme_app", "acme_plan", error=error)) == []


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ('An argument named "tier" is not expected here.', Unsupported(resource="acme_app", name="tier")),
        ('Blocks of type "site" are not\nexpected here.', Unsupported(resource="acme_app", name="site")),
        ("Error: acme_app.main: : invalid or unknown key: tier", Unsupported(resource="acme_app", name="tier")),
        ('The provider x/acme does not support resource type\n"acme_new".', Unsupported(resource="acme_new")),
        ('does not support data source "acme_new".', Unsupported(resource="acme_new", data_source=True)),
        (
            'in resource "acme_app" "x":\n 3: a = data.acme_plan.p[0].tier\n'
            'This object has no argument, nested block, or exported attribute named "tier".',
            Unsupported(resource="acme_plan", data_source=True, name="tier", read=True),
        ),
    ],
)
def test_what_terraform_does_not_know(error, expected):
    assert unsupported(about("acme_app", error=error)) == [expected]


def test_a_modules_argument_is_not_the_resources():
    error = 'on main.tf line 2, in module "app":\nAn argument named "tier" is not expected here.'
    assert unsupported(about("acme_app", error=error)) == []


@pytest.mark.parametrize(
    "piece", ["a {", '"${', "<<A ", "/* ", "x = [", "a", " ", "\n", "resource a ", "expected a to be one of [", "a_b."]
)
def test_repetitive_text_is_read_quickly(piece):
    text = 'resource "acme_app" "x" {' + piece * (100_000 // len(piece))
    started = time.process_time()
    report = about("acme_app", error=text, configuration=text)
    configured_arguments(report), rejected_values(report), unsupported(report)
    assert time.process_time() - started < 1


def test_attribute_syntax_nests_like_blocks():
    configuration = """resource "acme_app" "a" {
      settings = { tier = "Plus", cache = { size = 2 } }
      rules    = [{ open = true }, { port = 80 }]
      policy   = jsonencode({ hidden = 1 })
      empty    = {}
    }"""
    found = configured_arguments(about(configuration=configuration))
    assert {".".join(each.path): each.values for each in found if each.in_object} == {
        "settings.tier": ("Plus",),
        "settings.cache": (),
        "settings.cache.size": ("2",),
        "rules.open": ("true",),
        "rules.port": ("80",),
    }
    assert [each.path for each in found if not each.in_object] == [("settings",), ("rules",), ("policy",), ("empty",)]
