"""How often each crash and framework error has been reported, and on which version first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter

from msgspec.structs import replace

from rules.queries.listing import Listing
from rules.releases import is_prerelease, version_key

_INPUTS = attrgetter(
    "created", "provider_version", "version_is_guess", "panic_site", "crash_keys", "fingerprints", "duplicate_of"
)


def recounted(listings: Mapping[int, Listing]) -> Iterator[Listing]:
    """The listings whose `reports`, `first_report`, `first_seen` or `is_new` is out of date, brought up to date."""
    first_named: dict[str, str] = {}  # the day on which an issue first named each version
    for listing in listings.values():
        if version := _certain_version(listing):
            first_named[version] = min(first_named.get(version, "9999"), listing.created or "")
    newest = max((version_key(each)[:3] for each in first_named if not is_prerelease(each)), default=None)
    for same in _same_problem(listings.values()):
        originals = [original for each in same if (original := listings.get(each.duplicate_of or 0))]
        first_seen = _first_seen([*same, *originals], first_named)
        is_new = first_seen is not None and version_key(first_seen)[:3] == newest
        count, first = len(same), min(each.number for each in same)
        for each in same:
            if (each.reports, each.first_report, each.first_seen, each.is_new) != (count, first, first_seen, is_new):
                yield replace(each, reports=count, first_report=first, first_seen=first_seen, is_new=is_new)


def with_counts_of(old: Listing, new: Listing) -> Listing | None:
    """A changed listing with what was worked out for it before. None if the change can alter that."""
    if _INPUTS(old) != _INPUTS(new):
        return None
    return replace(
        new, reports=old.reports, first_report=old.first_report, first_seen=old.first_seen, is_new=old.is_new
    )


def _same_problem(listings: Iterable[Listing]) -> Iterator[list[Listing]]:
    """An issue counts under its crash, or else under its first framework error."""
    by_site, by_fingerprint = defaultdict(list), defaultdict(list)
    for listing in listings:
        if listing.panic:
            by_site[listing.panic_site].append(listing)
        elif listing.fingerprints:
            by_fingerprint[listing.fingerprints[0]].append(listing)
    yield from by_fingerprint.values()
    for reports in by_site.values():
        yield from _same_crash(reports)


def _same_crash(reports: list[Listing]) -> Iterable[list[Listing]]:
    """One function can hold several bugs. A report that was not found in the source could be any of them."""
    if not all(each.crash_keys for each in reports):
        return [reports]
    crashes: list[tuple[set[str], list[Listing]]] = []
    for report in reports:
        joined = [crash for crash in crashes if not crash[0].isdisjoint(report.crash_keys)]
        keys, same = joined[0] if joined else (set(), [])
        for other in joined[1:]:
            keys.update(other[0])
            same.extend(other[1])
            crashes.remove(other)
        keys.update(report.crash_keys)
        same.append(report)
        if not joined:
            crashes.append((keys, same))
    return [same for _, same in crashes]


def _first_seen(reports: list[Listing], first_named: Mapping[str, str]) -> str | None:
    """None when a report without a version is older than anyone's use of the lowest one."""
    lowest = min(filter(None, map(_certain_version, reports)), key=version_key, default=None)
    if lowest and any((each.created or "9999") < first_named[lowest] for each in reports):
        return None
    return lowest


def _certain_version(listing: Listing) -> str | None:
    return None if listing.version_is_guess else listing.provider_version
