"""What one process shares between all its work: the database, the analysis pool, and each repository's caches."""

import threading
import time
from collections import defaultdict
from pathlib import Path

import structlog

from bot.analysis.pipeline import Pipeline
from bot.analysis.pool import AnalystPool
from bot.analysis.snapshot import Snapshot, take_snapshot
from bot.environment import Environment
from bot.history.clones import MAX_AGE, Clone, OnProgress
from bot.queries import Queries
from bot.store.database import Database
from bot.store.repositories import Repository, save_settings
from bot.tracker import Tracker
from rules.history import HistoryError


class Workspace:
    """Blocking and safe to share between threads."""

    def __init__(self, environment: Environment, pool: AnalystPool | None = None) -> None:
        self.environment = environment
        self.database = Database(environment.database_url)
        self.pool = pool or AnalystPool()
        self._owns_pool = pool is None
        self._trackers: dict[int, Tracker] = {}
        self._queries: dict[int, Queries] = {}
        self._pipelines: dict[int, tuple[Pipeline, float]] = {}  # each with the time at which its fetch began
        self._fetching: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)

    def tracker(self, repository: Repository) -> Tracker:
        if repository.id not in self._trackers:
            self._trackers.setdefault(repository.id, Tracker(self.database, repository.id))
        return self._trackers[repository.id]

    def queries(self, repository: Repository) -> Queries:
        return self._queries.setdefault(repository.id, Queries(self.database))

    def clone(self, repository: Repository) -> Clone:
        return Clone(f"{self.environment.git_url}/{repository.name}", self.environment.home)

    def pipeline(
        self,
        repository: Repository,
        token: str | None = None,
        max_age: float = MAX_AGE,
        on_progress: OnProgress | None = None,
    ) -> Pipeline:
        """On a clone fetched since the last known push and within `max_age`. Raises HistoryError if there is none."""
        needed = _needed(repository, max_age)
        with self._fetching[repository.id]:
            pipeline, fetched_at = self._pipelines.get(repository.id, (None, 0.0))
            clone = self.clone(repository)
            if pipeline and fetched_at >= needed and pipeline.source.clone == clone.path and clone.fetched_at:
                return pipeline
            if clone.fetched_at < needed or not clone.fetched_at:
                clone.update(token, on_progress)
            fetched_at = clone.fetched_at
            try:
                source = take_snapshot(self.environment, repository.name, clone.path)
                if not pipeline or pipeline.source != source:
                    pipeline = self._new_pipeline(repository, source)
            except HistoryError:
                clone.delete()  # it is a cache, and the next attempt clones afresh
                raise
            self._pipelines[repository.id] = pipeline, fetched_at
            return pipeline

    def pipeline_from(self, repository: Repository, clone: Path | None) -> Pipeline:
        """On someone else's clone as it is, or on no source at all."""
        return self._new_pipeline(repository, take_snapshot(self.environment, repository.name, clone))

    def forget(self, repository: Repository) -> None:
        """Drops this replica's caches of a repository that was uninstalled."""
        self._trackers.pop(repository.id, None)
        self._queries.pop(repository.id, None)
        self._pipelines.pop(repository.id, None)
        self.clone(repository).delete()
        for file in self.environment.cache_of(repository.name).glob("*"):
            file.unlink(missing_ok=True)

    def close(self) -> None:
        if self._owns_pool:
            self.pool.close()
        self.database.close()

    def _is_current(self, repository: Repository, source: Snapshot) -> bool:
        """Someone's own clone can be of any age."""
        cached = self.clone(repository)
        return source.clone == cached.path and cached.fetched_at >= _needed(repository, MAX_AGE)

    def _new_pipeline(self, repository: Repository, source: Snapshot) -> Pipeline:
        """A clone that is missing, damaged or behind the server's must not switch on what a repository switched off."""
        is_kept_current = repository.settings and repository.served_since
        if source.clone and (not is_kept_current or self._is_current(repository, source)):
            pipeline = Pipeline(self.pool, source)
            if problem := pipeline.provider.settings_problem:
                structlog.get_logger().warning("settings_broken", repository=repository.name, problem=problem)
            if pipeline.provider.settings_read:
                with self.database.writing() as connection:
                    save_settings(connection, repository.id, pipeline.provider.settings)
                return pipeline
        return Pipeline(self.pool, source.with_settings(repository.settings))


def _needed(repository: Repository, max_age: float) -> float:
    """The time before which a fetch is out of date."""
    return max(repository.pushed_at or 0, time.time() - max_age)
