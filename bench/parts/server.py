"""The server's intake and memory, which also run alone as `bench.intake` and `bench.memory`, against their targets."""

from collections.abc import Iterator

from bench import intake, memory
from bench.figures import Figure
from bench.lab import Lab

FLAT = 1.1  # a judgement: bounded caches still fill with each new issue


def measure_intake(lab: Lab) -> Iterator[Figure]:
    for name, value in intake.measure(
        lab.clone, lab.repository, lab.issues(max(lab.sizes[0], intake.BUSY_WITH))
    ).items():
        at_least, at_most = 0.5 if name.endswith("ratio") else None, 100 if "p99" in name else None
        yield Figure(f"intake, {name}", value, "", at_most, at_least)


def measure_memory(lab: Lab) -> Iterator[Figure]:
    figures = memory.measure(lab.clone, lab.repository, lab.issues(lab.sizes[1]))
    yield from (Figure(f"server, {name}", value, "MB", at_most=500) for name, value in figures.items())
    stages = [value for name, value in figures.items() if name.startswith("RSS MB after")]
    yield Figure("server, memory after the last stage against the first", stages[-1] / stages[0], "times", FLAT)
