"""Reading the gists and attachments that a thread links to."""

from bot.links.fetcher import DelayedLog, LogFetcher

__all__ = ["DelayedLog", "LogFetcher"]
