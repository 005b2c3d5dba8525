"""Options that several commands share."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click

from bot.cli.progress import progress_bar, warn
from bot.common.environment import Environment
from bot.history.clones import MAX_AGE, Clone
from bot.history.git import Git
from bot.triage.snapshot import Snapshot, take_snapshot
from rules.history import HistoryError
from rules.source.packages import MODULE_PATH

DEFAULT_REPOSITORY = "hashicorp/terraform-provider-azurerm"

_REPOSITORY = re.compile(r"(?:https?://[^/]+/)?([\w-]+/(?!\.+/?$)[\w.-]+?)(?:\.git)?/?", re.ASCII)
_PROVIDER_REPOSITORY = re.compile(r"[/:]([\w-]+(/terraform-provider-[\w-]+))", re.ASCII)
_URL = re.compile(r"\w+://|[\w.-]+@[\w.-]+:")

F = TypeVar("F", bound=Callable[..., Any])


class RepositoryName(click.ParamType[str]):
    name = "OWNER/NAME"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        match = _REPOSITORY.fullmatch(value.strip())
        return match[1] if match else self.fail(f"{value!r} is not OWNER/NAME", param, ctx)


def source_options(command: F) -> F:
    """Adds `source` and `no_source`, for `find_snapshot`."""
    help_text = "A clone of the provider, which is only read. Default: the clone in the cache."
    command = click.option("--no-source", is_flag=True, help="Give only the answers that need no source.")(command)
    return click.option("--source", metavar="DIR|URL", help=help_text)(command)


def default_repository(source: str | None) -> str:
    """The provider that `--source` is a clone of, so that links lead to its repository. Else azurerm."""
    written = source or ""
    if source and not _URL.match(source):
        with suppress(HistoryError):
            module = MODULE_PATH.search(Git(Path(source).expanduser()).run("show", "HEAD:go.mod"))
            written = module[1] if module else ""
    named = _PROVIDER_REPOSITORY.search(written)
    return named[1] if named and not DEFAULT_REPOSITORY.endswith(named[2]) else DEFAULT_REPOSITORY


def find_snapshot(
    environment: Environment, repository: str, source: str | None, no_source: bool, max_age: float = MAX_AGE
) -> Snapshot:
    """Of the clone that the options name. When there is none to be had, says why in one line."""
    if source and no_source:
        raise click.UsageError("Give --source or --no-source, not both.")
    try:
        if source and not _URL.match(source):
            return take_snapshot(environment, repository, Path(source).expanduser())
        if not no_source:
            token = None if source else environment.github_token  # never to a host that the user merely named
            clone = Clone(source or f"{environment.git_url}/{repository}", environment.home)
            _update(clone, token, max_age)
            with suppress(HistoryError):
                return take_snapshot(environment, repository, clone.path)
            _update(clone, token, max_age)  # repairs it, if reading it showed damage
            return take_snapshot(environment, repository, clone.path)
    except HistoryError as error:
        warn(f"The provider's source cannot be read ({error}), so only answers that need no source are given.")
    return take_snapshot(environment, repository, None)


def find_clone(
    environment: Environment, repository: str, source: str | None, no_source: bool, max_age: float = MAX_AGE
) -> Path | None:
    return find_snapshot(environment, repository, source, no_source, max_age).clone


def _update(clone: Clone, token: str | None, max_age: float) -> None:
    if clone.is_current(max_age=max_age):
        return
    try:
        with progress_bar() as update:
            clone.update(token, lambda stage, done: update(f"Fetching the provider: {stage}", done, 100))
    except HistoryError as error:
        if not clone.if_present:
            raise
        warn(f"The provider's source cannot be updated ({error}), so the clone is used as it is.")
