from datetime import timedelta

import pytest
from msgspec.structs import replace

from rules.duplicates.known import describe
from rules.issue import Case, Issue, Pull
from rules.provider.provider import Resource
from rules.reading.reader import read_report
from tests.support.known import PROVIDER, START, index_of, known, numbers, stated


def configuration(body, resource="cloud_app"):
    return f'resource "{resource}" "x" {{\n  name = "web"\n  https_only = true\n  {body}\n}}'


def rejection(number, value, on="cloud_app"):
    error = f'Error: expected stack.0.node_version to be one of ["18" "20"], got {value}'
    return known(number, "Value is rejected", on=on, version="4.1.0", errors=(error,))


def request(number, title, body="", on="cloud_app", **more):
    return known(number, title, on=on, kind="feature", configuration=configuration(body, on), **more)


NODE_22 = 'stack {\n node_version = "22"\n }'


def test_resource_attribute_and_value_match_across_forms():
    bug, feature = rejection(1, 22), request(2, "Support for Node 22", NODE_22)
    assert stated(feature, bug) == [1]
    assert stated(bug, feature) == [2]
    assert stated(rejection(3, 22), bug) == [1]


@pytest.mark.parametrize(
    "other",
    [
        rejection(2, 24),
        rejection(2, 22, on="cloud_app_slot"),
        request(2, "Support for Node 24", NODE_22.replace("22", "24")),
        request(2, "Support for sticky sessions", NODE_22),
    ],
)
def test_another_value_a_sibling_or_a_value_that_is_merely_configured_is_no_match(other):
    assert stated(other, rejection(1, 22)) == []


@pytest.mark.parametrize(
    "title", ["Support for `idle_timeout` in cloud_app", "Support for idle timeout", "cloud_app: add idle_timeout"]
)
def test_a_request_for_an_argument_matches_the_error_about_it(title):
    error = 'Error: Unsupported argument\n\nAn argument named "idle_timeout" is not expected here.'
    assert stated(request(2, title, "idle_timeout = 5"), known(1, on="cloud_app", errors=(error,))) == [1]


def test_two_different_wishes_about_one_argument_are_no_match():
    first = request(1, "Support for changing `sku_name` without recreation", 'sku_name = "P1"')
    assert stated(request(2, "Support for validating `sku_name` at plan time", 'sku_name = "P1"'), first) == []


def test_a_request_for_a_resource_matches_the_error_about_it():
    error = 'Error: Invalid resource type\n\nThe provider does not support resource type "cloud_queue".'
    assert stated(known(2, errors=(error,)), request(1, "New Resource: cloud_queue", on="cloud_queue")) == [1]


@pytest.mark.parametrize(
    ("title", "expected"), [("cloud_app: add sticky session support", [1]), ("Support for sticky session timeouts", [])]
)
def test_requests_with_one_title_match_whatever_frames_it(title, expected):
    assert stated(request(2, title), request(1, "Support for Sticky Sessions")) == expected


@pytest.mark.parametrize(("title", "expected"), [("Add sticky session timeouts", [1]), ("Add session replay logs", [])])
def test_requests_are_hinted_when_most_of_their_titles_agree(title, expected):
    day = {"created_at": START}
    first, second = request(1, "Support for sticky sessions", issue=day), request(2, title, issue=day)
    assert numbers(index_of(first).duplicates(second).hinted) == expected


def test_two_requests_for_a_resource_that_does_not_exist_match():
    provider = replace(PROVIDER, resources={"cloud_app": Resource(name="cloud_app", package="app")})
    titles = enumerate(["Support for cloud_queue", "Please add a `cloud_queue` resource", "Support for cloud_app"], 1)
    cases = [Case(Issue(number=number, title=f"[Feature] {title}")) for number, title in titles]
    first, second, third = (describe(case, read_report(case, provider), provider) for case in cases)
    assert (stated(second, first), third.asks) == ([1], ())


def test_what_a_title_puts_in_brackets_tells_two_requests_apart():
    assert stated(request(2, "Support for new tiers (P0v3)"), request(1, "Support for new tiers (P1v3)")) == []


def test_a_value_of_letters_and_digits_matches_the_error_about_it():
    assert stated(request(2, "Support for P0v3", NODE_22.replace("22", "P0v3")), rejection(1, "P0v3")) == [1]


@pytest.mark.parametrize("kind", ["feature", "bug"])
@pytest.mark.parametrize(
    "title", ["Support for Node 22", "Node v22 not supported", "No support for node_version 22-lts"]
)
@pytest.mark.parametrize("value", ["22", "~22", "22-lts", "v22.0"])
def test_a_version_that_a_title_misses_matches_however_it_is_spelled_and_on_either_form(kind, title, value):
    assert stated(known(2, title, on="cloud_app", kind=kind), rejection(1, value)) == [1]


@pytest.mark.parametrize(
    "title", ["Support for Java 22", "Support for Node 22.1", "Support for moving from Node 22 to 24"]
)
def test_another_runtime_or_several_versions_are_no_match(title):
    assert stated(request(2, title), rejection(1, 22)) == []


def test_a_version_in_a_title_still_picks_the_configured_argument():
    error = 'Error: expected minimum_tls_version to be one of ["1.2"], got 1.3'
    wish = request(2, "Support for TLS 1.3", 'minimum_tls_version = "1.3"')
    assert stated(wish, known(1, on="cloud_app", errors=(error,))) == [1]


def test_a_title_may_shorten_the_resources_name():
    first = request(1, "Support for version 17", on="cloud_postgresql")
    assert stated(known(2, "Does not support postgres 17", on="cloud_postgresql"), first) == [1]


def test_a_bug_that_only_mentions_a_version_asks_for_nothing():
    assert known(2, "Node 22 fails", on="cloud_app").asks == ()


@pytest.mark.parametrize(("weeks", "is_stated"), [(202, True), (200, False)])
def test_a_wish_on_a_release_from_after_it_was_granted_is_only_hinted(weeks, is_stated):
    merged = (Pull(number=9, state="merged"),)
    granted = {"state": "closed", "closing_pulls": merged, "closed_at": START + timedelta(weeks=weeks)}
    found = index_of(request(1, "Support for Node 22", issue=granted)).duplicates(rejection(2, 22))
    assert (numbers(found.stated), numbers(found.hinted)) == (([1], []) if is_stated else ([], [1]))


def test_a_wanted_value_is_found_late_in_a_long_configuration():
    filler = "\n".join(f"setting{each} = true" for each in range(100))
    values = ", ".join(f'"P{each}"' for each in range(10, 23))
    wish = request(2, "Support for P22", f"{filler}\nnode_version = [{values}]")
    assert stated(wish, rejection(1, "P22")) == [1]
