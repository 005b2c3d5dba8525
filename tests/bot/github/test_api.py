import asyncio
import time

import pytest

from bot.github.client import GitHub
from bot.github.errors import AnswerLost, Refused, RetryLater, Unavailable
from rules.actions.actions import PostComment
from tests.support.fake_github import FakeGitHub
from tests.support.reconciling import always_ours


def post(client, repository, issue):
    return client.writes(repository, always_ours).perform(issue.number, PostComment("Hello"))


def minted(github):
    return sum(request.path.endswith("/access_tokens") for request in github.requests)


async def test_one_token_serves_until_it_expires(client, github, repository):
    await asyncio.gather(*(client.reads(repository).labels() for _ in range(5)))
    assert minted(github) == 1
    github.advance(3601)
    assert (await client.reads(repository).labels()).existing == ("bug",)
    assert minted(github) == 2
    assert {request.headers["x-github-api-version"] for request in github.requests} == {"2022-11-28"}


async def test_a_token_near_its_end_is_renewed_before_use(client, repository, monkeypatch):
    first = await client.git_token(repository)
    assert await client.git_token(repository) == first
    monkeypatch.setattr("bot.github.accounts.RENEW_EARLY", 3601)
    assert await client.git_token(repository) != first


async def test_installing_again_is_followed(client, github, repository):
    github.installations["acme"] = 999
    assert (await client.reads(repository).labels()).existing == ("bug",)


@pytest.mark.parametrize(
    ("change", "message"), [({"private_key": "nonsense"}, "TFTRIAGE_PRIVATE_KEY"), ({"app_id": "1"}, "401")]
)
async def test_bad_credentials_are_named(github, change, message):
    async with GitHub(github.environment(**change)) as client:
        with pytest.raises(Refused, match=message):
            await client.login()


async def test_a_repeated_read_costs_nothing(client, github, repository):
    await client.reads(repository).labels()
    spent = github.limits.spent["core"]
    assert (await client.reads(repository).labels()).existing == ("bug",)
    assert github.limits.spent["core"] == spent
    assert client.rate_limit_left() == {"core": 4999}


async def test_reads_are_retried_a_few_times(client, github, repository):
    github.faults.add("error", path="/labels", times=2)
    github.faults.add("drop_after", path="/labels")
    assert (await client.reads(repository).labels()).existing == ("bug",)
    github.faults.add("error", path="/graphql", times=None)
    with pytest.raises(Unavailable, match="502"):
        await client.reads(repository).issue(1)


@pytest.mark.parametrize("kind", ["error_after", "drop_after", "delay_after"])
async def test_a_write_is_never_repeated_blindly(client, github, remote, repository, monkeypatch, kind):
    issue = remote.open_issue("Title")
    await client.git_token(repository)
    monkeypatch.setattr("bot.github.api.TIMEOUT", 1)
    github.faults.add(kind, path="/comments", seconds=30)
    with pytest.raises(AnswerLost):
        await post(client, repository, issue)
    assert len(issue.comments) == 1


@pytest.mark.parametrize(
    ("kind", "status", "seconds", "wait"),
    [
        ("primary_limit", 403, 600, 600),
        ("primary_limit", 429, 600, 600),
        ("secondary_limit", 403, 30, 30),
        ("secondary_limit", 429, 30, 30),
        ("secondary_limit", 403, None, 60),
    ],
)
@pytest.mark.parametrize("path", ["/labels", "/graphql"])
async def test_nothing_is_sent_during_a_long_limit(client, github, repository, path, kind, status, seconds, wait):
    github.faults.add(kind, path=path, status=status, seconds=seconds)
    for _ in range(2):
        with pytest.raises(RetryLater) as raised:
            await (client.reads(repository).labels() if path == "/labels" else client.reads(repository).issue(1))
        assert raised.value.seconds == pytest.approx(wait, abs=5)
    assert sum(request.path.endswith(path) for request in github.requests) == 1


@pytest.mark.parametrize(("seconds", "wait"), [(30, 30), (None, 60)])
async def test_a_secondary_limit_can_come_with_status_200(client, github, repository, seconds, wait):
    github.faults.add("secondary_limit", path="/graphql", status=200, seconds=seconds)
    for _ in range(2):
        with pytest.raises(RetryLater) as raised:
            await client.reads(repository).changed_issues(None, None)
        assert raised.value.seconds == pytest.approx(wait, abs=5)
    assert sum(request.path == "/graphql" for request in github.requests) == 1


async def test_a_short_limit_is_sat_through(client, github, remote, repository):
    github.faults.add("secondary_limit", path="/comments", seconds=1)
    started = time.monotonic()
    await post(client, repository, issue := remote.open_issue("Title"))
    assert time.monotonic() - started >= 1
    assert len(issue.comments) == 1


async def test_backlog_work_leaves_a_reserve(client, github, remote, repository):
    github.limits.hourly["graphql"] = 10
    issue = remote.open_issue("Title")
    for _ in range(9):
        await client.reads(repository, backlog=True).issue(issue.number)
    with pytest.raises(RetryLater):
        await client.reads(repository, backlog=True).issue(issue.number)
    assert await client.reads(repository).issue(issue.number)


async def test_a_write_follows_a_rename_but_not_a_transfer(client, github, remote, repository):
    issue = remote.open_issue("Title")
    remote.rename("acme/sky")
    assert await post(client, repository, issue) == issue.comments[0].id
    moved = issue.transfer(github.add_repository("acme/other"))
    with pytest.raises(Refused, match="another repository"):
        await post(client, repository, issue)
    assert len(moved.comments) == 1


async def test_the_token_goes_to_no_other_host(client, repository):
    with FakeGitHub() as other, pytest.raises(Refused, match="another host"):
        await client.api(repository.name).getitem(f"{other.api_url}/app")
    assert not other.requests


async def test_enterprise_server_has_its_own_paths():
    with FakeGitHub(enterprise=True) as github:
        github.add_repository("acme/cloud").open_issue("Title")
        async with GitHub(github.environment()) as client:
            assert (await client.read_issue("acme/cloud", 1)).title == "Title"
    assert github.requests[0].path.startswith("/api/v3/")
    assert github.requests[-1].path == "/api/graphql"


async def test_a_web_page_in_place_of_the_api_is_named(client, github):
    github.faults.add("error", status=200)
    with pytest.raises(Unavailable, match="TFTRIAGE_GITHUB_API_URL"):
        await client.login()
