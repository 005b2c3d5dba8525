"""gidgethub, with what it leaves to its users: tokens, timeouts, retries, rate limits and redirects."""

import asyncio
import random
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import aiohttp
import gidgethub.abc
import msgspec
import structlog
from yarl import URL

from bot.github.accounts import Account
from bot.github.errors import AnswerLost, GitHubError, NotFound, Refused, RetryLater, TimedOut, Unavailable

API_VERSION = "2022-11-28"  # the one that every supported Enterprise Server has too
TIMEOUT = 15  # seconds: GitHub gives up after 10, and a write must end well within a worker's lease
LONGEST_SLEEP = 5  # seconds; a longer wait frees the worker instead
ATTEMPTS = 4
FIRST_BACKOFF = 0.25  # seconds, doubled each time

_LIMIT_WORDING = re.compile(r"rate.limit|abuse detection", re.IGNORECASE)
_POINTERS = {"closedByPullRequestsReferences", "duplicateOf", "duplicate", "canonical", "issueType"}

log = structlog.get_logger()


class ApiResponse(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class GraphQLError(msgspec.Struct):
    message: str = ""
    type: str | None = None
    path: list[str | int] | None = None
    extensions: dict[str, Any] = {}

    @property
    def is_harmless(self) -> bool:
        """Null is the right answer: it does not exist, or the issue only points to it and we may not read it."""
        path = self.path or []
        is_deleted_label = path[-1:] == ["label"]
        is_out_of_reach = self.type == "FORBIDDEN" and not _POINTERS.isdisjoint(path)
        return self.type == "NOT_FOUND" or is_deleted_label or is_out_of_reach


class _GraphQLBody(msgspec.Struct):
    data: Any = None
    errors: list[GraphQLError] | None = None


class _Detail(msgspec.Struct):
    type: str | None = None
    code: str = ""
    message: str = ""


class _ErrorBody(msgspec.Struct):
    """Of a REST or GraphQL answer."""

    message: str = ""
    errors: list[_Detail | str] | str = ""

    @property
    def details(self) -> list[_Detail]:
        return [each for each in self.errors if isinstance(each, _Detail)]

    @property
    def tells_of_limit(self) -> bool:
        """A secondary limit has no type of its own, only its wording."""
        texts = (self.message, *(f"{each.type} {each.message}" for each in self.details))
        return any(_LIMIT_WORDING.search(text) for text in texts)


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
        """All of its answer, or an error."""
        data, errors = await self.query_in_part(query, variables)
        if errors:
            raise error_of(errors[0])
        return data

    async def query_in_part(
        self, query: str, variables: Mapping[str, Any], retry_timeouts: bool = True
    ) -> tuple[Any, list[GraphQLError]]:
        """The data, and the errors that left holes in it. gidgethub's `graphql` would drop the data."""
        body = msgspec.json.encode({"query": query, "variables": variables})
        headers = {"user-agent": self.requester, "content-type": "application/json"}
        answer = await self._request("POST", self._graphql_url, headers, body, retry_timeouts)
        try:
            result = msgspec.json.decode(answer.body, type=_GraphQLBody)
        except msgspec.DecodeError:
            raise Unavailable(f"{self._graphql_url} did not answer as GitHub's GraphQL API does") from None
        errors = [each for each in result.errors or () if not each.is_harmless]
        if result.data is None:
            raise error_of(errors[0]) if errors else TimedOut("GitHub answered a query with no data")
        return result.data, errors

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def _request(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes = b"", retry_timeouts: bool = True
    ) -> ApiResponse:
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
                kind = Unavailable if isinstance(error, aiohttp.ClientConnectorError) else TimedOut
                failure = kind(f"{target.host} cannot be reached ({type(error).__name__})")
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
                kind = TimedOut if answer.status in (500, 502, 504) else Unavailable
                failure = kind(f"GitHub answered {answer.status} to {request}")
            if isinstance(failure, TimedOut) and not retry_timeouts:
                break
            if attempt + 1 < ATTEMPTS:
                await self.sleep(FIRST_BACKOFF * 2**attempt * random.uniform(0.5, 1))
        raise failure

    async def _send(
        self, method: str, url: URL, headers: Mapping[str, str], body: bytes, token: str | None
    ) -> ApiResponse:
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
            return ApiResponse(response.status, response.headers, await response.read())

    async def _wait_for_limits(self, resource: str) -> None:
        while (wait := self._account.wait(resource, self._backlog)) > 0:
            if wait > LONGEST_SLEEP:
                raise RetryLater(wait)
            await self.sleep(wait)

    async def _is_limited(self, resource: str, answer: ApiResponse) -> bool:
        if answer.status == 403:
            spent = answer.headers.get("x-ratelimit-remaining") == "0"
            limited = spent or "retry-after" in answer.headers or _error_body(answer).tells_of_limit
        elif answer.status == 200 and resource == "graphql":
            limited = "retry-after" in answer.headers or _error_body(answer).tells_of_limit
        else:
            limited = answer.status == 429
        pause = self._account.observe(resource, answer.headers, limited)
        if limited:
            log.warning("rate_limited", resource=resource, secondary=bool(pause))
        if pause and self._on_pause:
            await self._on_pause(pause)
        return limited

    def _redirected(self, url: URL, answer: ApiResponse) -> URL:
        target = url.join(URL(answer.headers.get("location", ""), encoded=True))
        if not self._may_redirect(target):
            raise Refused(410, f"{url.path} has moved to another repository")
        return target


def error_of(error: GraphQLError) -> GitHubError:
    if error.type in ("FORBIDDEN", "INSUFFICIENT_SCOPES"):
        return Refused(403, f"GitHub refused a query: {error.message}")
    if error.extensions.get("code") == "undefinedField":
        return Refused(400, f"{error.message}. tftriage needs GitHub Enterprise Server 3.18 or later")
    return TimedOut(f"GitHub could not answer a query: {error.message}")


def _error_body(answer: ApiResponse) -> _ErrorBody:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(answer.body, type=_ErrorBody)
    return _ErrorBody()


def _refusal(request: str, answer: ApiResponse) -> Refused:
    body = _error_body(answer)
    message = f"GitHub answered {answer.status} to {request}" + (f": {body.message}" if body.message else "")
    codes = tuple(each.code for each in body.details)
    return NotFound(message) if answer.status == 404 else Refused(answer.status, message, codes)
