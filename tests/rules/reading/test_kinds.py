import pytest

from tests.support.reports import EXAMPLES, PANIC, TRACE, form, read

FILLED = form("1.5.7", "3.20.0", "acme_disk")
REQUEST = "### Description\n\nIt is in the portal.\n\n### New or Affected Resource(s)\n\nacme_disk\n"


@pytest.mark.parametrize(
    ("title", "body", "kind"),
    [
        ("Disk is replaced", FILLED, "bug"),
        ("Support for tiers", FILLED, "feature"),
        ("[BUG]: acme_disk: add support for tiers", FILLED, "feature"),
        ("Feature Request: tiers", FILLED, "feature"),
        ("Support for tiers", form(output="Error: Unsupported argument"), "feature"),
        ("Add a tag and the apply fails", FILLED, "bug"),
        ("Add a tag", form(output="Error: updating the disk: 500"), "bug"),
        ("Typo in the acme_disk example", FILLED, "documentation"),
        ("[Docs] acme_disk", FILLED, "documentation"),
        ("Document DB cannot be imported", FILLED, "bug"),
        ("The value from the docs is rejected", form(output="Error: creating the disk: 400"), "bug"),
        ("How do I import a disk?", FILLED, "question"),
        ("Tiers", REQUEST, "feature"),
        ("Support for tiers", TRACE, "bug"),
        ("acme_disk fails to update", "", "bug"),
        ("Python 3.12 support for disks", form(output="Error: expected it to be one of [3.9]"), "feature"),
        ("Allow tiers that are not basic", FILLED, "feature"),
        ("Allow resizing while a disk is attached", FILLED, "feature"),
        ("Allow rules are deleted on every apply", FILLED, "bug"),
        ("Add-on profile vanishes", FILLED, "bug"),
        ("Feature registration: times out", FILLED, "bug"),
        ("Question mark in name: rejected", FILLED, "bug"),
        ("Cannot update the documentation URL of an API", FILLED, "bug"),
        ("Typo in an error message", FILLED, "bug"),
        ("oops", form(resources=EXAMPLES), None),
        ("hello", "", None),
        ("test", form(), None),
        ("Cheap watches", "Visit our shop today.", None),
    ],
)
def test_kind(title, body, kind):
    found = read(body, title).kind
    assert (found and found.value) == kind


@pytest.mark.parametrize(
    ("title", "body", "needs"),
    [
        ("Disk is replaced", FILLED, ()),
        ("Disk is replaced", form("1.5.7", "latest"), ("provider_version",)),
        ("Support for tiers", form("1.5.7"), ()),
        ("Apply", form("", "3.20.0", output="Error: Plugin did not respond"), ("panic_output",)),
        ("Apply", "Error: The terraform-provider-acme_v3.20.0_x5 plugin crashed!", ("panic_output",)),
        ("acme_disk does not support tiers", form("1.5.7"), ()),
        ("Help: the disk fails to update", form("1.5.7"), ()),
        ("Error: Plugin did not respond", FILLED, ("panic_output",)),
        ("panic: runtime error: index out of range", FILLED, ("panic_output",)),
        ("Plugin version 3.20.0 crashes", FILLED, ("panic_output",)),
        ("Pods restart", form("", "3.20.0", actual="Then the CSI plugin crashes in the cluster."), ()),
        ("Disks vanish with v3.20.0", form("1.5.7", actual="They are gone."), ()),
        ("Disks vanish with v3.20.0", form("1.5.7", "latest"), ("provider_version",)),
        ("Disks vanish on Ubuntu 22.04.1", form("1.5.7"), ("provider_version",)),
        ("Disks vanish", form(actual=f"https://gist.github.com/a/{'0' * 32}"), ()),
        ("The provider crashes", "", ("provider_version", "panic_output")),
        ("Apply", TRACE.partition("goroutine")[0], ("panic_output",)),
        ("Apply", PANIC, ("provider_version",)),
        ("Apply", TRACE, ()),
        ("Apply", TRACE.replace("acme", "aws"), ()),
        ("Apply", "Error: The terraform-provider-aws_v5.0.0_x5 plugin crashed!", ()),
        ("The provider crashes", form("", "3.20.0", actual=f"https://gist.github.com/a/{'0' * 32}"), ()),
    ],
)
def test_needs(title, body, needs):
    assert read(body, title).needs == needs


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Data source for disks", ""),
        ("Let acme_disk set its tier", ""),
        ("Manage teams", ""),
        ("Missing tier on acme_disk", ""),
        ("Queues in acme", "I'd like to manage them from Terraform."),
    ],
)
def test_a_request_without_a_template(title, body):
    assert read(body, title).kind.value == "feature"
