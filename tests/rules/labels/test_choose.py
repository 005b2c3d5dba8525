from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from rules.fixes.verdict import Fix
from rules.issue import Case, Corrections, Issue
from rules.label import Conventions
from rules.labels.choose import choose_labels
from rules.provider.provider import PathLabel, Provider, Resource
from rules.provider.settings import Behaviours, Settings
from rules.reading.report import Crash, Fact, Frame, Report
from rules.releases import Release, Releases

SERVICES = {"disk": "compute", "vm": "compute", "vault": "keyvault", "subnet": "network", "zone": "dns"}
PROVIDER = Provider(
    repository="example/terraform-provider-acme",
    name="acme",
    prefix="acme_",
    commit="c0ffee",
    file_prefix="arm_",
    releases=Releases([Release("4.1.0", "v4.1.0", "c0ffee", datetime(2024, 1, 1, tzinfo=UTC))]),
    resources={
        f"acme_{name}": Resource(
            name=f"acme_{name}",
            package=f"internal/services/{service}",
            file=f"internal/services/{service}/{name}_resource.go",
        )
        for name, service in SERVICES.items()
    },
    data_sources={"acme_vm": Resource(name="acme_vm", package="internal/services/dns")},
    label_names=("v/3.x (legacy)", "v/4.x", "service/key-vault"),
    path_labels={
        "keyvault": (PathLabel("*", "service/key-vault"),),
        "network": (PathLabel("vpn_*", "service/vpn"),),
    },
)
FLAT = replace(PROVIDER, resources={"acme_vm": Resource(name="acme_vm", package="acme")}, path_labels={})
NO_SOURCE = Provider(repository=PROVIDER.repository, name="acme", prefix="acme_")
DISK = "internal/services/compute/disk_resource.go"


def crash(*files, function="compute.expandDisk", origin="provider", in_source=True):
    frames = tuple(Frame(function=function, file=file, line=7, owner=origin) for file in files or [DISK])
    return Crash(message="x", kind="index", origin=origin, frames=frames, where="the issue", in_source=in_source)


def facts(*values, certain=True):
    return tuple(Fact(value, "a field", certain) for value in values)


def chosen(provider=PROVIDER, *, existing=(), learnt=(), on_issue=(), corrections=None, verdict="unknown", **report):
    case = Case(Issue(title="", labels=on_issue), corrections=corrections or Corrections())
    conventions = Conventions(existing=existing, services=dict(learnt))
    return {
        each.name: each for each in choose_labels(case, Report(**report), Fix(verdict=verdict), provider, conventions)
    }


def services(*arguments, **options):
    return [name for name in chosen(*arguments, **options) if name.startswith("service/")]


def with_settings(**settings):
    return replace(PROVIDER, settings=Settings(**settings))


FULL = {"crash": crash(), "provider_version": Fact("4.1.0", "a field"), "verdict": "regression"}
ALL = ["bug", "crash", "service/compute", "v/4.x", "panic/compute.expandDisk", "regression"]


def test_a_crash_gets_every_label():
    labels = chosen(**FULL)
    assert list(labels) == ALL
    assert all(label.may_create for label in labels.values())
    assert labels["panic/compute.expandDisk"].description == f"Panics in compute.expandDisk ({DISK})"


@pytest.mark.parametrize("origin", ["core", "other"])
def test_another_programs_crash_is_not_our_bug(origin):
    assert chosen(crash=crash(origin=origin), kind=Fact("bug", "the form"), existing=("bug", "crash")) == {}


def test_a_frame_that_the_source_contradicts_names_no_label():
    assert not [name for name in chosen(crash=crash("internal/x.go", in_source=False)) if name.startswith("panic/")]


@pytest.mark.parametrize("in_source", [False, None])
def test_an_unconfirmed_trace_creates_no_label_of_its_own(in_source):
    labels = chosen(crash=crash("internal/services/invented/x.go", in_source=in_source))
    assert [name for name, label in labels.items() if label.may_create] == ["bug", "crash"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["internal/services/keyvault/client/helpers.go"], "service/key-vault"),
        (["internal/services/network/vpn_site.go"], "service/vpn"),
        (["internal/services/network/subnet_resource.go"], "service/network"),
        (["internal/tags/expand.go", DISK], "service/compute"),
        (["acme/internal/services/compute/anything.go"], "service/compute"),
        (["acme/helpers.go", "acme/resource_arm_vault.go"], "service/key-vault"),
        (["acme/internal/services/former/vault_resource.go"], "service/key-vault"),
        (["acme/helpers.go"], "service/dns"),
    ],
)
def test_the_trace_decides_the_service_before_the_affected_resource(files, expected):
    assert services(crash=crash(*files), resources=facts("acme_zone")) == [expected]


def test_services_of_affected_resources():
    three = facts("acme_disk", "acme_vm", "acme_vault", "acme_unknown", "acme_subnet")
    assert services(resources=three) == ["service/compute", "service/key-vault", "service/network"]
    assert services(resources=three + facts("acme_zone")) == []
    assert services(resources=facts("acme_vm", certain=False), configured=("acme_zone",)) == []
    assert services(resources=facts("acme_vm"), data_sources=("acme_vm",)) == ["service/dns"]


def test_a_flat_provider_has_no_services_unless_its_settings_map_one():
    assert services(FLAT, crash=crash("acme/service/api/x.go"), resources=facts("acme_vm")) == []
    mapped = replace(FLAT, settings=Settings(services={"acme/guest": "area/guest"}))
    assert "area/guest" in chosen(mapped, crash=crash("acme/guest/disk/sdk.go"))


def test_without_a_source_a_service_label_must_already_exist():
    labels = chosen(NO_SOURCE, crash=crash("internal/service/keyvault/x.go"), existing=("service/key-vault",))
    assert not labels["service/key-vault"].may_create


def test_without_a_source_or_a_list_of_labels_the_traces_service_is_still_named():
    labels = chosen(NO_SOURCE, crash=crash("internal/service/keyvault/x.go"))
    assert not labels["service/keyvault"].may_create


def test_a_learnt_label_replaces_only_the_directorys_name():
    learnt = {"acme_disk": "service/disks", "acme_vault": "service/vaults"}
    assert services(resources=facts("acme_disk", "acme_vault"), learnt=learnt) == ["service/disks", "service/key-vault"]
    assert services(crash=crash("internal/services/compute/shared.go", DISK), learnt=learnt) == ["service/disks"]


def test_corrections_win():
    corrections = Corrections(service_label="service/DNS", provider_version="3.2.0")
    labels = chosen(**FULL, corrections=corrections, existing=("service/dns",))
    assert list(labels)[2:4] == ["service/dns", "v/3.x (legacy)"]


@pytest.mark.parametrize(
    ("version", "expected"), [("3.9.0", ["v/3.x (legacy)"]), ("5.0.0", ["v/5.x"]), ("0.1.0", []), ("77.0.0", [])]
)
def test_version_labels_follow_the_repository(version, expected):
    assert list(chosen(provider_version=Fact(version, "a field"))) == expected


def test_no_version_label_on_a_guess_or_where_the_repository_has_none():
    assert chosen(provider_version=Fact("4.1.0", "a placeholder", certain=False)) == {}
    assert chosen(NO_SOURCE, provider_version=Fact("4.1.0", "a field")) == {}


def test_existing_names_are_used():
    existing = ("Type: Bug", "Crash", "service/keyvault", "Service/Key-Vault", "panic/compute.expand_disk")
    labels = chosen(crash=crash("internal/services/keyvault/x.go"), existing=existing)
    assert list(labels) == ["Type: Bug", "Crash", "Service/Key-Vault", "panic/compute.expandDisk"]


def test_renames():
    renames = {"bug": "defect", "service/*": "area/*", "v/4.x": "four", "panic/*": "crash-site/*"}
    labels = chosen(with_settings(labels=renames), **FULL)
    assert list(labels) == ["defect", "crash", "area/compute", "four", "crash-site/compute.expandDisk", "regression"]
    *_, long = chosen(with_settings(labels=renames), crash=crash(function="compute." + "x" * 60))
    assert long.startswith("crash-site/compute.x")
    assert len(long) == 50


@pytest.mark.parametrize(
    ("switch", "dropped"),
    [
        ("labels", ALL),
        ("kind_labels", ["bug"]),
        ("service_labels", ["service/compute"]),
        ("version_labels", ["v/4.x"]),
        ("panic_labels", ["panic/compute.expandDisk"]),
    ],
)
def test_switches(switch, dropped):
    labels = chosen(with_settings(behaviours=Behaviours(**{switch: False})), **FULL)
    assert [name for name in ALL if name not in labels] == dropped


def test_creation_can_be_switched_off():
    labels = chosen(with_settings(behaviours=Behaviours(create_labels=False)), **FULL)
    assert [label.may_create for label in labels.values()] == [False] * len(ALL)


def test_a_kind_is_labelled_only_when_that_is_safe():
    feature, existing = Fact("feature", "the form"), ("Type: Bug", "Type: Feature")
    assert list(chosen(kind=feature, existing=existing)) == ["Type: Feature"]
    assert chosen(kind=feature) == {}
    assert chosen(kind=replace(feature, certain=False), existing=existing) == {}
    assert chosen(kind=feature, existing=existing, on_issue=("Type: Bug",)) == {}
