import pytest

from bot.analysis.pool import AnalystPool
from bot.history.builder import HistoryBuilder
from bot.history.repository import GitHistory


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own database or caches."""
    monkeypatch.setenv("TFTRIAGE_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("DATABASE_URL", raising=False)
    return tmp_path / "home"


@pytest.fixture
def builder(tmp_path):
    return HistoryBuilder(tmp_path / "provider")


@pytest.fixture
def open_history(builder, tmp_path):
    """Call it once the builder has made its commits."""
    opened = []

    def open_(clone=None):
        opened.append(GitHistory(clone or builder.directory, tmp_path / "cache"))
        return opened[-1]

    yield open_
    for history in opened:
        history.close()


@pytest.fixture(scope="session")
def pool():
    """Shared, because starting worker processes takes most of a second."""
    shared = AnalystPool()
    yield shared
    shared.close()
