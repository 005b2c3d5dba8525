"""`tftriage check`: triage reports without GitHub or the database."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import count

import click
import msgspec

from bot.cli.options import RepositoryName, default_repository, find_snapshot, source_options
from bot.cli.progress import progress_bar, tracked, warn
from bot.common.environment import Environment, read_environment
from bot.intake.issue_files import InputError, read_issues
from bot.triage.pipeline import Pipeline
from bot.triage.pool import AnalystPool
from bot.triage.search.index import IssueIndex
from bot.triage.snapshot import Snapshot
from rules.comment.links import RepositoryPages
from rules.duplicates.known import KnownIssue
from rules.duplicates.matches import Duplicates
from rules.issue import Case, Issue
from rules.label import Conventions
from rules.triage import Triage
from rules.triage_json import triage_json

_ISSUE_URL = re.compile(r"https?://[^/]+/([\w-]+/[\w.-]+)/issues/(\d{1,9})/?(?:[?#].*)?", re.ASCII)


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("--repo", type=RepositoryName(), help="Default: that of the issues' URLs or of --source, else azurerm.")
@source_options
@click.option("--follow-links", is_flag=True, help="Read the gists and attachments that the issues link to.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
def command(
    inputs: tuple[str, ...], repo: str | None, source: str | None, no_source: bool, follow_links: bool, as_json: bool
) -> None:
    """Triage reports in order, each seeing those before it. Nothing is written to GitHub or stored.

    An INPUT is a text or Markdown file whose first line is the title, `-` for standard input, an issue's URL, or JSON
    or JSON Lines of issues from GitHub's REST API or `gh issue list --json`.
    """
    environment = read_environment()
    repository = _repository(inputs, repo) or default_repository(source)
    try:
        issues = _numbered([issue for name in inputs for issue in _read(environment, name)])
    except InputError as error:
        raise click.ClickException(str(error)) from error
    cases = _with_logs(issues) if follow_links else [Case(issue) for issue in issues]
    with closing(AnalystPool()) as pool:
        pool.warm_up()
        pipeline = _pipeline(pool, find_snapshot(environment, repository, source, no_source))
        triages = list(tracked(_triage(pipeline, cases), "Triaging", len(cases)))
    for problem in {triage.fix.problem for triage in triages if triage.fix.problem}:
        warn(f"History could not be read ({problem}), so some verdicts are unknown.")
    if as_json:
        for issue, triage in zip(issues, triages, strict=True):
            click.echo(msgspec.json.encode(triage_json(issue.number, triage)))
    else:
        _show(issues, triages, RepositoryPages(environment.web_url, repository))


def _repository(inputs: tuple[str, ...], named: str | None) -> str | None:
    names = [*([named] if named else []), *(url[1] for url in map(_ISSUE_URL.fullmatch, inputs) if url)]
    if len({name.lower() for name in names}) > 1:
        raise click.UsageError(f"Check one repository at a time, not {' and '.join(dict.fromkeys(names))}.")
    return next(iter(names), None)


def _read(environment: Environment, name: str) -> list[Issue]:
    if url := _ISSUE_URL.fullmatch(name):
        from bot.intake.issue_urls import fetch_issue

        return [fetch_issue(environment, name, url[1], int(url[2]))]
    if name.startswith(("http://", "https://")):
        raise InputError(f"{name}: not an issue's URL, which ends in /OWNER/NAME/issues/NUMBER")
    return read_issues([name])


def _with_logs(issues: list[Issue]) -> list[Case]:
    from bot.intake.issue_urls import fetch_logs

    return fetch_logs(issues)


def _numbered(issues: list[Issue]) -> list[Issue]:
    """Several reports need numbers to refer to each other, so those without one get the lowest that are free."""
    taken = {issue.number for issue in issues}
    free = (number for number in count(1) if number not in taken)
    if len(issues) == 1:
        return issues
    return [issue if issue.number else msgspec.structs.replace(issue, number=next(free)) for issue in issues]


def _pipeline(pool: AnalystPool, snapshot: Snapshot) -> Pipeline:
    with progress_bar() as update:
        update("Reading the provider's source", 0, None)
        pipeline = Pipeline(pool, snapshot)
    if pipeline.provider.settings_problem:
        warn(pipeline.provider.settings_problem)
    return pipeline


def _triage(pipeline: Pipeline, cases: list[Case]) -> Iterator[Triage]:
    index = IssueIndex()

    def search_then_add(known: KnownIssue) -> Duplicates:
        duplicates = index.duplicates(known)
        if known.number:
            index.add(known)
        return duplicates

    labels_in_use = tuple({label: None for case in cases for label in case.issue.labels})
    return pipeline.conclude(pipeline.read(cases), search_then_add, Conventions(existing=labels_in_use))


def _show(issues: list[Issue], triages: list[Triage], pages: RepositoryPages) -> None:
    from rich.console import Console

    from bot.cli.view import show_triage

    console = Console()
    for issue, triage in zip(issues, triages, strict=True):
        show_triage(console, issue, triage, pages)
