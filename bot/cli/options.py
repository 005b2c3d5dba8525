"""Options that several commands share."""

import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from bot.analysis.snapshot import take_snapshot
from bot.cli.progress import progress_bar, warn
from bot.environment import Environment
from bot.history.clones import MAX_AGE, Clone
from rules.history import HistoryError

DEFAULT_REPOSITORY = "hashicorp/terraform-provider-azurerm"

_REPOSITORY = re.compile(r"(?:https?://[^/]+/)?([\w-]+/(?!\.+/?$)[\w.-]+?)(?:\.git)?/?", re.ASCII)
_URL = re.compile(r"\w+://|[\w.-]+@[\w.-]+:")

F = TypeVar("F", bound=Callable[..., Any])


class RepositoryName(click.ParamType[str]):
    name = "OWNER/NAME"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        match = _REPOSITORY.fullmatch(value.strip())
        return match[1] if match else self.fail(f"{value!r} is not OWNER/NAME", param, ctx)


def source_options(command: F) -> F:
    """Adds `source` and `no_source`, for `find_clone`."""
    help_text = "A clone of the provider, which is only read. Default: clone it into the cache."
    command = click.option("--no-source", is_flag=True, help="Give only the answers that need no source.")(command)
    return click.option("--source", metavar="DIR|URL", help=help_text)(command)


def find_clone(
    environment: Environment, repository: str, source: str | None, no_source: bool, max_age: float = MAX_AGE
) -> Path | None:
    """The clone that the options name. When there is none to be had, says why in one line."""
    if source and no_source:
        raise click.UsageError("Give --source or --no-source, not both.")
    if no_source:
        return None
    try:
        if source and not _URL.match(source):
            path = Path(source).expanduser()
        else:
            token = None if source else environment.github_token  # never to a host that the user merely named
            path = _fetched(Clone(source or f"{environment.git_url}/{repository}", environment.home), token, max_age)
        take_snapshot(environment, repository, path)
    except HistoryError as error:
        warn(f"The provider's source cannot be read ({error}), so only answers that need no source are given.")
        return None
    return path


def _fetched(clone: Clone, token: str | None, max_age: float) -> Path:
    if clone.fetched_at < time.time() - max_age:
        try:
            with progress_bar() as update:
                clone.update(token, lambda stage, percent: update(f"Fetching the provider: {stage}", percent, 100))
        except HistoryError as error:
            if not clone.fetched_at:
                raise
            warn(f"The provider's source cannot be updated ({error}), so the clone is used as it is.")
    return clone.path
