"""Gathering what a command is decided from."""

import asyncio
from contextlib import closing
from datetime import UTC, datetime
from functools import partial

from bot.github.reads import Reads
from bot.history.repository import GitHistory
from bot.store.asynchronous import AsyncDatabase
from bot.store.commands import Record
from bot.store.corrections import load_corrections
from bot.store.repositories import Repository
from bot.triage.pipeline import Pipeline
from bot.triage.workspace import Workspace
from rules.commands.arguments import number_in
from rules.commands.command import Context, Target
from rules.commands.duplicates import MAX_CHAIN
from rules.commands.lines import commands_in
from rules.commands.table import COMMANDS
from rules.comment.links import RepositoryPages
from rules.issue import Corrections, Issue


class Lookups:
    """It remembers roles, so keep one only briefly. Each method raises GitHubError when GitHub could not tell."""

    def __init__(self, workspace: Workspace, reads: Reads, repository: Repository, pipeline: Pipeline) -> None:
        self._workspace = workspace
        self._database = AsyncDatabase(workspace.database)
        self._reads = reads
        self._repository = repository
        self._pipeline = pipeline
        self._triagers: dict[str, bool] = {}

    async def is_triager(self, login: str) -> bool:
        if login not in self._triagers:
            self._triagers[login] = (await self._reads.role(login)).can_triage
        return self._triagers[login]

    async def still_stands(self, record: Record, issue: Issue) -> bool:
        """Whether its comment still holds it. Only REST may say no, as GraphQL can lag behind a webhook."""

        async def is_in(body: str) -> bool:
            return any(line.key == record.line.key for line in await asyncio.to_thread(commands_in, body))

        seen = next((comment.body for comment in issue.comments if comment.id == record.comment_id), "")
        return await is_in(seen) or await is_in(await self._reads.comment_body(record.comment_id) or "")

    async def context(self, record: Record, issue: Issue, is_triager: bool) -> Context:
        workspace, repository, line = self._workspace, self._repository, record.line
        pages = RepositoryPages(workspace.environment.web_url, repository.name)
        number = number_in(line.argument, pages) if COMMANDS[line.name].looks_up else None
        return Context(
            issue=issue,
            corrections=await self._corrections(issue.number or 0),
            provider=self._pipeline.provider,
            conventions=repository.conventions,
            pages=pages,
            is_triager=is_triager,
            written_at=datetime.fromtimestamp(record.written_at, UTC),
            triage=partial(workspace.stored_issues(repository).triage, self._pipeline, issue),
            answer=partial(workspace.queries(repository).answer, repository),
            targets=await self._targets(number, issue) if number else (),
        )

    async def _targets(self, number: int, issue: Issue) -> tuple[Target, ...]:
        """Asked of GitHub, since the store can be behind, and closing an issue in favour of a closed one is a loss."""
        chain: list[Target] = []
        following: int | None = number
        while following and len(chain) <= MAX_CHAIN and (found := await self._reads.issue(following)):
            corrections = await self._corrections(following)
            chain.append(Target(number=following, kind="issue", id=found.id or 0, corrections=corrections))
            mark = corrections.duplicate_of or found.duplicate_of
            following = None if following == issue.number or mark in corrections.not_duplicates else mark
        return tuple(chain) or (await self._pull(number),)

    async def _pull(self, number: int) -> Target:
        """History is asked first: the App has no permission to read a private repository's pull requests."""
        merged = await asyncio.to_thread(self._is_in_history, number) or await self._reads.is_merged(number)
        if merged is None:
            return Target(number=number, kind="nothing")
        return Target(number=number, kind="merged pull request" if merged else "unmerged pull request")

    def _is_in_history(self, pull: int) -> bool:
        snapshot = self._pipeline.snapshot
        if not snapshot.clone:
            return False
        with closing(GitHistory(snapshot.clone, snapshot.cache)) as history:
            return history.change_of_pr(pull) is not None

    async def _corrections(self, number: int) -> Corrections:
        return (await self._database.read(load_corrections, self._repository.id, [number]))[number]
