import pytest
from msgspec.structs import replace

from rules.provider.provider import Resource
from tests.support.reports import ACME, EXAMPLES, PANIC, SOURCELESS, form, read

CONFIGURATION = 'resource "acme_resource_group" "a" {\n}\ndata "acme_disk" "b" {\n}\nresource "random_id" "c" {}'
DIAGNOSTIC = '╷\n│ Error: {}\n│\n│   with module.a["b"].acme_dns_zone.this,\n│   on main.tf line 1:\n╵'


def names(report):
    return [fact.value for fact in report.resources if fact.certain]


@pytest.mark.parametrize(
    "typed",
    [
        "* `acme_key_vault_secret`",
        'resource "acme_key_vault_secret" "example"',
        "module.a.acme_key_vault_secret.this[0]",
        "ACME_Key_Vault_Secret",
        r"acme\_key\_vault\_secret",
        "key_vault_secret",
        "r/key_vault_secret",
        "Key Vault Secrets",
        "the key_vault_secret resource",
        "acme-key-vault-secret",
        "acme_keyvault_secret",
        "acme_key_vault_secert",
        "acme_key_vault_secrets",
        "acme_vault_key_secret",
        "acmee_key_vault_secret",
        "https://registry.terraform.io/providers/example/acme/latest/docs/resources/key_vault_secret",
        "acme_XXXXX\nacme_key_vault_secret",
    ],
)
def test_any_spelling(typed):
    assert names(read(form(resources=typed, configuration=CONFIGURATION))) == ["acme_key_vault_secret"]


@pytest.mark.parametrize("name", ["acme_mysql_server", "acme_disk_pool", "acme_key_vault_secret2"])
def test_a_resource_that_does_not_exist_is_not_taken_for_its_neighbour(name):
    assert names(read(form(resources=name))) == [name]


@pytest.mark.parametrize(
    "typed", ["data.acme_disk", 'data "acme_disk"', "acme_disk (data source)", "Data Source: acme_disk", "d/disk"]
)
def test_data_sources(typed):
    report = read(form(resources=typed))
    assert (names(report), report.data_sources) == (["acme_disk"], ("acme_disk",))


def test_the_field_then_the_title_and_the_error():
    error = DIAGNOSTIC.format("creating it")
    assert names(read(form(resources="acme_disk", output=error), "acme_key_vault fails")) == ["acme_disk"]
    assert names(read(form(output=error), "acme_key_vault fails")) == ["acme_key_vault", "acme_dns_zone"]
    assert names(read(form(), "key_vault fails")) == ["acme_key_vault"]


def test_bystanders_do_not_count_and_the_configuration_is_a_guess():
    body = form(configuration=CONFIGURATION, output=DIAGNOSTIC.format("Plugin did not respond"))
    report = read(body, "The terraform-provider-acme_v3.20.0_x5 plugin crashed!")
    assert names(report) == []
    assert tuple(fact.value for fact in report.resources) == report.configured == ("acme_resource_group", "acme_disk")


@pytest.mark.parametrize(
    "output",
    [
        "Error: Plugin did not respond\n\nwith acme_dns_zone.this,\non main.tf line 1:",
        'Error: Plugin did not respond with acme_dns_zone.this, on main.tf line 1, in resource "acme_dns_zone" "a":',
        "I get Error: Plugin did not respond\n  with acme_dns_zone.this,\n  on main.tf line 1",
        "Error applying plan:\n\n2 error(s) occurred:\n\n* acme_dns_zone.this: unexpected EOF",
        "acme_dns_zone.this: Still creating... [10s elapsed]",
    ],
)
def test_unfenced_bystanders_do_not_count(output):
    assert names(read(output)) == []


def test_a_templates_examples_count_only_once_they_are_edited():
    assert names(read(form(resources=f"{EXAMPLES}\n- acme_key_vault"))) == ["acme_key_vault"]
    assert names(read(form(resources=EXAMPLES.removesuffix("- acme_dns_zone")))) == ["acme_disk"]


def test_without_a_source_names_stand_as_typed():
    assert names(read(form(resources="acme_anything"), provider=SOURCELESS)) == ["acme_anything"]


@pytest.mark.parametrize("rest", ["(not acme_key_vault)", "acme_mssql_*", "acme_v3.20.0"])
def test_what_the_field_names_without_meaning_a_resource(rest):
    assert names(read(form(resources=f"acme_disk {rest}"))) == ["acme_disk"]


@pytest.mark.parametrize(
    "heading",
    [
        "What resources or data sources are affected?",
        "Effected Terraform Resources",
        "Affected Acme Terraform Resource(s)",
        "Name of the resource",
        "Object type(s)",
    ],
)
def test_other_templates_headings(heading):
    assert names(read(f"### {heading}\n\nresource:dns_zone\n\n### Notes\n\nIt follows acme_disk.")) == ["acme_dns_zone"]


@pytest.mark.parametrize(
    "output",
    [
        "Error: Provider produced inconsistent result\n\nWhen applying changes to acme_dns_zone.a, provider",
        "Error: Provider returned invalid result\n\nit still indicated an unknown value for acme_dns_zone.a.size.",
        '  # module.a.acme_dns_zone.b["c"] must be replaced\n-/+ resource "acme_dns_zone" "b" {',
    ],
)
def test_terraforms_own_addresses(output):
    assert names(read(form(output=output, configuration=CONFIGURATION))) == ["acme_dns_zone"]


def test_the_frames_name_the_resource_and_outrank_a_bystander():
    report = read(form(output=f"{DIAGNOSTIC.format('Plugin did not respond')}\n{PANIC}"))
    assert [(fact.value, fact.where) for fact in report.resources] == [("acme_disk", "the stack trace")]


def test_a_file_that_only_lies_near_a_resource_gives_way_to_the_one_in_flight():
    disk = Resource(name="acme_disk", package="internal/services/disk", file="internal/services/disk/disk_resource.go")
    provider = replace(ACME, resources={**ACME.resources, "acme_disk": disk})
    trace = PANIC.replace("disk_resource.go", "schema.go")
    assert names(read(form(output=trace), provider=provider)) == ["acme_disk"]
    report = read(form(output=f"{DIAGNOSTIC.format('Plugin did not respond')}\n{trace}"), provider=provider)
    assert [(fact.value, fact.certain) for fact in report.resources] == [("acme_dns_zone", False)]
