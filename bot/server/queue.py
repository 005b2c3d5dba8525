"""The database as the event loop uses it, and how the queue stands."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Concatenate, ParamSpec, TypeVar

from msgspec import Struct
from sqlalchemy import Connection

from bot.store.database import Database
from bot.store.inbox import Delivery, deliveries_set_aside, requeue_delivery, waiting_deliveries
from bot.store.jobs import Job, Lane, request_jobs, troubled_jobs, waiting_jobs
from bot.store.repositories import all_repositories

QUEUES = ("inbox", *(lane.name.lower() for lane in Lane))

P = ParamSpec("P")
T = TypeVar("T")


class Queue:
    """Runs short store functions on threads of its own: a lease must be renewed while others wait on a clone."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._threads = ThreadPoolExecutor(4, "queue")

    async def read(self, function: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        def call() -> T:
            with self._database.reading() as connection:
                return function(connection, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._threads, call)

    async def write(self, function: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        def call() -> T:
            with self._database.writing() as connection:
                return function(connection, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._threads, call)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


class Trouble(Struct, frozen=True):
    name: str  # OWNER/NAME#NUMBER, a chore with its repository, or a delivery's id
    error: str | None
    work: Job | Delivery


class Standing(Struct, frozen=True):
    waiting: dict[str, tuple[int, float]]  # for each of QUEUES that has work: how much, and since when
    retrying: list[Trouble]
    set_aside: list[Trouble]


def standing(connection: Connection) -> Standing:
    # The inbox first: a delivery that becomes a job in between is then counted twice, not missed.
    count, oldest = waiting_deliveries(connection)
    waiting = {"inbox": (count, oldest)} if oldest is not None else {}
    waiting |= {lane.name.lower(): load for lane, load in waiting_jobs(connection).items()}
    result = Standing(waiting, [], [Trouble(each.guid, each.error, each) for each in deliveries_set_aside(connection)])
    repositories = {repository.id: repository.name for repository in all_repositories(connection)}
    for job in troubled_jobs(connection):
        where = repositories.get(job.repository_id or 0)
        name = f"{where}#{job.number}" if job.number is not None else f"{job.kind}:{where}" if where else job.kind
        (result.set_aside if job.run_at is None else result.retrying).append(Trouble(name, job.error, job))
    return result


def requeue(connection: Connection, trouble: Trouble) -> None:
    if isinstance(trouble.work, Job):
        request_jobs(connection, [trouble.work])
    else:
        requeue_delivery(connection, trouble.work.guid)
