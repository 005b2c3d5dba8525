"""Turning stored deliveries into jobs. One transaction does both, so each delivery takes effect exactly once."""

import msgspec
import structlog
from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from bot.common.logs import describe, failure
from bot.intake.events import EVENTS, is_our_own
from bot.intake.payloads import Payload
from bot.intake.server.workers import Timings
from bot.store import job_kinds
from bot.store.inbox import Delivery, fail_delivery, finish_deliveries, lock_due_deliveries
from bot.store.jobs import JobRequest, request_jobs
from bot.store.repositories import Repository, take_on
from bot.triage.workspace import Workspace

BATCH = 100  # deliveries a transaction: a few milliseconds of SQLite's one writer

log = structlog.get_logger()


class Router:
    """Blocking."""

    def __init__(self, workspace: Workspace, timings: Timings) -> None:
        self._database = workspace.database
        self._environment = workspace.environment
        self._timings = timings

    def route(self, login: str | None) -> int:
        """Handles the oldest deliveries and says how many. `login` is the bot's own, where that is known yet."""
        with self._database.writing() as connection:
            deliveries = lock_due_deliveries(connection, BATCH)
            if deliveries and self._attempt(connection, deliveries, login):
                for delivery in deliveries:  # find the one at fault, and let the others through
                    if error := self._attempt(connection, [delivery], login):
                        self._fail(connection, delivery, error)
        return len(deliveries)

    def _attempt(self, connection: Connection, deliveries: list[Delivery], login: str | None) -> Exception | None:
        seen: dict[object, Repository] = {}
        try:
            with connection.begin_nested():
                requests = [request for each in deliveries for request in self._handle(connection, each, login, seen)]
                request_jobs(connection, requests)
                finish_deliveries(connection, [delivery.guid for delivery in deliveries])
        except OperationalError:  # the database's fault, not a delivery's
            raise
        except Exception as error:
            return error
        return None

    def _handle(
        self, connection: Connection, delivery: Delivery, login: str | None, seen: dict[object, Repository]
    ) -> list[JobRequest]:
        payload = msgspec.json.decode(delivery.payload, type=Payload)
        handle = EVENTS[delivery.event].handle
        if not handle or not payload.repository:
            requests = [job_kinds.DISCOVER]
        elif is_our_own(payload, login):
            requests = []
        else:
            name = payload.repository.full_name
            key = name, payload.repository.id, payload.installation.id if payload.installation else None
            if key not in seen:
                listed_as = name.lower() if name.lower() in self._environment.repos else None
                seen[key] = take_on(connection, *key, listed_as)
            requests = handle(connection, seen[key], payload)
        return [msgspec.structs.replace(request, delivery=delivery.guid) for request in requests]

    def _fail(self, connection: Connection, delivery: Delivery, error: Exception) -> None:
        failures = delivery.attempts + 1
        retry_in = self._timings.retry_in(failures) if failures < self._timings.attempts else None
        fail_delivery(connection, delivery, describe(error), retry_in)
        log.error("delivery_failed" if retry_in else "delivery_set_aside", delivery=delivery.guid, **failure(error))
