"""How the queue stands, for `status`, `retry`, the metrics and whoever waits for it to empty."""

from msgspec import Struct
from sqlalchemy import Connection

from bot.store.inbox import Delivery, deliveries_set_aside, requeue_delivery, waiting_deliveries
from bot.store.jobs import Job, Lane, request_jobs, troubled_jobs, waiting_jobs
from bot.store.repositories import all_repositories

QUEUES = ("inbox", *(lane.name.lower() for lane in Lane))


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
