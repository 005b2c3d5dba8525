"""The server's resident memory, with its analysis processes and their git."""

import asyncio
from collections.abc import Iterator

import psutil

from bench.figures import Figure
from bench.lab import Lab, megabytes_of
from bench.serving import serving
from bench.webhooks import flood

DELIVERIES = 50_000
STAGES = 5
NEW_ISSUES = 100  # in each stage; its other deliveries are further events on those
MAX_MEGABYTES = 500
FLAT = 1.1  # a judgement: bounded caches still fill with each new issue


def measure(lab: Lab) -> Iterator[Figure]:
    yield from asyncio.run(_measure(lab))


async def _measure(lab: Lab) -> list[Figure]:
    """After the first sync of the large tracker, and after each stage of the deliveries has been worked off."""
    issues = lab.issues(lab.sizes[1])
    async with serving(lab, issues) as served:
        server = psutil.Process(served.replica.process.pid)
        samples: list[tuple[float, float]] = []
        watching = asyncio.create_task(_watch(server, samples))
        await served.until_idle()
        figures, stages = [*_figures(f"with {len(issues):,} issues", server, samples)], []
        for stage in range(1, STAGES + 1):
            served.github.advance(3600)  # a new hour's rate limit
            requests = served.open(issues[-stage::-STAGES][:NEW_ISSUES])
            await flood(served.replica.url, requests, count=DELIVERIES // STAGES)
            await served.until_idle()
            rss, *others = _figures(f"after {stage * DELIVERIES // STAGES:,} deliveries", server, samples)
            figures += rss, *others
            stages.append(rss.value)
        watching.cancel()
    growth = Figure("server, memory after the last stage against the first", stages[-1] / stages[0], "times", FLAT)
    return [*figures, growth]


def _figures(when: str, server: psutil.Process, samples: list[tuple[float, float]]) -> Iterator[Figure]:
    """RSS counts a page once for each process that maps it, as they all do libraries; PSS counts it once."""
    samples.append(_sample(server))
    for name, values in zip(("RSS", "PSS"), zip(*samples, strict=True), strict=True):
        yield Figure(f"server, {name} {when}", values[-1], "MB", at_most=MAX_MEGABYTES)
        yield Figure(f"server, peak {name} {when}", max(values), "MB", at_most=MAX_MEGABYTES)
    samples.clear()


def _sample(server: psutil.Process) -> tuple[float, float]:
    return megabytes_of(server), megabytes_of(server, "pss")


async def _watch(server: psutil.Process, samples: list[tuple[float, float]]) -> None:
    while True:
        samples.append(_sample(server))
        await asyncio.sleep(0.5)
