import pytest

from bot.history.builder import HistoryBuilder
from bot.history.repository import GitHistory
from bot.store.database import Database
from bot.triage.pool import AnalystPool
from tests.support.fake_github import FakeGitHub
from tests.support.postgres import Postgres

collect_ignore = ["contract"]  # `make contract` runs these, after installing what they need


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


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    yield server
    server.close()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database of each kind in turn."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'tftriage.sqlite'}"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def database(database_url):
    opened = Database(database_url)
    yield opened
    opened.close()


@pytest.fixture
def github():
    with FakeGitHub() as fake:
        yield fake


@pytest.fixture
def world(github, tmp_path, pool):
    """See tests/support/server.py."""
    from tests.support.server import World  # imports the whole server, which most tests can do without

    return World(github, tmp_path, pool)
