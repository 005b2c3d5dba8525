"""Naming a provider's source as it stands, so that a worker process can open the same thing."""

from contextlib import closing
from pathlib import Path

from msgspec import Struct, json
from msgspec.structs import replace

from bot.environment import Environment
from bot.history.repository import GitHistory
from rules.provider.settings import Settings


class Snapshot(Struct, frozen=True, kw_only=True):
    repository: str
    web_url: str
    cache: Path
    clone: Path | None = None
    head: str | None = None
    state: str | None = None  # changes with the head and the tags
    settings: bytes | None = None  # to use instead of the clone's; JSON, since a Snapshot is hashed

    def with_settings(self, settings: Settings | None) -> "Snapshot":
        return replace(self, settings=json.encode(settings) if settings else None)


def take_snapshot(environment: Environment, repository: str, clone: Path | None) -> Snapshot:
    """Open it again after each fetch. Raises HistoryError when `clone` is no git repository."""
    cache = environment.cache_of(repository)
    head = state = None
    if clone:
        clone = clone.absolute()
        with closing(GitHistory(clone, cache)) as history:
            head, state = history.head, history.state
    return Snapshot(
        repository=repository, web_url=environment.web_url, cache=cache, clone=clone, head=head, state=state
    )
