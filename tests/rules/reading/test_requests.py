import pytest

from rules.language.names import Wording, name_words, split_words
from rules.reading.requests import read_request


def items(title):
    return [" ".join(item.words) for item in read_request(title, "", "acme_").items]


@pytest.mark.parametrize(
    ("title", "listed"),
    [
        ("[Feature]: Add support for zone redundancy to acme_disk", ["zone redundancy"]),
        ("Feature request: `min_size` and maxSize for `r/acme_disk`", ["min size", "max size"]),
        ("Support snapshots (since v2), so that backups and restores work", ["snapshots"]),
        ("New data source: acme_disk", []),
    ],
)
def test_a_title_is_split_into_what_it_asks_for(title, listed):
    assert items(title) == listed


def test_names_are_what_is_written_as_code():
    prose = 'Set `tier = "gold"` or --fast-path, not `Use the fast path` or https://example.com/a_b on acme_vm.'
    request = read_request("Add a data source for acme_disk with `data_source`", prose, "acme_")
    assert (request.types, request.other_types, request.sought) == (("acme_disk",), ("acme_vm",), ("data_source",))
    assert request.names == ("tier", "gold", "--fast-path")


@pytest.mark.parametrize(
    ("text", "name", "is_said"),
    [
        ("zone redundancy", "zone_redundant", True),
        ("pod autoscaling", "pod_autoscaler", True),
        ("On Call", "oncall", True),
        ("vSAN SKUs", "vsan_sku", True),
        ("virtual machine", "vm", True),
        ("v10.0", "10", True),
        ("1 2", "12", False),
        ("CORS", "cloud_one_request", False),
    ],
)
def test_words_say_a_name_however_they_are_written(text, name, is_said):
    assert (Wording(split_words(text)).shares(name_words(name)).of_name == set(name_words(name))) is is_said
