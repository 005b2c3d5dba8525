"""The real server in dry-run, fed signed deliveries as GitHub would send them."""

import hmac
import json
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from uuid import uuid4

import aiohttp

from bot.common.environment import Environment
from bot.demo.example import REPOSITORY, build_provider
from bot.demo.stand_in import StandIn, running_stand_in
from bot.intake.server.server import Server, running_server
from bot.intake.server.workers import Timings
from bot.store.actions import load_entries
from bot.store.repositories import find_repository
from rules.actions.actions import Action
from rules.issue import Issue


class Demo:
    def __init__(self, server: Server, github: StandIn, secret: str) -> None:
        self.workspace = server.workspace
        self._server = server
        self._github = github
        self._secret = secret

    async def open_issue(self, issue: Issue) -> list[Action]:
        """Returns what the bot would have done to it, from the action log."""
        body = json.dumps(self._github.open_issue(issue)).encode()
        headers = {
            "Content-Type": "application/json",
            "X-GitHub-Event": "issues",
            "X-GitHub-Delivery": str(uuid4()),
            "X-Hub-Signature-256": f"sha256={hmac.digest(self._secret.encode(), body, 'sha256').hex()}",
        }
        async with aiohttp.request("POST", f"{self._server.url}/webhook", data=body, headers=headers) as response:
            response.raise_for_status()
        await self._server.until_idle()
        with self.workspace.database.reading() as connection:
            repository = find_repository(connection, REPOSITORY)
            assert repository and issue.number
            return [entry.action for entry in load_entries(connection, repository.id, issue.number)]


@asynccontextmanager
async def running_demo(directory: Path) -> AsyncIterator[Demo]:
    """Everything lives in `directory`; the user's own settings and database are not looked at."""
    build_provider(directory / "git" / REPOSITORY)
    secret = secrets.token_hex()
    async with running_stand_in() as github:
        environment = Environment(
            home=directory,
            database_url=f"sqlite:///{directory / 'demo.sqlite'}",
            api_url=github.url,
            git_url=str(directory / "git"),
            repos=(REPOSITORY,),
            webhook_secret=secret,
            github_token="none",
            dry_run=True,
            port=0,
        )
        async with running_server(environment, timings=Timings(poll=0.1, attempts=1)) as server:
            yield Demo(server, github, secret)
