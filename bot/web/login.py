"""Signing in through the App's GitHub login, or with a GitHub token as a Bearer."""

import base64
import hashlib
import hmac
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import aiohttp
import msgspec
from aiohttp import web
from cachetools import TTLCache
from cryptography.fernet import Fernet, InvalidToken
from msgspec import Struct
from yarl import URL

from bot.common.environment import Environment
from bot.github.accounts import Account
from bot.github.api import TIMEOUT, Api
from bot.github.errors import Refused, Unavailable
from bot.store.asynchronous import AsyncDatabase
from bot.store.repositories import Repository, find_repository, is_served
from bot.store.sessions import begin_session, end_session, has_session
from bot.triage.workspace import Workspace
from bot.web.access import Visitor, is_local
from bot.web.rendering import html

SESSION_LIFETIME = 8 * 3600  # seconds, as long as GitHub's user token lasts
ATTEMPT_LIFETIME = 600  # as long as GitHub's code lasts
RECHECK_AFTER = 300  # seconds for which someone who has lost access can still look
CONNECTIONS = 10  # apart from the bot's own, which visitors must not use up
MAX_COOKIE_CONTENT = 2800  # bytes, which encryption grows to just under a browser's 4 KB

_BEARER = re.compile(r"(?:bearer|token) +([!-~]{1,2000})", re.IGNORECASE | re.ASCII)
_OWN_PAGE = re.compile(r"/repos/[!#-\[\]-~]{1,2500}")  # one such address fits in the cookie, with nothing to escape

T = TypeVar("T")


class Session(Struct, frozen=True):
    id: str
    login: str
    token: str


class SignInAttempt(Struct, frozen=True):
    state: str
    verifier: str
    back_to: str
    is_https: bool


class RepositoryAccess(Struct, frozen=True):
    github_id: int = 0  # 0 unless the token can read the repository's issues
    is_private: bool = True


class GitHubLogin:
    """The Authenticator of a server, and the handlers that sign in and out."""

    def __init__(self, workspace: Workspace, client_id: str, client_secret: str) -> None:
        self._environment = workspace.environment
        self._database = AsyncDatabase(workspace.database)
        self._client_id = client_id
        self._users = GitHubUsers(workspace.environment)
        self._session = EncryptedCookie("tftriage_session", Session, client_secret, SESSION_LIFETIME)
        # A list, since each tab of a browser can begin a sign-in of its own.
        self._attempts = EncryptedCookie("tftriage_login", list[SignInAttempt], client_secret, ATTEMPT_LIFETIME)

    async def authenticate(self, request: web.Request) -> Visitor:
        if bearer := _BEARER.fullmatch(request.headers.get("Authorization", "")):
            return _GitHubVisitor(self._environment, self._database, self._users, bearer[1], None)
        if session := self._session.read(request):
            is_signed_in = await self._database.read(has_session, session.id)
            if is_signed_in:
                return _GitHubVisitor(self._environment, self._database, self._users, session.token, session.login)
        raise web.HTTPUnauthorized(text="Sign in, or send a GitHub token as `Authorization: Bearer TOKEN`.")

    async def start(self, request: web.Request) -> web.Response:
        """Names no redirect_uri, so GitHub returns to the App's own callback URL whatever the Host header said."""
        back_to = request.query.get("next", "")
        back_to = back_to if _OWN_PAGE.fullmatch(back_to) else "/"
        attempt = SignInAttempt(secrets.token_urlsafe(), secrets.token_urlsafe(), back_to, _is_https(request))
        challenge = base64.urlsafe_b64encode(hashlib.sha256(attempt.verifier.encode()).digest()).decode().rstrip("=")
        authorize = URL(f"{self._environment.web_url}/login/oauth/authorize").with_query(
            client_id=self._client_id, state=attempt.state, code_challenge=challenge, code_challenge_method="S256"
        )
        attempts = [attempt, *(self._attempts.read(request) or ())]
        while len(msgspec.json.encode(attempts)) > MAX_COOKIE_CONTENT:
            attempts.pop()
        response = _see(str(authorize))
        self._attempts.write(response, attempts, attempt.is_https)
        return response

    async def finish(self, request: web.Request) -> web.Response:
        attempts, state = self._attempts.read(request) or [], request.query.get("state", "")
        attempt = next((each for each in attempts if state.isascii() and hmac.compare_digest(state, each.state)), None)
        if not attempt:
            return _sign_in_again(400, "This sign-in has expired, or began in another browser.", "/")
        if "code" not in request.query:
            return _sign_in_again(403, "The sign-in was cancelled on GitHub.", attempt.back_to)
        try:
            token = await self._users.exchange(request.query["code"], attempt.verifier)
        except Refused as refusal:
            return _sign_in_again(400, f"GitHub refused the sign-in: `{refusal}`.", attempt.back_to)
        login = await self._users.login_of(token)
        await self._end_session(request)  # its cookie is about to be replaced, and then nobody could sign it out
        session = Session(await self._database.write(begin_session, SESSION_LIFETIME), login, token)
        response = _see(attempt.back_to)
        self._session.write(response, session, attempt.is_https)
        self._attempts.write(response, [each for each in attempts if each != attempt], attempt.is_https)
        return response

    async def sign_out(self, request: web.Request) -> web.Response:
        if session := await self._end_session(request):
            await self._users.revoke(session.token)
        response = _see("/")
        response.headers["Clear-Site-Data"] = '"cache", "storage"'  # where the browser keeps a pasted report
        self._session.clear(response)
        return response

    async def close(self, _application: web.Application) -> None:
        await self._users.close()

    async def _end_session(self, request: web.Request) -> Session | None:
        if session := self._session.read(request):
            await self._database.write(end_session, session.id)
        return session


def _see(location: str) -> web.Response:
    return web.Response(status=303, headers={"Location": location})


def _sign_in_again(status: int, problem: str, back_to: str) -> web.Response:
    return html("sign_in.html", status, problem=problem, back_to=back_to)


def _is_https(request: web.Request) -> bool:
    """TLS ends at a proxy, which may pass on neither the scheme nor the host; the page that linked here has both."""
    schemes = (request.headers.get("X-Forwarded-Proto"), request.headers.get("Referer", "").partition(":")[0])
    return "https" in schemes or not is_local(request)


class EncryptedCookie(Generic[T]):
    """Only we can read or make one. Every replica derives the same key."""

    def __init__(self, name: str, kind: type[T], secret: str, lifetime: int) -> None:
        self._name = name
        self._kind = kind
        self._lifetime = lifetime
        # A key for each name, so that one cookie's value cannot stand in for another's.
        self._fernet = Fernet(base64.urlsafe_b64encode(hmac.digest(secret.encode(), name.encode(), "sha256")))

    def read(self, request: web.Request) -> T | None:
        try:
            decrypted = self._fernet.decrypt(request.cookies.get(self._name, ""), self._lifetime)
            return msgspec.json.decode(decrypted, type=self._kind)
        except (InvalidToken, ValueError):
            return None

    def write(self, response: web.StreamResponse, value: T, secure: bool) -> None:
        text = self._fernet.encrypt(msgspec.json.encode(value)).decode()
        response.set_cookie(self._name, text, max_age=self._lifetime, httponly=True, samesite="Lax", secure=secure)

    def clear(self, response: web.StreamResponse) -> None:
        response.del_cookie(self._name)


@dataclass
class _GitHubVisitor:
    environment: Environment
    database: AsyncDatabase
    users: "GitHubUsers"
    token: str
    login: str | None

    async def find(self, name: str) -> Repository | None:
        # GitHub is asked first, so that not even the time taken tells which repositories are stored.
        if not (github_id := (await self.users.access(self.token, name)).github_id):
            return None
        found = await self.database.read(find_repository, name)
        same = found and found.github_id in (github_id, None)  # a name can pass to another repository
        return found if found and same and is_served(self.environment, found) else None

    async def may_read_code(self, name: str) -> bool:
        """A person who can read a private repository's issues can read its code. A token that they made may not."""
        return self.login is not None or not (await self.users.access(self.token, name)).is_private


class GitHubUsers:
    """Asks GitHub, with a visitor's own token, who they are and what they can read. Raises GitHubError."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._access: TTLCache[tuple[bytes, str], RepositoryAccess] = TTLCache(10_000, RECHECK_AFTER)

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

    async def access(self, token: str, name: str) -> RepositoryAccess:
        key = hashlib.sha256(token.encode()).digest(), name.lower()
        if (known := self._access.get(key)) is None:
            known = self._access[key] = await self._ask(self._api(token), name)
        return known

    async def revoke(self, token: str) -> None:
        """If this fails, the token is known only to a session that has ended, and it still expires."""
        client_id, secret = self._environment.client_id or "", self._environment.client_secret or ""
        url = f"{self._environment.api_url}/applications/{client_id}/token"
        headers = {"Authorization": aiohttp.encode_basic_auth(client_id, secret)}
        with suppress(aiohttp.ClientError, TimeoutError):
            await self._session.delete(url, json={"access_token": token}, headers=headers, allow_redirects=False)

    async def close(self) -> None:
        await self._session.close()

    async def _ask(self, api: Api, name: str) -> RepositoryAccess:
        try:
            found = await api.getitem(f"/repos/{name}")
            if found["private"]:  # a fine-grained token can see a repository and not its issues
                await api.getitem(f"/repos/{name}/issues?per_page=1")
        except Refused as refusal:
            if refusal.status == 401:
                raise
            return RepositoryAccess()
        return RepositoryAccess(found["id"], found["private"])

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
