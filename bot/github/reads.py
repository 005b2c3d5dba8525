"""Reading one repository."""

from collections.abc import Awaitable, Sequence
from datetime import datetime
from itertools import zip_longest
from typing import Any

from msgspec import Struct

from bot.common.batches import batches
from bot.github import queries
from bot.github.api import Api, GraphQLError, error_of
from bot.github.errors import NotFound, Refused, TimedOut, UnreadableIssue
from bot.github.nodes import Node, issue_of, nodes_of
from rules.issue import Issue
from rules.label import RepositoryLabels

PAGE = 100
GROW_AFTER = 10  # pages in a row that came in time; a judgement, doubled whenever growing leads to a timeout


class IssueBatch(Struct, frozen=True):
    issues: list[Issue]
    unreadable: dict[int, str]  # by number, what went wrong


class IssuePage(IssueBatch, frozen=True):
    cursor: str | None  # None on an empty page
    is_last: bool
    matching: int  # issues on all pages
    total: int  # issues in the repository


class Role(Struct, frozen=True):
    name: str  # read, triage, write, maintain, admin, a custom role's name, or none
    permission: str  # what it rounds down to: none, read, write or admin
    extends_triage: bool = False  # tells a custom role that is based on triage from one that is based on read

    @property
    def can_triage(self) -> bool:
        return self.name == "triage" or self.extends_triage or self.permission in ("write", "admin")


class _PageSize:
    """A page of long threads can pass GitHub's time limit, and each timeout costs points."""

    def __init__(self, first: int = PAGE) -> None:
        self.value = first
        self._grow_after = GROW_AFTER
        self._in_time = 0
        self._has_just_grown = False

    def shrink(self) -> None:
        if self._has_just_grown:
            self._grow_after *= 2
        self.value, self._in_time, self._has_just_grown = self.value // 2, 0, False

    def came_in_time(self) -> None:
        self._in_time += 1
        self._has_just_grown = self._in_time >= self._grow_after and self.value < PAGE
        if self._has_just_grown:
            self.value, self._in_time = min(self.value * 2, PAGE), 0


class Reads:
    """`name`, `github_id` and `archived` follow what GitHub last said."""

    def __init__(self, api: Api, name: str, github_id: int | None = None, page_size: int = PAGE) -> None:
        self._api = api
        self._page_size = _PageSize(page_size)
        self.name = name
        self.github_id = github_id
        self.archived = False

    async def issue(self, number: int) -> Issue | None:
        """None when it was deleted or transferred, or is a pull request."""
        repository, errors = await self._query(queries.ISSUE, number=number)
        return await self._issue_of(repository["issue"], errors)

    async def issues(self, numbers: Sequence[int]) -> IssueBatch:
        """Leaves out those that are gone."""
        found = IssueBatch([], {})
        for batch in batches(numbers, queries.BATCH):
            wanted = {f"n{index}": batch[min(index, len(batch) - 1)] for index in range(queries.BATCH)}
            try:
                repository, errors = await self._query(queries.SOME_ISSUES, retry_timeouts=False, **wanted)
            except TimedOut:
                for number in batch:
                    await _collect(found, number, self.issue(number))
                continue
            for alias, number in zip(wanted, batch, strict=False):
                await _collect(found, number, self._issue_of(repository[alias], _errors_at(errors, alias)))
        return found

    async def is_gone(self, number: int) -> bool:
        """A second opinion, from REST, before anything is deleted: GraphQL can lag behind a webhook."""
        try:
            found = await self._api.getitem(f"/repos/{self.name}/issues/{number}")
        except Refused as refusal:
            if refusal.is_gone:
                return True
            raise
        return "pull_request" in found or not found["repository_url"].lower().endswith(f"/{self.name.lower()}")

    async def changed_issues(self, since: datetime | None, cursor: str | None) -> IssuePage:
        """The next page of the issues updated at or after a time, or of all of them."""
        place: dict[str, Any] = {"after": cursor, "since": since and since.isoformat()}
        while size := self._page_size.value:
            try:
                repository, errors = await self._query(queries.CHANGED_ISSUES, retry_timeouts=False, size=size, **place)
            except TimedOut:
                self._page_size.shrink()
            else:
                self._page_size.came_in_time()
                break
        else:  # even one issue is too much, so step over it; if GitHub itself is down, this fails too
            self._page_size = _PageSize()
            repository, errors = await self._query(queries.CHANGED_NUMBERS, size=1, **place)
        found, total = repository["issues"], repository["all"]["totalCount"]
        page = IssuePage([], {}, found["pageInfo"]["endCursor"], not _next(found), found["totalCount"], total)
        for index, (node, known) in enumerate(zip_longest(found.get("nodes") or (), found.get("numbers") or ())):
            its_errors = _errors_at(errors, "issues", "nodes", index)
            if node or (known and its_errors):
                await _collect(page, (node or known)["number"], self._issue_of(node, its_errors))
            elif known:
                page.unreadable[known["number"]] = "GitHub lists it, but does not give it in time or at all"
        return page

    async def issue_numbers(self) -> set[int]:
        numbers: set[int] = set()
        cursor = None
        while True:
            found = (await self._query(queries.NUMBERS, after=cursor))[0]["issues"]
            numbers.update(node["number"] for node in nodes_of(found))
            if not (cursor := _next(found)):
                return numbers

    async def labels(self) -> RepositoryLabels:
        labels = [label async for label in self._api.getiter(f"/repos/{self.name}/labels?per_page=100")]
        return RepositoryLabels(
            existing=tuple(label["name"] for label in labels if not label.get("archived_at")),
            archived=tuple(label["name"] for label in labels if label.get("archived_at")),
        )

    async def role(self, login: str) -> Role:
        """Raises GitHubError when it could not be told."""
        try:
            url = f"/repos/{self.name}/collaborators/{{login}}/permission"
            found = await self._api.getitem(url, {"login": login})
        except NotFound:
            return Role("none", "none")
        name, base = found["role_name"] or "none", (found["user"] or {}).get("permissions") or {}
        return Role(name, found["permission"], extends_triage=base.get("triage", False))

    async def comment_body(self, comment_id: int) -> str | None:
        found = await self._if_there(f"/repos/{self.name}/issues/comments/{comment_id}")
        return found["body"] if found else None

    async def is_merged(self, number: int) -> bool | None:
        """None when it is no pull request of this repository that these credentials can read."""
        found = await self._if_there(f"/repos/{self.name}/issues/{number}", absent=(403, 404, 410))
        return bool(found["pull_request"].get("merged_at")) if found and "pull_request" in found else None

    async def _if_there(self, url: str, absent: tuple[int, ...] = (404, 410)) -> Node | None:
        try:
            found: Node = await self._api.getitem(url)
        except Refused as refusal:
            if refusal.status in absent:
                return None
            raise
        return found

    async def _issue_of(self, node: Node | None, errors: list[GraphQLError]) -> Issue | None:
        """With the rest of its comments. Never in part: our own comment could be the piece that is missing."""
        comments: list[Node] = []
        more = node
        while more and not errors:
            comments += nodes_of(more["comments"])
            if not (cursor := _next(more["comments"])):
                break
            assert node
            repository, errors = await self._query(queries.MORE_COMMENTS, number=node["number"], after=cursor)
            more = repository["issue"]
        if errors:
            raise UnreadableIssue(f"GitHub could not give all of the issue: {errors[0].message}")
        try:
            return issue_of(node, comments, self.github_id or 0) if node and more else None
        except (TypeError, ValueError, AttributeError):
            raise UnreadableIssue("GitHub gave the issue without a field that it needs") from None

    async def _query(
        self, query: str, retry_timeouts: bool = True, **variables: Any
    ) -> tuple[Node, list[GraphQLError]]:
        """The repository, and the errors inside single issues. Raises where a missing issue is not a deleted one."""
        owner, _, name = self.name.partition("/")
        data, errors = await self._api.query_in_part(query, {"owner": owner, "name": name, **variables}, retry_timeouts)
        repository: Node | None = data["repository"]
        if general := [each for each in errors if not repository or not _is_in_one_issue(each)]:
            raise error_of(general[0])
        if not repository:
            raise NotFound(f"{self.name} does not exist, or these credentials cannot read it")
        if self.github_id not in (None, repository["databaseId"]):
            raise NotFound(f"{self.name} is now the name of another repository")
        if not repository["hasIssuesEnabled"]:
            raise Refused(410, f"{self.name} has its issues switched off")
        self.name, self.github_id = repository["nameWithOwner"], repository["databaseId"]
        self.archived = repository["isArchived"]
        return repository, errors


async def _collect(batch: IssueBatch, number: int, reading: Awaitable[Issue | None]) -> None:
    try:
        if issue := await reading:
            batch.issues.append(issue)
    except (UnreadableIssue, TimedOut) as error:
        batch.unreadable[number] = str(error)


def _is_in_one_issue(error: GraphQLError) -> bool:
    match error.path:
        case [_, "issues", _, int(), *_]:
            return True
        case [_, str(field), *_]:
            return field == "issue" or field.removeprefix("n").isdecimal()
    return False


def _errors_at(errors: list[GraphQLError], *path: str | int) -> list[GraphQLError]:
    """`path` starts inside the repository."""
    return [each for each in errors if (each.path or [])[1 : len(path) + 1] == list(path)]


def _next(connection: Node | None) -> str | None:
    return connection["pageInfo"]["endCursor"] if connection and connection["pageInfo"]["hasNextPage"] else None
