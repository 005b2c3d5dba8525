import re

import pytest
from yarl import URL

from bot.demo.example import REPOSITORY
from bot.store.repositories import ensure_repository
from bot.web.login import SESSION_LIFETIME
from bot.web.routes import PAGES
from tests.support.dashboard import HOME, client, page, sign_in
from tests.support.server import FIXED_CRASH

PATHS = [
    *(
        HOME + rest
        for rest in (
            "",
            "/",
            "/issues",
            "/issues/1",
            "/lists/fixed",
            "/panics",
            "/errors",
            "/backtest",
            "/activity",
            "/paste",
        )
    ),
    *(f"/api{HOME}{rest}" for rest in ("/issues", "/issues/1")),
]


@pytest.fixture
async def visitor(world, serve):
    """Of a private repository with one issue, which only `maintainer` can read."""
    world.repository.private = True
    world.repository.add_old_issue("A secret title")
    async with serve() as server, client(server.url) as session:
        yield session


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.mark.parametrize("unset", ["client_id", "client_secret"])
async def test_nothing_is_served_without_a_login(serve, github, unset):
    async with serve(**{unset: None}) as server, client(server.url, headers=bearer(github.token)) as session:
        for path in ("/", "/login", "/api/repos", "/static/dashboard.css", *PATHS):
            await page(session, path, 404)
        await page(session, "/healthz")


async def test_every_page_needs_a_sign_in_and_opens_after_it(visitor, github):
    assert len(PATHS) == len(PAGES)
    for path in ("/", "/api/repos", f"{HOME}/issues?format=csv", "/repos/no/such", *PATHS):
        assert "secret" not in await page(visitor, path, 401)
    assert REPOSITORY not in await page(visitor, "/", 401)
    assert (await visitor.post(f"{HOME}/paste", data={"body": "x"})).status == 401

    landed = await sign_in(visitor, github, "maintainer", f"{HOME}/issues?q=is:open")
    assert (landed.url.path, landed.url.query["q"]) == (f"{HOME}/issues", "is:open")
    assert "A secret title" in await landed.text()
    for path in PATHS:
        await page(visitor, path)


async def test_a_stranger_cannot_tell_a_hidden_repository_from_none(visitor, github):
    await sign_in(visitor, github, "stranger")

    for path in PATHS:
        assert await page(visitor, path, 404) == await page(visitor, path.replace(REPOSITORY, "no/such"), 404)
    assert (await visitor.post(f"{HOME}/paste", data={"body": "x"})).status == 404
    assert REPOSITORY not in await page(visitor, "/")
    assert await (await visitor.get("/api/repos")).json() == {"repositories": []}


async def test_a_bearer_token_sees_what_it_can_read(visitor, login, github):
    path, maintainer = f"/api{HOME}/issues", bearer(login.token_of("maintainer"))
    assert "A secret title" in await page(visitor, path, headers=maintainer)
    assert await (await visitor.get("/api/repos", headers=maintainer)).json() == {"repositories": [REPOSITORY]}
    await page(visitor, path, 404, headers=bearer(login.token_of("stranger")))
    await page(visitor, path, 401, headers=bearer("made-up"))
    await page(visitor, path, 401, headers=bearer(""))

    github.faults.add("error", "GET", "/issues$", status=403)  # as for a token that may read only metadata
    await page(visitor, path, 404, headers=bearer(login.token_of("maintainer")))


async def test_a_private_repositorys_code_is_shown_to_people_and_not_to_tokens(visitor, world, login, github):
    path, code = f"{HOME}/issues/{world.open(FIXED_CRASH).number}", "server.BootDisk.SizeGB"
    await world.settle()
    assert code not in await page(visitor, path, headers=bearer(login.token_of("maintainer")))
    await sign_in(visitor, github, "maintainer")
    assert code in await page(visitor, path)


async def test_access_is_remembered_for_a_while(visitor, github):
    await sign_in(visitor, github, "maintainer")
    github.requests.clear()
    await page(visitor, HOME)
    assert [call for call in github.requests if call.caller.login == "maintainer"] == []


async def test_lost_access_is_noticed(world, serve, github, monkeypatch):
    monkeypatch.setattr("bot.web.login.RECHECK_AFTER", 0)
    world.repository.private = True
    async with serve() as server, client(server.url) as session:
        assert (await sign_in(session, github, "maintainer")).status == 200
        del world.repository.roles["maintainer"]
        await page(session, HOME, 404)
        github.advance(SESSION_LIFETIME)
        assert "Sign in with GitHub" in await page(session, HOME, 401)


async def test_nothing_is_shown_while_github_cannot_confirm_access(visitor, login, github, no_backoff):
    headers = bearer(login.token_of("maintainer"))
    github.faults.add("error", "GET", "^/repos/", times=None)
    assert "secret" not in await page(visitor, f"{HOME}/issues", 503, headers=headers)
    github.faults.clear()
    await page(visitor, f"{HOME}/issues", headers=headers)


async def test_a_namesake_or_unserved_repository_opens_nothing(visitor, world, login, github):
    world.repository.rename("example/renamed")  # of which the server has not heard
    github.add_repository(REPOSITORY, installed=False)
    github.add_repository("other/public", installed=False)
    with world.server.workspace.database.writing() as connection:
        ensure_repository(connection, "other/public")

    for path in (HOME, "/repos/other/public"):
        await page(visitor, path, 404, headers=bearer(login.token_of("stranger")))


async def test_a_login_leads_only_to_our_own_pages(visitor, github):
    for elsewhere in ("https://evil.test/", "//evil.test", "/\\evil.test", "/repos/a\r\nX: y", "javascript:x", ""):
        visitor.cookie_jar.update_cookies({"user_session": "maintainer"}, URL(github.web_url))
        location = URL("/login").with_query(next=elsewhere)
        for _ in ("start", "authorize", "callback"):
            location = (await visitor.get(location, allow_redirects=False)).headers["Location"]
        assert location == "/"


async def test_a_callback_needs_the_state_and_verifier_of_the_same_browser(visitor, world, github):
    async with client(world.server.url) as other:
        other.cookie_jar.update_cookies({"user_session": "maintainer"}, URL(github.web_url))
        authorize = (await other.get("/login", allow_redirects=False)).headers["Location"]
        callback = URL((await other.get(authorize, allow_redirects=False)).headers["Location"])

    assert "another browser" in await page(visitor, callback, 400)
    own = URL((await visitor.get("/login", allow_redirects=False)).headers["Location"]).query["state"]
    assert "another browser" in await page(visitor, callback, 400)
    assert "another browser" in await page(visitor, callback.update_query(state="é"), 400)
    assert "bad_verification_code" in await page(visitor, callback.update_query(state=own), 400)
    await page(visitor, HOME, 401)


async def test_a_cancelled_sign_in_says_so_and_remembers_the_page(visitor, github):
    cancelled = await page(visitor, "/login", 403, params={"next": f"{HOME}/issues/1"})
    assert "cancelled" in cancelled
    visitor.cookie_jar.update_cookies({"user_session": "maintainer"}, URL(github.web_url))
    landed = await visitor.get(re.search(r'href="(/login[^"]*)"', cancelled)[1])
    assert (landed.status, landed.url.path) == (200, f"{HOME}/issues/1")


async def test_sign_ins_begun_in_two_tabs_both_finish(visitor, github):
    visitor.cookie_jar.update_cookies({"user_session": "maintainer"}, URL(github.web_url))
    abandoned, wanted = [f"{HOME}/issues?q={'x' * 2000}"] * 3, [f"{HOME}/activity", f"{HOME}/issues/1"]
    begun = [await visitor.get("/login", params={"next": path}, allow_redirects=False) for path in abandoned + wanted]
    assert max(len(each.headers["Set-Cookie"]) for each in begun) < 4096
    for path, response in zip(wanted, begun[3:], strict=True):
        landed = await visitor.get(response.headers["Location"])
        assert (landed.status, landed.url.path) == (200, path)


async def test_an_unknown_address_is_a_page(visitor, github):
    for method, path in (("GET", "/nothing"), ("GET", "/login/x/y"), ("POST", HOME)):
        response = await visitor.request(method, path)
        assert (response.status, response.content_type) == (404, "text/html")
    await sign_in(visitor, github, "stranger")
    for path in ("/nothing", HOME):
        assert re.search("stranger.*Sign out", await page(visitor, path, 404))


async def test_the_cookie_is_sealed_and_works_on_another_replica(visitor, serve, github, monkeypatch):
    landed = await sign_in(visitor, github, "maintainer")
    cookie = landed.history[-1].cookies["tftriage_session"]
    assert (cookie["httponly"], cookie["samesite"]) == (True, "Lax")

    def holding(value):
        return {"Cookie": f"tftriage_session={value}"}

    async with serve() as replica, client(replica.url) as session:
        await page(session, HOME, headers=holding(cookie.value))
        for forged in (cookie.value[:40] + cookie.value[40:].swapcase(), "é", ""):
            await page(session, HOME, 401, headers=holding(forged))
    async with serve(client_secret="rotated") as replica, client(replica.url) as session:
        await page(session, HOME, 401, headers=holding(cookie.value))
    monkeypatch.setattr("bot.web.login.SESSION_LIFETIME", -1)
    async with serve() as replica, client(replica.url) as session:
        await page(session, HOME, 401, headers=holding(cookie.value))


async def test_cookies_are_secure_except_on_plain_localhost(visitor):
    for headers, secure in (({}, False), ({"Host": "triage.test"}, True), ({"X-Forwarded-Proto": "https"}, True)):
        response = await visitor.get("/login", headers=headers, allow_redirects=False)
        assert bool(response.cookies["tftriage_login"]["secure"]) == secure


async def test_signing_out_revokes_the_token(visitor, github):
    await sign_in(visitor, github, "maintainer")
    assert (await visitor.post("/logout", headers={"Sec-Fetch-Site": "cross-site"})).status == 403
    await page(visitor, HOME)

    assert (await visitor.post("/logout")).status == 401
    assert "maintainer" not in [caller.login for caller in github.tokens.values()]


async def test_signing_out_ends_the_session_on_every_replica_though_github_fails(world, serve, github, database_url):
    world.repository.private = True
    async with (
        serve(database_url=database_url) as replica,
        serve(database_url=database_url) as server,
        client(server.url) as session,
        client(server.url) as colleague,
        client(replica.url) as other,
    ):
        landed = await sign_in(session, github, "maintainer")
        await sign_in(colleague, github, "maintainer")
        copy = {"Cookie": f"tftriage_session={landed.history[-1].cookies['tftriage_session'].value}"}
        await page(other, HOME, headers=copy)

        github.faults.add("error", "DELETE", "/token$", times=None)
        await session.post("/logout")
        assert [caller.login for caller in github.tokens.values()].count("maintainer") == 2
        for path in (HOME, f"/api{HOME}/issues", f"{server.url}{HOME}"):
            await page(other, path, 401, headers=copy)
        await page(colleague, HOME)
