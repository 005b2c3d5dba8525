"""`tftriage sweep`."""

import asyncio
from contextlib import closing

import click
from msgspec.structs import replace

from bot.analysis.pipeline import Pipeline
from bot.backlog.apply import Application, chosen_numbers
from bot.backlog.rounds import Listener
from bot.backlog.sweep import Findings, find, has_history, lacking_source, triage_backlog
from bot.cli.connection import connected, require_credentials
from bot.cli.findings import print_findings
from bot.cli.options import RepositoryName, find_clone, source_options
from bot.cli.output import format_options
from bot.cli.progress import log_only_warnings, progress_bar, warn
from bot.cli.runs import fail_if_any, tally
from bot.cli.stored import stored_repository
from bot.environment import read_environment
from bot.store.asynchronous import AsyncDatabase
from bot.store.repositories import Repository
from bot.store.runs import begin_run, writes_of
from bot.workspace import Workspace
from rules.actions.actions import PARTS, Part
from rules.history import HistoryError
from rules.language.plurals import counted
from rules.markup import one_line
from rules.queries.parser import QueryError, parse_query
from rules.queries.worklists import WORKLISTS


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
    type=click.Choice(sorted(PARTS)),
    help="Write them to the listed issues. `tftriage undo` takes it back.",
)
@format_options
def command(
    repo: str | None,
    source: str | None,
    no_source: bool,
    keys: tuple[str, ...],
    query: str,
    limit: int | None,
    parts: tuple[Part, ...],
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
        found = find(workspace, repository, (each for key, each in WORKLISTS.items() if key in keys or not keys), query)
        print_findings(found, limit, output_format, f"{environment.web_url}/{repository.name}/issues")
        chosen = {worklist: rows[:limit] for worklist, rows in found.items()}
        for part in dict.fromkeys(parts):
            assert pipeline
            asyncio.run(_apply(workspace, repository, pipeline, chosen, part, to_stderr=output_format != "table"))


def _triage(
    workspace: Workspace, repository: Repository, source: str | None, no_source: bool, applying: bool
) -> Pipeline | None:
    """None when the stored verdicts serve: whoever named a clone last time does not expect a download now."""
    lacking, open_issues = lacking_source(workspace, repository)
    if not (source or no_source or applying or lacking or workspace.clone(repository).fetched_at):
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
        triage_backlog(workspace, repository, pipeline, update)
    return pipeline


async def _git_token(workspace: Workspace, stored: Repository) -> str | None:
    async with connected(workspace, stored.name) as (github, repository):
        return await github.git_token(repository)


async def _apply(
    workspace: Workspace, stored: Repository, pipeline: Pipeline, chosen: Findings, part: Part, to_stderr: bool
) -> None:
    database, dry_run = AsyncDatabase(workspace.database), workspace.environment.dry_run
    async with connected(workspace, stored.name) as (github, repository):
        application = Application(workspace, github, repository, pipeline)
        listed = chosen_numbers(chosen, part)
        numbers = await application.outstanding(listed, part)
        run = await database.write(begin_run, repository.id, part, dry_run)
        click.echo(f"Run {run.id}: applying {part} to {counted(len(numbers), 'issue')}.", err=to_stderr)
        if skipped := len(listed) - len(numbers):
            warn(f"Skipping {counted(skipped, 'issue')} with nothing to write, or nothing that may be written.")
        with progress_bar() as update:
            failed = await application.apply(run, numbers, Listener(update, warn))
    writes = await database.read(writes_of, run.id, dry_run)
    way_back = f" To take it back: tftriage undo {run.id}" if writes and not dry_run else ""
    click.echo(f"Run {run.id}: {tally(writes, dry_run)}.{way_back}", err=to_stderr)
    fail_if_any(failed)
