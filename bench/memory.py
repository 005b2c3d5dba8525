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
        figures = _figures(f"with {len(issues):,} issues", server, samples)
        for stage in range(1, STAGES + 1):
            served.github.advance(3600)  # a new hour's rate limit
            deliveries = served.open(issues[-stage::-STAGES][:NEW_ISSUES])
            await flood(served.replica.url, deliveries, count=DELIVERIES // STAGES)
            await served.until_idle()
            figures |= _figures(f"after {stage * DELIVERIES // STAGES:,} deliveries", server, samples)
        watching.cancel()
        return figures


def _figures(when, server, samples):
    """RSS counts a page once for each process that maps it, as they all do libraries; PSS counts it once."""
    now = _total(server, "rss")
    peak = max([now, *samples])
    samples.clear()
    return {f"RSS MB {when}": now, f"peak RSS MB {when}": peak, f"PSS MB {when}": _total(server, "pss")}


async def _watch(server, samples):
    while True:
        samples.append(_total(server, "rss"))
        await asyncio.sleep(0.5)


def _total(server, kind):
    total = 0
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += getattr(process.memory_info() if kind == "rss" else process.memory_full_info(), kind)
    return total / 1e6


if __name__ == "__main__":
    run_as_command(measure)
