import pytest
from msgspec.structs import replace

from rules.queries.catalog import Catalog
from rules.queries.listing import Listing
from rules.queries.parser import parse_query
from rules.queries.worklists import WORKLISTS

FINDINGS = {
    "still-happens": {"answer": "still_happens"},
    "new-on-release": {"panic": "compute.read", "provider_version": "4.17.0"},
    "ready-to-close": {"answer": "solved"},
    "fixed": {"verdict": "fixed", "fixed_in": "4.17.0", "fixed_by": 50},
    "unreleased": {"verdict": "fixed_unreleased"},
    "possibly-fixed": {"verdict": "possibly_fixed"},
    "duplicates": {"duplicate_of": 99},
    "regressions": {"verdict": "regression"},
    "pending": {"pending_prs": (51, 52)},
    "removed": {"removed_in": "4.0.0"},
    "introduced": {"suspects": (53,)},
    "labels": {"missing_labels": ("bug",)},
}


def rows(key, listings):
    catalog, worklist = Catalog(), WORKLISTS[key]
    for listing in listings:
        catalog.put(listing.number, listing)
    return worklist.table(worklist.arrange(catalog.answer(parse_query(worklist.query)).issues)).rows


def test_each_list_holds_its_own_issues_and_no_others():
    cases = [(key, is_open) for key in FINDINGS for is_open in (True, False)]
    listings = [Listing(number=n, title=key, is_open=it, **FINDINGS[key]) for n, (key, it) in enumerate(cases, 1)]
    expected = {key: [key] * (2 if key in ("still-happens", "new-on-release") else 1) for key in FINDINGS}
    assert {key: [row[1] for row in rows(key, listings)] for key in WORKLISTS} == expected


def test_duplicates_stand_in_clusters_largest_first():
    given = [(10, 1, 50), (11, 2, 0), (12, 3, 9), (13, 2, 4)]
    listings = [Listing(number=n, title="", is_open=True, duplicate_of=of, reactions=up) for n, of, up in given]
    assert [row[0] for row in rows("duplicates", listings)] == [13, 11, 10, 12]


def report(number, version, created="2025-06-01", **fields):
    return Listing(number=number, title="", is_open=True, provider_version=version, created=created, **fields)


def test_what_is_new_on_a_release_comes_by_number_of_reports_with_its_suspect():
    error = {"fingerprints": ("acme_net.ports: null to empty",)}
    listings = [
        report(1, "4.9.0", panic="a.old", crash_keys=("old",)),
        report(2, "4.10.0", panic="a.old", crash_keys=("moved", "old")),
        report(3, "4.10.0", panic="a.old", crash_keys=("another line",), suspects=(70,)),
        report(4, "4.10.0-rc1", **error),
        report(5, None, **error),
        report(6, "4.10.0", suspect_commits=("abcdef0123",), **error),
        report(7, "4.10.0"),
        report(8, "5.0.0-beta1", panic="a.beta"),
        report(9, "44.0.0", version_is_guess=True),
    ]
    assert [(row[0], *row[3:7]) for row in rows("new-on-release", listings)] == [
        (6, "4.10.0-rc1", "acme_net.ports: null to empty", 3, "abcdef0"),
        (5, "4.10.0-rc1", "acme_net.ports: null to empty", 3, ""),
        (4, "4.10.0-rc1", "acme_net.ports: null to empty", 3, ""),
        (3, "4.10.0", "a.old", 1, 70),
    ]


@pytest.mark.parametrize(
    "earlier",
    [
        report(1, "4.9.0", panic="a.read"),
        report(1, None, created="2020-01-01", panic="a.read", crash_keys=("k",)),
        report(7, "4.9.0"),
    ],
    ids=["not found in the source", "no version, and older than the release", "what it duplicates"],
)
def test_a_crash_is_not_new_once_an_earlier_report_turns_up(earlier):
    catalog = Catalog()
    catalog.put(8, report(8, "4.10.0", panic="a.read", crash_keys=("k",), duplicate_of=7))
    assert len(catalog.answer(parse_query("is:new first-seen:4.10.0")).issues) == 1
    catalog.put(earlier.number, earlier)
    assert catalog.answer(parse_query("is:new")).issues == []


def test_what_is_new_follows_an_edited_report():
    catalog, crash = Catalog(), report(1, "4.10.0", panic="a.read")
    catalog.put(2, report(2, "4.10.0"))
    for edited, expected in (
        (crash, 1),
        (replace(crash, title="Edited"), 1),
        (replace(crash, provider_version="4.9.0"), 0),
    ):
        catalog.put(1, edited)
        assert len(catalog.answer(parse_query("is:new")).issues) == expected
