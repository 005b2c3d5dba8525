"""A repository's first page: what can be acted on, what is new, and where it panics most."""

from datetime import UTC
from itertools import islice

from aiohttp import web

from bot.web.pages.panics import sites
from bot.web.visit import Visit
from rules.releases import version_key

TOP_SITES = 4


def show(visit: Visit) -> web.Response:
    overview, release = visit.overview, visit.sources.releases(visit.repository).newest
    version = release.version if release else _newest_reported(visit)
    day = release and release.date.astimezone(UTC).date().isoformat()
    news_query = f"created:>={day}" if day else f"provider:{version}" if version else ""
    news = visit.answer(news_query).issues
    numbers = {issue.number for issue in news}
    return visit.render(
        "overview.html",
        version=version,
        day=day,
        news_query=news_query,
        news=news,
        new_panics=[name for name, each in overview.panics.items() if all(it.number in numbers for it in each)],
        sites=sites(visit, list(islice(overview.panics, TOP_SITES))),
    )


def _newest_reported(visit: Visit) -> str | None:
    """Stands in for the latest release where there is no clone to ask."""
    versions = {issue.provider_version for issue in visit.overview.issues.values() if issue.provider_version}
    return max(versions, key=version_key, default=None)
