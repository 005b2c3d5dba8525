"""`python -m bench.tracker`: print a made-up tracker as JSON Lines."""

from contextlib import closing
from pathlib import Path

import click

from bench.tracker.generator import Generator
from bot.cli.options import DEFAULT_REPOSITORY, RepositoryName
from bot.cli.output import print_records
from bot.common.environment import read_environment
from bot.history.repository import GitHistory


@click.command()
@click.argument("clone", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--repo", type=RepositoryName(), default=DEFAULT_REPOSITORY, show_default=True)
@click.option("--issues", default=2000, show_default=True)
@click.option("--seed", default=1, show_default=True)
def main(clone: Path, repo: str, issues: int, seed: int) -> None:
    """Print made-up issues about the provider in CLONE, for `tftriage sync --from`."""
    with closing(GitHistory(clone, read_environment().cache_of(repo))) as history:
        print_records(Generator(repo, history, seed).issues(issues))


main()
