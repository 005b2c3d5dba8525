"""What `check` reads from the network, when it is asked to."""

import asyncio
from urllib.parse import urlsplit

from bot.common.environment import Environment
from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.github.links.fetcher import LogFetcher
from bot.intake.issue_files import InputError
from rules.issue import Case, Issue
from rules.reading.links import log_links


def fetch_logs(issues: list[Issue]) -> list[Case]:
    async def fetch() -> list[Case]:
        fetcher = LogFetcher()
        return [Case(issue, await fetcher.fetch(log_links(issue))) for issue in issues]

    return asyncio.run(fetch())


def fetch_issue(environment: Environment, url: str, repository: str, number: int) -> Issue:
    ours = urlsplit(environment.web_url).netloc.lower()
    if urlsplit(url).netloc.lower().removeprefix("www.") != ours:
        raise InputError(f"{url}: not on {ours}; for another GitHub, set TFTRIAGE_GITHUB_API_URL")

    async def fetch() -> Issue:
        async with GitHub(environment) as github:
            return await github.read_issue(repository, number)

    try:
        return asyncio.run(fetch())
    except GitHubError as error:
        raise InputError(f"{url}: {error}") from None
