"""Learning from GitHub which repositories are installed, what they are called now, and which are gone."""

import structlog
from sqlalchemy import Connection

from bot.common.environment import Environment
from bot.common.logs import describe
from bot.github.client import GitHub, Installed
from bot.github.errors import NotFound, Refused
from bot.store import job_kinds
from bot.store.asynchronous import AsyncDatabase
from bot.store.jobs import request_jobs
from bot.store.repositories import Repository, all_repositories, delete_repository, served_repositories, take_on

log = structlog.get_logger()


async def discover(environment: Environment, github: GitHub, store: AsyncDatabase) -> None:
    known = await store.read(all_repositories)  # first, so that one installed meanwhile cannot look gone
    served = await store.read(served_repositories, environment)
    served_ids = {each.github_id for each in served}
    installations = {each.installation_id for each in known}  # an id outlasts the renaming of its account
    installed = await github.installed_repositories(installations) if github.is_app else []
    for each in installed:
        if environment.serves(each.name) or each.github_id in served_ids:
            await store.write(_welcome, each, None)

    installed_ids = {each.github_id for each in installed}
    found_by_id = {each.listed_as for each in served if each.github_id in installed_ids}
    for name in (entry for entry in environment.repos if "/" in entry and entry not in found_by_id):
        try:
            await store.write(_welcome, await github.find_repository(name), name)  # GitHub follows a rename
        except Refused as refusal:
            log.warning("repository_out_of_reach", repository=name, error=describe(refusal))

    for repository in known:
        if github.is_app and repository.installation_id and repository.github_id not in installed_ids:
            await _delete_if_removed(github, store, repository)


async def _delete_if_removed(github: GitHub, store: AsyncDatabase, repository: Repository) -> None:
    """Only when GitHub shows, by ids, that no installation has it. A name that answers 404 may only have changed."""
    others = [each.id for each in await github.installations() if not each.suspended]
    for installation_id in dict.fromkeys([repository.installation_id or 0, *others]):
        try:
            listed = await github.repositories_of(installation_id)
        except NotFound:
            continue
        except Refused:  # suspended, which hides its repositories and removes none
            return
        if moved := next((each for each in listed if each.github_id == repository.github_id), None):
            await store.write(_welcome, moved, None)
            return
    try:
        if (await github.find_repository(repository.name)).github_id == repository.github_id:
            return
    except Refused as refusal:
        if not refusal.is_gone:  # it may have been transferred to an installation that is suspended
            return
    await store.write(delete_repository, repository.id)
    log.info("repository_deleted", repository=repository.name)


def _welcome(connection: Connection, installed: Installed, listed_as: str | None) -> None:
    repository = take_on(connection, installed.name, installed.github_id, installed.installation_id, listed_as)
    if not repository.synced_at:
        request_jobs(connection, [job_kinds.sync(repository.id)])
