"""Progress bars and one-line warnings, on standard error. The bars show only in a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import click

from rules.markup import one_line

T = TypeVar("T")
Update = Callable[[str, int, int | None], None]  # what is being done, how much of it, out of how much


def warn(message: str) -> None:
    click.echo(one_line(message), err=True)


@contextmanager
def progress_bar() -> Iterator[Update]:
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda doing, done, total: bar.update(task, description=doing, completed=done, total=total)


def tracked(items: Iterable[T], doing: str, total: int) -> Iterator[T]:
    with progress_bar() as update:
        update(doing, 0, total)
        for done, item in enumerate(items, 1):
            update(doing, done, total)
            yield item


def log_only_warnings() -> None:
    """For a command that runs the server's code, whose log would otherwise mix with its output."""
    import logging

    import structlog

    structlog.configure(
        wrapper_class=structlog.make_filtering_bound_logger(logging.WARNING),
        logger_factory=lambda *_: structlog.PrintLogger(sys.stderr),
    )
