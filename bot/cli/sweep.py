"""`tftriage sweep`."""

import asyncio
import sys
from contextlib import closing
from typing import get_args

import click
from msgspec.structs import replace

from bot.cli.options import RepositoryName, find_clone, source_options
from bot.cli.output import format_options, print_records, print_table
from bot.cli.progress import log_only_warnings, progress_bar, warn
from bot.cli.repositories import connected, require_credentials, stored_repository
from bot.cli.runs import fail_if_any, tally
from bot.common.environment import read_environment
from bot.intake.backlog.apply import SweepWriter, chosen_numbers
from bot.intake.backlog.for_each_issue import Listener
from bot.intake.backlog.sweep import Backlog, Findings, find, has_history
from bot.reconcile.restore import can_write
from bot.store.asynchronous import AsyncDatabase
from bot.store.repositories import Repository
from bot.store.runs import begin_run, writes_of
from bot.store.status import NOT_A_PROVIDER, SETTINGS_UNKNOWN
from bot.triage.pipeline import Pipeline
from bot.triage.workspace import Workspace
from rules.actions.actions import Action, CloseAsDuplicate, Part
from rules.history import HistoryError
from rules.markup import counted, one_line
from rules.queries.parser import QueryError, parse_query
from rules.queries.results import listing_record
from rules.queries.worklists import COLUMNS, WORKLISTS
from rules.tables import Table


@click.command()
@click.option("--repo", type=RepositoryName(), help="Needed when several repositories are stored.")
@source_options
@click.option("--list", "keys", multiple=True, type=click.Choice(list(WORKLISTS)), help="Only these lists.")
@click.option("--query", default="", metavar="QUERY", help="Only the issues that match, as in 'service:compute'.")
@click.option("--limit", type=click.IntRange(min=1), help="Only the first so many rows of each list.")
@click.option(
    "--apply",
    "parts",
    multiple=True,
    type=click.Choice(get_args(Part)),
    help="Label, comment on or close the listed issues. `tftriage undo` takes it back.",
)
@click.option("--yes", is_flag=True, help="Close without asking first.")
@format_options
def command(
    repo: str | None,
    source: str | None,
    no_source: bool,
    keys: tuple[str, ...],
    query: str,
    limit: int | None,
    parts: tuple[Part, ...],
    yes: bool,
    output_format: str,
) -> None:
    """Triage the stored open issues, and list those that a maintainer can act on, most certain first.

    Nothing is written to GitHub without --apply. Run `tftriage sync` first.
    """
    log_only_warnings()
    environment = read_environment()
    if parts:
        require_credentials(environment)
    with closing(Workspace(environment)) as workspace:
        repository = stored_repository(workspace.database, repo)
        try:
            parse_query(query, repository.saved_queries)
        except QueryError as error:
            raise click.BadParameter(one_line(str(error)), param_hint="--query") from None
        if not repository.synced_at:
            raise click.ClickException(f"The first sync of {repository.name} is not done. Run `tftriage sync`.")
        pipeline = _triage(workspace, repository, source, no_source, applying=bool(parts))
        if pipeline and parts and not can_write(pipeline):
            raise click.ClickException(SETTINGS_UNKNOWN if pipeline.provider.is_provider else NOT_A_PROVIDER)
        found = find(workspace, repository, (each for key, each in WORKLISTS.items() if key in keys or not keys), query)
        for note in workspace.queries(repository).answer(repository, query).notes if query else ():
            warn(one_line(note.message))
        print_findings(found, limit, output_format, f"{environment.web_url}/{repository.name}/issues")
        chosen = {worklist: rows[:limit] for worklist, rows in found.items()}
        # An issue that is closed gets its one comment then, so closing comes before the other comments.
        for part in sorted(set(parts), key=("labels", "close", "comments").index):
            assert pipeline
            asyncio.run(_apply(workspace, repository, pipeline, chosen, part, yes, to_stderr=output_format != "table"))


def _triage(
    workspace: Workspace, repository: Repository, source: str | None, no_source: bool, applying: bool
) -> Pipeline | None:
    """None when the stored verdicts serve: whoever named a clone last time does not expect a download now."""
    backlog = Backlog(workspace, repository)
    lacking, open_issues = backlog.without_source, len(backlog.numbers)
    if not (source or no_source or applying or lacking or workspace.clone(repository).if_present):
        if open_issues:
            warn("These are the stored verdicts. To triage again, name a clone of the provider with --source.")
        return None
    environment = workspace.environment
    if applying:  # a private repository needs the App's token, and only a sweep that writes may rely on GitHub
        environment = replace(environment, github_token=asyncio.run(_git_token(workspace, repository)))
    clone = find_clone(environment, repository.name, source, no_source)
    with progress_bar() as update:
        update("Reading the provider's source", 0, None)
        try:
            pipeline = workspace.pipeline_from(repository, clone)
        except HistoryError as error:
            raise click.ClickException(f"The provider's source cannot be read: {one_line(str(error))}") from None
        if problem := pipeline.provider.problem:
            warn(f"Part of the provider's source cannot be read ({problem}).")
        if not has_history(pipeline) and len(lacking) < open_issues:
            if applying:
                raise click.ClickException("The stored verdicts came from the provider's source. --apply needs it too.")
            warn("The stored verdicts that came from the provider's source are kept.")
        backlog.triage(pipeline, update)
    return pipeline


async def _git_token(workspace: Workspace, stored: Repository) -> str | None:
    async with connected(workspace, stored.name) as (github, repository):
        return await github.git_token(repository)


async def _apply(
    workspace: Workspace,
    stored: Repository,
    pipeline: Pipeline,
    chosen: Findings,
    part: Part,
    yes: bool,
    to_stderr: bool,
) -> None:
    database, dry_run = AsyncDatabase(workspace.database), workspace.environment.dry_run
    async with connected(workspace, stored.name) as (github, repository):
        writer = SweepWriter(workspace, github, repository, pipeline)
        listed = chosen_numbers(chosen, part)
        planned = await writer.outstanding(listed, part)
        numbers = list(planned)
        if part == "close" and planned:
            _confirm_closing(chosen, planned, yes or dry_run, to_stderr)
        run = await database.write(begin_run, repository.id, part, dry_run)
        click.echo(f"Run {run.id}: applying {part} to {counted(len(numbers), 'issue')}.", err=to_stderr)
        if skipped := len(listed) - len(numbers):
            warn(f"Skipping {counted(skipped, 'issue')} with nothing to write, or nothing that may be written.")
        with progress_bar() as update:
            failed = await writer.apply(run, numbers, Listener(update, warn))
    writes = await database.read(writes_of, run.id, dry_run)
    way_back = f" To take it back: tftriage undo {run.id}" if writes and not dry_run else ""
    click.echo(f"Run {run.id}: {tally(writes, dry_run)}.{way_back}", err=to_stderr)
    fail_if_any(failed)


def _confirm_closing(chosen: Findings, planned: dict[int, list[Action]], yes: bool, to_stderr: bool) -> None:
    rows = {row.number: row for listed in chosen.values() for row in listed}
    click.echo("To be closed:", err=to_stderr)
    for number, actions in planned.items():
        original = next((action.canonical for action in actions if isinstance(action, CloseAsDuplicate)), None)
        reason = f"duplicate of #{original}" if original else f"fixed in v{rows[number].fixed_in}"
        click.echo(f"  #{number} {one_line(rows[number].title)} ({reason})", err=to_stderr)
    if yes:
        return
    if not _can_ask():
        raise click.ClickException("Nothing was closed. Without a terminal to ask on, closing needs --yes.")
    click.confirm(f"Close {counted(len(planned), 'issue')}, with a comment on each?", abort=True, err=True)


def _can_ask() -> bool:
    return sys.stdin.isatty()


ROWS_IN_A_TERMINAL = 20  # of each list, so that the most certain do not scroll out of reach


def print_findings(findings: Findings, limit: int | None, output_format: str, issues_url: str) -> None:
    """An issue is printed once for each list that it is on."""
    listed = [(worklist, row) for worklist, rows in findings.items() for row in rows[:limit]]
    if output_format == "json":
        print_records({"list": worklist.key, **listing_record(row)} for worklist, row in listed)
    elif output_format == "csv":
        cells = [[worklist.key, *(cell(row) for cell in COLUMNS.values())] for worklist, row in listed]
        print_table(Table(("list", *COLUMNS), cells), output_format, issues_url)
    elif listed:
        default = ROWS_IN_A_TERMINAL if output_format == "table" and sys.stdout.isatty() else None
        _print_sections(findings, limit or default, output_format, issues_url)
    else:
        warn("No issue is on any of the lists.")


def _print_sections(findings: Findings, limit: int | None, output_format: str, issues_url: str) -> None:
    for worklist, rows in findings.items():
        if not rows:
            continue
        heading = f"{worklist.title} ({len(rows):,})"
        click.echo(f"## {heading}\n" if output_format == "markdown" else click.style(heading, bold=True))
        click.echo(f"{worklist.about}\n" if output_format == "markdown" else click.style(worklist.about, dim=True))
        print_table(worklist.table(rows[:limit]), output_format, issues_url)
        if limit and len(rows) > limit:
            click.echo(f"\n… and {len(rows) - limit:,} more: --list {worklist.key} --limit {len(rows)}")
        click.echo()
