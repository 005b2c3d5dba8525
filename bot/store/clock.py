"""Mending the stored times after the clock was set back. Left alone, each would stop some work for that long."""

import time

from sqlalchemy import Connection

from bot.store.inbox import inbox
from bot.store.jobs import jobs
from bot.store.repositories import all_repositories, update_repository
from bot.store.syncs import load_progress

SKEW = 60  # seconds by which replicas' clocks may differ
LONGEST_DELAY = 3600  # seconds: a rate limit's window, and the longest wait before a retry
CATCH_UP = 7 * 86400  # seconds to look back over when the last catch-up's time is not known; a judgement


def mend_future_times(connection: Connection) -> None:
    """Periodic jobs, leases and paced writes mend their own, since only they know how far ahead is right."""
    now = time.time()
    future, too_late = now + SKEW, now + LONGEST_DELAY + SKEW
    is_ahead = (jobs.c.requested_at > future) | (jobs.c.requested_at.is_not(None) & (jobs.c.run_at > too_late))
    connection.execute(jobs.update().where(is_ahead, jobs.c.run_at.is_not(None)).values(requested_at=now, run_at=now))
    is_ahead = (inbox.c.received_at > future) | (inbox.c.run_at > too_late)
    connection.execute(inbox.update().where(inbox.c.run_at > now, is_ahead).values(received_at=now, run_at=now))

    for repository in all_repositories(connection):
        mended = {name: now for name in ("synced_at", "pushed_at") if (getattr(repository, name) or 0) > future}
        served_since = repository.served_since or 0
        if served_since > future:  # so the backlog ends with what has been synced, by GitHub's own clock
            newest = load_progress(connection, repository.id).newest
            served_since = mended["served_since"] = min(newest.timestamp() + 1, now) if newest else now - CATCH_UP
        if (repository.caught_up_at or 0) > future:
            mended["caught_up_at"] = max(served_since, now - CATCH_UP)
        if mended:
            update_repository(connection, repository.id, **mended)
