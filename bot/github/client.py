"""GitHub as an App, with a plain token, or anonymously. Its methods raise only what `bot.github.errors` defines."""

import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection
from datetime import datetime
from functools import cached_property, partial
from itertools import count
from typing import Any, Self

import aiohttp
from gidgethub.apps import get_jwt
from jwt import PyJWTError
from msgspec import Struct
from yarl import URL

from bot.common.environment import Environment
from bot.github import queries
from bot.github.accounts import RESERVE, Account
from bot.github.api import Api
from bot.github.errors import NotFound, Refused, Unavailable
from bot.github.issue_json import parse_issue
from bot.github.pacing import Pacer
from bot.github.reads import PAGE, Reads
from bot.github.writes import Writes
from bot.store.database import Database
from bot.store.repositories import Repository
from rules.issue import Issue

CONNECTIONS = 20  # of the 100 at once that GitHub allows all replicas together
JWT_LIFETIME = 540  # seconds; gidgethub dates its ten minutes from a minute ago
REDELIVERY_WINDOW = 3 * 86400  # as far back as GitHub redelivers
MAX_DELIVERY_ATTEMPTS = 5  # one that we keep refusing is not asked for again


class Installed(Struct, frozen=True):
    """The arguments of `ensure_repository`."""

    name: str
    github_id: int
    installation_id: int | None


class AppInstallation(Struct, frozen=True):
    id: int
    owner: str  # in lower case
    suspended: bool


class FailedDelivery(Struct, frozen=True):
    id: int
    guid: str


class GitHub:
    def __init__(self, environment: Environment, database: Database | None = None, reserve: float = RESERVE) -> None:
        """Writing needs the database. `reserve` is the share of each hour's budget that backlog work leaves."""
        self._reserve = reserve
        self._environment = environment
        self._database = database
        self.is_app = bool(environment.app_id and environment.private_key)
        self._own = (
            Account("app", mint=self._sign)
            if self.is_app
            else Account("token", environment.github_token, reserve=reserve)
        )
        self._installations: dict[str, Account] = {}  # by owner, in lower case
        self._login: str | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._session.close()

    @property
    def has_credentials(self) -> bool:
        return self.is_app or bool(self._environment.github_token)

    async def login(self) -> str:
        """The name that our comments and labels appear under."""
        if not self._login:
            if self.is_app:
                self._login = f"{(await self.api().getitem('/app'))['slug']}[bot]"
            else:  # unlike REST's /user, this also answers a workflow's token
                self._login = str((await self.api().query(queries.VIEWER))["viewer"]["login"])
        return self._login

    def api(self, repository: str | None = None) -> Api:
        """For requests that have no method here: as the repository's installation, or as the App or token itself."""
        return self._api(self._account(repository) if repository else self._own)

    def reads(self, repository: Repository, backlog: bool = False, page_size: int = PAGE) -> Reads:
        account = self._account(repository.name, repository.installation_id)
        return Reads(self._api(account, backlog=backlog), repository.name, repository.github_id, page_size)

    def writes(self, repository: Repository, before: Callable[[], Awaitable[object]], backlog: bool = False) -> Writes:
        """`before` runs after any wait, as the last thing before each request."""
        assert self._database
        account = self._account(repository.name, repository.installation_id)
        pacer = Pacer(self._database, account.name) if self._environment.pace_writes else None

        async def before_write() -> None:
            if pacer:
                await pacer.take_turn(repository.id, backlog)
            await before()

        def is_renamed(url: URL) -> bool:  # and not an issue that was transferred to another repository
            return f"/repositories/{repository.github_id}/" in url.path

        on_pause = pacer.pause if pacer else None
        api = self._api(account, backlog=backlog, before_write=before_write, on_pause=on_pause, may_redirect=is_renamed)
        return Writes(api, repository.name)

    async def git_token(self, repository: Repository) -> str | None:
        return await self._account(repository.name, repository.installation_id).token()

    async def read_issue(self, repository: str, number: int) -> Issue:
        """One issue of any repository. GraphQL needs credentials, and an App has none where it is not installed."""
        account = self._account(repository)
        try:
            token = await account.token()
        except NotFound:
            account, token = Account("anonymous"), None
        api, url = self._api(account), f"/repos/{repository}/issues/{number}"
        if token and (issue := await Reads(api, repository).issue(number)):
            return issue
        found = await api.getitem(url)  # follows a transfer, and tells a deleted issue from a pull request
        if "pull_request" in found:
            raise NotFound(f"{repository}#{number} is a pull request")
        comments = [each async for each in api.getiter(f"{url}/comments?per_page=100")] if found["comments"] else []
        return parse_issue(found | {"comments": comments})

    async def find_repository(self, name: str) -> Installed:
        """Follows a rename. NotFound means deleted or uninstalled; a suspended installation raises Refused."""
        installation_id = await self._installation_id(name) if self.is_app else None
        found = await self._api(self._account(name, installation_id)).getitem(f"/repos/{name}")
        return Installed(found["full_name"], found["id"], installation_id)

    async def installations(self) -> list[AppInstallation]:
        """Anyone can install a public App, so these can be strangers'."""
        return [
            AppInstallation(each["id"], (each["account"] or {}).get("login", "").lower(), bool(each["suspended_at"]))
            async for each in self.api().getiter("/app/installations?per_page=100")
        ]

    async def repositories_of(self, installation_id: int) -> list[Installed]:
        """All of them, or an error: NotFound for an installation that was deleted, Refused for a suspended one."""
        api = self._api(Account("listing", mint=partial(self._mint, None, installation_id)))
        found: dict[int, Installed] = {}
        for page in count(1):
            answer = await api.getitem(f"/installation/repositories?per_page=100&page={page}")
            found |= {it["id"]: Installed(it["full_name"], it["id"], installation_id) for it in answer["repositories"]}
            if len(found) >= answer["total_count"] or not answer["repositories"]:
                break
        if len(found) != answer["total_count"]:
            raise Unavailable("an installation's repositories changed while they were being listed")
        return list(found.values())

    async def installed_repositories(self, also: Collection[int | None] = ()) -> list[Installed]:
        """Those of the owners in TFTRIAGE_REPOS, and of the installations whose ids are in `also`."""
        owners = {name.partition("/")[0] for name in self._environment.repos}
        ours = [it for it in await self.installations() if (it.owner in owners or it.id in also) and not it.suspended]
        return [each for installation in ours for each in await self.repositories_of(installation.id)]

    async def failed_deliveries(self, since: float = 0) -> list[FailedDelivery]:
        """The App's deliveries that no attempt got through, oldest first."""
        since = max(since, time.time() - REDELIVERY_WINDOW)
        attempts = defaultdict(list)
        # The list's own filter leaves out attempts that got no answer, and hides the later ones that succeeded.
        async for attempt in self.api().getiter("/app/hook/deliveries?per_page=100"):
            if datetime.fromisoformat(attempt["delivered_at"]).timestamp() < since:
                break
            attempts[attempt["guid"]].append(attempt)
        return [
            FailedDelivery(each[0]["id"], guid)
            for guid, each in reversed(attempts.items())
            if len(each) < MAX_DELIVERY_ATTEMPTS and all(attempt["status"] != "OK" for attempt in each)
        ]

    async def redeliver(self, delivery_id: int) -> None:
        await self.api().post(f"/app/hook/deliveries/{delivery_id}/attempts", data=b"")

    def rate_limit_left(self) -> dict[str, int]:
        """By resource, for the account that has the least."""
        left: dict[str, int] = {}
        for account in self._installations.values() if self.is_app else (self._own,):
            for resource, budget in account.budgets.items():
                remaining = budget.remaining if budget.reset_datetime.timestamp() > time.time() else budget.limit
                left[resource] = min(remaining, left.get(resource, remaining))
        return left

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        """Made on first use, when there is an event loop."""
        connector = aiohttp.TCPConnector(limit=CONNECTIONS)
        return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())

    def _api(self, account: Account, **options: Any) -> Api:
        return Api(self._session, self._environment.api_url, account, **options)

    def _account(self, repository: str, installation_id: int | None = None) -> Account:
        if not self.is_app:
            return self._own
        owner = repository.partition("/")[0].lower()  # an owner has one installation
        account = self._installations.setdefault(owner, Account(owner, reserve=self._reserve))
        account.mint = partial(self._mint, repository, installation_id)
        return account

    async def _sign(self) -> tuple[str, float]:
        try:
            signed = get_jwt(app_id=self._environment.app_id or "", private_key=self._environment.private_key or "")
        except (PyJWTError, ValueError, TypeError):
            raise Refused(401, "TFTRIAGE_PRIVATE_KEY is not the App's private key in PEM form") from None
        return signed, time.time() + JWT_LIFETIME

    async def _mint(self, repository: str | None, installation_id: int | None) -> tuple[str, float]:
        url = f"/app/installations/{installation_id or await self._installation_id(repository or '')}/access_tokens"
        try:
            minted = await self.api().post(url, data=b"")
        except NotFound:
            if installation_id and repository:  # installing again gives a new id
                return await self._mint(repository, None)
            raise
        return minted["token"], datetime.fromisoformat(minted["expires_at"]).timestamp()

    async def _installation_id(self, repository: str) -> int:
        try:
            return int((await self.api().getitem(f"/repos/{repository}/installation"))["id"])
        except NotFound:
            raise NotFound(f"the App is not installed on {repository}") from None
