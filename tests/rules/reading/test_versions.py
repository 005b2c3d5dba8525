import pytest
from msgspec.structs import replace

from rules.provider.provider import Provider, Template, TemplateField
from tests.support.reports import ACME, PANIC, SOURCELESS, TRACE, form, read


def value(fact):
    return fact and fact.value


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("3.20", "3.20.0"),
        ("`v3.20.0`", "3.20.0"),
        ("V3.20.0.", "3.20.0"),
        ("= 3.20.0", "3.20.0"),
        ('version = "=3.20.0"', "3.20.0"),
        ("> 3.20.0", None),
        ("3.18.0-3.20.0", "3.20.0"),
        ("3.18.0 -> 3.20.0", "3.20.0"),
        ("from 3.18 to 3.20", "3.20.0"),
        ("3.21.0 / 4.0.1", "4.0.1"),
        ("3.20.0, 3.20.7", "3.20.0"),
        ("3.20 (3.21 is fine)", "3.20.0"),
        ("3.20.0 (works in 3.19.0)", "3.20.0"),
        ("3.20.0 doesn't work", "3.20.0"),
        ("Latest (3.21.0)", "3.21.0"),
        ("reproduced on 3.21.0", "3.21.0"),
        ("~> 3.0 (3.19.0)", "3.19.0"),
        ("hashicorp/acme v3.19.0, hashicorp/random v3.21.0", "3.19.0"),
        ("acme 3.19.0 and acmead 3.21.0", "3.19.0"),
        ("terraform-provider-acme_v3.19.0_x5", "3.19.0"),
        ("3.0.1-rc9, 3.0.1-rc10", "3.0.1-rc10"),
        ("3.0.2 RC1", "3.0.2-rc01"),
        ("~> 3.0 (resolves to 3.19.0)", "3.19.0"),
        ("Acme3.19.0", "3.19.0"),
        ("3.19.0 (latest is 3.21.0)", "3.19.0"),
        ("3.20.0 - worked on 3.19.0", "3.20.0"),
        ("latest", None),
        ("3", None),
        ("3.x", None),
        ("3.20.x", None),
        ("~>3.20.0", None),
        ("=>3.20.0", None),
        (">= 3.0, < 4.0.1", None),
        ("newer than 3.20", None),
        ("3.5.7", None),
        ("10.3.20.0", None),
    ],
)
def test_the_provider_field(typed, expected):
    assert value(read(form(provider=typed)).provider_version) == expected


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("1.5", "1.5.0"),
        ("v1.1.7 (windows)", "1.1.7"),
        ("1.6.2 (OpenTofu)", "1.6.2"),
        ("OpenTofu v1.8.3\non linux_amd64", "1.8.3"),
        ("terragrunt 0.15.1, terraform 0.14.2", "0.14.2"),
        ("1.10.3, 1.9.8", "1.10.3"),
        ("Terraform v1.0.8\n\nYour version of Terraform is out of date! The latest version\nis 1.0.11.", "1.0.8"),
        ("1.9.5\n+ provider registry.terraform.io/azure/azapi v1.15.0", "1.9.5"),
        ("3.2.2", None),
        (">= 1.0", None),
    ],
)
def test_the_terraform_field(typed, expected):
    assert value(read(form(terraform=typed)).terraform_version) == expected


@pytest.mark.parametrize(
    "typed",
    [
        "1.0.7 with 3.19.0",
        "1.0.7 / 3.19.0",
        "3.19.0\n1.0.7",
        "TF v1.0.7 - Acme 3.19.0",
        "Terraform: 1.0.7, provider: 3.19.0",
        "Terraform version: 1.0.7\nAcme provider version: 3.19.0",
        "Terraform 1.0.7 / 3.19.0",
        "1.0.7 (terraform), 3.19.0 (acme), 3.21.0 (random)",
        "- Terraform CLI **v. 1.0.7**\n- Ac Provider **v. 3.19.0**\n- Acme CLI 3.21.0",
        "terraform version\nTerraform v1.0.7\n+ provider.acme v3.19.0\n+ provider.null v3.21.0",
        "> Terraform v1.0.7\n> + provider registry.terraform.io/example/acme v3.19.0",
        'terraform 1.0.7 x64\n"acme" (example/acme) 3.19.0\n"template" (hashicorp/template) 3.21.0',
        'Terraform 1.0.7\n```\nprovider "acme" {\n  version = "=3.19.0"\n}\n```',
        'Terraform 1.0.7\nacme = {\n  version = "3.19.0"\n}\nrandom = {\n  version = "3.21.0"\n}',
        "Terraform\n1.0.7\nacme\n3.19.0\nrandom\n3.21.0",
        "Terraform and provider: 1.0.7 and 3.19.0",
        "| Terraform | 1.0.7 |\n| acme | 3.19.0 |",
    ],
)
def test_one_field_for_both(typed):
    report = read(f"### Terraform (and Acme Provider) Version\n\n{typed}\n")
    assert (value(report.terraform_version), value(report.provider_version)) == ("1.0.7", "3.19.0")


def test_swapped_fields():
    report = read(form(terraform="3.20.0", provider="1.3.0"))
    assert (value(report.terraform_version), value(report.provider_version)) == ("1.3.0", "3.20.0")


def test_ranks():
    lock = 'provider "registry.terraform.io/example/acme" {\n  version     = "3.19.0"\n  constraints = "~> 3.0"\n}'
    pin = 'terraform {\n required_providers {\n acme = {\n source = "example/acme"\n version = "2.9.0"\n}}}'
    assert value(read(form("", "3.21.0", "", lock, TRACE), provider_version="3.18.0").provider_version) == "3.18.0"
    assert value(read(form("", "3.21.0", "", lock, TRACE)).provider_version) == "3.20.0"
    assert value(read(form("", "3.21.0", "", lock)).provider_version) == "3.19.0"
    assert value(read(form("", "3.21.0", "", pin)).provider_version) == "3.21.0"
    assert value(read(form("", "latest", "", pin)).provider_version) == "2.9.0"
    assert read(form("", "latest", "", pin.replace('"2.9', '"~> 2.9'))).provider_version is None


@pytest.mark.parametrize(
    "body",
    [
        form(provider="3.0.0"),
        form(terraform="1.3.0", provider="1.3.0"),
        form(terraform="3.20.0"),
        form(provider="3.21.0", output=TRACE.replace("3.20.0", "0.0.1")),
        "I tried acme 3.19.0 and later acme 3.21.0.",
    ],
    ids=["placeholder", "the same twice", "wrong field", "own build", "several in sentences"],
)
def test_guesses_are_not_certain(body):
    assert read(body).provider_version.certain is False


def test_a_version_past_the_tags_asks_for_a_fetch():
    report = read(form(provider="3.21.0", output=TRACE.replace("3.20.0", "4.1.0")))
    assert (report.provider_version, report.unknown_version, report.needs) == (None, "4.1.0", ())


def test_digits_of_other_scripts_are_no_version():
    output = TRACE.replace("3.20.0", "3.2\u06630.0") + "Terraform v1.\u0663.0\n+ provider.acme v3.\u0663.0"
    report = read(form(provider="3.\u0663", configuration='acme = { version = "3.\u0663" }', output=output))
    assert (report.terraform_version, report.provider_version) == (None, None)


def test_without_tags_any_version_stands():
    assert value(read(form(provider="3.5.7"), provider=SOURCELESS).provider_version) == "3.5.7"


def test_the_products_version_is_not_its_providers():
    headings = ("Terraform", "Terraform Provider", "VMware vSphere")
    template = Template(name="Bug", fields=tuple(TemplateField(heading=heading) for heading in headings))
    vsphere = Provider(
        repository="a/terraform-provider-vsphere", name="vsphere", prefix="vsphere_", templates=(template,)
    )
    body = "### Terraform\n\n1.5.7\n\n### Terraform Provider\n\n{}\n\n### VMware vSphere\n\nvSphere 7.0.3\n"
    assert value(read(body.format("2.8.2"), provider=vsphere).provider_version) == "2.8.2"
    assert read(body.format("latest"), provider=vsphere).provider_version is None


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("It worked in 3.18.0 and broke in 3.20.0.", "3.18.0"),
        ("Works with 3.19 but not with 3.20.", "3.19.0"),
        ("This began after upgrading the provider from v3.18.0 to v3.20.0.", "3.18.0"),
        ("Downgrading to 3.19.0 fixes it.", "3.19.0"),
        ("worked in 3.18.0 broke in 3.20.0", "3.18.0"),
        ("Going from 3.20.0 to 3.19.0 fixes it.", "3.19.0"),
        ("It does not happen on 3.19.0.", "3.19.0"),
        ("Downgrading to 3.19.0 did not help.", None),
        ("It has not worked since 3.19.0.", None),
        ("Rolling back to 3.19.0 gives another complaint.", None),
        ("It works with Terraform 1.3.0.", None),
    ],
)
def test_the_version_that_worked(said, expected):
    report = read(form("1.5.7", "3.20.0", actual=said))
    assert (value(report.worked_on), value(report.provider_version)) == (expected, "3.20.0")


def test_a_later_trace_is_not_surely_from_the_version_first_typed():
    comments = [("reporter", f"I upgraded to 3.21.0 and now get:\n{PANIC}")]
    assert read(form(provider="3.19.0"), comments=comments).provider_version.certain is False
    assert read(form(provider="3.19.0"), comments=[("reporter", PANIC)]).provider_version.certain is True


@pytest.mark.parametrize("answer", ["3.19.0", "It is v3.19.0, sorry.", "provider version 3.19.0"])
def test_the_version_may_come_as_a_reply(answer):
    report = read(form(actual="It fails."), comments=[("helper", "I use acme 3.21.0"), ("reporter", answer)])
    assert (value(report.provider_version), report.needs) == ("3.19.0", ())


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("I am using version 3.19.0 of the provider.", "3.19.0"),
        ("It began after updating to provider v3.19.0.", "3.19.0"),
        ("Plugin version 3.19.0 does this.", "3.19.0"),
        ("```\nUser-Agent: Go/go1.20 Terraform Plugin SDK/2.10.1 terraform-provider-acme/3.19.0 pid-2\n```", "3.19.0"),
        ("I am using version 3.19.0 of the random provider.", None),
        ("The argument was added in acme 3.19.0, says the changelog.", None),
        ("See https://registry.terraform.io/providers/example/acme/3.19.0/docs for it.", None),
    ],
)
def test_a_version_outside_the_fields(said, expected):
    assert value(read(form(provider="latest", actual=said)).provider_version) == expected


def test_a_providers_version_typed_in_both_fields_is_certain():
    report = read(form(terraform="3.20.0", provider="3.20.0"))
    assert (report.terraform_version, report.provider_version.certain) == (None, True)


def test_a_server_of_the_providers_name_makes_a_guess():
    served = replace(ACME, templates=(Template(name="Bug", fields=(TemplateField(heading="Acme Server Version"),)),))
    body = "### Terraform Version\n\nTerraform 1.5.7, Acme 3.19.0"
    assert [read(body, provider=each).provider_version.certain for each in (ACME, served)] == [True, False]


def test_of_two_editions_the_one_that_crashed_counts():
    provider = replace(ACME, aliases=("acme-beta",))
    both = "+ provider.acme v3.19.0\n+ provider.acme-beta v3.21.0\n"
    assert value(read(both, provider=provider).provider_version) == "3.19.0"
    assert value(read(both + PANIC.replace("-acme", "-acme-beta"), provider=provider).provider_version) == "3.21.0"


@pytest.mark.parametrize(
    "line",
    [
        "- Provider version (ideally it should be the latest one): 3.19.0",
        " * Provider version 3.19.0",
        "- [x] Provider version (latest): 3.19.0",
        "- Version (provider): 3.19.0",
        "- [x] Your version of the Terraform provider: `v3.19.0`",
        "- **Acme provider version**: 3.19.0",
        "1. Terraform Acme Provider: v3.19.0",
        "| Provider version | 3.19.0 |",
        "- Provider Version [e.g. 3.0.0]: 3.19.0",
        "- Provider Version [3.19.0]",
        "- What is the version of the Acme Terraform Provider in use? 3.19.0",
        "I would like `size` on `acme_disk`. Provider version 3.19.0.",
    ],
)
def test_a_version_with_a_label_of_its_own(line):
    report = read(f"**Context**\n- Acme version: 3.21.0\n{line}\n- Terraform/OpenTofu version: 1.7.4\nIt hangs.")
    assert (report.certain_version, value(report.terraform_version)) == ("3.19.0", "1.7.4")
    assert "It hangs." in report.prose


def test_the_example_that_a_template_left_in_a_label_is_no_answer():
    line = "- Provider version [e.g. v3.0.0]"
    provider = replace(ACME, templates=(Template(name="Bug", boilerplate=(line,)),))
    assert read(line, provider=provider).provider_version is None
    assert read(line.replace("3.0.0", "3.19.0"), provider=provider).certain_version == "3.19.0"


@pytest.mark.parametrize(("module", "expected"), [("@v3.19.0", "3.19.0"), ("/v3@v3.19.0", "3.19.0")])
def test_the_version_in_the_frames_outranks_what_was_typed(module, expected):
    trace = PANIC.replace("src/github.com/example/terraform-provider-acme/", f"mod/terraform-provider-acme{module}/")
    report = read(form(provider="3.21.0", output=trace), title="Crash since provider 3.21.0")
    assert (report.certain_version, report.provider_version.where) == (expected, "the stack trace")


def test_a_pseudo_version_in_the_frames_is_no_release():
    trace = PANIC.replace(
        "acme/internal/services/disk/", "acme@v3.19.0-0.20240101000000-abcdef/internal/services/disk/"
    )
    assert read(trace).provider_version is None


def test_the_only_release_that_a_report_names_is_a_guess():
    guess = read("Still happens in `3.19.0`.").provider_version
    assert (guess.value, guess.certain) == ("3.19.0", False)
    assert read("Still happens in `3.19.0`.\nAlso in 3.20.0.").provider_version is None


@pytest.mark.parametrize(
    ("text", "expected", "certain"),
    [
        ("Errors after upgrading to v1.3.0", "1.3.0", False),
        ("A regression in version v3.19.0", "3.19.0", False),
        ("I am using Terraform 1.5.7 and acme cloud provider plugin v3.19.0.", "3.19.0", True),
        ("Errors upgrading from 3.18.0 -> 3.19.0", "3.19.0", False),
        ("I am testing 1.3.0 version of this provider.", "1.3.0", True),
        ('It fails to plan a change for provider version "3.19.0"', "3.19.0", True),
        ("I updated the provider from `3.18.0` to `3.19.0`", "3.19.0", True),
        ("When updating the provider to version 3.19.0 from 3.18.0, it drifts", "3.19.0", True),
        ("- Version of the ACME v2 Terraform provider: `v3.19.0`", "3.19.0", True),
        ("- Version of the random provider: 3.19.0", None, None),
        ("Errors after the Terraform upgrade to 1.3.0", None, None),
        ("1.3.0 hangs.\nTerraform v1.3.0", None, None),
    ],
)
def test_versions_in_sentences(text, expected, certain):
    found = read(text).provider_version
    assert (value(found), found and found.certain) == (expected, certain)


def test_a_field_that_holds_the_version_before_the_upgrade_is_doubted():
    assert read(form(provider="3.18.0"), title="Error on upgrade from 3.18.0 to 3.19.0").certain_version is None


def test_a_field_for_the_product_gives_way_to_the_field_for_the_provider():
    provider = replace(ACME, templates=(Template(name="Bug", fields=(TemplateField(heading="Acme Version"),)),))
    assert read(f"{form(provider='3.19.0')}### Acme Version\n\n4.0.1", provider=provider).certain_version == "3.19.0"
