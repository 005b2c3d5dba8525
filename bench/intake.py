"""Durable intake beside a no-op aiohttp + gidgethub server: `python -m bench.intake CLONE`."""

import asyncio
import signal
from statistics import median

import psutil

from bench.serving import made_up_issues, run_as_command, serving
from bench.webhooks import flood
from tests.faults.replicas import Replica

ROUNDS = 5
SECONDS = 3
BUSY_WITH = 2000  # new issues, which is more than the workers finish in all the rounds


def measure(clone, repository, issues=None):
    """Deliveries a second at 32 connections, on SQLite: first for one issue, then while workers triage new ones."""
    return asyncio.run(
        _measure(clone, repository, (issues or made_up_issues(clone, repository, BUSY_WITH))[-BUSY_WITH:])
    )


async def _measure(clone, repository, issues):
    async with serving(clone, repository, []) as served:
        await served.until_idle()
        no_op = Replica(served.directory / "no-op", served.github.variables(), ("-m", "bench.webhooks"))
        try:
            await no_op.start()
            figures = await _compare("one issue", served.replica, no_op, served.open(issues[:1]))
            await served.until_idle()
            figures |= await _compare("workers busy", served.replica, no_op, served.open(issues[1:]))
            assert "live" in served.waiting(), "the workers ran out of work"
        finally:
            no_op.kill()
        figures["workers busy: issues triaged meanwhile"] = sum(
            bool(it.labels) for it in served.repository.issues.values()
        )
    return figures


async def _compare(name, server, no_op, deliveries):
    ours, theirs = [], []
    for _ in range(ROUNDS):
        server.signal(signal.SIGSTOP)  # or its workers would slow the server that it is compared with
        theirs.append(await _round(no_op, deliveries))
        server.signal(signal.SIGCONT)
        ours.append(await _round(server, deliveries))
    ratios = [one.per_second / other.per_second for (one, _), (other, _) in zip(ours, theirs, strict=True)]
    return {
        f"{name}: no-op deliveries/s": median(result.per_second for result, _ in theirs),
        f"{name}: deliveries/s": median(result.per_second for result, _ in ours),
        f"{name}: ratio": median(ratios),
        f"{name}: p99 ms, worst round": max(result.p99_ms for result, _ in ours),
        f"{name}: no-op CPU microseconds each": median(cpu for _, cpu in theirs),
        f"{name}: CPU microseconds each": median(cpu for _, cpu in ours),
    }


async def _round(server, deliveries):
    process = psutil.Process(server.process.pid)
    before = sum(process.cpu_times()[:2])
    result = await flood(server.url, deliveries, SECONDS)
    return result, (sum(process.cpu_times()[:2]) - before) / result.count * 1e6


if __name__ == "__main__":
    run_as_command(measure)
