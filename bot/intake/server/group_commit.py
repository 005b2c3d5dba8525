"""Committing deliveries in groups: whatever arrives during one commit shares the next."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import structlog

from bot.common.logs import describe
from bot.store.database import Database
from bot.store.inbox import Delivery, add_deliveries

PATIENCE = 8  # seconds; GitHub gives up after 10
LULL = 0.02  # seconds without a delivery, which ends a burst
LONGEST_HOLD = 0.5  # seconds that each step of other work waits for a burst to end

log = structlog.get_logger()


class Intake:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._thread = ThreadPoolExecutor(1, "intake")  # its own, so that no other work can keep it waiting
        self._waiting: list[tuple[Delivery, asyncio.Future[bool]]] = []
        self._arrived = asyncio.Event()
        self._last_arrival = 0.0
        self._unready_until = 0.0
        self.committed = asyncio.Event()

    @property
    def failed_lately(self) -> bool:
        """It lapses, since a replica that is not ready gets no deliveries with which to prove itself."""
        return time.monotonic() < self._unready_until

    def store(self, delivery: Delivery) -> asyncio.Future[bool]:
        """True once the delivery is on disk; False when it may not be."""
        stored = asyncio.get_running_loop().create_future()
        self._waiting.append((delivery, stored))
        self._last_arrival = time.monotonic()
        self._arrived.set()
        return stored

    async def lull(self) -> None:
        """Lets a burst be acknowledged first: GitHub will not wait, and the work will."""
        deadline = time.monotonic() + LONGEST_HOLD
        while (remaining := min(self._last_arrival + LULL, deadline) - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(remaining)

    async def run(self) -> None:
        try:
            while await self._arrived.wait():
                self._arrived.clear()
                group, self._waiting = self._waiting, []
                stored = await self._commit([delivery for delivery, _ in group])
                for _, answer in group:
                    with suppress(asyncio.InvalidStateError):  # its request was cancelled
                        answer.set_result(stored)
        finally:
            self._thread.shutdown(wait=False, cancel_futures=True)

    async def _commit(self, deliveries: list[Delivery]) -> bool:
        try:
            async with asyncio.timeout(PATIENCE):
                await asyncio.get_running_loop().run_in_executor(self._thread, self._write, deliveries)
        except Exception as error:
            log.error("deliveries_not_stored", count=len(deliveries), error=describe(error))
            self._unready_until = time.monotonic() + 30
            return False
        self._unready_until = 0.0
        self.committed.set()
        return True

    def _write(self, deliveries: list[Delivery]) -> None:
        with self._database.writing() as connection:
            add_deliveries(connection, deliveries)
