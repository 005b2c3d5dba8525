"""The providers' source, as far as pages need it. Looking at a page never clones or fetches."""

import threading
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from pathlib import Path

from cachetools import TTLCache, cachedmethod

from bot.analysis.pipeline import Pipeline
from bot.analysis.snapshot import take_snapshot
from bot.history.repository import GitHistory
from bot.store.repositories import Repository
from bot.workspace import Workspace
from rules.history import HistoryError
from rules.releases import Releases

RELEASES_MAX_AGE = 60  # seconds


class Sources:
    def __init__(
        self,
        workspace: Workspace,
        named: dict[int, Path | None] | None = None,
        fetch: Callable[[Repository], Awaitable[None]] | None = None,
    ) -> None:
        """`named` replaces the cache's clone, by repository id. `fetch` updates that clone before a paste is read."""
        self._workspace = workspace
        self._named = named or {}
        self.fetch = fetch
        self._releases: TTLCache[int, Releases] = TTLCache(256, RELEASES_MAX_AGE)
        self._lock = threading.Lock()

    @cachedmethod(lambda self: self._releases, key=lambda _, repository: repository.id, lock=lambda self: self._lock)
    def releases(self, repository: Repository) -> Releases:
        """Empty without a clone."""
        if clone := self._clone(repository):
            cache = self._workspace.environment.cache_of(repository.name)
            with suppress(HistoryError), closing(GitHistory(clone, cache)) as history:
                return history.releases
        return Releases()

    def pipeline(self, repository: Repository) -> Pipeline:
        environment, pool = self._workspace.environment, self._workspace.pool
        with suppress(HistoryError):
            if clone := self._clone(repository):
                return Pipeline(pool, take_snapshot(environment, repository.name, clone))
        return self._workspace.pipeline_from(repository, None)

    def _clone(self, repository: Repository) -> Path | None:
        cached = self._workspace.clone(repository)
        return self._named.get(repository.id, cached.path if cached.fetched_at else None)
