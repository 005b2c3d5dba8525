"""Keeping the writes of all replicas under GitHub's content limits: 80 a minute and 500 an hour.

GitHub does not say whether labels and edits count as content, so every write is counted.
"""

import asyncio
import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from bot.github.api import LONGEST_SLEEP
from bot.github.errors import RetryLater
from bot.store.asynchronous import AsyncDatabase
from bot.store.clock import SKEW
from bot.store.database import Database
from bot.store.pacing import Write, lock_writes, save_writes

HOUR = 3600


class Limit(NamedTuple):
    writes: int
    seconds: int
    per_repository: bool = False


# Backlog work stops short of each limit, which leaves room for new issues, and a busy repository for a quiet one.
NEW_ISSUE_LIMITS = (
    Limit(5, 5),  # the advised write a second, in bursts that hold all of one issue's
    Limit(480, HOUR),
    Limit(420, HOUR, per_repository=True),
)
BACKLOG_LIMITS = (Limit(1, 2), Limit(3, 5), Limit(380, HOUR), Limit(340, HOUR, per_repository=True))


def next_turn(writes: Sequence[Write], repository_id: int, backlog: bool) -> float:
    """The earliest time for one more write."""
    turn = 0.0
    for limit in BACKLOG_LIMITS if backlog else NEW_ISSUE_LIMITS:
        times = [at for at, written_to in writes if written_to == repository_id or not limit.per_repository]
        if len(times) >= limit.writes:
            turn = max(turn, times[-limit.writes] + limit.seconds)
    return turn


class Pacer:
    def __init__(self, database: Database, account: str) -> None:
        self._database = AsyncDatabase(database)
        self._account = account

    async def take_turn(self, repository_id: int, backlog: bool) -> None:
        """Nobody books a turn ahead, so there is no queue for a new issue to stand in."""
        deadline = time.monotonic() + 2 * LONGEST_SLEEP
        while (wait := await self._database.write(self._try, repository_id, backlog)) > 0:
            if time.monotonic() + wait > deadline:
                raise RetryLater(wait, "GitHub's limit on writes")
            await asyncio.sleep(wait)

    async def pause(self, seconds: float) -> None:
        """Tells the other replicas of a secondary limit."""
        await self._database.write(lock_writes, self._account, pause_until=time.time() + seconds)

    def _try(self, connection: Connection, repository_id: int, backlog: bool) -> float:
        writes, paused_until = lock_writes(connection, self._account)
        now = time.time()
        past = [write for write in writes if write[0] <= now + SKEW]
        if len(past) < len(writes) or paused_until > now + HOUR + SKEW:  # the clock has been set back
            writes, paused_until = past, 0
        wait = max(paused_until, next_turn(writes, repository_id, backlog)) - now
        if wait <= 0:
            recent = [write for write in writes if write[0] > now - HOUR]
            save_writes(connection, self._account, [*recent, (now, repository_id)])
        return wait
