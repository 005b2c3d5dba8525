"""`tftriage sync`."""

import asyncio
from contextlib import closing

import click
from msgspec.structs import replace

from bot.cli.options import RepositoryName, default_repository, find_clone, source_options
from bot.cli.progress import log_only_warnings, progress_bar, warn
from bot.cli.repositories import connected, require_credentials
from bot.common.environment import read_environment
from bot.github.errors import RetryLater
from bot.intake.backlog.sync import Synced, load_issues, sync_repository
from bot.intake.issue_files import InputError, read_issues
from bot.store.repositories import all_repositories, ensure_repository
from bot.triage.workspace import Workspace
from rules.issue import Issue


@click.command()
@click.option("--repo", type=RepositoryName(), help="Default: those stored and those in TFTRIAGE_REPOS, else azurerm.")
@click.option(
    "--from",
    "files",
    multiple=True,
    metavar="FILE",
    help="Load issues from JSON, as the REST API or `gh issue list --json` gives it, with no network.",
)
@source_options
def command(repo: str | None, files: tuple[str, ...], source: str | None, no_source: bool) -> None:
    """Load a repository's issues into the database and triage them. It writes nothing to GitHub.

    It goes on where it was stopped, and later runs fetch only what has changed.
    """
    log_only_warnings()
    environment = read_environment()
    try:
        issues = [issue for file in files for issue in _numbered_issues(file)]
        if not files:
            require_credentials(environment, alternative="load a file with --from")
        with closing(Workspace(environment)) as workspace:
            names = [repo] if repo else _default_repositories(workspace, source)
            if len(names) > 1 and (files or source):
                raise click.UsageError(f"Choose with --repo among {', '.join(names)}.")
            for name in names:
                if files:
                    synced = _load(workspace, name, issues, source, no_source)
                else:
                    synced = asyncio.run(_sync(workspace, name, source, no_source))
                deleted = f", {synced.deleted:,} deleted" if synced.deleted else ""
                click.echo(f"{name}: {synced.issues:,} stored, {synced.triaged:,} triaged{deleted}")
                if synced.unreadable:
                    warn(f"GitHub failed to give {synced.unreadable:,} more. `tftriage status` lists them.")
    except InputError as error:
        raise click.ClickException(str(error)) from None


def _numbered_issues(file: str) -> list[Issue]:
    issues = read_issues([file])
    if any(issue.number is None for issue in issues):
        raise InputError(
            f"{file}: an issue has no `number`, so it cannot be stored; `tftriage check` takes it as it is"
        )
    if unread := sum(issue.unread_comments for issue in issues):
        warn(f"{file} counts {unread:,} comments that it does not hold. `gh issue list --json` can give them.")
    return issues


def _default_repositories(workspace: Workspace, source: str | None) -> list[str]:
    with workspace.database.reading() as connection:
        repositories = all_repositories(connection)
    stored = [repository.name for repository in repositories]
    listed = workspace.environment.repos
    known = {name.lower() for name in stored} | {each.listed_as for each in repositories}
    names = [*stored, *(name for name in listed if "/" in name and name not in known)]
    if not names and listed:
        raise click.UsageError("TFTRIAGE_REPOS names no single repository. Choose one with --repo OWNER/NAME.")
    return names or [default_repository(source)]


def _load(workspace: Workspace, name: str, issues: list[Issue], source: str | None, no_source: bool) -> Synced:
    with workspace.database.writing() as connection:
        repository = ensure_repository(connection, name)
    if source or no_source:
        pipeline = workspace.pipeline_from(repository, find_clone(workspace.environment, name, source, no_source))
    else:
        pipeline = workspace.pipeline_as_it_is(repository)
        if not pipeline.snapshot.clone:
            warn("There is no clone of the provider, so no fixes are looked for. Name one with --source.")
    with progress_bar() as update:
        return load_issues(workspace, repository, pipeline, issues, update)


async def _sync(workspace: Workspace, name: str, source: str | None, no_source: bool) -> Synced:
    async with connected(workspace, name) as (github, repository):
        for_git = replace(workspace.environment, github_token=await github.git_token(repository))
        pipeline = workspace.pipeline_from(repository, find_clone(for_git, repository.name, source, no_source))
        with progress_bar() as update:
            while True:
                try:
                    return await sync_repository(
                        workspace, github, repository, pipeline, retriage=True, on_progress=update
                    )
                except RetryLater as wait:
                    warn(f"Waiting {wait.seconds:.0f} s for {wait.reason}. You can stop and run this again later.")
                    await asyncio.sleep(wait.seconds)
