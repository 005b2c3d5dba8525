import pytest

from rules.labels.panic import panic_description, panic_label
from rules.reading.report import Frame

LONG = "compute.expandOrchestratedVirtualMachineScaleSet{}NetworkInterfaceConfiguration"


def frame(function, file="internal/services/compute/disk.go"):
    return Frame(function=function, file=file, line=1, owner="provider")


@pytest.mark.parametrize(
    "printed", ["Disk.Read", "(*Disk).Read", "Disk.Read.func1", "Disk.Read.func2.1", "(*Disk[...]).Read-fm"]
)
def test_a_method_has_one_label_however_it_was_printed(printed):
    assert panic_label(frame(f"compute.{printed}")) == "panic/compute.Disk.Read"


def test_a_name_that_resembles_a_closure_is_kept():
    assert panic_label(frame("compute.func1Disk")) == "panic/compute.func1Disk"


def test_long_names_stay_apart_and_whole_in_the_description():
    public, private = (frame(LONG.format(word)) for word in ("Public", "Private"))
    assert len(panic_label(public)) == len(panic_label(private)) == 50
    assert panic_label(public) != panic_label(private)
    assert panic_description(public) == f"Panics in {public.function}"
    assert len(panic_description(frame("compute." + "x" * 200))) == 100


def test_a_shortened_name_never_changes():
    """Repositories hold these labels, so a new way of shortening would split each crash's reports in two."""
    assert panic_label(frame(LONG.format(""))) == "panic/compute.expandOrchestrate..figuration-4a9240"


def test_services_do_not_share_the_labels_of_their_subpackages():
    def label(directory):
        return panic_label(frame("client.NewClient", f"{directory}/client/client.go"))

    assert label("internal/services/dns").startswith("panic/client.NewClient-")
    assert label("internal/services/dns") != label("internal/services/cdn")
    assert label("internal/services/dns") == label("acme/internal/services/dns")


def test_closures_outside_functions_are_told_apart_by_file():
    assert panic_label(frame("acme.init.func3", "acme/a.go")) != panic_label(frame("acme.init.func4", "acme/b.go"))


@pytest.mark.parametrize(
    ("function", "directory", "label"),
    [
        ("pond.(*pondResource).Read", "pond", "pond.pondResource.Read"),
        ("garden_pond_pump.(*GardenPondPumpResource).Create", "garden_pond_pump", "GardenPondPumpResource.Create"),
        ("fwprovider.(*ornamentalPondFilterResource).Create", "fwprovider", "ornamentalPondFilterResource.Create-"),
        ("fwprovider.(*pondResource).buildPondRequestBody2", "fwprovider", "pondResource.buildPondRequestBody2-"),
        ("ornamental_pond_filter_pump_v2.(*Resource).ModifyPlan", "pump", "ornamental_pond_fi..ump_v2.ModifyPlan-"),
        ("v500.UpgradeFromV1", "services/pond_pump/migration/v500", "pond_pump.UpgradeFromV1-"),
    ],
)
def test_a_framework_label_names_the_resource_and_the_whole_method(function, directory, label):
    found = panic_label(frame(function, f"internal/{directory}/resource.go"))
    assert found.rstrip("0123456789abcdef") == f"panic/{label}" or found == f"panic/{label}"
