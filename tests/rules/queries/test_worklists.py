from rules.queries.catalog import Catalog
from rules.queries.listing import Listing
from rules.queries.parser import parse_query
from rules.queries.worklists import WORKLISTS

FINDINGS = {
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


def test_each_list_holds_its_own_open_issues_and_no_others():
    cases = [(key, is_open) for key in FINDINGS for is_open in (True, False)]
    listings = [Listing(number=n, title=key, is_open=it, **FINDINGS[key]) for n, (key, it) in enumerate(cases, 1)]
    assert {key: [row[1] for row in rows(key, listings)] for key in WORKLISTS} == {key: [key] for key in FINDINGS}


def test_duplicates_stand_in_clusters_largest_first():
    given = [(10, 1, 50), (11, 2, 0), (12, 3, 9), (13, 2, 4)]
    listings = [Listing(number=n, title="", is_open=True, duplicate_of=of, reactions=up) for n, of, up in given]
    assert [row[0] for row in rows("duplicates", listings)] == [13, 11, 10, 12]
