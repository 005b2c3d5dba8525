import pytest

from rules.fixes.verdict import Question
from rules.issue import Issue
from rules.provider.provider import Provider
from rules.reading.report import Fact, Report
from rules.source.resources import Resource
from rules.source.source import Source

PACKAGE = "internal/disk"
RESOURCE = """package disk

func resourceDisk() *Resource {
	return &Resource{
		Create: createDisk,
		Schema: map[string]*Schema{
			"backup_window": {
				Type:     TypeString,
				Optional: true,
			},
			"encryption_key": {
				Type:     TypeString,
				Optional: true,
			},
		},
	}
}

func createDisk(d *Data) error {
	size := d.Get("size")
	rules := expandRules(d)
	return client.Create(size, rules)
}
"""
HELPERS = """package disk

func expandRules(d *Data) []Rule {
	return collect(d, 1)
}

func expandMounts(d *Data) []Mount {
	return collect(d, 2)
}
"""


class Shop:
    """A provider with the resource `acme_disk`, released as 1.0.0."""

    file = f"{PACKAGE}/disk_resource.go"
    helpers = f"{PACKAGE}/shared.go"

    def __init__(self, builder, open_history):
        self.builder, self._open = builder, open_history
        self.resource = Resource(name="acme_disk", package=PACKAGE, file=self.file, start="resourceDisk")
        self.data_sources = {}
        builder.commit(
            "Start", {self.file: RESOURCE, self.helpers: HELPERS, "docs/resources/disk.md": ""}, tag="v1.0.0"
        )

    def read(self, path):
        return (self.builder.directory / path).read_text()

    def edit(self, message, old, new, tag=None, path=None, also=None):
        path = path or self.file
        assert old in self.read(path)
        return self.builder.commit(message, {path: self.read(path).replace(old, new, 1), **(also or {})}, tag)

    def touch(self, message, tag=None, also=None):
        """A change to the resource's file that shares no word with any report."""
        return self.edit(message, "\tsize :=", "\tzzz()\n\tsize :=", tag, also=also)

    def ask(self, rule, title, version="1.0.0", issue=None, **facts):
        history = self._open()
        resources = {"acme_disk": self.resource, "acme_tape": Resource(name="acme_tape", package=PACKAGE)}
        provider = Provider(
            repository="acme/terraform-provider-acme",
            name="acme",
            prefix="acme_",
            releases=history.releases,
            resources=resources,
            data_sources=self.data_sources,
        )
        usual = {
            "kind": Fact("bug", "the template"),
            "provider_version": version and Fact(version, "the form"),
            "resources": (Fact("acme_disk", "the form"),),
        }
        question = Question(issue=Issue(title=title, **(issue or {})), report=Report(**usual | facts))
        found = list(rule(question, provider, Source(history)))
        assert len(found) <= 1
        return found[0] if found else None


@pytest.fixture
def shop(builder, open_history):
    return Shop(builder, open_history)
