"""Which of a thread's links are followed, and what each gave."""

import asyncio
from collections import Counter
from collections.abc import Iterable

import aiohttp
from cachetools import TTLCache

from bot.github.links.archives import unpack
from bot.github.links.download import UnreadableLink, download, open_session
from rules.issue import LinkedLog
from rules.reading.links import LogLink

# Judgements. The templates ask for two logs, debug and panic output, and a follow-up often brings both again.
MAX_LINKS = 6  # of one issue
MAX_LINKS_OF_AUTHOR = 4  # of one issue
MAX_DOWNLOADS_OF_AUTHOR = 30  # in one hour, over all issues
MAX_TEXT = 64 * 1024 * 1024  # unpacked bytes, of all the logs of one issue
_HOUR = 3600
_CACHE_BYTES = 64 * 1024 * 1024
_ENTRY_BYTES = 1024  # what a cached entry costs besides its content, which also bounds their number


class DelayedLog(LinkedLog, frozen=True):
    """Could not be read for now. A triage that lacks it is degraded, and worth repeating later."""


class LogFetcher:
    """Keep one for the process: it remembers downloads and each author's allowance. It needs no closing."""

    def __init__(self, connector: aiohttp.BaseConnector | None = None) -> None:
        self._connector = connector
        self._downloads: TTLCache[str, bytes | str] = TTLCache(  # a file, or why it will never be read
            _CACHE_BYTES, _HOUR, getsizeof=lambda entry: len(entry) + _ENTRY_BYTES
        )
        self._started: TTLCache[str | None, list[str]] = TTLCache(10_000, _HOUR)  # each author's downloads

    async def fetch(self, links: Iterable[LogLink]) -> tuple[LinkedLog, ...]:
        """A log for each link followed, in order, and one more for the first link that was one too many."""
        followed, left_out = _within_limits(links)
        if not followed:
            return ()
        async with open_session(self._connector) as session:
            downloads = await asyncio.gather(*(self._download(session, link) for link in followed))
        logs = await asyncio.to_thread(_read, followed, downloads)
        if left_out:
            limits = f"only {MAX_LINKS_OF_AUTHOR} links of each person and {MAX_LINKS} of each issue are followed"
            logs.append(_unread(left_out[0], UnreadableLink(limits)))
        return tuple(logs)

    async def _download(self, session: aiohttp.ClientSession, link: LogLink) -> bytes | UnreadableLink:
        if (known := self._downloads.get(link.url)) is not None:
            return UnreadableLink(known) if isinstance(known, str) else known
        started = self._started.setdefault(link.author, [])  # appending leaves the hour's end where it is
        if len(started) >= MAX_DOWNLOADS_OF_AUTHOR:
            return UnreadableLink("its author has linked many logs within the hour", passing=True)
        started.append(link.url)
        try:
            content = self._downloads[link.url] = await download(session, link.url)
        except UnreadableLink as failure:
            if not failure.passing:
                self._downloads[link.url] = failure.cause
            return failure
        return content


def _within_limits(links: Iterable[LogLink]) -> tuple[list[LogLink], list[LogLink]]:
    followed: list[LogLink] = []
    left_out: list[LogLink] = []
    counts: Counter[str | None] = Counter()
    for link in links:
        counts[link.author] += 1
        fits = len(followed) < MAX_LINKS and counts[link.author] <= MAX_LINKS_OF_AUTHOR
        (followed if fits else left_out).append(link)
    return followed, left_out


def _read(links: list[LogLink], downloads: list[bytes | UnreadableLink]) -> list[LinkedLog]:
    logs = []
    room = MAX_TEXT
    for link, downloaded in zip(links, downloads, strict=True):
        if isinstance(downloaded, UnreadableLink):
            logs.append(_unread(link, downloaded))
            continue
        try:
            content, whole = unpack(downloaded, min(room, MAX_TEXT // 2))  # one huge log leaves room for the next
        except UnreadableLink as failure:
            logs.append(_unread(link, failure))
            continue
        room -= len(content)
        problem = None if whole else "A linked log is too large to read whole; please paste its panic output here."
        text = content.decode("utf-8-sig", errors="replace")
        logs.append(LinkedLog(url=link.url, by_reporter=link.by_reporter, text=text, problem=problem))
    return logs


def _unread(link: LogLink, failure: UnreadableLink) -> LinkedLog:
    kind = DelayedLog if failure.passing else LinkedLog
    return kind(url=link.url, by_reporter=link.by_reporter, problem=f"A linked log was not read: {failure.cause}.")
