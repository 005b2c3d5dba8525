"""Naming a provider's source as it stands, so that a worker process can open the same thing."""

from pathlib import Path

from msgspec import Struct, json
from msgspec.structs import replace

from bot.common.environment import Environment
from bot.history.clones import MAX_AGE, fetched_at, is_current
from bot.history.git import Git
from bot.history.refs import Refs, read_refs
from rules.provider.settings import Settings


class Snapshot(Struct, frozen=True, kw_only=True):
    repository: str
    web_url: str
    cache: Path
    clone: Path | None = None
    refs: Refs | None = None
    fetched_at: float | None = None  # None for someone's own clone, which can be of any age
    settings: bytes | None = None  # to use instead of the clone's; JSON, since a Snapshot is hashed
    as_opened: bool = False  # each issue sees the source as it stood when the issue was opened

    @property
    def head(self) -> str | None:
        return self.refs.head if self.refs else None

    @property
    def state(self) -> str | None:
        return self.refs.state if self.refs else None

    def is_current(self, pushed_at: float | None, max_age: float = MAX_AGE) -> bool:
        """Only what is concluded from a current clone may take a label or a statement away."""
        return is_current(self.fetched_at, pushed_at, max_age)

    def with_settings(self, settings: Settings | None) -> "Snapshot":
        return replace(self, settings=json.encode(settings) if settings else None)


def take_snapshot(environment: Environment, repository: str, clone: Path | None) -> Snapshot:
    """Take another after each fetch. Raises HistoryError when `clone` is no git repository."""
    empty = Snapshot(repository=repository, web_url=environment.web_url, cache=environment.cache_of(repository))
    if not clone:
        return empty
    clone = clone.absolute()
    return replace(empty, clone=clone, fetched_at=fetched_at(clone), refs=read_refs(Git(clone)))
