import asyncio
import shutil
import tempfile
from contextlib import closing, nullcontext
from pathlib import Path

import click

from tests.faults.run import Run
from tests.support.postgres import Postgres

DATABASES = ("sqlite", "postgresql")


@click.command()
@click.option("--seed", default=1, show_default=True)
@click.option("--deliveries", default=2000, show_default=True)
@click.option("--database", "databases", type=click.Choice(DATABASES), multiple=True, default=DATABASES)
def main(seed, deliveries, databases):
    """Run three replicas while they are killed and paused, and their caches, the database and GitHub fail."""
    for database in databases:
        directory = Path(tempfile.mkdtemp(prefix="tftriage-faults-"))
        with closing(Postgres()) if database == "postgresql" else nullcontext() as postgres:
            run = Run(directory, seed, postgres)
            wrong = asyncio.run(run.play(deliveries))
        click.echo(f"{database}, seed {seed}: {len(wrong)} wrong")
        click.echo("\n".join([*(f"{count:>7} {name}" for name, count in sorted(run.counts.items())), *wrong[:20]]))
        if wrong:
            raise click.ClickException(f"The replicas' logs are in {directory}.")
        shutil.rmtree(directory)


main()
