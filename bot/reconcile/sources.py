"""Getting a clone that is new enough, and going on without one when it stays out of reach."""

import asyncio
from time import monotonic

import structlog

from bot.github.client import GitHub
from bot.github.errors import RetryLater
from bot.history.clones import MAX_AGE
from bot.store.repositories import Repository
from bot.triage.pipeline import Pipeline
from bot.triage.workspace import Workspace
from rules.history import HistoryError

# Judgements, in seconds.
PATIENCE = 15  # how long issues wait for a clone that fails, which is three more tries
TRY_AGAIN = 5
TRY_AGAIN_LATER = 60  # once they have stopped waiting

log = structlog.get_logger()


class SourceFetcher:
    def __init__(self, workspace: Workspace, github: GitHub, patience: float = PATIENCE) -> None:
        self._workspace = workspace
        self._github = github
        self._patience = patience
        self._failing: dict[int, tuple[float, float]] = {}  # by repository: the first and the latest failure

    async def pipeline(self, repository: Repository, max_age: float = MAX_AGE) -> tuple[Pipeline, bool]:
        """Returns the pipeline, and whether its clone is up to date."""
        first, latest = self._failing.get(repository.id, (None, 0.0))
        if first is None or latest - first < self._patience or monotonic() - latest > TRY_AGAIN_LATER:
            token = await self._github.git_token(repository)
            try:
                pipeline = await asyncio.to_thread(self._workspace.pipeline, repository, token, max_age)
            except HistoryError as error:
                log.warning("source_unavailable", reason=str(error))
                now = monotonic()
                first = first or now
                self._failing[repository.id] = first, now
                if now - first < self._patience:
                    raise RetryLater(TRY_AGAIN, "the provider's source") from None
            else:
                self._failing.pop(repository.id, None)
                return pipeline, True
        return await asyncio.to_thread(self._workspace.pipeline_as_it_is, repository), False
