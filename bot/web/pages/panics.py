"""The functions in which the provider panics, each with its reports."""

from collections import Counter
from collections.abc import Sequence

from aiohttp import web
from msgspec import Struct

from bot.store.issues import load_triages
from bot.web.paging import Paging
from bot.web.visit import Visit
from rules.fixes.verdict import Link, Verdict
from rules.queries.listing import Listing
from rules.releases import version_key

SITES_A_PAGE = 15
MAX_BARS = 8  # as many versions as can be read under a chart on a phone


class Site(Struct, frozen=True):
    function: str
    reports: list[Listing]  # open ones first, then the newest
    open: int
    # Every verdict with its release and count, since one function can hold several bugs.
    verdicts: Sequence[tuple[tuple[Verdict, str | None], int]]
    bars: list[tuple[str, int]]
    link: Link | None


def show(visit: Visit) -> web.Response:
    functions = list(visit.overview.panics)
    paging = Paging(visit.request, len(functions), SITES_A_PAGE)
    return visit.render("panics.html", sites=sites(visit, paging.of(functions)), paging=paging)


def sites(visit: Visit, functions: Sequence[str]) -> list[Site]:
    reports = {name: sorted(visit.overview.panics[name], key=lambda each: not each.is_open) for name in functions}
    # A verdict shows that the report's line was found in the source.
    telling = {
        name: max(each, key=lambda report: (report.verdict != "unknown", bool(report.provider_version))).number
        for name, each in reports.items()
    }
    with visit.workspace.database.reading() as connection:
        triages = load_triages(connection, visit.repository.id, list(telling.values()))
    return [
        Site(
            function=name,
            reports=each,
            open=sum(report.is_open for report in each),
            verdicts=Counter((it.verdict, it.fixed_in) for it in each if it.verdict != "unknown").most_common(),
            bars=version_bars([report.provider_version for report in each if report.provider_version]),
            link=visit.panic_link(triages[telling[name]].report) if telling[name] in triages else None,
        )
        for name, each in reports.items()
    ]


def version_bars(versions: Sequence[str]) -> list[tuple[str, int]]:
    """Reports by version, oldest first. When there are too many, the oldest share the first bar."""
    bars = sorted(Counter(versions).items(), key=lambda bar: version_key(bar[0]))
    if len(bars) <= MAX_BARS:
        return bars
    older, newer = bars[: 1 - MAX_BARS], bars[1 - MAX_BARS :]
    return [(f"≤{older[-1][0]}", sum(count for _, count in older)), *newer]
