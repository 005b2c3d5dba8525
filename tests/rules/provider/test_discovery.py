import pickle
import subprocess
from importlib.resources import files

import pytest

from rules.provider.discovery import discover
from rules.provider.profile import Profile, profile_of
from rules.provider.provider import PathLabel, Resource
from rules.source.source import Source

REPOSITORY = "example/terraform-provider-acme"
DISK = "internal/services/disk"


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


def where(table):
    return {name: found.file for name, found in table.items()}


def test_a_service_map_leads_to_the_defining_file(discovered):
    provider = discovered(registered("disk") | resource("disk"))
    assert provider.resources == {
        "acme_disk": Resource(name="acme_disk", package=DISK, file=f"{DISK}/disk_resource.go")
    }
    assert (provider.name, provider.prefix, provider.problem) == ("acme", "acme_", None)


def test_a_flat_provider_has_both_maps_in_one_function(discovered):
    provider = discovered(
        {
            "acme/provider.go": """func Provider() *schema.Provider {
\t\tDataSourcesMap: map[string]*schema.Resource{
\t\t\t"acme_zone": lookUpZone(),
\t\t},
\t\tResourcesMap: map[string]*schema.Resource{
\t\t\t"acme_data_factory": wrap(dataFactory()),
\t\t\t// "acme_planned": planned(),
\t\t\t"acme_key": {
\t\t\t\tResource: wrap(keys.Key()),
\t\t\t},
\t\t},
}
func wrap(r *schema.Resource) *schema.Resource {
\t"acme_token": {
}
""",
            "acme/zone.go": "func lookUpZone() *schema.Resource {\n",
            "acme/factory.go": "func dataFactory() *schema.Resource {\n",
            "acme/keys/key.go": "func Key() *schema.Resource {\n",
            "acme/provider_test.go": registration("only_in_a_test"),
            "vendor/other/registration.go": registration("vendored"),
        }
    )
    assert where(provider.data_sources) == {"acme_zone": "acme/zone.go"}
    assert where(provider.resources) == {"acme_data_factory": "acme/factory.go", "acme_key": "acme/keys/key.go"}


METADATA = "func (r *thing) Metadata(_ context.Context, req {0}.MetadataRequest, resp *{0}.MetadataResponse) {{\n"


@pytest.mark.parametrize(
    ("source", "table"),
    [
        ('func (r DiskResource) ResourceType() string {\n\treturn "acme_disk" // a remark\n}', "resources"),
        ('func (r DataSourceRuleResource) ResourceType() string {\n\treturn "acme_disk"\n}', "resources"),
        ('func (DiskDataSource) ResourceType() string { return "acme_disk" }', "data_sources"),
        ('const diskName = "acme_disk"\nfunc (r Disk) ResourceType() string {\n\treturn diskName\n}', "resources"),
        (METADATA.format("resource") + '\tresp.TypeName = req.ProviderTypeName + "_disk"', "resources"),
        (METADATA.format("datasource") + '\tresp.TypeName = "acme_disk"', "data_sources"),
        ('// @SDKResource("acme_disk", name="Disk")\nfunc resourceDisk() *schema.Resource {', "resources"),
        ('// @FrameworkDataSource("acme_disk")\nfunc newDisk() {', "data_sources"),
        ('func init() {\n\t\tName: "acme_disk",\n\t\tType: registry.SchemaTypeDataSource,', "data_sources"),
    ],
)
def test_resources_that_name_themselves(discovered, source, table):
    provider = discovered({f"{DISK}/disk.go": source})
    assert where(getattr(provider, table)) == {"acme_disk": f"{DISK}/disk.go"}
    assert len(provider.resources) + len(provider.data_sources) == 1


def test_a_list_resource_does_not_take_its_resources_place(discovered):
    listing = METADATA.format("resource").replace("thing", "DiskListResource") + '\tresp.TypeName = "acme_disk"'
    provider = discovered(registered("disk") | resource("disk") | {f"{DISK}/a_list.go": listing})
    assert where(provider.resources) == {"acme_disk": f"{DISK}/disk_resource.go"}


def test_name_and_prefix_come_from_the_source(discovered):
    provider = discovered(registered("disk") | {"go.mod": "module example.com/x/terraform-provider-Cloudy/v2\n"})
    assert (provider.name, provider.prefix, list(provider.resources)) == ("cloudy", "acme_", ["acme_disk"])


def removal(provider, name):
    return provider.resources[name].last_release, provider.resources[name].removed_in


def test_a_removed_resource_keeps_its_last_release_and_file(builder, discovered):
    builder.commit("Add", registered("disk", "tape") | resource("disk") | resource("tape"), tag="v1.0.0")
    builder.commit("Work", {}, tag="v1.1.0")
    builder.commit("Remove", registered("disk") | dict.fromkeys(resource("tape")))
    assert removal(discovered(), "acme_tape") == ("1.1.0", None)
    builder.commit("Preview", {}, tag="v1.2.0-rc1")
    builder.commit("Release", {}, tag="v1.2.0")
    provider = discovered()
    assert removal(provider, "acme_tape") == ("1.1.0", "1.2.0")
    assert provider.resources["acme_tape"].file == f"{DISK}/tape_resource.go"
    assert removal(provider, "acme_disk") == (None, None)


def test_a_page_that_goes_early_does_not_date_the_removal(builder, discovered):
    code, page = resource("tape")
    builder.commit("Add", registered("disk", "tape") | resource("disk") | resource("tape"), tag="v1.0.0")
    builder.commit("Hide", {page: None}, tag="v1.1.0")
    builder.commit("Work", {}, tag="v1.2.0")
    builder.commit("Remove", registered("disk") | {code: None}, tag="v2.0.0")
    assert removal(discovered(), "acme_tape") == ("1.2.0", "2.0.0")


def test_code_tidied_away_after_a_major_went_with_that_major(builder, discovered):
    builder.commit("Add", registered("disk", "tape") | resource("disk") | resource("tape"), tag="v1.0.0")
    builder.commit("Switch off by a flag", {}, tag="v2.0.0")
    builder.commit("Tidy", registered("disk") | dict.fromkeys(resource("tape")), tag="v2.1.0")
    assert removal(discovered(), "acme_tape") == ("1.0.0", "2.0.0")


def test_a_page_alone_was_never_a_resource(builder, discovered):
    page = "website/docs/r/disks.html.markdown"
    builder.commit("Add", registered("disk") | resource("disk") | {page: "# acme_disks"}, tag="v1.0.0")
    builder.commit("Mend a typo", {page: None}, tag="v1.1.0")
    assert list(discovered().resources) == ["acme_disk"]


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
    assert where(provider.resources) == {"acme_disk": None}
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


def test_broken_settings_leave_the_last_good_ones_in_force(builder, discovered):
    for text in ("labels: {bug: oldest}", "labels: {bug: defect}", "labels: [", "labels: {bug: x}\ncoment: no"):
        builder.commit("Edit", {".github/tftriage.yml": text})
    provider = discovered()
    assert provider.settings.labels == {"bug": "defect"}
    assert provider.settings_problem.startswith(".github/tftriage.yml:2: unknown setting `coment`")


def test_deleted_settings_do_not_come_back(builder, discovered):
    for text in ("labels: {bug: defect}", None, "labels: ["):
        builder.commit("Edit", {".github/tftriage.yml": text})
    assert discovered().settings.labels == {}


def test_pages_complete_the_names_that_go_joins_from_a_constant(discovered):
    computed = {"internal/mfa/mfa.go": 'const prefix = "acme_mfa_"\n'}
    pages = {f"website/docs/r/{name}.html.md": "text" for name in ("mfa_duo", "stale")}
    provider = discovered(registered("disk") | resource("disk") | computed | pages)
    assert {name: each.package for name, each in provider.resources.items()} == {
        "acme_disk": DISK,
        "acme_mfa_duo": "internal/mfa",
    }


def test_a_profiles_label_names_stand_in_for_the_source_only(builder, open_history):
    azurerm = "hashicorp/terraform-provider-azurerm"
    builder.commit("Add", {".github/labeler.yml": "v/9.x: [x]"})
    assert "v/3.x (legacy)" in discover(azurerm, None).label_names
    assert discover(azurerm, Source(open_history())).label_names == ("v/9.x",)
