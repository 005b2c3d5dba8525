"""`tftriage status`."""

import time
from contextlib import closing
from datetime import timedelta

import click

from bot.common.environment import read_environment
from bot.intake.server.queue_status import QUEUES, queue_status
from bot.store.database import Database
from bot.store.repositories import all_repositories


@click.command()
def command() -> None:
    """Show the queue, and the work that is failing or was set aside. Exits with 1 if any was set aside."""
    with closing(Database(read_environment().database_url)) as database, database.reading() as connection:
        now = queue_status(connection)
        repositories = all_repositories(connection)
    for queue in QUEUES:
        count, since = now.waiting.get(queue, (0, None))
        click.echo(f"{queue:<8} {count:>6} waiting" + (f", the oldest for {_elapsed(since)}" if since else ""))
    _section(
        "Repositories",
        [
            f"{each.name}: " + (f"synced {_elapsed(each.synced_at)} ago" if each.synced_at else "not synced yet")
            for each in repositories
        ],
    )
    _section("To be tried again", [f"{failed.name}: {failed.error}" for failed in now.retrying])
    _section("Set aside; `tftriage retry` requeues", [f"{failed.name}: {failed.error}" for failed in now.set_aside])
    if now.set_aside:
        raise click.exceptions.Exit(1)


def _section(heading: str, lines: list[str]) -> None:
    if lines:
        click.secho(f"\n{heading}", bold=True)
        click.echo("\n".join(f"  {line}" for line in lines))


def _elapsed(since: float) -> timedelta:
    return timedelta(seconds=max(0, round(time.time() - since)))
