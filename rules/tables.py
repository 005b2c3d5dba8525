"""Rows of other people's text, as Markdown or CSV in which it stays text."""

import csv
import io
from collections.abc import Sequence

from msgspec import Struct

from rules.markup import escape, one_line

_FORMULA_STARTS = ("=", "+", "-", "@")


class IssueNumber(int):
    """A cell that Markdown links."""


Cell = str | int | None


class Table(Struct, frozen=True):
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


def cell_text(cell: Cell) -> str:
    return "" if cell is None else one_line(str(cell)).strip()


def as_markdown(table: Table, issues_url: str) -> str:
    def markdown(cell: Cell) -> str:
        return f"[#{cell:d}]({issues_url}/{cell:d})" if isinstance(cell, IssueNumber) else escape(cell_text(cell))

    lines = (table.header, ["---"] * len(table.header), *([markdown(cell) for cell in row] for row in table.rows))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def as_csv(table: Table) -> str:
    def inert(cell: Cell) -> str:
        text = cell_text(cell)
        return f"'{text}" if text.startswith(_FORMULA_STARTS) else text

    output = io.StringIO()
    csv.writer(output).writerows((table.header, *([inert(cell) for cell in row] for row in table.rows)))
    return output.getvalue()
