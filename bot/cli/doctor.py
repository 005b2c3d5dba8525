"""`tftriage doctor`."""

import asyncio

import click

from bot.cli.progress import progress_bar
from bot.environment import read_environment
from bot.setup.checks import Finding, examine
from rules.markup import one_line


@click.command()
def command() -> None:
    """Check the settings, database, credentials, permissions and clones, and say how to mend each fault.

    It makes any clone that is missing, and writes nothing to GitHub. Exits with 1 if it finds a fault.
    """
    findings = asyncio.run(_findings())
    for finding in findings:
        mark = click.style("FAULT", fg="red", bold=True) if finding.remedy else click.style("ok   ", fg="green")
        click.echo(f"{mark} {finding.subject}: {one_line(finding.text)}")
        if finding.remedy:
            click.echo(f"      {finding.remedy}")
    if any(finding.remedy for finding in findings):
        raise click.exceptions.Exit(1)


async def _findings() -> list[Finding]:
    with progress_bar() as update:
        update("Checking", 0, None)
        return [each async for each in examine(read_environment(), lambda stage, done: update(stage, done, 100))]
