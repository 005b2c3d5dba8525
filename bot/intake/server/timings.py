"""How long the server waits for things, in seconds. All are judgements, and tests shorten them."""

from msgspec import Struct

from bot.store.job_kinds import LEASE


class Timings(Struct, frozen=True, kw_only=True):
    poll: float = 1  # for work that another replica queued, or that became due
    lease: float = LEASE
    first_retry: float = 5  # doubles with each failure
    longest_retry: float = 3600
    attempts: int = 12  # about three hours of them, after which the work is set aside
    drain: float = 12  # App Engine kills 25 s after SIGTERM; with the last acknowledgements, this stays under 20
    sync_every: float = 900
    reexamine_every: float = 6 * 3600  # for a push or release whose event never came
    redeliver_every: float = 600
    discover_every: float = 3600
    housekeeping_every: float = 30
    keep_deliveries: float = 7 * 86400  # as far back as Enterprise Server can redeliver

    def retry_in(self, failures: int) -> float:
        return min(self.first_retry * 2.0 ** min(failures - 1, 32), self.longest_retry)
