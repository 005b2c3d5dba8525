"""`tftriage undo`."""

import asyncio
from contextlib import closing
from datetime import UTC, datetime

import click

from bot.cli.output import print_table
from bot.cli.progress import log_only_warnings, progress_bar, warn
from bot.cli.repositories import connected, require_credentials
from bot.cli.runs import fail_if_any, tally
from bot.common.environment import read_environment
from bot.intake.backlog.for_each_issue import Listener
from bot.intake.backlog.undo import Undoing
from bot.store.asynchronous import AsyncDatabase
from bot.store.repositories import Repository, all_repositories
from bot.store.runs import Run, all_runs, writes_of
from bot.triage.workspace import Workspace
from rules.markup import one_line
from rules.tables import Table


@click.command()
@click.argument("run_id", metavar="[RUN]", required=False)
def command(run_id: str | None) -> None:
    """Take back what a run of `sweep --apply` wrote. Without RUN, list the runs.

    What people have changed since is left as it is, and the server does not write the same again.
    """
    log_only_warnings()
    with closing(Workspace(read_environment())) as workspace:
        with workspace.database.reading() as connection:
            runs = {run.id: run for run in all_runs(connection)}
            repositories = {repository.id: repository for repository in all_repositories(connection)}
        if run_id is None:
            _list(list(runs.values()), repositories)
        elif not (run := runs.get(run_id.strip().lower())):
            raise click.ClickException(f"There is no run {one_line(run_id)}. `tftriage undo` lists them.")
        elif run.dry_run or run.state == "undone":
            click.echo(f"Run {run.id} {'was a dry run' if run.dry_run else 'is already undone'}.")
        else:
            require_credentials(workspace.environment)
            asyncio.run(_undo(workspace, repositories[run.repository_id], run))


def _list(runs: list[Run], repositories: dict[int, Repository]) -> None:
    rows = [
        (
            run.id,
            repositories[run.repository_id].name,
            f"{datetime.fromtimestamp(run.started_at, UTC):%Y-%m-%d %H:%M} UTC",
            "dry run" if run.dry_run else run.state,
        )
        for run in runs
    ]
    print_table(Table(("run", "repository", "started", "state"), rows), "table", "")
    if not runs:
        warn("No sweep has applied anything yet.")


async def _undo(workspace: Workspace, stored: Repository, run: Run) -> None:
    async with connected(workspace, stored.name) as (github, repository):
        undoing = Undoing(workspace, github, repository, run)
        with progress_bar() as update:
            failed = await undoing.undo(Listener(update, warn))
    dry_run = workspace.environment.dry_run
    writes = await AsyncDatabase(workspace.database).read(writes_of, undoing.id, dry_run)
    click.echo(f"Undoing {run.id}: {tally(writes, dry_run)}.")
    fail_if_any(failed)
