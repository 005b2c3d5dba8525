"""`tftriage retry`."""

from contextlib import closing

import click

from bot.common.environment import read_environment
from bot.intake.server.queue_status import queue_status, requeue
from bot.store.database import Database


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
def command(names: tuple[str, ...]) -> None:
    """Requeue all work that was set aside, or only each NAME, as `tftriage status` shows it."""
    with closing(Database(read_environment().database_url)) as database, database.writing() as connection:
        set_aside = {failed.name.lower(): failed for failed in queue_status(connection).set_aside}
        if unknown := [name for name in names if name.lower() not in set_aside]:
            raise click.ClickException(f"{unknown[0]} is not set aside. `tftriage status` lists what is.")
        chosen = {name.lower() for name in names} or set(set_aside)
        for name in sorted(chosen):
            requeue(connection, set_aside[name])
    click.echo(f"Requeued {len(chosen)}." if chosen else "Nothing is set aside.")
