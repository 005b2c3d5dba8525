import csv
import html
import io
import re
from datetime import UTC, datetime

from msgspec.structs import replace

from bot.demo.example import REPOSITORY
from bot.store.actions import log_action
from bot.store.backtests import Backtest, save_backtest
from bot.store.issues import load_cases, load_triages, save_triages
from bot.store.repositories import ensure_repository, find_repository, update_repository
from bot.store.status import save_status
from bot.web.hosting import local_dashboard
from bot.web.pages.overview import version_bars
from bot.web.pages.paste import MAX_FORM, MAX_TEXT, form
from rules.actions import actions
from rules.actions.undo import UNDO
from rules.backtest import Judgement
from rules.fixes.verdict import Candidate, Evidence, Fix, Link
from rules.queries.worklists import WORKLISTS
from rules.reading.framework_errors import FrameworkError
from rules.reading.report import Fact, Report
from tests.support.dashboard import HOME, HOSTILE, change, client, page, plant, stored_in
from tests.support.server import FIXED_CRASH, SAME_CRASH

LINE = "blob/v1.0.0/internal/services/compute/server_resource.go#L20"


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


async def text(session, path, status=200, **options):
    return words(await page(session, path, status, **options))


async def test_only_this_machine_is_answered(local, local_url):
    port = local_url.rpartition(":")[2]
    await page(local, HOME, headers={"Host": f"localhost:{port}"})
    for host in (f"evil.test:{port}", "localhost.evil.test", "127.0.0.1.evil.test", "localhost:1@evil.test"):
        for path in ("/", HOME, "/api/repos", f"/api{HOME}/issues"):
            assert REPOSITORY not in await page(local, path, 403, headers={"Host": host})
    for path in (HOME, "/repos/no/such", "/api/repos"):
        headers = (await local.get(path)).headers
        assert headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert headers["Cache-Control"] == "no-store"


async def test_overview_and_panic_sites(local, server):
    overview = await text(local, "/")
    assert "5 open of 5 issues 2 Already fixed 2 Duplicates" in overview
    assert "Opened since v1.2.0" in overview
    await page(local, f"{HOME}/panics?sort=colour", 400)
    assert re.search(r"New on v1\.2\.0 1 new problem network\.\w+ 2 reports", overview)
    site = "compute.resourceServerRead 2 reports, 2 open server_resource.go:22 Fixed in v1.2.0"
    assert site in overview
    assert re.search(rf"{site} #2 .* #1 .* 1 1\.0\.0 1 1\.1\.0", await text(local, f"{HOME}/panics"))

    repository = stored_in(server)
    async with local_dashboard(server.workspace, clones={repository.id: None}) as url, client(url) as without_clone:
        assert "Newest issues" in await text(without_clone, HOME)
        assert "The code is not shown" in await text(without_clone, f"{HOME}/issues/1")
        assert LINE in await page(without_clone, f"{HOME}/issues/1")


def test_a_chart_keeps_the_first_version_and_the_reports_without_one():
    assert version_bars(["3.10.0", None, "3.9.0", "3.10.0"]) == [("3.9.0", 1), ("3.10.0", 2), ("unknown", 1)]
    bars = version_bars([None, *(f"3.{minor}.0" for minor in range(20))])
    assert (bars[:2], bars[-2:]) == ([("3.0.0", 1), ("3.1.0–3.14.0", 14)], [("3.19.0", 1), ("unknown", 1)])
    assert (len(bars), sum(count for _, count in bars)) == (8, 21)


async def test_framework_errors_stand_beside_panic_sites_and_on_their_release(local, world):
    error = FrameworkError(kind="inconsistent result", resource="nimbus_bucket", path=("tags",), change="null to empty")
    on = {
        each: Report(framework_errors=(error,), provider_version=Fact(each, "the form")) for each in ("1.1.0", "1.2.0")
    }
    blamed = Fix(
        suspects=(Candidate(commit="a" * 40, pr=41, subject="Make tags optional (#41)"),),
        attribute=Link("`tags`", "v1.1.0", "internal/services/storage/bucket_resource.go", 7),
    )
    plant(world, [("open", on["1.1.0"], blamed), ("open", on["1.2.0"], blamed)])

    card = "nimbus_bucket.tags: null to empty 2 reports, 2 open bucket_resource.go:7 No verdict May come from #41 Make"
    for rest in ("", "/errors", "/lists/new-on-release?version=1.1.0"):
        assert card in await text(local, HOME + rest)
    assert "nimbus_bucket.tags" not in await text(local, f"{HOME}/lists/new-on-release")
    await page(local, f"{HOME}/lists/new-on-release?version=soon", 400)
    [link] = re.findall(r'href="([^"]+)" data-row>nimbus_bucket', await page(local, f"{HOME}/errors"))
    assert "2 issues" in await text(local, html.unescape(link))
    assert "The attribute at v1.1.0 bucket_resource.go" in await text(local, f"{HOME}/issues/10")


async def test_the_reporters_answers_are_listed(local, world):
    still, solved = Fix(answer="still_happens", latest_version="1.2.0"), Fix(answer="solved")
    plant(world, [("closed", Report(), still), ("open", Report(), solved)])
    assert "Planted 10 #10 Still happens on v1.2.0" in await text(local, f"{HOME}/lists/still-happens")
    assert "Planted 11 #11 Upgrading helped" in await text(local, f"{HOME}/lists/ready-to-close")
    assert "says that it still happens on v1.2.0" in await text(local, f"{HOME}/issues/10")


async def test_lists_follow_changes(local, world):
    assert f"1 duplicate of #1 {FIXED_CRASH.title} Open {SAME_CRASH.title}" in await text(
        local, f"{HOME}/lists/duplicates"
    )
    assert "Nothing to do here" in await text(local, f"{HOME}/lists/regressions")
    assert "past the last page" in await text(local, f"{HOME}/lists/fixed?page=2")
    await page(local, f"{HOME}/lists/nothing", 404)

    world.repository.issues[2].close()
    await world.settle()
    assert "4 open of 5 issues 1 Already fixed" in await text(local, HOME)


async def test_every_kind_of_finding_shows(local, world):
    fix = Fix(
        evidence=(Evidence(kind="removed", why="`nimbus_bucket` last had it in v1.0.0.", release="1.1.0"),),
        suspects=(Candidate(commit="a" * 40, pr=41, release="1.1.0", subject="Support <zones>"),),
        pending_prs=(77,),
    )
    repository = stored_in(world.server)
    issue, triage = world.read(load_cases, repository.id, [4])[4].issue, world.read(load_triages, repository.id, [4])[4]
    change(world, save_triages, [(issue, replace(triage, fix=fix))])

    shown = await text(local, f"{HOME}/issues/4")
    for finding in ("nimbus_bucket last had it", "pending in #77", "brought it in #41 Support <zones> v1.1.0"):
        assert finding in shown
    for key in ("pending", "removed", "introduced"):
        assert "Removed in v1.1.0 fix pending in #77 may come from #41" in await text(local, f"{HOME}/lists/{key}")


async def test_a_hostile_title_stays_text_in_pages_and_exports(local):
    for rest in ("", "/issues", "/issues/5", "/issues/3", "/panics", "/lists/duplicates"):
        markup = await page(local, HOME + rest)
        assert HOSTILE in words(markup)
        assert not re.search('<img src=x|<script>|<b>"', markup)
    for query in (HOSTILE, '"><script>', "group:label"):
        assert not re.search('<script>|<b>"', await (await local.get(f"{HOME}/issues", params={"q": query})).text())

    rows = csv.DictReader(io.StringIO(await page(local, f"{HOME}/issues?format=csv")))
    assert next(rows)["title"] == f"'{HOSTILE}"
    markdown = await local.get(f"{HOME}/issues?format=markdown")
    assert markdown.content_type == "text/plain"
    assert not re.search("<img|@everyone", await markdown.text())
    for key in WORKLISTS:
        assert (await page(local, f"{HOME}/lists/{key}?format=csv")).startswith("number,title")
    await page(local, f"{HOME}/issues?format=pdf", 400)


async def test_queries_saved_mistyped_and_by_number(local, world):
    change(world, update_repository, settings={"queries": {"old crashes": "is:crash provider:<1.2"}})
    [saved] = re.findall(r'href="([^"]+)">\s*old crashes', await page(local, HOME))
    assert "2 issues" in await text(local, html.unescape(saved))

    mistyped = await page(local, f"{HOME}/issues", 400, params={"q": "is:open verdict:fxed label:bug"})
    assert "is:open verdict:<mark>fxed</mark> label:bug" in mistyped
    assert "At character 17: verdict: does not take fxed . Did you mean fixed ?" in words(mistyped)
    misspelt = await page(local, f"{HOME}/issues", params={"q": "service:comptue"})
    assert "No issue has service:comptue . Did you mean compute ?" in words(misspelt)
    assert "2 issues" in await text(local, re.search(r'href="([^"]+)">Search for that', misspelt)[1])
    assert SAME_CRASH.title in await text(local, f"{HOME}/issues", params={"q": "#2"})


async def test_an_issue_shows_its_evidence_and_log(local, world):
    markup = await page(local, f"{HOME}/issues/1")
    assert LINE in markup
    assert f'href="{world.github.web_url}/{REPOSITORY}/pull/57"' in markup
    assert re.search("Fixed in v1.2.0 .* Reported again 1 duplicate .* Added bug crash .* Commented", words(markup))
    assert "!-- tftriage" not in markup

    with world.server.workspace.database.writing() as connection:
        columns = {"repository_id": find_repository(connection, REPOSITORY).id, "number": 1, "login": "bot"}
        log_action(connection, actions.CloseAsDuplicate(3, 33), "failed", error="Locked", asked_by="mona", **columns)
        log_action(connection, actions.PostComment("![x](http://x.test/a.png) <b>b</b>"), "pending", **columns)
        log_action(connection, actions.RemoveLabel("bug"), "done", asked_by=UNDO, run="undo-labels-1", **columns)
    markup = await page(local, f"{HOME}/issues/1")
    assert "Removed bug in run undo-labels-1" in words(markup)
    assert "Failed to close it as a duplicate of #3 as mona asked Failed Locked" in words(markup)
    assert not re.search('<img src="http|<b>b', markup)


async def test_a_dry_run_shows_what_it_would_leave_now(world, serve, database_url):
    async with (
        serve(dry_run=True, database_url=database_url) as server,
        local_dashboard(server.workspace) as url,
        client(url) as session,
    ):
        assert "No issues yet" in await text(session, HOME)
        issue, _ = world.open(FIXED_CRASH), world.open(SAME_CRASH)
        await world.settle()
        for command, is_told in (("/not-fixed", False), ("/fixed auto", True)):
            issue.comment(command, author="maintainer")
            await world.settle()
            plan = (await text(session, f"{HOME}/issues/1")).partition("would leave here now")[2]
            assert plan.startswith(" Would add bug crash")
            assert plan.count("Would comment") <= 1
            assert ("Would comment This crash is fixed in v1.2.0." in plan) == is_told

        shown = await text(session, f"{HOME}/activity")
        assert "2 Issues that the bot looks after 1 50.0% Of those, corrected by people" in shown
        assert "Corrections /not-fixed 1 #1 Dry run" in shown
        assert f"{FIXED_CRASH.title} #1 Would add bug crash" in shown
        assert (shown.count("Would create"), shown.count("Would comment")) == (1, 2)
        assert shown.partition("Would create")[2].partition("#")[0].count("panic/compute") == 1


async def test_a_broken_settings_file_and_a_repository_without_writes_are_told(world, serve):
    world.provider.commit("Switch comments off", {".github/tftriage.yml": "behaviours:\n  coment: false\n"})
    async with serve() as server, local_dashboard(server.workspace) as url, client(url) as session:
        for rest in ("", "/issues"):
            assert re.search("The settings file has a mistake.*coment", await text(session, HOME + rest))
        assert "nothing is written" not in await text(session, HOME)

        change(
            world,
            save_status,
            replace(server.workspace.pipeline(stored_in(server)).provider, is_provider=False, settings_problem=None),
        )
        shown = await text(session, HOME)
        assert "not a Terraform provider, so nothing is written" in shown
        assert "has a mistake" not in shown


async def test_corrections_are_counted(local, world):
    world.repository.issues[2].comment("/not-fixed\n/not-duplicate #1", author="maintainer")
    world.repository.issues[3].comment("/label <b>x</b>", author="stranger")
    world.repository.issues[1].unlabel("crash")
    await world.settle()

    shown = await text(local, f"{HOME}/activity")
    assert "5 Issues that the bot looks after 2 40.0% Of those, corrected" in shown
    assert "/not-duplicate 1 #2 /not-fixed 1 #2 Label taken off 1 #1" in shown
    assert "It is not a duplicate of #1 . It is not fixed." in await text(local, f"{HOME}/issues/2")
    assert "stranger wrote /label <b>x</b> not allowed" in await text(local, f"{HOME}/issues/3")
    assert "a person took it off" in await text(local, f"{HOME}/issues/1")


async def test_the_last_backtest_has_a_page(local, world):
    assert "None has been run" in await text(local, f"{HOME}/backtest")
    run = Backtest(started_at=datetime(2025, 3, 1, tzinfo=UTC), issues=5, without_outcome=1, parts=1)
    judgements = [
        Judgement(1, "opened", "fix", "1.2.0", "1.2.0", "right"),
        Judgement(2, "opened", "fix", "1.2.0", "1.2.0", "right"),
        Judgement(3, "opened", "fix", "1.1.0", "1.2.0", "wrong"),
        Judgement(4, "opened", "fix", None, "1.2.0", "missed"),
        Judgement(4, "today", "fix", "1.1.0", "1.2.0", "wrong", hint=True),
        Judgement(5, "today", "duplicate", 3, None, "wrong"),
    ]
    change(world, save_backtest, run, judgements)

    shown = await text(local, f"{HOME}/backtest")
    assert "of 2025-03-01 00:00 UTC It replayed 5 issues, 1 of them with no known outcome" in shown
    assert "It has not finished" in shown
    assert re.search("day it opened.* Fixed in a release stated 2 1 1 66% Today.* hinted 0 1 0% Duplicate", shown)
    assert re.search(r"Wrong statements 2 .* #3 .* Said fixed in v1\.1\.0 .* #5 .* Said a duplicate of #3", shown)


async def test_a_backtest_that_judged_nothing_does_not_claim_no_mistakes(local, world):
    change(world, save_backtest, Backtest(started_at=datetime.now(UTC), issues=5, without_outcome=5, finished=True))
    shown = await text(local, f"{HOME}/backtest")
    assert "Nothing was judged" in shown
    assert "Wrong statements" not in shown


async def test_what_is_new_on_a_release_that_only_its_pre_release_names(world, serve):
    world.provider.commit("Prepare the next major", {"NOTES.md": "2.0\n"}, tag="v2.0.0-beta1")
    async with serve() as server, local_dashboard(server.workspace) as url, client(url) as session:
        world.repository.open_issue("It crashes", FIXED_CRASH.body.replace("1.0.0", "2.0.0-beta1"))
        await world.settle()
        shown = await text(session, f"{HOME}/lists/new-on-release?version=v2.0.0")
        assert re.search(r"New on v2\.0\.0 .* compute\.resourceServerRead 1 report", shown)


async def test_several_repositories_stay_apart(local, server):
    with server.workspace.database.writing() as connection:
        ensure_repository(connection, "other/terraform-provider-x")
    assert f"Repositories {REPOSITORY} other/terraform-provider-x" in await text(local, "/")
    assert "No issues yet" in await text(local, "/repos/Other/terraform-provider-x/")
    assert "Nothing yet" in await text(local, "/repos/other/terraform-provider-x/activity")
    await page(local, "/repos/other/terraform-provider-x/issues/1", 404)


async def test_a_pasted_report_is_triaged_and_not_kept(local, world):
    before = len(world.github.writes), stored_in(world.server).revision
    response = await local.post(f"{HOME}/paste", data={"body": FIXED_CRASH.body.replace("\n", "\r\n")})
    shown = words(await response.text())
    assert "Fixed in v1.2.0" in shown
    assert "Duplicate of #1" in shown
    assert (len(world.github.writes), stored_in(world.server).revision) == before


async def test_pastes_that_are_refused(local, local_url, monkeypatch):
    async def status(data, **headers):
        return (await local.post(f"{HOME}/paste", data=data, headers=headers)).status

    report, form = {"body": "It crashes"}, {"Content-Type": "application/x-www-form-urlencoded"}
    assert await status(report, Origin=local_url) == 200
    assert await status(report, Origin="http://evil.test") == await status(report, Origin="null") == 403
    assert await status(report, **{"Sec-Fetch-Site": "same-site"}) == 403
    assert await status({"body": " \n"}) == await status(b"body=\xff", **form) == 400
    assert await status({"body": "x" * MAX_FORM}) == 413
    assert await status("{}") == 415
    monkeypatch.setattr("bot.web.pages.paste.MAX_WAITING", 0)
    assert await status(report) == 429


async def test_a_paste_is_limited_by_its_text_and_handed_back(local, monkeypatch):
    monkeypatch.setattr("bot.web.pages.paste._triaged", lambda visit, _: form(visit))
    assert (await local.post(f"{HOME}/paste", data={"body": "│\r\n" * (MAX_TEXT // 2)})).status == 200

    refused = await local.post(f"{HOME}/paste", data={"title": "ab", "body": "é" * (MAX_TEXT - 1)})
    shown = await refused.text()
    assert (refused.status, shown.count("é")) == (413, MAX_TEXT - 1)
    assert "This has 1,000,001 characters. A pasted report can have at most 1,000,000" in shown


async def test_a_paste_is_told_what_it_lacks(local):
    async def result(body):
        return words(await (await local.post(f"{HOME}/paste", data={"title": "Crash", "body": body})).text())

    assert re.search("no provider version.* no stack trace.* no resource", await result("The provider crashed."))
    assert "1 link to a log was not followed" in await result(f"See https://gist.github.com/octocat/{'0a' * 16}")
    assert "Missing from" not in await result(FIXED_CRASH.body)
