"""Every qualifier. An entry here is also usable after `no:`, `has:` and `group:`, and appears in the help."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, get_args

from msgspec import Struct

from rules.fixes.verdict import Verdict
from rules.queries.listing import Listing
from rules.queries.matching import Matcher, Test, dates, glob, numbers, one_of, versions
from rules.reading.report import Kind
from rules.releases import version_key

_SERVICE_FAMILIES = ("service/", "feature/")  # azuread's services are `feature/…`


class Qualifier(Struct, frozen=True):
    name: str
    values: Callable[[Listing], Iterable[object]]  # None stands for no value
    matcher: Matcher
    example: str
    help: str


def all_labels(listing: Listing) -> tuple[str, ...]:
    return (*listing.labels, *listing.missing_labels)


def services(listing: Listing) -> Iterator[str]:
    for label in all_labels(listing):
        if label in listing.service_labels or label.lower().startswith(_SERVICE_FAMILIES):
            yield label.partition("/")[2] or label


def _states(listing: Listing) -> Iterator[str]:
    yield "issue"  # so that a query pasted from GitHub works
    yield "open" if listing.is_open else "closed"
    if listing.duplicate_of:
        yield "duplicate"
    if listing.panic:
        yield "crash"


def _service(typed: str) -> Test:
    return glob(typed.rpartition("/")[2])


def _resource(typed: str) -> Test:
    matches = glob(typed.removeprefix("data."))
    return lambda name: matches(name) or matches(name.partition("_")[2])


QUALIFIERS = {
    qualifier.name: qualifier
    for qualifier in (
        Qualifier(
            "label", all_labels, glob, "panic/compute.*", "A label on GitHub, or one derived and not yet applied."
        ),
        Qualifier(
            "missing-label", lambda each: each.missing_labels, glob, "crash", "A label derived and not yet applied."
        ),
        Qualifier("service", services, _service, "compute", "A service label, without its `service/`."),
        Qualifier(
            "resource",
            lambda each: each.resources,
            _resource,
            "subnet",
            "An affected resource, with or without its prefix.",
        ),
        Qualifier(
            "panic", lambda each: [each.panic], glob, "compute.expand*", "The function in which the provider panics."
        ),
        Qualifier(
            "is",
            _states,
            one_of("open", "closed", "duplicate", "crash", "issue"),
            "open",
            "`open`, `closed`, `duplicate` or `crash`.",
        ),
        Qualifier("state", _states, one_of("open", "closed"), "closed", "`open` or `closed`."),
        Qualifier(
            "kind",
            lambda each: [each.kind],
            one_of(*get_args(Kind)),
            "bug",
            "`bug`, `feature`, `documentation` or `question`.",
        ),
        Qualifier(
            "provider", lambda each: [each.provider_version], versions, "<4.0", "The reporter's provider version."
        ),
        Qualifier(
            "terraform",
            lambda each: [each.terraform_version],
            versions,
            "1.5..1.9",
            "The reporter's Terraform version.",
        ),
        Qualifier(
            "verdict",
            lambda each: [each.verdict],
            one_of(*get_args(Verdict)),
            "fixed,possibly_fixed",
            "The fix verdict.",
        ),
        Qualifier("fixed-in", lambda each: [each.fixed_in], versions, "4.17.0", "The release that the verdict names."),
        Qualifier(
            "removed-in",
            lambda each: [each.removed_in],
            versions,
            "4.x",
            "The release that removed what the reporter uses.",
        ),
        Qualifier(
            "pr",
            lambda each: each.pending_prs,
            numbers,
            "28549",
            "An open pull request that closes it or its duplicate.",
        ),
        Qualifier(
            "suspect", lambda each: each.suspects, numbers, "28199", "A pull request that may have brought the bug in."
        ),
        Qualifier("duplicate-of", lambda each: [each.duplicate_of], numbers, "28301", "The issue that it duplicates."),
        Qualifier("author", lambda each: [each.author], glob, "octocat", "The reporter's login."),
        Qualifier("created", lambda each: [each.created], dates, ">=2025-03", "The day it was opened, in UTC."),
        Qualifier("updated", lambda each: [each.updated], dates, "<2024", "The day it last changed, in UTC."),
        Qualifier("reactions", lambda each: [each.reactions], numbers, ">=10", "Its thumbs up."),
        Qualifier("comments", lambda each: [each.comments], numbers, "0", "How many comments it has."),
    )
}

# Largest first, unless `-asc` follows the name.
SORT_KEYS: dict[str, Callable[[Listing], Any]] = {
    "created": lambda each: each.created or "",
    "updated": lambda each: each.updated or "",
    "reactions": lambda each: each.reactions,
    "comments": lambda each: each.comments,
    "provider": lambda each: version_key(each.provider_version) if each.provider_version else (),
    "fixed-in": lambda each: version_key(each.fixed_in) if each.fixed_in else (),
    "number": lambda each: each.number,
}
