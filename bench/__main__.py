"""`python -m bench`: time each path beside its peer and its target."""

import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import click

from bench.figures import Figure, figure_table
from bench.lab import Lab
from bench.parts import (
    action,
    backlog,
    check,
    delivery,
    duplicates,
    framework,
    intake,
    memory,
    queries,
    reading,
    verdicts,
)
from bot.cli.options import DEFAULT_REPOSITORY, find_clone
from bot.cli.output import print_table
from bot.cli.progress import warn
from bot.common.environment import read_environment

PARTS: dict[str, Callable[[Lab], Iterator[Figure]]] = {
    "reading": reading.measure,
    "verdicts": verdicts.measure,
    "check": check.measure,
    "backlog": backlog.measure,
    "framework": framework.measure,
    "duplicates": duplicates.measure,
    "queries": queries.measure,
    "delivery": delivery.measure,
    "intake": intake.measure,
    "memory": memory.measure,
    "action": action.measure,
}


@click.command()
@click.argument("clone", required=False)
@click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True)
@click.option("--issues", type=click.IntRange(min=200), default=20_000, show_default=True, help="In the large tracker.")
@click.option("--part", "parts", multiple=True, type=click.Choice(list(PARTS)), help="Only these.")
@click.option("--markdown", is_flag=True, help="Print the table as Markdown.")
def main(clone: str | None, seed: int, issues: int, parts: tuple[str, ...], markdown: bool) -> None:
    """Time tftriage on CLONE, a clone of azurerm; without one, it is cloned into the cache.

    A missed target is shown and is no failure; a part that cannot run is one.
    """
    if not (path := find_clone(read_environment(), DEFAULT_REPOSITORY, clone, no_source=False)):
        raise click.ClickException("The benchmarks need a clone of the provider.")
    figures: list[Figure] = []
    broken = []
    with tempfile.TemporaryDirectory(prefix="tftriage-bench-") as directory:
        lab = Lab(path, DEFAULT_REPOSITORY, seed, issues, Path(directory))
        with closing(lab.history):
            for name in parts or PARTS:
                started = time.monotonic()
                try:
                    figures.extend(PARTS[name](lab))
                except Exception:  # minutes of other figures are not to be lost with it
                    traceback.print_exc()
                    broken.append(name)
                warn(f"{name}: {time.monotonic() - started:.0f} s")
    print_table(figure_table(figures), "markdown" if markdown else "table", "")
    if broken:
        raise click.ClickException(f"These parts did not finish: {', '.join(broken)}.")


if __name__ == "__main__":
    main()
