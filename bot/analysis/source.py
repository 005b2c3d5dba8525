"""Naming a provider's source as it stands, so that a worker process can open the same thing."""

from contextlib import closing
from pathlib import Path

from msgspec import Struct

from bot.environment import Environment
from bot.history.repository import GitHistory


class Source(Struct, frozen=True, kw_only=True):
    repository: str
    web_url: str
    cache: Path
    clone: Path | None = None
    head: str | None = None
    state: str | None = None  # changes with the head and the tags


def open_source(environment: Environment, repository: str, clone: Path | None) -> Source:
    """Open it again after each fetch. Raises HistoryError when `clone` is no git repository."""
    cache = environment.cache_of(repository)
    head = state = None
    if clone:
        clone = clone.absolute()
        with closing(GitHistory(clone, cache)) as history:
            head, state = history.head, history.state
    return Source(repository=repository, web_url=environment.web_url, cache=cache, clone=clone, head=head, state=state)
