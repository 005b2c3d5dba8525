"""The manual's tables come from the code. Running this file with Python rewrites them."""

import re
from pathlib import Path

import pytest

from rules.commands.table import help_table
from rules.queries.parser import parse_query
from rules.queries.qualifiers import QUALIFIERS, SORT_KEYS

DOCS = Path(__file__).parents[3] / "docs"
GENERATED = re.compile(r"(?<=<!-- generated -->\n).*(?=<!-- end -->)", re.DOTALL)
QUALIFIER_ROWS = "".join(f"| `{each.name}:{each.example}` | {each.help} |\n" for each in QUALIFIERS.values())
SORTS = ", ".join(f"`{key}`" for key in SORT_KEYS)
TABLES = {
    "commands.md": f"{help_table()}\n",
    "queries.md": f"| Example | What it matches |\n| --- | --- |\n{QUALIFIER_ROWS}\n`sort:` takes {SORTS}.\n",
}


@pytest.mark.parametrize("page", TABLES)
def test_the_table_is_current(page):
    found = GENERATED.search((DOCS / page).read_text())
    assert found[0] == TABLES[page], "Run: python tests/rules/commands/test_manual.py"


def test_every_example_query_is_valid():
    examples = re.findall(r"^\| `([\w-]+:[^`]+)` \|", (DOCS / "queries.md").read_text(), re.MULTILINE)
    assert len(examples) > len(QUALIFIERS)
    for example in examples:
        parse_query(example, {"crashes": "label:crash"})


if __name__ == "__main__":
    for name, table in TABLES.items():
        (DOCS / name).write_text(GENERATED.sub(table, (DOCS / name).read_text()))
