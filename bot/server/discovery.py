"""Learning from GitHub which repositories are installed, what they are called now, and which are gone."""

import structlog
from sqlalchemy import Connection

from bot.environment import Environment
from bot.github.client import GitHub, Installed
from bot.github.errors import Refused
from bot.logs import describe
from bot.server import work
from bot.server.scope import served_repositories, take_on
from bot.store.asynchronous import AsyncDatabase
from bot.store.jobs import request_jobs
from bot.store.repositories import Repository, all_repositories, delete_repository

log = structlog.get_logger()


async def discover(environment: Environment, github: GitHub, store: AsyncDatabase) -> None:
    known = await store.read(all_repositories)  # first, so that one installed meanwhile cannot look gone
    served_ids = {each.github_id for each in await store.read(served_repositories, environment)}
    installed = await github.installed_repositories() if github.is_app else []
    for each in installed:
        if environment.serves(each.name) or each.github_id in served_ids:
            await store.write(_welcome, each, None)

    for name in (entry for entry in environment.repos if "/" in entry):
        try:
            await store.write(_welcome, await github.find_repository(name), name)  # GitHub follows a rename
        except Refused as refusal:
            log.warning("repository_out_of_reach", repository=name, error=describe(refusal))

    installed_ids = {each.github_id for each in installed}
    for repository in known:
        missing = github.is_app and repository.installation_id and repository.github_id not in installed_ids
        if missing and await _is_gone(github, repository):
            await store.write(delete_repository, repository.id)
            log.info("repository_deleted", repository=repository.name)


async def _is_gone(github: GitHub, repository: Repository) -> bool:
    """Corrections cannot be had again, so a suspended installation or a gap in a paged list must not pass for this."""
    try:
        return (await github.find_repository(repository.name)).github_id != repository.github_id
    except Refused as refusal:
        return refusal.is_gone


def _welcome(connection: Connection, installed: Installed, listed_as: str | None) -> None:
    repository = take_on(connection, installed.name, installed.github_id, installed.installation_id, listed_as)
    if not repository.synced_at:
        request_jobs(connection, [work.sync(repository.id)])
