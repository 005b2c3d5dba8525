"""`tftriage doctor`."""

import asyncio
import re
import subprocess
from collections.abc import AsyncIterator
from contextlib import closing
from typing import Any

import click
from msgspec import Struct
from sqlalchemy.exc import SQLAlchemyError

from bot.cli.progress import progress_bar
from bot.cli.setup import PERMISSIONS, SUBSCRIPTIONS
from bot.common.environment import Environment, read_environment
from bot.common.logs import reason_of
from bot.github.client import GitHub
from bot.github.errors import GitHubError, Refused
from bot.history.clones import OnProgress
from bot.intake.server.queue_status import queue_status
from bot.intake.server.validate_config import settings_problems
from bot.store.database import UnusableDatabase
from bot.store.repositories import Repository, ensure_repository
from bot.triage.workspace import Workspace
from rules.history import HistoryError
from rules.markup import one_line
from rules.provider.settings import SETTINGS_PATH

OLDEST_GIT = (2, 32)  # the first with GIT_CONFIG_GLOBAL; GIT_CONFIG_COUNT, which carries the token, came just before


class Diagnosis(Struct, frozen=True):
    subject: str
    text: str
    remedy: str | None = None  # None when all is well


async def examine(environment: Environment, on_progress: OnProgress) -> AsyncIterator[Diagnosis]:
    problems = settings_problems(environment)
    for problem in problems:
        yield Diagnosis("settings", problem, "`tftriage setup` registers an App and writes its settings.")
    if not problems:
        yield Diagnosis("settings", "dry-run: nothing is written to GitHub" if environment.dry_run else "live")
    git = await asyncio.to_thread(_git)
    yield git
    if git.remedy:
        return
    try:
        workspace = Workspace(environment)
    except UnusableDatabase as error:
        yield Diagnosis("database", error.message, "Check DATABASE_URL, and that the database is running.")
        return
    with closing(workspace):
        try:
            yield await asyncio.to_thread(_database, workspace)
        except SQLAlchemyError as error:
            yield Diagnosis("database", reason_of(error), "Free some space, and let this user write to it.")
            return
        async with GitHub(environment) as github:
            if github.has_credentials:
                async for finding in _github(workspace, github, on_progress):
                    yield finding


def _git() -> Diagnosis:
    needed = ".".join(map(str, OLDEST_GIT))
    try:
        said = subprocess.run(["git", "--version"], capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return Diagnosis("git", "not found", f"Install git {needed} or later, and put it on PATH.")
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < OLDEST_GIT:
        return Diagnosis("git", said, f"Install git {needed} or later. An older one sends no token.")
    return Diagnosis("git", said)


def _database(workspace: Workspace) -> Diagnosis:
    with workspace.database.writing() as connection:
        set_aside = len(queue_status(connection).set_aside)
        ensure_repository(connection, "tftriage/doctor")  # proves that it takes writes
        connection.rollback()
    if set_aside:
        return Diagnosis("database", f"{set_aside} set aside", "See why with `tftriage status`, then `tftriage retry`.")
    return Diagnosis("database", "SQLite, for one replica" if workspace.database.is_sqlite else "PostgreSQL")


async def _github(workspace: Workspace, github: GitHub, on_progress: OnProgress) -> AsyncIterator[Diagnosis]:
    environment = workspace.environment
    try:
        yield Diagnosis("credentials", f"acting as {await github.login()}")
        names = [entry for entry in environment.repos if "/" in entry]
        install = "Check its name, and give the token access to it."
        if github.is_app:
            app = await github.api().getitem("/app")
            install = f"Check its name, and install the App on it: {app['html_url']}/installations/new"
            yield _grants("App", app, "Add that under Permissions & events in the App's settings.")
            yield _hook(await github.api().getitem("/app/hook/config"))
            names += [each.name.lower() for each in await github.installed_repositories()]
            for owner in (entry for entry in environment.repos if "/" not in entry):
                if not any(name.startswith(f"{owner}/") for name in names):
                    yield Diagnosis(owner, "the App is on none of its repositories", install)
    except GitHubError as error:
        secrets = "TFTRIAGE_APP_ID, TFTRIAGE_PRIVATE_KEY and the clock" if github.is_app else "TFTRIAGE_GITHUB_TOKEN"
        suspects = secrets if isinstance(error, Refused) else "the network and TFTRIAGE_GITHUB_API_URL"
        yield Diagnosis("credentials", str(error), f"Check {suspects}.")
        return
    for name in filter(environment.serves, dict.fromkeys(names)):
        try:
            yield await _access(github, name)
            found = await github.find_repository(name)
            with workspace.database.writing() as connection:
                repository = ensure_repository(connection, found.name, found.github_id, found.installation_id)
            yield await _issues(github, repository)
            async for finding in _source(workspace, github, repository, on_progress):
                yield finding
        except GitHubError as error:
            yield Diagnosis(name, str(error), install)


def _grants(subject: str, holder: dict[str, Any], remedy: str) -> Diagnosis:
    granted = holder["permissions"]
    lacking = [f"{name}: {level}" for name, level in PERMISSIONS.items() if granted.get(name) not in {level, "write"}]
    lacking += [f"the {event} event" for event in SUBSCRIPTIONS if event not in holder["events"]]
    return (
        Diagnosis(subject, f"lacks {', '.join(lacking)}", remedy)
        if lacking
        else Diagnosis(subject, "has what it needs")
    )


def _hook(config: dict[str, Any]) -> Diagnosis:
    if not config.get("url", "").endswith("/webhook") or not config.get("secret"):
        remedy = "In the App's settings, set the URL to https://HOST/webhook and the secret to TFTRIAGE_WEBHOOK_SECRET."
        return Diagnosis("webhook", "its URL does not end in /webhook, or it has no secret", remedy)
    return Diagnosis("webhook", config["url"])


async def _access(github: GitHub, name: str) -> Diagnosis:
    repository = await github.api(name).getitem(f"/repos/{name}")
    if repository["archived"] or not repository["has_issues"]:
        return Diagnosis(name, "archived, or its issues are off", "Undo that, or take it out of TFTRIAGE_REPOS.")
    if github.is_app:
        installation = await github.api().getitem(f"/repos/{name}/installation")
        return _grants(name, installation, f"An owner must accept the App's permissions: {installation['html_url']}")
    if not repository.get("permissions", {}).get("push", True):
        return Diagnosis(name, "the token's user cannot create labels", "Give that user the write role.")
    return Diagnosis(name, "can be reached")


async def _issues(github: GitHub, repository: Repository) -> Diagnosis:
    """With the sync's own query, which an old Enterprise Server refuses even where there is no issue."""
    subject = f"{repository.name} issues"
    remedy = "It needs read access to issues, and github.com or Enterprise Server 3.18 or later."
    try:
        page = await github.reads(repository, page_size=1).changed_issues(None, None)
    except GitHubError as error:
        return Diagnosis(subject, str(error), remedy)
    for number, reason in page.unreadable.items():
        return Diagnosis(subject, f"#{number}: {reason}", remedy)
    return Diagnosis(subject, f"can be read; there are {page.total:,}")


async def _source(
    workspace: Workspace, github: GitHub, repository: Repository, on_progress: OnProgress
) -> AsyncIterator[Diagnosis]:
    """Makes or updates the clone, which the server then uses."""
    name, token = repository.name, await github.git_token(repository)
    try:
        provider = (await asyncio.to_thread(workspace.pipeline, repository, token, 0, on_progress)).provider
    except (HistoryError, OSError) as error:
        effect = "" if repository.settings else "; its settings are not known yet, so nothing is written to it"
        remedy = "Check TFTRIAGE_GIT_URL, read access to contents, and TFTRIAGE_HOME's disk."
        yield Diagnosis(f"{name} clone", f"{error}{effect}", remedy)
        return
    inspect = f"`tftriage inspect --repo {name}` shows what was found"
    if provider.problem:
        remedy = f"Delete {workspace.clone(repository).path}; it is only a cache."
        yield Diagnosis(f"{name} clone", provider.problem, remedy)
    elif not provider.is_provider:
        is_named = name.lower() in workspace.environment.repos  # an owner's website or modules are no fault
        remedy = f"Take it out of TFTRIAGE_REPOS. If it is one, {inspect}."
        yield Diagnosis(name, "not a Terraform provider, so nothing is written to it", remedy if is_named else None)
    else:
        found = f"{len(provider.resources)} resources, {len(list(provider.releases))} releases"
        yield Diagnosis(f"{name} clone", f"{found}; {inspect}")
    if provider.settings_problem:
        remedy = f"Mend {SETTINGS_PATH}; `tftriage config` checks it. Until then, what can be understood of it holds."
        yield Diagnosis(f"{name} settings", provider.settings_problem, remedy)


@click.command()
def command() -> None:
    """Check the settings, database, credentials, permissions and clones, and say how to mend each fault.

    It makes any clone that is missing, and writes nothing to GitHub. Exits with 1 if it finds a fault.
    """
    findings = asyncio.run(_findings())
    for finding in findings:
        mark = click.style("FAULT", fg="red", bold=True) if finding.remedy else click.style("ok   ", fg="green")
        click.echo(f"{mark} {finding.subject}: {one_line(finding.text)}")
        if finding.remedy:
            click.echo(f"      {finding.remedy}")
    if any(finding.remedy for finding in findings):
        raise click.exceptions.Exit(1)


async def _findings() -> list[Diagnosis]:
    with progress_bar() as update:
        update("Checking", 0, None)
        return [each async for each in examine(read_environment(), lambda stage, done: update(stage, done, 100))]
