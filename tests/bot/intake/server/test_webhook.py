import asyncio
import hmac
import json
from urllib.parse import urlencode

import aiohttp
import pytest
from sqlalchemy import event, select

from bot.demo.example import REPOSITORY
from bot.store.inbox import inbox
from tests.support.server import FIXED_CRASH, PLAIN_BUG

OPENED = {"action": "opened", "repository": {"full_name": REPOSITORY}, "issue": {"number": 1}}
FORM = "application/x-www-form-urlencoded"


async def post(world, body=OPENED, secret=None, **headers):
    """A header given as None is left out."""
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    signature = hmac.new((secret or world.github.hooks.secret).encode(), body, "sha256").hexdigest()
    usual = {
        "Content-Type": "application/json",
        "X-GitHub-Event": "issues",
        "X-GitHub-Delivery": "one",
        "X-Hub-Signature-256": f"sha256={signature}",
    }
    sent = {name: value for name, value in (usual | headers).items() if value is not None}
    async with aiohttp.request("POST", f"{world.server.url}/webhook", data=body, headers=sent) as response:
        return response.status, await response.text()


async def get(world, path):
    async with aiohttp.request("GET", world.server.url + path) as response:
        return response.status, await response.text()


def stored(world):
    return world.read(lambda connection: list(connection.scalars(select(inbox.c.guid))))


async def test_only_a_matching_sha256_signature_is_accepted(world):
    sha1 = "sha1=" + hmac.new(world.github.hooks.secret.encode(), json.dumps(OPENED).encode(), "sha1").hexdigest()
    async with world.serve(settled=False):
        assert (await post(world, secret="another"))[0] == 401
        for signature in (None, "", "sha256=", "sha256=é"):
            assert (await post(world, **{"X-Hub-Signature-256": signature, "X-Hub-Signature": sha1}))[0] == 401
        assert stored(world) == []
        assert (await post(world))[0] == 202
        assert stored(world) == ["one"]
        await world.idle()


async def test_a_malformed_request_is_told_the_cause_and_not_stored(world):
    malformed = [
        (b"", {}, 400, "cannot be read"),
        (b"{not json", {}, 400, "cannot be read"),
        (b"{not json", {"X-GitHub-Event": "ping"}, 400, "cannot be read"),
        (b'{"action": "\xff"}', {}, 400, "cannot be read"),
        (b'{"a":' + b"[" * 100_000, {}, 400, "cannot be read"),
        ([], {}, 400, "Expected `object`"),
        ({"action": "opened"}, {}, 400, "no `repository`"),
        (OPENED | {"issue": {"number": "7"}}, {}, 400, "issue.number"),
        (OPENED | {"issue": {"number": 2**70}}, {}, 400, "issue.number"),
        (OPENED | {"repository": {"full_name": "example/../../etc"}}, {}, 400, "full_name"),
        (OPENED | {"repository": {"full_name": "example/.."}}, {}, 400, "full_name"),
        (OPENED, {"X-GitHub-Event": None}, 400, "X-GitHub-Event"),
        (OPENED, {"X-GitHub-Delivery": None}, 400, "X-GitHub-Delivery"),
        (OPENED, {"Content-Type": "text/plain"}, 415, "application/json"),
        (b"other=1", {"Content-Type": FORM}, 400, "`payload`"),
    ]
    async with world.serve():
        for body, headers, status, cause in malformed:
            answer = await post(world, body, **headers)
            assert (answer[0], cause in answer[1]) == (status, True), (body, answer)
        assert stored(world) == []


async def test_a_form_over_a_megabyte_is_triaged_like_json(world):
    async with world.serve():
        issue = world.open(FIXED_CRASH)
        [delivery] = world.github.hooks.take()
        form = urlencode({"payload": json.dumps(delivery.payload | {"padding": "x" * 1_100_000})}).encode()
        with pytest.warns(ResourceWarning):  # aiohttp's, on sending so much at once
            assert (await post(world, form, **{"Content-Type": FORM}))[0] == 202
        await world.settle()
    assert "crash" in issue.labels


async def test_what_does_not_concern_the_bot_is_acknowledged_and_not_stored(world):
    other = world.github.add_repository("example/another")
    async with world.serve():
        other.open_issue("Elsewhere")
        world.repository.open_issue("A change", pull_request=True).comment("/triage")
        world.repository.push("refs/heads/feature")
        world.github.hooks.emit("ping", None, zen="Design for failure.")
        assert (await post(world, OPENED | {"action": "an_action_yet_to_come"})) == (202, "ignored")
        await world.settle()
        assert stored(world) == []


async def test_deliveries_that_arrive_together_share_commits_and_are_all_stored(world, database_url):
    async with world.serve(database_url=database_url) as server:
        world.open(PLAIN_BUG)
        inserts = []

        @event.listens_for(server.workspace.database.engine, "before_cursor_execute")
        def note(_connection, _cursor, statement, *_):
            if statement.startswith("INSERT INTO inbox"):
                inserts.append(statement)

        answers = await asyncio.gather(*(post(world, **{"X-GitHub-Delivery": f"d{n}"}) for n in range(60)))
        assert set(answers) == {(202, "stored")}
        assert len(stored(world)) == 60
        assert 0 < len(inserts) < 30
        await world.idle()


async def test_a_database_that_is_down_gives_503_until_it_is_back(world, postgres):
    async with world.serve(database_url=postgres.new_database()):
        issue = world.open(FIXED_CRASH)
        deliveries = world.github.hooks.take()
        postgres.stop()
        try:
            assert await world.github.hooks.deliver(deliveries=deliveries) == [503]
            assert [(await get(world, path))[0] for path in ("/healthz", "/readyz")] == [200, 503]
            assert "tftriage_database_up 0" in (await get(world, "/metrics"))[1]
        finally:
            postgres.start()
        assert await world.github.hooks.deliver(deliveries=deliveries) == [202]
        assert (await get(world, "/readyz"))[0] == 200
        await world.settle()
    assert len(issue.bot_comments) == 1


async def test_a_full_database_gives_503(world):
    comment = OPENED | {"action": "created", "comment": {"id": 1, "body": "x" * 250_000}}
    async with world.serve() as server:

        @event.listens_for(server.workspace.database.engine, "checkout")
        def fill(connection, *_):
            connection.execute("PRAGMA max_page_count = 1")  # SQLite takes that to mean its present size

        assert (await post(world, comment, **{"X-GitHub-Event": "issue_comment"}))[0] == 503
        assert (await get(world, "/readyz"))[0] == 503
        assert stored(world) == []


async def test_metrics_count_the_work_and_name_nobody(world):
    async with world.serve():
        world.open(FIXED_CRASH)
        await world.settle()
        await post(world, secret="another")
        _, text = await get(world, "/metrics")
    for line in (
        'tftriage_verdicts_total{verdict="fixed"} 1.0',
        "tftriage_time_to_triage_seconds_count 1.0",
        'tftriage_queue_depth{queue="live"} 0.0',
        'tftriage_queue_age_seconds{queue="inbox"} 0.0',
        'tftriage_deliveries_total{outcome="refused"} 1.0',
        'tftriage_rate_limit_remaining{resource="graphql"}',
    ):
        assert line in text
    assert not any(name in text for name in ("example", "nimbus", "reporter"))
