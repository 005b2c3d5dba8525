import asyncio
import csv
import io
import json
import re

from tests.support.command_line import tftriage
from tests.support.dashboard import HOME, HOSTILE, page

ISSUES = f"/api{HOME}/issues"


async def get(session, path, status=200, **query):
    return json.loads(await page(session, path, status, params=query))


async def test_a_query_gives_the_same_issues_everywhere(local):
    for query, expected in {
        "verdict:fixed sort:number-asc": [1, 2],
        "label:crash -is:duplicate provider:<2": [3, 1],
        "-label:crash": [4],
        "service:nothing": [],
        "panic: runtime error: invalid memory address provider:>=1.0,<1.2": [2, 1],
    }.items():
        printed = await asyncio.to_thread(tftriage, "query", query, "--json")
        records = [json.loads(line) for line in printed.stdout.splitlines()]
        shown = await page(local, f"{HOME}/issues", params={"q": query})
        exported = await page(local, f"{HOME}/issues", params={"q": query, "format": "csv"})

        assert [record["number"] for record in records] == expected
        assert (await get(local, ISSUES, q=query))["issues"] == records
        assert list(map(int, re.findall(r'/issues/(\d+)" data-row', shown))) == expected
        assert [int(row["number"]) for row in csv.DictReader(io.StringIO(exported))] == expected


async def test_queries_agree_with_each_issues_json_and_comment(local):
    for record in (await get(local, ISSUES))["issues"]:
        triage = await get(local, f"{ISSUES}/{record['number']}")
        fix = triage["fix"]
        said = {
            "verdict": [fix["verdict"]],
            "fixed-in": [fix["release"]],
            "fixed-by": [fix["pr"]],
            "kind": [triage["kind"]],
            "provider": [triage["provider_version"]],
            "resource": triage["resources"],
            "duplicate-of": triage["duplicates"],
            "pr": triage["pending_prs"],
            "suspect": [each["pr"] or each["commit"] for each in triage["introduced_by"]],
        }
        for name, values in said.items():
            for term in [f"{name}:{value}" for value in values if value] or [f"no:{name}"]:
                assert record in (await get(local, ISSUES, q=term))["issues"], term
        named = re.findall(r"fixed in v([\d.]+\d)", triage["comment"] or "")
        assert set(named) == {record["fixed_in"]} - {None}


async def test_a_misspelt_name_gets_a_note(local):
    note = "No issue has `service:comptue`. Did you mean `compute`?"
    assert (await get(local, ISSUES, q="service:comptue"))["notes"] == [note]
    assert note in (await asyncio.to_thread(tftriage, "query", "service:comptue", "--json")).stderr


async def test_pages_lead_through_every_issue_once(local):
    pages, following = [], f"{ISSUES}?per_page=2"
    while following:
        answer = await get(local, following)
        assert answer["total"] == 5
        pages.append([issue["number"] for issue in answer["issues"]])
        following = answer["next"]
    assert pages == [[5, 4], [3, 2], [1]]


async def test_groups_and_one_triage(local):
    groups = (await get(local, ISSUES, q="is:crash group:verdict"))["groups"]
    assert groups == [{"verdict": "fixed", "count": 2}, {"verdict": "present", "count": 2}]
    second = await get(local, f"{ISSUES}/2")
    assert (second["fix"]["release"], second["fix"]["pr"], second["duplicates"]) == ("1.2.0", 57, [1])
    assert (await get(local, f"{ISSUES}/5"))["title"] == HOSTILE


async def test_mistakes_are_named(local):
    mistake = await get(local, ISSUES, 400, q="is:open lable:bug")
    assert mistake == {"message": "`lable:` is not a qualifier. Did you mean `label:`?", "position": 8}
    for name, value in (("page", "0"), ("page", "²"), ("page", "9" * 5000), ("per_page", "1001"), ("per_page", "")):
        assert f"`{name}`" in (await get(local, ISSUES, 400, **{name: value}))["message"]
    for path in (f"{ISSUES}/99", f"{ISSUES}/{'9' * 15}", f"{ISSUES}/{'9' * 30}", "/api/repos/no/such/issues", "/api/x"):
        assert (await get(local, path, 404))["message"]
