"""`tftriage config`: checking a settings file before it is pushed, and its schema for editors."""

import json
from collections.abc import Iterator
from pathlib import Path

import click
import msgspec

from rules.markup import one_line
from rules.provider.bounded_yaml import MAX_BYTES
from rules.provider.settings import SETTINGS_PATH, Settings
from rules.provider.settings_file import Problem, SettingsFile
from rules.queries.parser import QueryError, parse_query


@click.group(name="config")
def command() -> None:
    """Check .github/tftriage.yml, or print its schema."""


@command.command()
@click.argument("file", default=SETTINGS_PATH, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def check(file: Path) -> None:
    """Report each fault in FILE with its line.

    FILE defaults to .github/tftriage.yml.
    """
    with file.open("rb") as opened:
        settings = SettingsFile(opened.read(MAX_BYTES + 1))
    problems = sorted((*settings.problems, *_broken_queries(settings)))
    for problem in problems:
        click.echo(f"{file}:{problem.line}: {problem.cause}", err=True)
    if problems:
        raise SystemExit(1)
    click.echo(f"{file} is valid.")


@command.command()
def schema() -> None:
    """Print the file's JSON Schema."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    click.echo(json.dumps(dialect | msgspec.json.schema(Settings), indent=2))


def _broken_queries(settings: SettingsFile) -> Iterator[Problem]:
    """A broken query spoils only itself, so the server does not count it against the file."""
    for name, text in settings.over(Settings()).queries.items():
        try:
            parse_query(f'saved:"{name}"', {name: text})
        except QueryError as error:
            yield Problem(settings.lines["queries", name], one_line(error.message))
