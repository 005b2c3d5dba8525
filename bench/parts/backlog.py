"""`tftriage sync --from` and `tftriage sweep`, from an empty cache."""

from collections.abc import Iterator

from bench.figures import Figure, growth
from bench.lab import Lab


def measure(lab: Lab) -> Iterator[Figure]:
    seconds, megabytes = [], []
    for size in lab.sizes:
        sync, sweep = lab.sync(size), lab.run(lab.tracker(size), "sweep", *lab.source_options)
        seconds.append(sync.seconds + sweep.seconds)
        megabytes.append(max(sync.megabytes, sweep.megabytes))
        yield Figure(f"sync --from, {size:,} issues", sync.seconds, "s")
        yield Figure(f"sweep, {size:,} issues", sweep.seconds, "s")
        yield Figure(f"sync and sweep, {size:,} issues", seconds[-1], "s")
        yield Figure(f"sync and sweep, {size:,} issues: peak memory", megabytes[-1], "MB", at_most=1000)
    yield from growth("the issues, sync and sweep", seconds, megabytes)
