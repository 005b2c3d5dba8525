"""Printing a sweep's lists."""

import sys

import click

from bot.backlog.sweep import Findings
from bot.cli.output import print_records, print_table
from bot.cli.progress import warn
from rules.queries.results import listing_record
from rules.queries.worklists import COLUMNS
from rules.tables import Table

ROWS_IN_A_TERMINAL = 20  # of each list, so that the most certain do not scroll out of reach


def print_findings(findings: Findings, limit: int | None, output_format: str, issues_url: str) -> None:
    """An issue is printed once for each list that it is on."""
    listed = [(worklist, row) for worklist, rows in findings.items() for row in rows[:limit]]
    if output_format == "json":
        print_records({"list": worklist.key, **listing_record(row)} for worklist, row in listed)
    elif output_format == "csv":
        cells = [[worklist.key, *(cell(row) for cell in COLUMNS.values())] for worklist, row in listed]
        print_table(Table(("list", *COLUMNS), cells), output_format, issues_url)
    elif listed:
        default = ROWS_IN_A_TERMINAL if output_format == "table" and sys.stdout.isatty() else None
        _print_sections(findings, limit or default, output_format, issues_url)
    else:
        warn("No issue is on any of the lists.")


def _print_sections(findings: Findings, limit: int | None, output_format: str, issues_url: str) -> None:
    for worklist, rows in findings.items():
        if not rows:
            continue
        heading = f"{worklist.title} ({len(rows):,})"
        click.echo(f"## {heading}\n" if output_format == "markdown" else click.style(heading, bold=True))
        click.echo(f"{worklist.about}\n" if output_format == "markdown" else click.style(worklist.about, dim=True))
        print_table(worklist.table(rows[:limit]), output_format, issues_url)
        if limit and len(rows) > limit:
            click.echo(f"\n… and {len(rows) - limit:,} more: --list {worklist.key} --limit {len(rows)}")
        click.echo()
