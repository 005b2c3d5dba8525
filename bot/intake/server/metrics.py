"""What `/metrics` shows. It is served to anyone, so no label names a repository, an issue or a person."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from bot.intake.server.queue_status import QUEUES, QueueStatus

_SECONDS = (0.5, 1, 2, 5, 10, 30, 60, 300, 1800)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        deliveries = Counter("tftriage_deliveries", "Webhook requests.", ["outcome"], registry=registry)
        self._deliveries = {name: deliveries.labels(name) for name in ("stored", "ignored", "refused", "unavailable")}
        self.jobs = Counter("tftriage_jobs", "Attempts at jobs.", ["kind", "outcome"], registry=registry)
        self.verdicts = Counter(
            "tftriage_verdicts", "Verdicts on new or edited issues.", ["verdict"], registry=registry
        )
        self.time_to_triage = Histogram(
            "tftriage_time_to_triage_seconds",
            "From an issue's event to its triage.",
            buckets=_SECONDS,
            registry=registry,
        )
        self._up = Gauge("tftriage_database_up", "1 when the database answers.", registry=registry)
        self._depth = Gauge("tftriage_queue_depth", "Work that is waiting or running.", ["queue"], registry=registry)
        self._age = Gauge("tftriage_queue_age_seconds", "The wait of the oldest work.", ["queue"], registry=registry)
        self._set_aside = Gauge("tftriage_set_aside", "Work that needs `tftriage retry`.", registry=registry)
        self._rate_limit = Gauge(
            "tftriage_rate_limit_remaining", "The least left to any installation.", ["resource"], registry=registry
        )

    def count_delivery(self, outcome: str) -> None:
        self._deliveries[outcome].inc()

    def render(self, queue_status: QueueStatus | None, rate_limits: dict[str, int]) -> bytes:
        """`queue_status` is None when the database is down."""
        self._up.set(queue_status is not None)
        if queue_status:
            now = time.time()
            for queue in QUEUES:
                depth, since = queue_status.waiting.get(queue, (0, now))
                self._depth.labels(queue).set(depth)
                self._age.labels(queue).set(now - since)
            self._set_aside.set(len(queue_status.set_aside))
        for resource, remaining in rate_limits.items():
            self._rate_limit.labels(resource).set(remaining)
        return generate_latest(self._registry)
