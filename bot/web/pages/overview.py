"""A tracker as a whole: its first page, where the provider panics or errs most, and what is new on a release."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC
from typing import Any

from aiohttp import web
from msgspec import Struct

from bot.store.issues import load_triages
from bot.web.visit import Paging, Visit, grouped
from rules.fixes.verdict import Candidate, Link, Verdict
from rules.queries.listing import Listing
from rules.queries.worklists import Worklist
from rules.releases import is_version, version_key

CARDS_ON_THE_FIRST_PAGE = 3  # of each kind
CARDS_A_PAGE = 15
MAX_BARS = 8  # as many versions as can be read under a chart on a phone
RELEASES_TO_CHOOSE_FROM = 8

_Reports = tuple[str, list[Listing]]  # a panic site or a fingerprint, and its reports, newest first

# Largest first.
ORDERS: dict[str, Callable[[list[Listing]], Any]] = {
    "open": lambda reports: (sum(each.is_open for each in reports), len(reports)),
    "reports": lambda reports: (len(reports), sum(each.is_open for each in reports)),
    "newest": lambda reports: reports[0].created or "",
}


class Card(Struct, frozen=True, kw_only=True):
    """A panic site or a framework error, with its reports."""

    name: str
    url: str  # of all its reports
    reports: list[Listing]  # open ones first, then the newest
    open: int
    # Every verdict with its release and count, since one function can hold several bugs.
    verdicts: Sequence[tuple[tuple[Verdict, str | None], int]]
    bars: list[tuple[str, int]]
    link: Link | None
    suspect: Candidate | None


def show(visit: Visit) -> web.Response:
    overview, release = visit.overview, visit.clones.releases(visit.repository).newest
    day = release and release.date.astimezone(UTC).date().isoformat()
    latest_query = f"created:>={day}" if day else ""
    new = _new_on(visit, overview.versions[0]) if overview.versions else []
    return visit.render(
        "overview.html",
        release=release,
        day=day,
        latest_query=latest_query,
        latest=visit.answer(latest_query).issues,
        new_count=len(new),
        new=_cards(visit, new[:CARDS_ON_THE_FIRST_PAGE], "is:new"),
        panics=_cards(visit, _ordered(overview.panics, "open")[:CARDS_ON_THE_FIRST_PAGE]),
        errors=_cards(visit, _ordered(overview.errors, "open")[:CARDS_ON_THE_FIRST_PAGE]),
    )


def panic_sites(visit: Visit) -> web.Response:
    about = "A function is listed once a report’s stack trace ends in it."
    return _cards_page(visit, "Panic sites", about, visit.overview.panics)


def framework_errors(visit: Visit) -> web.Response:
    about = "Inconsistent results, invalid plans and failed conversions, by the attribute that they name."
    return _cards_page(visit, "Framework errors", about, visit.overview.errors)


def new_on_release(visit: Visit, worklist: Worklist) -> web.Response:
    versions = visit.overview.versions
    version = visit.request.query.get("version", "").removeprefix("v") or next(iter(versions), None)
    if version and not is_version(version):
        raise web.HTTPBadRequest(text="`version` takes a release, such as `4.17.0`.")
    query = _first_seen_query(version) if version else worklist.query
    new = _new_on(visit, version) if version else []
    paging = Paging(visit.request, len(new), CARDS_A_PAGE)
    return visit.render(
        "release.html",
        worklist=worklist,
        query=query,
        version=version,
        versions=versions[:RELEASES_TO_CHOOSE_FROM],
        newest=visit.clones.releases(visit.repository).newest,
        total=len(new),
        cards=_cards(visit, paging.of(new), query),
        paging=paging,
    )


def version_bars(versions: Sequence[str | None]) -> list[tuple[str, int]]:
    """Reports by version, oldest first. When there are too many, those between the first and the newest share a bar."""
    counts = Counter(versions)
    unknown = [("unknown", counts[None])] if None in counts else []
    bars = sorted(((each, count) for each, count in counts.items() if each), key=lambda bar: version_key(bar[0]))
    if (newest := MAX_BARS - len(unknown) - 2) + 2 < len(bars):
        between = bars[1:-newest]
        bars[1:-newest] = [(f"{between[0][0]}–{between[-1][0]}", sum(count for _, count in between))]
    return bars + unknown


def _cards_page(visit: Visit, title: str, about: str, reports: Mapping[str, list[Listing]]) -> web.Response:
    if (order := visit.request.query.get("sort", "open")) not in ORDERS:
        raise web.HTTPBadRequest(text=f"`sort` takes `{'`, `'.join(ORDERS)}`.")
    paging = Paging(visit.request, len(reports), CARDS_A_PAGE)
    cards = _cards(visit, paging.of(_ordered(reports, order)))
    return visit.render("cards_page.html", title=title, about=about, order=order, cards=cards, paging=paging)


def _ordered(reports: Mapping[str, list[Listing]], order: str) -> list[_Reports]:
    return sorted(reports.items(), key=lambda each: ORDERS[order](each[1]), reverse=True)


def _first_seen_query(version: str) -> str:
    """With its pre-releases."""
    return "first-seen:{0}.{1}.{2}-pre..{0}.{1}.{2}".format(*version_key(version))


def _new_on(visit: Visit, version: str) -> list[_Reports]:
    same = grouped(visit.answer(_first_seen_query(version)).issues, lambda each: [each.first_report]).values()
    return [(each[0].panic_site or each[0].fingerprints[0], each) for each in sorted(same, key=len, reverse=True)]


def _cards(visit: Visit, chosen: Sequence[_Reports], within: str = "") -> list[Card]:
    """`within` is a query that narrows each card's link to the reports on it."""
    # A verdict shows that the report's line was found in the source.
    located = [max(each, key=lambda it: (it.verdict != "unknown", bool(it.provider_version))) for _, each in chosen]
    blaming = [max(each, key=lambda it: bool(it.suspects or it.suspect_commits)) for _, each in chosen]
    with visit.workspace.database.reading() as connection:
        triages = load_triages(connection, visit.repository.id, {each.number for each in (*located, *blaming)})
    cards = []
    for (name, reports), with_link, with_suspect in zip(chosen, located, blaming, strict=True):
        is_panic = name == reports[0].panic_site
        triage, blame = triages.get(with_link.number), triages.get(with_suspect.number)
        # Only a report's first framework error is looked up in the source.
        attribute = triage.fix.attribute if triage and with_link.fingerprints[:1] == (name,) else None
        cards.append(
            Card(
                name=name,
                url=visit.value_url("panic" if is_panic else "fingerprint", name, within),
                reports=sorted(reports, key=lambda each: not each.is_open),
                open=sum(report.is_open for report in reports),
                verdicts=Counter((it.verdict, it.fixed_in) for it in reports if it.verdict != "unknown").most_common(),
                bars=version_bars([report.provider_version for report in reports]),
                link=visit.panic_link(triage.report) if triage and is_panic else attribute,
                suspect=next(iter(blame.fix.suspects), None) if blame else None,
            )
        )
    return cards
