"""The server's resident memory, with its analysis processes and their git: `python -m bench.memory CLONE`."""

import asyncio
from contextlib import suppress

import psutil

from bench.serving import made_up_issues, run_as_command, serving
from bench.webhooks import flood

ISSUES = 20_000
DELIVERIES = 50_000
STAGES = 5
NEW_ISSUES = 100  # in each stage; its other deliveries are further events on those


def measure(clone, repository, issues=None):
    """Megabytes after the first sync of a tracker, and after each stage of 50,000 deliveries has been worked off."""
    return asyncio.run(_measure(clone, repository, issues or made_up_issues(clone, repository, ISSUES)))


async def _measure(clone, repository, issues):
    async with serving(clone, repository, issues) as served:
        server, samples = psutil.Process(served.replica.process.pid), []
        watching = asyncio.create_task(_watch(server, samples))
        await served.until_idle()
        figures = {"peak MB during the first sync": max(samples), f"MB with {len(issues):,} issues": _resident(server)}
        samples.clear()
        for stage in range(1, STAGES + 1):
            served.github.advance(3600)  # a new hour's rate limit
            await flood(
                served.replica.url, served.open(issues[-stage::-STAGES][:NEW_ISSUES]), count=DELIVERIES // STAGES
            )
            await served.until_idle()
            figures[f"MB after {stage * DELIVERIES // STAGES:,} deliveries"] = _resident(server)
        watching.cancel()
        return figures | {
            "peak MB during the deliveries": max(samples),
            "MB at the end in the server's own process": server.memory_info().rss / 1e6,
        }


async def _watch(server, samples):
    while True:
        samples.append(_resident(server))
        await asyncio.sleep(0.5)


def _resident(server):
    """The sum of each process's RSS, so pages that they share count several times."""
    total = 0
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


if __name__ == "__main__":
    run_as_command(measure)
