"""The same paths on a provider that is written on the plugin framework, and lands its releases as large merges."""

import os
from collections.abc import Iterator
from contextlib import closing

from msgspec.structs import replace

from bench.figures import Figure
from bench.lab import Lab
from bench.parts import verdicts
from bot.cli.options import find_clone
from bot.common.environment import read_environment

REPOSITORY = "cloudflare/terraform-provider-cloudflare"


def measure(lab: Lab) -> Iterator[Figure]:
    """The clone is the one that BENCH_FRAMEWORK_CLONE names, or else is made in the cache."""
    clone = find_clone(read_environment(), REPOSITORY, os.environ.get("BENCH_FRAMEWORK_CLONE"), no_source=False)
    assert clone, f"no clone of {REPOSITORY}"
    directory = lab.directory / "framework"
    directory.mkdir()
    own = Lab(clone, REPOSITORY, lab.seed, lab.sizes[1], directory)
    with closing(own.history):
        size = own.sizes[0]
        sync, sweep = own.sync(size), own.run(own.tracker(size), "sweep", *own.source_options)
        backlog = (
            Figure(f"sync and sweep, {size:,} issues", sync.seconds + sweep.seconds, "s"),
            Figure(f"sync and sweep, {size:,} issues: peak memory", sync.megabytes, "MB", at_most=1000),
        )
        for figure in (*verdicts.measure(own), *backlog):
            yield replace(figure, what=f"cloudflare: {figure.what}")
