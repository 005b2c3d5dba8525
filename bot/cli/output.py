"""Printing rows as a table, Markdown, CSV or JSON Lines."""

import shutil
import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click
import msgspec

from rules.tables import Table, as_csv, as_markdown, cell_text

MIN_WIDTH = 20  # of the widest column, when it is cut to fit the terminal

F = TypeVar("F", bound=Callable[..., Any])


def format_options(command: F) -> F:
    """Adds `output_format`."""
    formats = ("table", "markdown", "csv", "json")
    for name in reversed(formats[1:]):
        command = click.option(f"--{name}", "output_format", flag_value=name, help=f"The same as --format {name}.")(
            command
        )
    return click.option("--format", "output_format", type=click.Choice(formats), default="table")(command)


def print_records(records: Iterable[object]) -> None:
    click.echo(msgspec.json.Encoder().encode_lines(records), nl=False)


def print_table(table: Table, output_format: str, issues_url: str) -> None:
    if output_format == "csv":
        click.echo(as_csv(table).encode(), nl=False)
    elif output_format == "markdown":
        click.echo(as_markdown(table, issues_url))
    elif table.rows:
        click.echo(_aligned(table))


def _aligned(table: Table) -> str:
    """Plain padding, since a table library takes seconds to lay out a whole tracker."""
    rows = [[name.upper() for name in table.header], *([cell_text(cell) for cell in row] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    while (
        sys.stdout.isatty()
        and max(widths) > MIN_WIDTH
        and sum(widths) + 2 * len(widths) > shutil.get_terminal_size().columns
    ):
        widths[widths.index(max(widths))] -= 1

    def fitted(text: str, width: int) -> str:
        return text.ljust(width) if len(text) <= width else text[: width - 1] + "…"

    return "\n".join("  ".join(map(fitted, row, widths)).rstrip() for row in rows)
