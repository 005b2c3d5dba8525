from functools import partial

import pytest

from tests.support.reconciling import example_bot


@pytest.fixture
def start_bot(github, pool, tmp_path):
    return partial(example_bot, github, pool, tmp_path)


@pytest.fixture
async def bot(start_bot):
    """Its first sync is done."""
    async with start_bot() as started:
        await started.sync()
        yield started


@pytest.fixture
def no_backoff(monkeypatch):
    monkeypatch.setattr("bot.github.api.FIRST_BACKOFF", 0)
    monkeypatch.setattr("bot.reconcile.reconciler.LOST_ANSWER_WAITS", (0, 0))
