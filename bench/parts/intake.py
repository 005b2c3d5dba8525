"""Durable intake beside a no-op aiohttp + gidgethub server: deliveries a second at 32 connections, on SQLite."""

import asyncio
import signal
from collections.abc import Iterator
from statistics import median

import psutil

from bench.figures import Figure
from bench.lab import Lab
from bench.serving import serving
from bench.webhooks import Request, Result, flood
from tests.faults.replicas import Replica

ROUNDS = 5
SECONDS = 3
BUSY_WITH = 2000  # new issues, which is more than the workers finish in all the rounds


def measure(lab: Lab) -> Iterator[Figure]:
    yield from asyncio.run(_measure(lab))


async def _measure(lab: Lab) -> list[Figure]:
    """First for one issue, then while the workers triage new ones."""
    issues = lab.issues(max(lab.sizes[0], BUSY_WITH))[-BUSY_WITH:]
    async with serving(lab, []) as served:
        await served.until_idle()
        no_op = Replica(served.directory / "no-op", served.github.variables(), ("-m", "bench.webhooks"))
        try:
            await no_op.start()
            figures = await _compare("intake, one issue", served.replica, no_op, served.open(issues[:1]))
            await served.until_idle()
            figures += await _compare("intake, workers busy", served.replica, no_op, served.open(issues[1:]))
            assert "live" in served.waiting(), "the workers ran out of work"
        finally:
            no_op.kill()
        triaged = sum(bool(issue.labels) for issue in served.repository.issues.values())
    return [*figures, Figure("intake, workers busy: triaged meanwhile", triaged, "issues")]


async def _compare(what: str, server: Replica, no_op: Replica, requests: list[Request]) -> list[Figure]:
    ours, theirs = [], []
    for _ in range(ROUNDS):
        server.signal(signal.SIGSTOP)  # or its workers would slow the server that it is compared with
        theirs.append(await _round(no_op, requests))
        server.signal(signal.SIGCONT)
        ours.append(await _round(server, requests))
    ratios = [one.per_second / other.per_second for (one, _), (other, _) in zip(ours, theirs, strict=True)]
    return [
        Figure(what, median(result.per_second for result, _ in ours), "a second"),
        Figure(f"{what}: no-op server", median(result.per_second for result, _ in theirs), "a second"),
        Figure(f"{what}: against it", median(ratios), "times as fast", at_least=0.5),
        Figure(f"{what}: 99th percentile, worst round", max(result.p99_ms for result, _ in ours), "ms", at_most=100),
        Figure(f"{what}: CPU for each", median(cpu for _, cpu in ours), "µs"),
        Figure(f"{what}: no-op server's CPU for each", median(cpu for _, cpu in theirs), "µs"),
    ]


async def _round(server: Replica, requests: list[Request]) -> tuple[Result, float]:
    """With the server's microseconds of CPU for each delivery."""
    process = psutil.Process(server.process.pid)
    before = sum(process.cpu_times()[:2])
    result = await flood(server.url, requests, SECONDS)
    return result, (sum(process.cpu_times()[:2]) - before) / result.count * 1e6
