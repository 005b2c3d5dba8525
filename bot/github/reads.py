"""Reading one repository."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from bot.github import queries
from bot.github.api import Api
from bot.github.errors import NotFound, Refused, Unavailable
from bot.github.nodes import Node, issue_of, nodes_of
from rules.actions.stock import LabelStock
from rules.issue import Issue

PAGE = 100
SMALLEST_PAGE = 5


class Page(Struct, frozen=True):
    issues: list[Issue]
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


class Reads:
    """`name`, `github_id` and `archived` follow what GitHub last said."""

    def __init__(self, api: Api, name: str, github_id: int | None = None) -> None:
        self._api = api
        self._page_size = PAGE
        self.name = name
        self.github_id = github_id
        self.archived = False

    async def issue(self, number: int) -> Issue | None:
        """None when it was deleted or transferred, or is a pull request."""
        repository = await self._query(queries.ISSUE, number=number)
        return await self._whole(repository["issue"], repository["databaseId"]) if repository["issue"] else None

    async def is_gone(self, number: int) -> bool:
        """A second opinion, from REST, before anything is deleted: GraphQL can lag behind a webhook."""
        try:
            found = await self._api.getitem(f"/repos/{self.name}/issues/{number}")
        except Refused as refusal:
            if refusal.is_gone:
                return True
            raise
        return "pull_request" in found or not found["repository_url"].lower().endswith(f"/{self.name.lower()}")

    async def changed_issues(self, since: datetime | None, cursor: str | None) -> Page:
        """The next page of the issues updated at or after a time, or of all of them."""
        while True:
            try:
                repository = await self._query(
                    queries.CHANGED_ISSUES, size=self._page_size, after=cursor, since=since and since.isoformat()
                )
                break
            except Unavailable:  # a page of long threads can pass GitHub's time limit
                if self._page_size <= SMALLEST_PAGE:
                    raise
                self._page_size = max(self._page_size // 4, SMALLEST_PAGE)
        self._page_size = min(self._page_size + SMALLEST_PAGE, PAGE)
        found = repository["issues"]
        issues = [await self._whole(node, repository["databaseId"]) for node in nodes_of(found)]
        cursor, total = found["pageInfo"]["endCursor"], repository["all"]["totalCount"]
        return Page(list(filter(None, issues)), cursor, not _next(found), found["totalCount"], total)

    async def issue_numbers(self) -> set[int]:
        numbers: set[int] = set()
        cursor = None
        while True:
            found = (await self._query(queries.NUMBERS, after=cursor))["issues"]
            numbers.update(node["number"] for node in nodes_of(found))
            if not (cursor := _next(found)):
                return numbers

    async def labels(self) -> LabelStock:
        labels = [label async for label in self._api.getiter(f"/repos/{self.name}/labels?per_page=100")]
        return LabelStock(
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

    async def _whole(self, node: Node, repository_id: int) -> Issue | None:
        page = node["comments"]
        comments = nodes_of(page)
        while cursor := _next(page):
            more = (await self._query(queries.MORE_COMMENTS, number=node["number"], after=cursor))["issue"]
            if not more:
                return None
            page = more["comments"]
            comments += nodes_of(page)
        return issue_of(node, comments, repository_id)

    async def _query(self, query: str, **variables: Any) -> Node:
        """Raises where a missing issue would not mean a deleted one."""
        owner, _, name = self.name.partition("/")
        repository: Node | None = (await self._api.query(query, owner=owner, name=name, **variables))["repository"]
        if not repository:
            raise NotFound(f"{self.name} does not exist, or these credentials cannot read it")
        if self.github_id not in (None, repository["databaseId"]):
            raise NotFound(f"{self.name} is now the name of another repository")
        if not repository["hasIssuesEnabled"]:
            raise Refused(410, f"{self.name} has its issues switched off")
        self.name, self.github_id = repository["nameWithOwner"], repository["databaseId"]
        self.archived = repository["isArchived"]
        return repository


def _next(connection: Node) -> str | None:
    return connection["pageInfo"]["endCursor"] if connection["pageInfo"]["hasNextPage"] else None
