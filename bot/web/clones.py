"""The providers' source, as far as pages need it. Looking at a page never clones or fetches."""

import threading
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from cachetools import TTLCache, cachedmethod

from bot.history.repository import GitHistory
from bot.store.repositories import Repository
from bot.triage.pipeline import Pipeline
from bot.triage.snapshot import take_snapshot
from bot.triage.workspace import Workspace
from bot.web.evidence import FixInCode, fix_in_code
from rules.fixes.verdict import Link
from rules.history import HistoryError
from rules.releases import Releases
from rules.triage import Triage

RELEASES_MAX_AGE = 60  # seconds

T = TypeVar("T")


class ProviderClones:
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
        return self._read(repository, lambda history: history.releases) or Releases()

    def fix_in_code(self, repository: Repository, triage: Triage, place: Link | None) -> FixInCode | None:
        """None without a clone that has it."""
        if not (triage.fix.commit or place):
            return FixInCode()
        return self._read(repository, lambda history: fix_in_code(history, triage, place))

    def pipeline(self, repository: Repository) -> Pipeline:
        environment, pool = self._workspace.environment, self._workspace.pool
        with suppress(HistoryError):
            if clone := self._clone(repository):
                return Pipeline(pool, take_snapshot(environment, repository.name, clone), repository.pushed_at)
        return self._workspace.pipeline_from(repository, None)

    def _read(self, repository: Repository, read: Callable[[GitHistory], T]) -> T | None:
        if clone := self._clone(repository):
            cache = self._workspace.environment.cache_of(repository.name)
            with suppress(HistoryError), closing(GitHistory(clone, cache)) as history:
                return read(history)
        return None

    def _clone(self, repository: Repository) -> Path | None:
        return self._named.get(repository.id, self._workspace.clone(repository).if_present)
