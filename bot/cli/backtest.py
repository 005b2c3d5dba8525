"""`tftriage backtest`."""

from contextlib import closing
from datetime import datetime

import click

from bot.cli.options import RepositoryName, find_snapshot, source_options
from bot.cli.output import print_records, print_table
from bot.cli.progress import log_only_warnings, progress_bar, warn
from bot.cli.repositories import stored_repository
from bot.common.environment import read_environment
from bot.intake.backlog.backtest import run_backtest
from bot.store.backtests import Backtest, load_judgements
from bot.triage.workspace import Workspace
from rules.backtest import Judgement, scores, wrong_statements
from rules.history import HistoryError
from rules.markup import counted, one_line
from rules.tables import Cell, IssueNumber, Table


@click.command()
@click.option("--repo", type=RepositoryName(), help="Needed when several repositories are stored.")
@source_options
@click.option("--since", type=click.DateTime(["%Y-%m-%d"]), metavar="DATE", help="Judge only issues opened since then.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each thing that can be judged.")
@click.option("--markdown", is_flag=True, help="Print the report as Markdown.")
def command(
    repo: str | None, source: str | None, no_source: bool, since: datetime | None, as_json: bool, markdown: bool
) -> None:
    """Replay the stored issues, and compare what the bot would have said with what happened.

    Nothing is written to GitHub. Run `tftriage sync` first. If it is stopped, the same command goes on from there.
    """
    if as_json and markdown:
        raise click.UsageError("Give --json or --markdown, not both.")
    log_only_warnings()
    environment = read_environment()
    with closing(Workspace(environment)) as workspace:
        repository = stored_repository(workspace.database, repo)
        if not repository.synced_at:
            raise click.ClickException(f"The first sync of {repository.name} is not done. Run `tftriage sync`.")
        snapshot = find_snapshot(environment, repository.name, source, no_source)
        if not snapshot.clone:
            snapshot = snapshot.with_settings(repository.settings)
        with progress_bar() as update:
            update("Reading the provider's source", 0, None)
            try:
                run = run_backtest(workspace, repository, snapshot, since.date() if since else None, update)
            except HistoryError as error:
                raise click.ClickException(f"The provider's source cannot be read: {one_line(str(error))}") from None
        with workspace.database.reading() as connection:
            judgements = load_judgements(connection, repository.id)
    if run.unread:
        warn(
            f"History could not be read in time, or at all, for {counted(run.unread, 'verdict')}. They count as missed."
        )
    if as_json:
        print_records(judgements)
    else:
        _report(run, judgements, "markdown" if markdown else "table", f"{environment.web_url}/{repository.name}/issues")


def _report(run: Backtest, judgements: list[Judgement], output_format: str, issues_url: str) -> None:
    is_markdown = output_format == "markdown"
    click.echo(f"Replayed {counted(run.issues, 'issue')}, {run.without_outcome} of them with no known outcome.")
    if not run.clone:
        click.echo("Fixes were not judged, since that takes the provider's source.")
    if not judgements:
        return
    counts: list[list[Cell]] = [
        [moment, claim, "hinted" if hint else "stated", right, wrong, None if hint else missed]
        for moment, claim, hint, right, wrong, missed in scores(judgements)
    ]
    click.echo()
    print_table(Table(("moment", "claim", "how", "right", "wrong", "missed"), counts), output_format, issues_url)
    wrong: list[list[Cell]] = [
        [
            each.moment,
            each.claim,
            each.said,
            each.truth,
            IssueNumber(each.number) if is_markdown else f"{issues_url}/{each.number}",
        ]
        for each in wrong_statements(judgements)
    ]
    heading = f"Wrong statements ({len(wrong)})"
    click.echo(f"\n## {heading}\n" if is_markdown else f"\n{heading}")
    if wrong:
        print_table(Table(("moment", "claim", "said", "truth", "issue"), wrong), output_format, issues_url)
