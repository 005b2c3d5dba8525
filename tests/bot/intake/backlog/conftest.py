from unittest.mock import Mock

import pytest


@pytest.fixture
def shared_pool(pool, monkeypatch):
    """Commands use the session's worker processes, and leave them running."""
    monkeypatch.setattr("bot.triage.workspace.AnalystPool", lambda: Mock(wraps=pool, close=Mock()))
