"""The same query gives the same issues, in the same order, through all four interfaces."""

import asyncio
import json
import re

import aiohttp
from click.testing import CliRunner

from bot.cli import main
from bot.demo.example import REPOSITORY, example_issues
from bot.web.hosting import local_dashboard
from tests.support.commands import replies, say

QUERIES = {
    "label:crash sort:number": [3, 2, 1],
    "service:compute,storage provider:<1.2 verdict:fixed sort:provider-asc": [1, 2],
    '-label:panic/compute.* has:resource "on"': [4, 3],
    "saved:repeats": [2],
    "fixed-in:9.x": [],
}


def numbers(pattern, text):
    return [int(number) for number in re.findall(pattern, text, re.MULTILINE)]


async def test_all_four_agree(world):
    world.provider.commit("Save a query", {".github/tftriage.yml": "queries:\n  repeats: is:duplicate\n"})
    async with world.serve() as server, local_dashboard(server.workspace) as url, aiohttp.ClientSession(url) as browser:
        for example in example_issues():
            issue = world.open(example)
            await world.settle()
        for query, expected in QUERIES.items():
            await say(world, issue, f"/query {query}")
            printed = await asyncio.to_thread(CliRunner().invoke, main, ["query", query, "--json"])
            page = await browser.get(f"/repos/{REPOSITORY}/issues", params={"q": query})
            api = await browser.get(f"/api/repos/{REPOSITORY}/issues", params={"q": query})
            assert (printed.exit_code, page.status, api.status) == (0, 200, 200)
            found = {
                "comment": numbers(r"^\| (\d+) \|", replies(issue)[-1]),
                "command line": [json.loads(line)["number"] for line in printed.stdout.splitlines()],
                "dashboard": numbers(r'/issues/(\d+)" data-row', await page.text()),
                "API": [each["number"] for each in (await api.json())["issues"]],
            }
            assert found == dict.fromkeys(found, expected), query


async def test_a_service_is_found_under_a_renamed_label(world):
    world.provider.commit("Rename", {".github/tftriage.yml": "labels:\n  service/*: area/*\n"})
    async with world.serve():
        issue = world.open(example_issues()[0])
        await world.settle()
        await say(world, issue, "/query service:compute")
    assert "area/compute" in issue.labels
    assert numbers(r"^\| (\d+) \|", replies(issue)[-1]) == [1]
