"""What `check` reads from the network, when it is asked to."""

import asyncio

from bot.links import LogFetcher
from rules.issue import Case, Issue
from rules.reading.links import log_links


def fetch_logs(issues: list[Issue]) -> list[Case]:
    async def fetch() -> list[Case]:
        fetcher = LogFetcher()
        return [Case(issue, await fetcher.fetch(log_links(issue))) for issue in issues]

    return asyncio.run(fetch())
