"""A repository's corrections are deleted with it, so that needs proof."""

from contextlib import closing

import pytest

from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.intake.server.discovery import discover
from bot.store.asynchronous import AsyncDatabase
from bot.store.database import Database
from bot.store.repositories import all_repositories, served_repositories


@pytest.fixture
def remote(github):
    return github.add_repository("acme/cloud")


@pytest.fixture(params=["acme", "acme/cloud"])
async def run(github, remote, request, no_backoff):
    """Discovers, and gives the stored repositories' ids and names and whether each is served."""
    environment = github.environment(repos=(request.param,))

    async def run():
        with closing(Database(environment.database_url)) as database:
            async with GitHub(environment) as client:
                await discover(environment, client, AsyncDatabase(database))
            with database.reading() as connection:
                served = served_repositories(connection, environment)
                return [(each.id, each.name, each in served) for each in all_repositories(connection)]

    assert await run() == [(1, "acme/cloud", True)]
    run.lists_owner = "/" not in request.param
    return run


@pytest.mark.parametrize("redirects", [True, False])
async def test_a_renamed_organisation_stays_served(github, run, redirects):
    github.rename_owner("acme", "apex", redirects)
    assert await run() == await run() == [(1, "apex/cloud", True)]


async def test_a_renamed_organisation_that_installs_again_loses_nothing(github, run):
    github.rename_owner("acme", "apex", redirects=False)
    github.installations["apex"] = 999
    assert [found[:2] for found in await run()] == [(1, "apex/cloud")]


async def test_a_transfer_keeps_the_repository_and_serves_it_only_if_it_was_named(github, remote, run):
    github.installations["other"] = 999
    remote.rename("other/cloud")
    assert await run() == [(1, "other/cloud", not run.lists_owner)]


async def test_a_suspended_installation_loses_nothing_whatever_its_name(github, remote, run):
    github.suspended.add(remote.installation_id)
    github.rename_owner("acme", "apex", redirects=False)
    assert await run() == [(1, "acme/cloud", True)]


async def test_an_outage_proves_nothing(github, remote, run):
    github.add_repository("acme/other")
    remote.uninstall()
    github.faults.add("error", path="/installation/repositories", times=None)
    with pytest.raises(GitHubError):
        await run()
    github.faults.clear()
    remote.install()
    assert (await run())[0] == (1, "acme/cloud", True)


@pytest.mark.parametrize("whole_installation", [True, False])
async def test_an_uninstalled_repository_is_deleted(github, remote, run, whole_installation):
    if not whole_installation:
        github.add_repository("acme/other")
    remote.uninstall()
    assert "acme/cloud" not in [name for _, name, _ in await run()]
