"""Signing in through the App's GitHub login, or with a GitHub token as a Bearer."""

import base64
import hashlib
import re
import secrets
from dataclasses import dataclass

from aiohttp import web
from msgspec import Struct
from yarl import URL

from bot.github.errors import Refused
from bot.server.scope import is_served
from bot.store.asynchronous import AsyncDatabase
from bot.store.repositories import Repository, find_repository
from bot.web.access.cookies import SealedCookie
from bot.web.access.github import GitHubUsers
from bot.workspace import Workspace

SESSION_LIFETIME = 8 * 3600  # seconds, as long as GitHub's user token lasts
ATTEMPT_LIFETIME = 600  # as long as GitHub's code lasts

_BEARER = re.compile(r"(?:bearer|token) +([!-~]{1,2000})", re.IGNORECASE | re.ASCII)
_OWN_PAGE = re.compile(r"/repos/[!-~]{1,2500}")  # longer, and the cookie would pass a browser's 4 KB


class Session(Struct, frozen=True):
    login: str
    token: str


class Attempt(Struct, frozen=True):
    state: str
    verifier: str
    back_to: str


@dataclass
class _Visitor:
    workspace: Workspace
    users: GitHubUsers
    token: str
    login: str | None

    async def find(self, name: str) -> Repository | None:
        # GitHub is asked first, so that not even the time taken tells which repositories are stored.
        if not (github_id := await self.users.readable_id(self.token, name)):
            return None
        found = await AsyncDatabase(self.workspace.database).read(find_repository, name)
        same = found and found.github_id in (github_id, None)  # a name can pass to another repository
        return found if found and same and is_served(self.workspace.environment, found) else None


class LoginDoor:
    def __init__(self, workspace: Workspace, client_id: str, client_secret: str) -> None:
        self._workspace = workspace
        self._client_id = client_id
        self._users = GitHubUsers(workspace.environment)
        self._session = SealedCookie("tftriage_session", Session, client_secret, SESSION_LIFETIME)
        self._attempt = SealedCookie("tftriage_login", Attempt, client_secret, ATTEMPT_LIFETIME)

    def admit(self, request: web.Request) -> _Visitor:
        if bearer := _BEARER.fullmatch(request.headers.get("Authorization", "")):
            return _Visitor(self._workspace, self._users, bearer[1], None)
        if session := self._session.read(request):
            return _Visitor(self._workspace, self._users, session.token, session.login)
        raise web.HTTPUnauthorized(text="Sign in, or send a GitHub token as `Authorization: Bearer TOKEN`.")

    async def start(self, request: web.Request) -> web.Response:
        """Names no redirect_uri, so GitHub returns to the App's own callback URL whatever the Host header said."""
        back_to = request.query.get("next", "")
        attempt = Attempt(
            secrets.token_urlsafe(), secrets.token_urlsafe(), back_to if _OWN_PAGE.fullmatch(back_to) else "/"
        )
        challenge = base64.urlsafe_b64encode(hashlib.sha256(attempt.verifier.encode()).digest()).decode().rstrip("=")
        authorize = URL(f"{self._workspace.environment.web_url}/login/oauth/authorize").with_query(
            client_id=self._client_id, state=attempt.state, code_challenge=challenge, code_challenge_method="S256"
        )
        response = _see(str(authorize))
        self._attempt.write(request, response, attempt)
        return response

    async def finish(self, request: web.Request) -> web.Response:
        attempt, state = self._attempt.read(request), request.query.get("state", "")
        if not attempt or not state.isascii() or not secrets.compare_digest(state, attempt.state):
            raise web.HTTPBadRequest(text="This sign-in has expired, or began in another browser. Please start again.")
        if "code" not in request.query:
            raise web.HTTPForbidden(text="The sign-in was cancelled on GitHub.")
        try:
            token = await self._users.exchange(request.query["code"], attempt.verifier)
        except Refused as refusal:
            raise web.HTTPBadRequest(text=f"GitHub refused the sign-in: `{refusal}`.") from None
        response = _see(attempt.back_to)
        self._session.write(request, response, Session(await self._users.login_of(token), token))
        self._attempt.clear(response)
        return response

    async def sign_out(self, request: web.Request) -> web.Response:
        if session := self._session.read(request):
            await self._users.revoke(session.token)
        response = _see("/")
        self._session.clear(response)
        return response

    async def close(self, _application: web.Application) -> None:
        await self._users.close()


def _see(location: str) -> web.Response:
    return web.Response(status=303, headers={"Location": location})
