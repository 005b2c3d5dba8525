import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from rules.issue import Issue
from rules.labels.label import Label
from rules.queries.catalog import Catalog
from rules.queries.listing import Listing, listing_of
from rules.queries.parser import QueryError, parse_query
from rules.queries.qualifiers import QUALIFIERS
from rules.reading.report import Report
from rules.triage import Triage

LISTINGS = [
    Listing(
        number=1,
        title="Disk crash",
        is_open=True,
        created="2024-01-31",
        reactions=3,
        labels=("crash", "service/compute", "v/3.x (legacy)"),
        missing_labels=("panic/compute.flattenDisk",),
        resources=("acme_disk",),
        provider_version="3.9.0",
        terraform_version="1.5.7",
        panic="compute.flattenDisk",
        verdict="fixed",
        fixed_in="4.0.0",
        text="disk crash on every refresh",
    ),
    Listing(
        number=2,
        title="Same",
        is_open=False,
        created="2024-02-01",
        reactions=9,
        labels=("Crash", "service/compute", "waiting-response"),
        resources=("acme_disk_snapshot",),
        provider_version="3.100.1",
        verdict="possibly_fixed",
        duplicate_of=1,
        text="refresh crash",
    ),
    Listing(number=3, title="Wish", is_open=True, created="2025-06-01", provider_version="4.0.0", pending_prs=(50,)),
    Listing(number=4, title="Dns", is_open=True, created="2025-06-02", missing_labels=("service/dns",)),
]
SAVED = {"hot": "label:crash sort:reactions", "broken": "lable:x", "loop": "saved:loop"}


def catalog():
    made = Catalog()
    for listing in LISTINGS:
        made.put(listing.number, listing)
    return made


def numbers(text, within=None):
    return [issue.number for issue in (within or catalog()).answer(parse_query(text, SAVED)).issues]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", [4, 3, 2, 1]),
        ("label:crash service:compute is:open provider:<4.0 verdict:fixed -label:waiting-response sort:reactions", [1]),
        ("LABEL:CRASH", [2, 1]),
        ('label:"v/3.x (legacy)"', [1]),
        ("label:“v/3.x (legacy)”,service/dns", [4, 1]),
        ("label:panic/compute.*", [1]),
        ("label:cras?", []),
        ("-label:crash,service/dns", [3]),
        ("no:service", [3]),
        ("-no:service is:issue state:open", [4, 1]),
        ("service:service/dns", [4]),
        ("resource:disk", [1]),
        ("resource:acme_disk*", [2, 1]),
        ("provider:>3.10", [3, 2]),
        ("provider:3.x", [2, 1]),
        ("provider:3.100", [2]),
        ("provider:<=3", [2, 1]),
        ("provider:>3.x", [3]),
        ("provider:v3.9.0..3.100", [1]),
        ("provider:3.10..*", [3, 2]),
        ("terraform:>=1.5", [1]),
        ("verdict:possibly-fixed", [2]),
        ("fixed-in:4.0.0", [1]),
        ("is:duplicate", [2]),
        ("duplicate-of:#1", [2]),
        ("has:pr", [3]),
        ("created:2024-01", [1]),
        ("created:>2024-01-31 created:<2025", [2]),
        ("created:2024..2025-06-01", [3, 2, 1]),
        ("reactions:>=4", [2]),
        ("Crash AND refresh", [2, 1]),
        ('"refresh  crash"', [2]),
        ("crash -disk", [2]),
        ("sort:reactions", [2, 1, 4, 3]),
        ("sort:created-asc", [1, 2, 3, 4]),
        ("sort:provider", [3, 2, 1, 4]),
        ("saved:hot is:closed", [2]),
        ("'; DROP TABLE issues; --", []),
    ],
)
def test_query(text, expected):
    assert numbers(text) == expected


def test_groups_count_the_matching_issues_largest_first():
    assert catalog().answer(parse_query("group:service")).groups == [("compute", 2), ("dns", 1)]
    assert catalog().answer(parse_query("group:provider is:closed")).groups == [("3.100.1", 1)]


def test_a_change_shows_in_a_qualifier_that_was_already_indexed():
    within = catalog()
    assert numbers("label:crash", within) == [2, 1]
    within.put(2, None)
    within.put(1, replace(LISTINGS[0], labels=()))
    within.put(3, replace(LISTINGS[2], labels=("crash",)))
    assert numbers("label:crash", within) == [3]


@pytest.mark.parametrize(
    ("text", "position", "advice"),
    [
        ("is:open lable:crash", 8, "Did you mean `label:`?"),
        ("verdict:fixed,presnt", 14, "Did you mean `present`?"),
        ("sort:reaction", 5, "Did you mean `reactions`?"),
        ("group:servce", 6, "Did you mean `service`?"),
        ("label: crash", 6, "needs a value"),
        ("label:a, b", 8, "space after the comma"),
        ('label:"v/3.x', 6, "never closed"),
        ("provider:<four", 9, "Write a version"),
        ("created:2024-02-30", 8, "Write a date"),
        ("created:2024-00", 8, "Write a date"),
        ("label:a OR label:b", 8, "no operators"),
        ("-sort:reactions", 0, "one plain value"),
        ("saved:broken", 0, "`broken` is broken"),
        ("saved:loop", 0, "cannot use another"),
        ("x" * 1001, 1000, "at most 1000"),
    ],
)
def test_a_bad_query_gets_its_position_and_advice(text, position, advice):
    with pytest.raises(QueryError) as raised:
        numbers(text)
    assert raised.value.position == position
    assert advice in raised.value.message


@pytest.mark.parametrize("qualifier", QUALIFIERS.values(), ids=lambda each: each.name)
def test_each_example_parses(qualifier):
    assert parse_query(f"{qualifier.name}:{qualifier.example}").filters[0].qualifier is qualifier


@given(st.lists(st.sampled_from([*(f"{name}:" for name in QUALIFIERS), *'-", *.<>=x104[\\²', "..", "sort:", "no:"])))
def test_any_text_is_answered_or_refused_with_a_position(pieces):
    text = "".join(pieces)
    try:
        assert set(numbers(text)) <= {1, 2, 3, 4}
    except QueryError as error:
        assert 0 <= error.position <= len(text)


def test_a_derived_label_is_missing_unless_it_is_there_or_a_person_took_it_off():
    triage = Triage(report=Report(), labels=tuple(Label(name=name, why="") for name in ("bug", "crash", "v/1.x")))
    listing = listing_of(Issue(number=1, title="t", labels=("Bug",)), triage, declined_labels=["crash"])
    assert listing.missing_labels == ("v/1.x",)
