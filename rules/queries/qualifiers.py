"""Every qualifier. An entry here is also usable after `no:`, `has:` and `group:`, and appears in the help."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, get_args

from msgspec import Struct

from rules.fixes.verdict import Verdict
from rules.queries.listing import Listing
from rules.queries.matching import DATES, NUMBERS, VERSIONS, Matcher, Names, OneOf, changes
from rules.reading.report import Kind
from rules.releases import version_key

_SERVICE_FAMILIES = ("service/", "feature/")  # azuread's services are `feature/…`
_CLOSURE = re.compile(r"(?:\.func\d+|\.\d+)+$")


class Qualifier(Struct, frozen=True, kw_only=True):
    name: str
    values: Callable[[Listing], Iterable[object]]  # None stands for no value
    matcher: Matcher
    example: str
    help: str
    empty: str | None = None  # a value that `no:` and `has:` count as none


def all_labels(listing: Listing) -> tuple[str, ...]:
    return (*listing.labels, *listing.missing_labels)


def services(listing: Listing) -> Iterator[str]:
    for label in all_labels(listing):
        if label in listing.service_labels or label.lower().startswith(_SERVICE_FAMILIES):
            yield label.partition("/")[2] or label


def _states(listing: Listing) -> Iterator[str]:
    yield "open" if listing.is_open else "closed"
    if listing.duplicate_of:
        yield "duplicate"
    if _is_crash(listing):
        yield "crash"
    if listing.is_new:
        yield "new"


def _is_crash(listing: Listing) -> bool:
    """The same as `label:crash`, also where that label has another name. People who add or remove it win."""
    if listing.crashes or listing.panic:
        return "crash" not in map(str.lower, listing.declined_labels)
    return "crash" in map(str.lower, all_labels(listing))


def _function_spellings(site: str) -> list[str]:
    function = site.rpartition("/")[2]
    names = (site, function, function.partition(".")[2])
    return [*names, *(_CLOSURE.sub("", name) for name in names)]


def _fingerprint_spellings(fingerprint: str) -> tuple[str, ...]:
    place = fingerprint.partition(":")[0]
    return fingerprint, place, *place.split(".", 1)


_STATE_SYNONYMS = {
    "opened": "open",
    "panic": "crash",
    "fixed": "verdict:fixed",
    "regression": "verdict:regression",
    "bug": "kind:bug",
    "feature": "kind:feature",
}
_VERDICT_SYNONYMS = {
    "unreleased": "fixed_unreleased",
    "unfixed": "present",
    "not-fixed": "present",
    "still-present": "present",
    "none": "unknown",
}

QUALIFIERS = {
    qualifier.name: qualifier
    for qualifier in (
        Qualifier(
            name="is",
            values=_states,
            matcher=OneOf(("open", "closed", "duplicate", "crash", "new"), tuple(_STATE_SYNONYMS.items())),
            example="open",
            help="`open`, `closed`, `duplicate`, `crash`, or `new`: first seen on the newest reported release.",
        ),
        Qualifier(
            name="state",
            values=lambda each: ["open" if each.is_open else "closed"],
            matcher=OneOf(("open", "closed"), (("opened", "open"),)),
            example="closed",
            help="`open` or `closed`.",
        ),
        Qualifier(
            name="label",
            values=all_labels,
            matcher=Names(),
            example="panic/compute.*",
            help="A label on GitHub, or one derived and not yet applied.",
        ),
        Qualifier(
            name="missing-label",
            values=lambda each: each.missing_labels,
            matcher=Names(),
            example="crash",
            help="A label derived and not yet applied.",
        ),
        Qualifier(
            name="service",
            values=services,
            matcher=Names(lambda service: (service, service.rpartition("/")[2]), ignored="^.*/"),
            example="compute",
            help="A service label, without its `service/`.",
        ),
        Qualifier(
            name="resource",
            values=lambda each: each.resources,
            matcher=Names(
                lambda resource: (resource, resource.partition("_")[2]),
                ignored=r"^(?:module\.[^.]+\.)*(?:data\.)?|\..*",
            ),
            example="subnet",
            help="An affected resource, with or without its prefix.",
        ),
        Qualifier(
            name="kind",
            values=lambda each: [each.kind],
            matcher=OneOf(
                get_args(Kind), (("enhancement", "feature"), ("request", "feature"), ("docs", "documentation"))
            ),
            example="bug",
            help="As the bot read it: `bug`, `feature`, `documentation` or `question`.",
        ),
        Qualifier(
            name="type",
            values=lambda each: [each.type],
            matcher=Names(),
            example="Bug",
            help="Its issue type on GitHub.",
        ),
        Qualifier(
            name="provider",
            values=lambda each: [each.provider_version],
            matcher=VERSIONS,
            example=">=3.0,<4.0",
            help="The reporter's provider version.",
        ),
        Qualifier(
            name="terraform",
            values=lambda each: [each.terraform_version],
            matcher=VERSIONS,
            example="1.5..1.9",
            help="The reporter's Terraform version.",
        ),
        Qualifier(
            name="panic",
            values=lambda each: [each.panic_site],
            matcher=Names(_function_spellings),
            example="compute.expand*",
            help="The function in which the provider panics, with or without its package.",
        ),
        Qualifier(
            name="fingerprint",
            values=lambda each: each.fingerprints,
            matcher=Names(_fingerprint_spellings),
            example='"*: null to empty"',
            help="A framework error, as `resource.attribute: change`. The resource or attribute alone also matches.",
        ),
        Qualifier(
            name="first-seen",
            values=lambda each: [each.first_seen],
            matcher=VERSIONS,
            example="4.17.0",
            help="The lowest provider version among the reports of its crash or framework error.",
        ),
        Qualifier(
            name="reports",
            values=lambda each: [each.reports],
            matcher=NUMBERS,
            example=">=3",
            help="How many issues have its crash or framework error.",
            empty="0",
        ),
        Qualifier(
            name="verdict",
            values=lambda each: [each.verdict],
            matcher=OneOf(get_args(Verdict), tuple(_VERDICT_SYNONYMS.items())),
            example="fixed,possibly_fixed",
            help="The fix verdict.",
            empty="unknown",
        ),
        Qualifier(
            name="fixed-in",
            values=lambda each: [each.fixed_in],
            matcher=VERSIONS,
            example="4.17.0",
            help="The release that the verdict names.",
        ),
        Qualifier(
            name="fixed-by",
            values=lambda each: [each.fixed_by],
            matcher=NUMBERS,
            example="28549",
            help="The pull request that the verdict names.",
        ),
        Qualifier(
            name="answer",
            values=lambda each: [each.answer],
            matcher=OneOf(("still_happens", "solved"), (("helped", "solved"), ("fixed", "solved"))),
            example="still_happens",
            help="What the reporter said after trying that release: `still_happens` or `solved`.",
        ),
        Qualifier(
            name="removed-in",
            values=lambda each: [each.removed_in],
            matcher=VERSIONS,
            example="4.x",
            help="The release that removed what the reporter uses.",
        ),
        Qualifier(
            name="pr",
            values=lambda each: each.pending_prs,
            matcher=NUMBERS,
            example="28549",
            help="An open pull request that closes it or its duplicate.",
        ),
        Qualifier(
            name="suspect",
            values=lambda each: (*each.suspects, *each.suspect_commits),
            matcher=changes,
            example="28199",
            help="A pull request or commit that may have brought the bug in.",
        ),
        Qualifier(
            name="duplicate-of",
            values=lambda each: (each.duplicate_of, *each.also_duplicates),
            matcher=NUMBERS,
            example="28301",
            help="An issue that it duplicates.",
        ),
        Qualifier(
            name="author",
            values=lambda each: [each.author],
            matcher=Names(ignored="^@"),
            example="octocat",
            help="The reporter's login.",
        ),
        Qualifier(
            name="assignee",
            values=lambda each: each.assignees,
            matcher=Names(ignored="^@"),
            example="octocat",
            help="The login of someone it is assigned to.",
        ),
        Qualifier(
            name="created",
            values=lambda each: [each.created],
            matcher=DATES,
            example=">=2025-03",
            help="The day it was opened, in UTC.",
        ),
        Qualifier(
            name="updated",
            values=lambda each: [each.updated],
            matcher=DATES,
            example="<2024",
            help="The day it last changed, in UTC.",
        ),
        Qualifier(
            name="reactions",
            values=lambda each: [each.reactions],
            matcher=NUMBERS,
            example=">=10",
            help="Its thumbs up.",
            empty="0",
        ),
        Qualifier(
            name="comments",
            values=lambda each: [each.comments],
            matcher=NUMBERS,
            example="0",
            help="How many comments it has.",
            empty="0",
        ),
    )
}

# Largest first, unless `-asc` follows the name.
SORT_KEYS: dict[str, Callable[[Listing], Any]] = {
    "created": lambda each: each.created or "",
    "updated": lambda each: each.updated or "",
    "reactions": lambda each: each.reactions,
    "comments": lambda each: each.comments,
    "reports": lambda each: (each.reports, each.first_report or 0),
    "provider": lambda each: version_key(each.provider_version) if each.provider_version else (),
    "fixed-in": lambda each: version_key(each.fixed_in) if each.fixed_in else (),
    "number": lambda each: each.number,
}
