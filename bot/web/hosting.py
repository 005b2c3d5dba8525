"""The two ways to serve the dashboard: in the server behind its login, and on this machine without one."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from aiohttp import web

from bot.common.listening import listening
from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.store.repositories import Repository
from bot.triage.workspace import Workspace
from bot.web.access import LocalVisitor
from bot.web.clones import ProviderClones
from bot.web.login import GitHubLogin
from bot.web.routes import Dashboard, guarded
from rules.history import HistoryError


def mount_dashboard(application: web.Application, workspace: Workspace, github: GitHub) -> None:
    """Adds nothing when no login is configured."""
    environment = workspace.environment
    if not (environment.client_id and environment.client_secret):
        return

    async def fetch(repository: Repository) -> None:
        with suppress(GitHubError, HistoryError):  # the clone then serves as it is
            await asyncio.to_thread(workspace.pipeline, repository, await github.git_token(repository))

    login = GitHubLogin(workspace, environment.client_id, environment.client_secret)
    application.on_cleanup.append(login.close)
    application.add_routes(
        [
            web.get("/login", guarded(login.start)),
            web.get("/login/callback", guarded(login.finish)),
            web.post("/logout", guarded(login.sign_out)),
            *Dashboard(workspace, login, ProviderClones(workspace, fetch=fetch)).routes(),
        ]
    )


@asynccontextmanager
async def local_dashboard(
    workspace: Workspace, port: int = 0, clones: dict[int, Path | None] | None = None
) -> AsyncIterator[str]:
    """Yields its URL. Port 0 is any free one. `clones` replace those in the cache, by repository id."""
    application = web.Application()
    dashboard = Dashboard(workspace, LocalVisitor(workspace.database), ProviderClones(workspace, clones))
    application.add_routes(dashboard.routes())
    async with listening(application, port) as url:
        yield url
