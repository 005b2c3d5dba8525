"""What a template's heading is taken to ask for. To support another heading, add it here."""

import pytest
from msgspec.structs import replace

from rules.provider.provider import Template, TemplateField
from tests.support.reports import ACME, read


def answered(heading, answer):
    provider = replace(ACME, templates=(Template(name="Bug", fields=(TemplateField(heading=heading),)),))
    return read(f"### {heading}\n\n{answer}\n\n### What happened?\n\nIt fails.\n", provider=provider)


@pytest.mark.parametrize(
    "heading", ["Provider", "Which version of the provider do you run?", "Terraform and provider version"]
)
def test_it_asks_for_the_providers_version(heading):
    assert answered(heading, "3.20.0").certain_version == "3.20.0"


def test_the_products_name_alone_gives_only_a_guess():
    report = answered("Acme version", "3.20.0")
    assert (report.provider_version.value, report.certain_version) == ("3.20.0", None)


@pytest.mark.parametrize("heading", ["Resources involved", "Name of the resource", "Terraform object type"])
def test_it_asks_for_the_resources(heading):
    [resource] = answered(heading, "disk snapshot").resources
    assert (resource.value, resource.certain) == ("acme_disk_snapshot", True)
