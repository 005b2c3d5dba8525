from contextlib import closing

import pytest

from bot.github.client import GitHub
from bot.store.database import Database
from bot.store.repositories import ensure_repository


@pytest.fixture
def remote(github):
    return github.add_repository("acme/cloud", labels=["bug"])


@pytest.fixture
def store(github, remote):
    with closing(Database(github.environment().database_url)) as opened:
        yield opened


@pytest.fixture
def repository(store, remote):
    with store.writing() as connection:
        return ensure_repository(connection, remote.name, remote.id, remote.installation_id)


@pytest.fixture
async def client(github, store, no_backoff):
    async with GitHub(github.environment(), store) as opened:
        yield opened
