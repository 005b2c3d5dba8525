"""Whom requests are sent as. Each account has its own token, rate limits and cache of conditional requests."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping

from cachetools import LRUCache
from gidgethub.abc import CACHE_TYPE
from gidgethub.sansio import RateLimit

RENEW_EARLY = 300  # seconds before a token expires; covers a slow request and a clock that is off
SECONDARY_WAIT = 60  # GitHub's advice when it names no time, to be doubled while the refusals go on
LONGEST_WAIT = 3600
RESERVE = 0.1  # the share of each hour's budget that backlog work leaves to new issues

Mint = Callable[[], Awaitable[tuple[str, float]]]  # a new token, and when it expires


class Account:
    def __init__(self, name: str, token: str | None = None, mint: Mint | None = None, reserve: float = RESERVE) -> None:
        self.name = name
        self.cache: CACHE_TYPE = LRUCache(256)  # gidgethub keys it by URL alone, so accounts cannot share one
        self.budgets: dict[str, RateLimit] = {}  # by resource
        self._token = token
        self.mint = mint
        self._expires_at = 0.0
        self._minting = asyncio.Lock()
        self._reserve = reserve
        self._paused_until = 0.0  # monotonic, so that correcting the clock does not prolong it
        self._refusals = 0

    async def token(self) -> str | None:
        async with self._minting:
            if self.mint and self._expires_at - RENEW_EARLY < time.time():
                self._token, self._expires_at = await self.mint()
            return self._token

    def reject(self, token: str | None) -> bool:
        """Notes a 401, and says whether another token can be had."""
        if self.mint and token == self._token:
            self._expires_at = 0
        return self.mint is not None

    def wait(self, resource: str, backlog: bool) -> float:
        """Seconds until a request may be sent."""
        wait = self._paused_until - time.monotonic()
        budget = self.budgets.get(resource)
        if budget is not None and budget.remaining <= (budget.limit * self._reserve if backlog else 0):
            wait = max(wait, min(budget.reset_datetime.timestamp() - time.time(), LONGEST_WAIT))
        return wait

    def observe(self, resource: str, headers: Mapping[str, str], limited: bool) -> float:
        """Learns from an answer. Returns the seconds for which a secondary limit stops all requests, if one does."""
        budget = RateLimit.from_http(headers)  # Enterprise Server may have no limits
        if budget is not None:
            self.budgets[resource] = budget
        if not limited:
            self._refusals = 0
            return 0
        if (retry_after := headers.get("retry-after", "")).isdecimal():
            pause = int(retry_after)
        elif budget is not None and not budget.remaining:
            self._paused_until = max(self._paused_until, time.monotonic() + 1)  # our clock may be past the reset
            return 0
        else:
            pause = min(SECONDARY_WAIT * 2**self._refusals, LONGEST_WAIT)
            self._refusals += 1
        self._paused_until = max(self._paused_until, time.monotonic() + pause)
        return pause
