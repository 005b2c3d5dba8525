import pytest

from rules.duplicates.keys import cause

ERROR = """Error: creating Disk (Subscription: "{id}" / Resource Group Name: "{name}"): unexpected status 400 with
error: ZoneMismatch: the snapshot /subscriptions/{id}/disks/{name} lies in another zone than '{name}' at {time}

  with module.{name}.cloud_disk.{name},
  on {name}.tf line 3, in resource "cloud_disk" "{name}":
   3: resource "cloud_disk" "{name}" {{"""
KNOWN = {"disk", "subscript", "group"}  # the resource's name, and the profile's common words


def test_names_ids_times_and_places_make_no_difference():
    one = ERROR.format(id="0a1b2c3d-1111-2222-3333-444455556666", name="prod", time="2024-01-02T03:04:05Z")
    other = ERROR.format(id="ffeeddcc-aaaa-bbbb-cccc-ddddeeeeffff", name="test-west", time="2025-11-12T13:14:15Z")
    assert cause(one, KNOWN) == cause(other, KNOWN) == "anoth lie mismatch snapshot zone"


def test_a_quoted_property_makes_a_difference():
    error = "Error: the parameter '{}' is outside the permitted range"
    assert cause(error.format("diskSize"), set()) != cause(error.format("burstLimit"), set())


@pytest.mark.parametrize(
    "error",
    [
        "Error: Provider produced inconsistent result after apply\n\nRoot object was present, but now absent.",
        "Error: waiting for replication of the primary volume: context deadline exceeded",
        'Error: reading the primary volume snapshot: StatusCode=404 Code="ResourceNotFound"',
        'Error: A resource with the ID "/x/y" already exists - to be managed it needs to be imported into the State',
        'Error: creating Disk "a": disks.Client#CreateOrUpdate: Failure sending request: StatusCode=400',
    ],
)
def test_an_error_that_unrelated_bugs_share_has_no_cause(error):
    assert cause(error, KNOWN) is None


@pytest.mark.parametrize("quoted", ['3: resource "cloud_disk" "main" {', '5: zone = "west"'])
def test_the_detail_after_the_quoted_line_is_the_cause(quoted):
    place = f'with cloud_disk.main, on main.tf line 3, in resource "cloud_disk" "main": {quoted}'
    assert cause(f"Error: Client Error {place} The snapshot lies in another zone", KNOWN) == "anoth lie snapshot zone"
