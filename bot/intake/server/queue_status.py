"""How the queue stands, for `status`, `retry`, the metrics and whoever waits for it to empty."""

from msgspec import Struct
from sqlalchemy import Connection

from bot.store import job_kinds
from bot.store.inbox import Delivery, deliveries_set_aside, requeue_delivery, waiting_deliveries
from bot.store.jobs import JobRequest, Lane, request_jobs, troubled_jobs, waiting_jobs
from bot.store.repositories import all_repositories
from bot.store.syncs import load_progress

QUEUES = ("inbox", *(lane.name.lower() for lane in Lane))


class FailedWork(Struct, frozen=True):
    name: str  # OWNER/NAME#NUMBER, a chore with its repository, or a delivery's id
    error: str | None
    work: JobRequest | Delivery


class QueueStatus(Struct, frozen=True):
    waiting: dict[str, tuple[int, float]]  # for each of QUEUES that has work: how much, and since when
    retrying: list[FailedWork]
    set_aside: list[FailedWork]


def queue_status(connection: Connection) -> QueueStatus:
    # The inbox first: a delivery that becomes a job in between is then counted twice, not missed.
    count, oldest = waiting_deliveries(connection)
    waiting = {"inbox": (count, oldest)} if oldest is not None else {}
    waiting |= {lane.name.lower(): load for lane, load in waiting_jobs(connection).items()}
    result = QueueStatus(
        waiting, [], [FailedWork(each.guid, each.error, each) for each in deliveries_set_aside(connection)]
    )
    repositories = {repository.id: repository.name for repository in all_repositories(connection)}
    for job in troubled_jobs(connection):
        where = repositories.get(job.repository_id or 0)
        name = f"{where}#{job.number}" if job.number is not None else f"{job.kind}:{where}" if where else job.kind
        (result.set_aside if job.run_at is None else result.retrying).append(FailedWork(name, job.error, job))
    listed = {failed.name for failed in result.set_aside}
    for repository_id, where in repositories.items():
        for number, reason in sorted(load_progress(connection, repository_id).unreadable.items()):
            if f"{where}#{number}" not in listed:
                result.set_aside.append(FailedWork(f"{where}#{number}", reason, job_kinds.sync(repository_id)))
    return result


def requeue(connection: Connection, failed: FailedWork) -> None:
    if isinstance(failed.work, JobRequest):
        request_jobs(connection, [failed.work])
    else:
        requeue_delivery(connection, failed.work.guid)
