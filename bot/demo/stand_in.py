"""Just enough of GitHub for a dry run to read from. It has no way to write, and no issues until one is opened."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Any

from aiohttp import web

from bot.common.listening import listening
from bot.demo.example import REPOSITORY
from rules.issue import Issue

_REPOSITORY_ID = 1
_NO_MORE = {"hasNextPage": False, "endCursor": None}


class StandIn:
    def __init__(self) -> None:
        self.url = ""
        self._issues: dict[int | None, dict[str, Any]] = {}

    def open_issue(self, issue: Issue) -> dict[str, Any]:
        """Returns the payload of its `issues` event."""
        now = datetime.now(UTC).isoformat()
        self._issues[issue.number] = {
            **dict.fromkeys(("stateReason", "closedAt", "duplicateOf", "labels", "timelineItems")),
            **dict.fromkeys(("lastEditedAt", "issueType", "milestone", "assignees")),
            "number": issue.number,
            "fullDatabaseId": str(issue.number),
            "title": issue.title,
            "body": issue.body,
            "state": "OPEN",
            "locked": False,
            "createdAt": now,
            "updatedAt": now,
            "author": {"__typename": "User", "login": issue.author},
            "reactions": {"totalCount": 0},
            "comments": {"pageInfo": _NO_MORE, "nodes": []},
            "closedByPullRequestsReferences": None,
        }
        return {
            "action": "opened",
            "issue": {"number": issue.number, "user": {"login": issue.author}},
            "repository": {"id": _REPOSITORY_ID, "full_name": REPOSITORY},
            "sender": {"login": issue.author},
        }

    async def graphql(self, request: web.Request) -> web.Response:
        """One answer that holds the fields of every query."""
        variables = (await request.json()).get("variables") or {}
        nodes = list(self._issues.values())
        listed = {"totalCount": len(nodes), "pageInfo": _NO_MORE, "nodes": nodes, "numbers": nodes}
        repository = {
            "databaseId": _REPOSITORY_ID,
            "nameWithOwner": REPOSITORY,
            "isArchived": False,
            "hasIssuesEnabled": True,
            "issue": self._issues.get(variables.get("number")),
            "issues": listed,
            "all": listed,
        }
        return web.json_response({"data": {"viewer": {"login": "tftriage"}, "repository": repository}})

    async def repository(self, _request: web.Request) -> web.Response:
        return web.json_response({"id": _REPOSITORY_ID, "full_name": REPOSITORY})

    async def labels(self, _request: web.Request) -> web.Response:
        return web.json_response([{"name": name} for name in ("bug", "enhancement", "v/1.x")])


@asynccontextmanager
async def running_stand_in() -> AsyncIterator[StandIn]:
    stand_in, application = StandIn(), web.Application()
    application.router.add_post("/graphql", stand_in.graphql)
    application.router.add_get(f"/repos/{REPOSITORY}", stand_in.repository)
    application.router.add_get(f"/repos/{REPOSITORY}/labels", stand_in.labels)
    async with listening(application) as stand_in.url:
        yield stand_in
