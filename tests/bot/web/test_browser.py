"""The main paths in Chromium."""

import asyncio
import re

import pytest
from click.testing import CliRunner
from playwright.async_api import expect
from yarl import URL

from bot.cli import backtest
from bot.store.repositories import update_repository
from bot.web.hosting import local_dashboard
from bot.web.pages.paste import MAX_TEXT
from rules.fixes.verdict import Fix
from rules.reading.report import Crash, Frame, Report
from tests.support.dashboard import HOME, HOSTILE, change, plant
from tests.support.proxy import https_proxy
from tests.support.server import FIXED_CRASH, SAME_CRASH

PAGES = (
    "",
    "/issues",
    "/issues/5",
    "/lists/duplicates",
    "/panics",
    "/issues/1",
    "/lists/new-on-release",
    "/activity",
    "/backtest",
    "/paste",
    "/issues?q=group:label",
)
FIXED = "This crash is fixed in v1.2.0."
FORWARDING = "proxy_set_header Host $http_host; proxy_set_header X-Forwarded-Proto $scheme;"

expect.set_options(timeout=30_000)  # a paste may have to start the analysis processes


@pytest.fixture
async def tab(browser):
    """Fails the test on a dialog, a script's error, or anything that the Content-Security-Policy had to block."""
    page, trouble = await browser.new_page(ignore_https_errors=True), []
    page.on("dialog", lambda dialog: trouble.append(dialog.message) or dialog.dismiss())
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and trouble.append(message.text))
    yield page
    assert trouble == []


async def be_on_github(context, github, login="maintainer"):
    await context.add_cookies([{"name": "user_session", "value": login, "url": github.web_url}])


async def paste(tab, text):
    await tab.get_by_label("Report", exact=True).fill(text)
    await tab.get_by_role("button", name="Triage it").click()


@pytest.mark.parametrize("directives", [FORWARDING, ""], ids=["forwarding headers", "as nginx comes"])
async def test_a_visitor_signs_in_pastes_and_signs_out_over_https(tab, server, github, login, tmp_path, directives):
    async with https_proxy(server.url, tmp_path / "proxy", directives) as url:
        login.callback_url = f"{url}/login/callback"
        await tab.goto(f"{url}{HOME}/issues/1")
        await expect(tab.get_by_role("heading")).to_have_text("Sign in to see the triage")
        assert FIXED_CRASH.title not in await tab.content()

        await be_on_github(tab.context, github)
        await tab.get_by_role("link", name="Sign in with GitHub").click()
        await expect(tab.get_by_role("heading", level=1)).to_contain_text(FIXED_CRASH.title)
        assert tab.url == f"{url}{HOME}/issues/1"
        cookies = await tab.context.cookies(url)
        assert {(each["secure"], each["httpOnly"]) for each in cookies} == {(True, True)}

        await tab.get_by_role("link", name="Paste a report").click()
        await paste(tab, f"</textarea>{HOSTILE}\n{SAME_CRASH.body}")
        await expect(tab.get_by_text(FIXED).first).to_be_visible()

        await tab.get_by_role("button", name="Sign out").click()
        await expect(tab.get_by_role("link", name="Sign in with GitHub")).to_be_visible()
        assert await tab.evaluate("sessionStorage.length") == 0
        await tab.context.add_cookies(cookies)
        assert (await tab.goto(f"{url}{HOME}")).status == 401


@pytest.mark.parametrize("script", [True, False], ids=["script", "no script"])
async def test_a_paste_outlasts_a_lapsed_sign_in_and_the_back_button(browser, server, github, script):
    context = await browser.new_context(java_script_enabled=script)
    tab, text = await context.new_page(), f"</textarea>{HOSTILE}\n{SAME_CRASH.body}"
    await be_on_github(context, github)
    await tab.goto(f"{server.url}/login?next={HOME}/paste")
    await context.clear_cookies(name="tftriage_session")
    await paste(tab, text)
    if script:
        await tab.get_by_role("link", name="Sign in again").click()
    else:
        async with context.expect_page() as opened:
            await tab.get_by_role("link", name="Sign in again").click()
        await expect((await opened.value).get_by_role("button", name="Sign out")).to_be_visible()
        await tab.get_by_role("button", name="Triage it").click()
    await expect(tab.get_by_text(FIXED).first).to_be_visible()

    await tab.locator(f"#result a[href='{HOME}/issues/1']").first.click()
    await expect(tab.get_by_role("heading", level=1)).to_contain_text(FIXED_CRASH.title)
    await tab.go_back()
    await expect(tab.get_by_label("Report", exact=True)).to_have_value(text)
    await expect(tab.get_by_text(FIXED).first).to_be_visible()


async def test_a_paste_is_counted_and_kept_when_too_long(tab, local_url):
    await tab.goto(f"{local_url}{HOME}/paste")
    report = tab.get_by_label("Report", exact=True)
    await report.fill("🙂 ok")
    await expect(tab.locator(".length")).to_contain_text("4 of at most 1,000,000 characters")
    await report.evaluate("(box, length) => { box.hidden = true; box.value = 'x'.repeat(length) }", MAX_TEXT + 1)
    await tab.get_by_role("button", name="Triage it").click()
    await expect(tab.get_by_role("alert")).to_contain_text("at most 1,000,000 characters")
    assert await report.evaluate("box => box.value.length") == MAX_TEXT + 1


async def test_a_verdict_can_be_checked_from_its_page(tab, local_url):
    await tab.goto(f"{local_url}{HOME}/issues/1")
    marked = await tab.locator(".report mark").evaluate_all("marks => marks.map(it => [it.title, it.textContent])")
    assert ["the line that panics", "server_resource.go:20"] in marked
    assert {text.lstrip("v") for meaning, text in marked if meaning == "the provider's version"} == {"1.0.0"}

    crashing, added = tab.locator(".code .named"), tab.locator(".code .added").first
    await expect(crashing.locator("th")).to_have_text("20")
    await expect(added).to_contain_text("!= nil")
    left, right = await crashing.bounding_box(), await added.bounding_box()
    assert left["x"] + left["width"] < right["x"]
    await expect(tab.locator(".evidence .meta").first).to_contain_text(re.compile(r"#57 \w+"))


async def test_panic_sites_sort_and_chart_a_report_without_a_version(tab, world, local_url):
    for _ in range(2):
        world.repository.open_issue("It crashes", FIXED_CRASH.body.replace("1.0.0", "")).close()
    world.repository.issues[1].close()
    await world.settle()
    await tab.goto(f"{local_url}{HOME}/panics")
    first = tab.locator(".site").first
    await expect(first.locator(".function")).to_contain_text("network.")
    await tab.get_by_role("link", name="all reports", exact=True).click()
    await expect(first.locator(".function")).to_contain_text("compute.")
    await expect(first.locator(".chart li")).to_have_text(["11.0.0", "11.1.0", "2unknown"])


def crash_in(service):
    file = f"internal/services/{service}/migration/table.go"
    frame = Frame(function="migration.TableV0ToV1.UpgradeFunc", file=file, line=9, owner="provider")
    return Report(crash=Crash(message="boom", kind="other", origin="provider", frames=(frame,), where="the body"))


async def test_two_services_functions_of_one_name_are_two_sites(tab, world, local_url):
    plant(world, [("closed", crash_in("storage"), Fix())] * 3 + [("open", crash_in("cosmos"), Fix())])
    function = "migration.TableV0ToV1.UpgradeFunc"
    await tab.goto(f"{local_url}{HOME}/panics")
    sites = tab.get_by_role("link", name=function)
    await expect(sites).to_have_text([f"cosmos/{function}", f"storage/{function}"])
    await sites.last.click()
    await expect(tab.get_by_role("heading", level=1)).to_have_text("3 issues")
    await tab.goto(f"{local_url}{HOME}/issues?q=panic:{function}")
    await expect(tab.get_by_role("heading", level=1)).to_have_text("4 issues")


async def test_each_group_of_a_saved_query_leads_to_its_issues(tab, world, local_url):
    change(world, update_repository, settings={"queries": {"counts": "is:open group:fixed-in"}})
    await tab.goto(local_url + HOME)
    for group, count in (("1.2.0", 2), ("none", 3)):
        await tab.get_by_role("link", name="counts").click()
        await tab.get_by_role("link", name=group, exact=True).click()
        await expect(tab.locator("li.issue")).to_have_count(count)


async def test_activity_counts_no_undo_and_links_no_deleted_issue(tab, world, local_url):
    world.repository.issues[1].comment("/not-fixed\n/fixed auto")
    await world.settle()
    await tab.goto(f"{local_url}{HOME}/activity")
    await expect(tab.locator(".corrections li")).to_have_text([re.compile(r"/not-fixed 1\s+#1")])
    links = tab.locator(f"a[href='{HOME}/issues/4']")
    await expect(links.first).to_be_visible()

    world.repository.issues[4].delete()  # the log keeps the label that was created for it alone
    await world.settle()
    await tab.reload()
    await expect(tab.get_by_title("No longer in this repository").first).to_have_text("#4")
    await expect(links).to_have_count(0)


async def test_the_page_of_a_real_backtest_words_each_mistake(tab, world, local_url):
    issues = world.repository.issues
    issues[1].comment("/fixed 1.1.0")
    issues[2].link_pull(57)
    issues[2].close()
    issues[3].comment("/fixed 1.2.0")
    issues[4].label("question")
    issues[4].unlabel("bug")
    issues[5].comment("/not-duplicate #3")
    await world.settle()
    ran = await asyncio.to_thread(CliRunner().invoke, backtest.command, ["--source", str(world.provider.directory)])
    assert ran.exit_code == 0, ran.output

    await tab.goto(local_url + HOME)
    await tab.get_by_role("link", name="Backtest").click()
    fixes = tab.get_by_role("row", name="Fixed in a release stated").first
    await expect(fixes.get_by_role("cell")).to_have_text(["1", "1", "1", "50%"])
    for number, mistake in (
        (1, "Said fixed in v1.2.0. It was fixed in v1.1.0."),
        (3, "Said still present. It was fixed in v1.2.0."),
        (4, "Said bug. People chose question."),
        (5, "Said a duplicate of #3. A person said that it is not."),
    ):
        rows = tab.get_by_role("listitem").filter(has=tab.locator(f"a.title[href$='/{number}']"))
        await expect(rows.first).to_contain_text(mistake)


async def test_a_dry_run_says_what_it_would_leave_on_each_issue(tab, world, serve):
    async with serve(dry_run=True) as server, local_dashboard(server.workspace) as url:
        issue = world.open(FIXED_CRASH)
        await world.settle()
        await tab.goto(f"{url}{HOME}/activity")
        plan = tab.get_by_role("listitem").filter(has_text=FIXED_CRASH.title).filter(has_text="Would add")
        await expect(plan).to_contain_text(FIXED)
        issue.comment("/not-fixed", author="maintainer")
        await world.settle()
        await tab.reload()
        await expect(plan).to_be_visible()
        await expect(plan).not_to_contain_text(FIXED)


async def test_an_account_without_access_cancels_signs_in_and_can_sign_out(tab, world, serve, github):
    world.repository.private = True
    async with serve() as server:
        await tab.goto(f"{server.url}{HOME}/panics")
        await tab.get_by_role("link", name="Sign in with GitHub").click()
        await expect(tab.get_by_role("alert")).to_contain_text("cancelled")
        await be_on_github(tab.context, github, "stranger")
        await tab.get_by_role("link", name="Sign in with GitHub").click()
        await expect(tab.get_by_role("main")).to_contain_text("You are signed in as stranger.")
        assert tab.url == f"{server.url}{HOME}/panics"
        await tab.get_by_role("button", name="Sign out").click()
        await expect(tab.get_by_role("link", name="Sign in with GitHub")).to_be_visible()


async def test_an_unknown_address_is_a_page_that_leads_on(tab, local_url):
    response = await tab.goto(f"{local_url}{HOME}/no-such-page")
    assert response.status == 404
    await tab.get_by_role("link", name="Go to the first page").click()
    await expect(tab.get_by_role("link", name="Panic sites").first).to_be_visible()


async def test_two_sign_ins_begun_in_one_browser_both_finish(browser, server, github):
    context = await browser.new_context()
    tab, pages = await context.new_page(), [f"{server.url}{HOME}/panics", f"{server.url}{HOME}/activity"]
    begun = [await context.request.get(f"{server.url}/login?next={URL(each).path}", max_redirects=0) for each in pages]
    await be_on_github(context, github)
    for response, asked_for in zip(begun, pages, strict=True):
        await tab.goto(response.headers["location"])
        assert tab.url == asked_for

    assert (await tab.goto(f"{server.url}/no/such/page")).status == 404
    await expect(tab.get_by_role("alert")).to_have_text("There is no such page.")
    await expect(tab.get_by_role("button", name="Sign out")).to_be_visible()


async def test_from_a_query_to_an_issue_by_keyboard(tab, local_url):
    await tab.goto(local_url)
    await tab.keyboard.press("/")
    await tab.keyboard.type("verdict:fixed servce:compute\n")
    await expect(tab.get_by_role("alert")).to_contain_text("Did you mean service:?")

    await tab.get_by_label("Query").fill("verdict:fixed service:compute")
    await tab.keyboard.press("Enter")
    await expect(tab.get_by_role("heading", level=1)).to_have_text("2 issues")
    await tab.goto(tab.url)  # as someone with whom it was shared
    for key in ("j", "j", "k", "Enter"):
        await tab.keyboard.press(key)
    await expect(tab.get_by_role("heading", level=1)).to_contain_text(SAME_CRASH.title)


async def test_a_hostile_title_is_text_on_every_page_at_phone_width(tab, local_url):
    requested = []
    tab.on("request", lambda request: requested.append(request.url))
    await tab.set_viewport_size({"width": 360, "height": 740})
    for rest in PAGES:
        assert (await tab.goto(local_url + HOME + rest)).ok
        assert await tab.locator("main img, main script").count() == 0
        assert await tab.evaluate("document.documentElement.scrollWidth") == 360, rest
    await tab.goto(f"{local_url}{HOME}/issues")
    await tab.get_by_role("link", name=HOSTILE).click()
    await expect(tab).to_have_title(f"#5 {HOSTILE} · tftriage")
    assert all(url.startswith(local_url) for url in requested)


async def test_it_works_without_script_and_in_the_dark(browser, local_url):
    tab = await browser.new_page(java_script_enabled=False, color_scheme="dark")
    await tab.goto(local_url)
    await expect(tab.locator("body")).to_have_css("background-color", "rgb(18, 18, 24)")
    await tab.get_by_label("Query").fill("is:crash")
    await tab.get_by_role("button", name="Search").click()
    await tab.get_by_role("link", name="service", exact=True).click()
    await tab.get_by_role("link", name="compute", exact=True).click()
    await expect(tab.get_by_label("Query")).to_have_value("is:crash service:compute")
    async with tab.expect_download() as download:
        await tab.get_by_role("link", name="CSV").click()
    saved = await (await download.value).path()
    assert [line.partition(",")[0] for line in saved.read_text().splitlines()] == ["number", "2", "1"]
