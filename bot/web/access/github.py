"""Asking GitHub, with a visitor's own token, who they are and what they can read."""

import hashlib
from contextlib import suppress
from functools import cached_property

import aiohttp
from cachetools import TTLCache

from bot.environment import Environment
from bot.github.accounts import Account
from bot.github.api import TIMEOUT, Api
from bot.github.errors import Refused, Unavailable

RECHECK_AFTER = 300  # seconds for which someone who has lost access can still look
CONNECTIONS = 10  # apart from the bot's own, which visitors must not use up


class GitHubUsers:
    """Its methods raise what `bot.github.errors` defines."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._readable: TTLCache[tuple[bytes, str], int] = TTLCache(10_000, RECHECK_AFTER)

    async def exchange(self, code: str, verifier: str) -> str:
        """The token that a login's code stands for."""
        form = {
            "client_id": self._environment.client_id,
            "client_secret": self._environment.client_secret,
            "code": code,
            "code_verifier": verifier,
        }
        url, headers = f"{self._environment.web_url}/login/oauth/access_token", {"Accept": "application/json"}
        try:
            async with self._session.post(url, data=form, headers=headers, allow_redirects=False) as response:
                answer = await response.json()
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise Unavailable(f"GitHub's login cannot be reached ({type(error).__name__})") from None
        if "access_token" not in answer:  # the status is 200 all the same
            raise Refused(400, str(answer.get("error", "no token")))
        return str(answer["access_token"])

    async def login_of(self, token: str) -> str:
        return str((await self._api(token).getitem("/user"))["login"])

    async def readable_id(self, token: str, name: str) -> int:
        """GitHub's id of the repository of that name, or 0 unless the token can read its issues."""
        key = hashlib.sha256(token.encode()).digest(), name.lower()
        if (known := self._readable.get(key)) is None:
            known = self._readable[key] = await self._ask(self._api(token), name)
        return known

    async def revoke(self, token: str) -> None:
        """So that a copy of the cookie stops working too. If this fails, the token still expires."""
        client_id, secret = self._environment.client_id or "", self._environment.client_secret or ""
        url = f"{self._environment.api_url}/applications/{client_id}/token"
        headers = {"Authorization": aiohttp.encode_basic_auth(client_id, secret)}
        with suppress(aiohttp.ClientError, TimeoutError):
            await self._session.delete(url, json={"access_token": token}, headers=headers, allow_redirects=False)

    async def close(self) -> None:
        await self._session.close()

    async def _ask(self, api: Api, name: str) -> int:
        try:
            found = await api.getitem(f"/repos/{name}")
            if found["private"]:  # a fine-grained token can see a repository and not its issues
                await api.getitem(f"/repos/{name}/issues?per_page=1")
        except Refused as refusal:
            if refusal.status == 401:
                raise
            return 0
        return int(found["id"])

    def _api(self, token: str) -> Api:
        return Api(self._session, self._environment.api_url, Account("visitor", token))

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        """Made on first use, when there is an event loop."""
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=CONNECTIONS),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(TIMEOUT),
        )
