"""gidgethub, with what it leaves to its users: tokens, timeouts, retries, rate limits and redirects."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import aiohttp
import gidgethub.abc
import msgspec
import structlog
from gidgethub import GraphQLException, QueryError
from yarl import URL

from bot.github.accounts import Account
from bot.github.errors import AnswerLost, GitHubError, NotFound, Refused, RetryLater, Unavailable

API_VERSION = "2022-11-28"  # the one that every supported Enterprise Server has too
TIMEOUT = 15  # seconds: GitHub gives up after 10, and a write must end well within a worker's lease
LONGEST_SLEEP = 5  # seconds; a longer wait frees the worker instead
ATTEMPTS = 4
FIRST_BACKOFF = 0.25  # seconds, doubled each time

log = structlog.get_logger()


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class _Error(msgspec.Struct):
    type: str = ""
    code: str = ""


class _Complaint(msgspec.Struct):
    message: str = ""
    errors: list[_Error | str] | str = ""


class Api(gidgethub.abc.GitHubAPI):
    """Cheap to make: all that lasts is in the session and the account."""

    def __init__(
        self,
        session: aiohttp.ClientSession,
        base_url: str,
        account: Account,
        *,
        backlog: bool = False,
        before_write: Callable[[], Awaitable[object]] | None = None,
        on_pause: Callable[[float], Awaitable[None]] | None = None,
        may_redirect: Callable[[URL], bool] = lambda _: True,
    ) -> None:
        """`before_write` runs before each attempt at a write; `on_pause` hears of secondary limits."""
        super().__init__("tftriage", cache=account.cache, base_url=base_url)
        self._session = session
        self._account = account
        self._backlog = backlog
        self._before_write = before_write
        self._on_pause = on_pause
        self._may_redirect = may_redirect
        self._graphql_url = f"{base_url.removesuffix('/v3')}/graphql"

    async def query(self, query: str, **variables: Any) -> Any:
        """What does not exist is null; so is what an issue points to and we may not read, such as a pull request."""
        try:
            return await self.graphql(query, endpoint=self._graphql_url, **variables)
        except QueryError as error:
            errors = [each for each in error.response["errors"] if not _only_leaves_null(each)]
            if not errors:
                return error.response["data"]
            if errors[0].get("type") in ("FORBIDDEN", "INSUFFICIENT_SCOPES"):
                raise Refused(403, f"GitHub refused a query: {error}") from None
            raise Unavailable(f"GitHub could not answer a query: {error}") from None
        except (GraphQLException, ValueError):
            raise Unavailable(f"{self._graphql_url} did not answer as GitHub's GraphQL API does") from None

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def _request(self, method: str, url: str, headers: Mapping[str, str], body: bytes = b"") -> Answer:
        resource = "graphql" if url == self._graphql_url else "core"
        target = URL(url, encoded=True)
        request = f"{method} {target.path}"
        is_write = method != "GET" and resource == "core" and self._before_write is not None
        renewed = False
        for attempt in range(ATTEMPTS):
            await self._wait_for_limits(resource)
            token = await self._account.token()
            if is_write and self._before_write:
                await self._before_write()
            failure: GitHubError
            try:
                answer = await self._send(method, target, headers, body, token)
            except (aiohttp.ClientError, TimeoutError) as error:
                if is_write and not isinstance(error, aiohttp.ClientConnectorError):
                    raise AnswerLost(f"{request} got no answer ({type(error).__name__})") from None
                failure = Unavailable(f"{target.host} cannot be reached ({type(error).__name__})")
            else:
                if await self._is_limited(resource, answer):
                    failure = RetryLater(max(self._account.wait(resource, self._backlog), 1))
                    continue
                if answer.status == 200 and method == "GET" and "json" not in answer.headers.get("content-type", ""):
                    raise Unavailable(f"{self.base_url} is not GitHub's API; check TFTRIAGE_GITHUB_API_URL")
                if answer.status < 300 or answer.status == 304:
                    return answer
                if answer.status < 400:
                    target = self._redirected(target, answer)
                    failure = Unavailable(f"{request} is redirected again and again")
                    continue
                if answer.status < 500:
                    failure = _refusal(request, answer)
                    if answer.status != 401 or renewed or not (renewed := self._account.reject(token)):
                        raise failure
                    continue
                if is_write:
                    raise AnswerLost(f"GitHub answered {answer.status} to {request}")
                failure = Unavailable(f"GitHub answered {answer.status} to {request}")
            if attempt + 1 < ATTEMPTS:
                await self.sleep(FIRST_BACKOFF * 2**attempt * random.uniform(0.5, 1))
        raise failure

    async def _send(self, method: str, url: URL, headers: Mapping[str, str], body: bytes, token: str | None) -> Answer:
        if url.origin() != URL(self.base_url).origin():  # a Link or Location header must not lead the token away
            raise Refused(400, f"GitHub pointed to another host, {url.host}")
        headers = {**headers, "accept": "application/vnd.github+json", "x-github-api-version": API_VERSION}
        if token:
            headers["authorization"] = f"Bearer {token}"
        timeout = aiohttp.ClientTimeout(TIMEOUT)
        # aiohttp would follow a redirected POST with a GET, which looks like success and writes nothing.
        async with self._session.request(
            method, url, headers=headers, data=body or None, timeout=timeout, allow_redirects=False
        ) as response:
            return Answer(response.status, response.headers, await response.read())

    async def _wait_for_limits(self, resource: str) -> None:
        while (wait := self._account.wait(resource, self._backlog)) > 0:
            if wait > LONGEST_SLEEP:
                raise RetryLater(wait)
            await self.sleep(wait)

    async def _is_limited(self, resource: str, answer: Answer) -> bool:
        if answer.status == 403:
            spent = answer.headers.get("x-ratelimit-remaining") == "0"
            limited = spent or "retry-after" in answer.headers or "rate limit" in _complaint(answer).message.lower()
        elif answer.status == 200 and resource == "graphql":
            errors = _complaint(answer).errors
            limited = any(isinstance(each, _Error) and each.type.startswith("RATE_LIMIT") for each in errors)
        else:
            limited = answer.status == 429
        pause = self._account.observe(resource, answer.headers, limited)
        if limited:
            log.warning("rate_limited", resource=resource, secondary=bool(pause))
        if pause and self._on_pause:
            await self._on_pause(pause)
        return limited

    def _redirected(self, url: URL, answer: Answer) -> URL:
        target = url.join(URL(answer.headers.get("location", ""), encoded=True))
        if not self._may_redirect(target):
            raise Refused(410, f"{url.path} has moved to another repository")
        return target


def _only_leaves_null(error: dict[str, Any]) -> bool:
    is_pointer = not {"closedByPullRequestsReferences", "duplicateOf", "duplicate", "canonical"}.isdisjoint(
        error.get("path") or ()
    )
    return error.get("type") == "NOT_FOUND" or (error.get("type") == "FORBIDDEN" and is_pointer)


def _complaint(answer: Answer) -> _Complaint:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(answer.body, type=_Complaint)
    return _Complaint()


def _refusal(request: str, answer: Answer) -> Refused:
    complaint = _complaint(answer)
    codes = tuple(each.code for each in complaint.errors if isinstance(each, _Error))
    message = f"GitHub answered {answer.status} to {request}"
    message += f": {complaint.message}" if complaint.message else ""
    return NotFound(message) if answer.status == 404 else Refused(answer.status, message, codes)
