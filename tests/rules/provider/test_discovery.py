import pickle
import subprocess
from importlib.resources import files

import pytest

from rules.provider.discovery import as_of, discover
from rules.provider.profile import Profile, profile_of
from rules.provider.provider import PathLabel
from rules.source.source import Source

REPOSITORY = "example/terraform-provider-acme"
DISK = "internal/services/disk"
MANIFEST = "module example.com/x\n\nrequire github.com/hashicorp/terraform-plugin-sdk/v2 v2.30.0"


def registration(*names):
    entries = "".join(f'\t\t"acme_{name}": resource{name.title()}(),\n' for name in names)
    return (
        "func (r Registration) SupportedResources() map[string]*pluginsdk.Resource {\n"
        f"\treturn map[string]*pluginsdk.Resource{{\n{entries}\t}}\n}}\n"
    )


def resource(name):
    return {
        f"{DISK}/{name}_resource.go": f"func resource{name.title()}() *pluginsdk.Resource {{\n}}\n",
        f"website/docs/r/{name}.html.markdown": f"# acme_{name}\n",
    }


def registered(*names):
    return {f"{DISK}/registration.go": registration(*names)}


@pytest.fixture
def discovered(builder, open_history):
    def discover_(files=None):
        if files:
            builder.commit("Add files", files)
        return discover(REPOSITORY, Source(open_history()))

    return discover_


@pytest.mark.parametrize(
    "files",
    [
        registered("disk"),
        {"docs/resources/disk.md": 'resource "acme_disk" "example" {}', "docs/resources/about.md": "No example"},
    ],
    ids=["code", "pages"],
)
def test_name_and_prefix_come_from_the_source(discovered, files):
    provider = discovered(files | {"go.mod": "module example.com/x/terraform-provider-Cloudy/v2\n"})
    assert (provider.name, provider.prefix, list(provider.resources)) == ("cloudy", "acme_", ["acme_disk"])


@pytest.mark.parametrize(
    "labeler",
    [
        f"service/disks:\n- changed-files:\n  - any-glob-to-any-file:\n    - {DISK}/**/*\n",
        f"service/disks:\n  - {DISK}/**\n",
        f"service/disks:\n  - any: ['{DISK}/*']\n",
    ],
)
def test_path_labels_in_each_labeler_format(discovered, labeler):
    others = "migration:\n  - internal/services/**/migration/**/*\nv/1.x:\n  - 'Version 1'\n"
    provider = discovered({".github/labeler-pull-request.yml": labeler + others})
    assert provider.path_labels == {"disk": (PathLabel("*", "service/disks"),)}
    assert provider.label_names == ("service/disks", "migration", "v/1.x")


def test_former_templates_are_kept_apart(builder, discovered):
    builder.commit("Add", {".github/ISSUE_TEMPLATE.md": "### Old heading\n"})
    provider = discovered({".github/ISSUE_TEMPLATE.md": None, ".github/ISSUE_TEMPLATE/bug.md": "### New heading\n"})
    assert [template.fields[0].heading for template in provider.templates] == ["New heading"]
    assert [template.fields[0].heading for template in provider.former_templates] == ["Old heading"]


def test_a_shallow_clone_gives_the_present(builder, open_history, tmp_path):
    builder.commit("Start", {".github/tftriage.yml": "labels: {bug: defect}"})
    files = {".github/ISSUE_TEMPLATE/bug.md": "# Version", ".github/tftriage.yml": "lables: {}"}
    builder.commit("Add", registered("disk") | files)
    subprocess.run(["git", "clone", "-q", "--depth=1", builder.directory.as_uri(), tmp_path / "shallow"], check=True)
    provider = discover(REPOSITORY, Source(open_history(tmp_path / "shallow")))
    assert (list(provider.resources), len(provider.templates)) == (["acme_disk"], 1)
    assert "shallow" in provider.problem
    assert provider.settings_problem.startswith(".github/tftriage.yml:1:")


def test_missing_blobs_cost_only_their_own_files(builder, discovered):
    templates = {".github/ISSUE_TEMPLATE/a.md": "# Lost", ".github/ISSUE_TEMPLATE/b.md": "# Kept"}
    builder.commit("Add", registered("disk") | resource("disk") | templates)
    for path in (".github/ISSUE_TEMPLATE/a.md", f"{DISK}/disk_resource.go"):
        blob = builder.git("rev-parse", f"HEAD:{path}")
        (builder.directory / ".git/objects" / blob[:2] / blob[2:]).unlink()
    provider = discovered()
    assert provider.resources["acme_disk"].file is None
    assert [template.name for template in provider.templates] == ["b"]
    assert "lacks" in provider.problem


def test_a_provider_survives_pickling(discovered):
    provider = discovered(registered("disk") | resource("disk"))
    assert pickle.loads(pickle.dumps(provider)).resources == provider.resources


@pytest.mark.parametrize(
    ("repository", "name", "prefix"),
    [
        ("Telmate/Terraform-Provider-Proxmox", "proxmox", "proxmox_"),
        ("hashicorp/terraform-provider-google-beta", "google-beta", "google_"),
        ("apache/hadoop", "hadoop", "hadoop_"),
    ],
)
def test_without_a_source(repository, name, prefix):
    provider = discover(repository, None)
    assert (provider.name, provider.prefix, provider.commit, provider.resources) == (name, prefix, None, {})


@pytest.mark.parametrize(
    "entry", [*files("rules.provider").joinpath("profiles").iterdir()], ids=lambda entry: entry.name
)
def test_each_profile_is_valid_and_says_something(entry):
    assert profile_of(entry.name.removesuffix(".yml")) != Profile()


def test_settings_lie_over_the_profile(builder, open_history):
    builder.commit("Add", {".github/tftriage.yml": "behaviours:\n  comment: off\n"})
    behaviours = discover("hashicorp/terraform-provider-aws", Source(open_history())).settings.behaviours
    assert (behaviours.comment, behaviours.create_labels, behaviours.labels) == (False, False, True)


def test_deleted_settings_do_not_come_back(builder, discovered):
    for text in ("labels: {bug: defect}", None, "labels: ["):
        builder.commit("Edit", {".github/tftriage.yml": text})
    assert discovered().settings.labels == {}


@pytest.mark.parametrize(
    ("repository", "files", "expected"),
    [
        (REPOSITORY, registered("disk") | resource("disk"), True),
        (REPOSITORY, {"go.mod": MANIFEST, "main.go": "package main"}, True),
        ("example/terraform-provider-shared", {"go.mod": MANIFEST}, False),
        ("example/renamed-fork", registered("disk") | resource("disk") | {"go.mod": MANIFEST}, True),
        ("example/website", {"README.md": "Hello"}, False),
        ("example/terraform-provider-acme-docs", {"docs/resources/disk.md": "# acme_disk"}, False),
        ("example/test-tools", registered("disk") | {"go.mod": MANIFEST}, False),
        (REPOSITORY, {"go.mod": f"{MANIFEST} // indirect", "main.go": "package main"}, False),
    ],
)
def test_tells_a_provider_from_other_repositories(builder, open_history, repository, files, expected):
    builder.commit("Add", files)
    assert discover(repository, Source(open_history())).is_provider is expected


def test_an_earlier_state_has_the_resources_of_its_day(builder, open_history):
    builder.commit("Add", registered("tape") | resource("tape"), tag="v1.0.0")
    then = builder.now
    builder.commit("Replace", registered("disk") | resource("disk") | dict.fromkeys(resource("tape")), tag="v2.0.0")
    source = Source(open_history())
    today = discover(REPOSITORY, source)
    earlier = as_of(today, source.until(then))
    assert {name: each.removed_in for name, each in today.resources.items()} == {
        "acme_disk": None,
        "acme_tape": "2.0.0",
    }
    assert {name: each.removed_in for name, each in earlier.resources.items()} == {"acme_tape": None}


def test_a_profiles_label_names_stand_in_for_the_source_only(builder, open_history):
    azurerm = "hashicorp/terraform-provider-azurerm"
    builder.commit("Add", {".github/labeler.yml": "v/9.x: [x]"})
    assert "v/3.x (legacy)" in discover(azurerm, None).label_names
    assert discover(azurerm, Source(open_history())).label_names == ("v/9.x",)
