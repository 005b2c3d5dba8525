"""The kinds of job. Each asks GitHub how things stand, so repeats and order are harmless."""

from bot.store.jobs import JobRequest, Lane

DISCOVER = JobRequest(kind="discover", lane=Lane.UPKEEP)  # which repositories can be reached, and under what names
REDELIVER = JobRequest(kind="redeliver", lane=Lane.UPKEEP)

LEASE = 90  # seconds for which a job is one worker's; it is renewed before each write, which times out well within it
PERIODIC = {"discover", "redeliver", "sync", "reexamine"}  # never set aside, as their turn must keep coming


def reconcile(repository_id: int, number: int, lane: Lane, prompted: bool = False) -> JobRequest:
    """Stored jobs and metrics call it a look."""
    return JobRequest(kind="look", lane=lane, repository_id=repository_id, number=number, prompted=prompted)


def sync(repository_id: int) -> JobRequest:
    return JobRequest(kind="sync", lane=Lane.CHORES, repository_id=repository_id)


def reexamine(repository_id: int) -> JobRequest:
    return JobRequest(kind="reexamine", lane=Lane.CHORES, repository_id=repository_id)


class NotNow(Exception):
    """The job is sound but must wait, which does not count as a failure."""

    def __init__(self, seconds: float, reason: str | None = None) -> None:
        self.seconds = seconds
        self.reason = reason
