"""The bot's requests and the fake's answers, against GitHub's own descriptions of its REST and GraphQL APIs."""

import json
import typing
from datetime import UTC, datetime, timedelta

import graphql
import pytest
from jsonschema import Draft4Validator, ValidationError

from bot.github import queries
from bot.github.client import GitHub
from bot.github.errors import Refused
from rules.actions import actions
from tests.support.fake_github.routing import ROUTES
from tests.support.reconciling import FIXED, always_ours, example_bot

QUERIES = {name: text for name, text in vars(queries).items() if str(text).startswith("query ")}


def with_nulls(schema):
    """OpenAPI 3.0's `nullable`, as JSON Schema spells it."""
    return {"anyOf": [{"type": "null"}, schema]} if schema.get("nullable") is True else schema


class OpenApi:
    def __init__(self, path):
        self._document = json.loads(path.read_bytes(), object_hook=with_nulls)
        # The description asks that an installation's account be a user and an enterprise at once.
        installation = self._document["components"]["schemas"]["installation"]
        installation["properties"]["account"] = {"$ref": "#/components/schemas/simple-user"}

    def operation(self, route):
        return self._document["paths"][route.path][route.method.lower()]

    def check(self, call):
        operation = self.operation(call.route)
        known = {self._resolved(each)["name"] for each in operation.get("parameters", ())}
        assert set(call.url.query) <= known
        if call.json is not None:
            schema = self._validate(call.json, operation["requestBody"])
            assert set(call.json) <= self._fields(schema)
        else:
            assert not operation.get("requestBody", {}).get("required")
        # A 304 answers any conditional request, and a 301 any on a renamed repository.
        if call.answer.status not in (301, 304):
            response = self._resolved(operation["responses"][str(call.answer.status)])
            if "content" in response:
                self._validate(call.answer.json, response)

    def _validate(self, value, holder):
        schema = holder["content"]["application/json"]["schema"]
        Draft4Validator({"allOf": [schema], "components": self._document["components"]}).validate(value)
        return schema

    def _fields(self, schema):
        choices = schema.get("oneOf", []) + schema.get("anyOf", [])
        return set(schema.get("properties", ())).union(*map(self._fields, choices))

    def _resolved(self, item):
        if "$ref" not in item:
            return item
        _, _, kind, name = item["$ref"].split("/")
        return self._document["components"][kind][name]


@pytest.fixture(scope="module")
def openapi(node_modules):
    return OpenApi(node_modules / "@octokit/openapi/generated/api.github.com.json")


@pytest.fixture(scope="module")
def schema(node_modules):
    text = (node_modules / "@octokit/graphql-schema/schema.graphql").read_text(encoding="utf-8")
    return graphql.build_schema(text, assume_valid=True)


@pytest.fixture
async def traffic(github, pool, tmp_path):
    """Every kind of request that the bot sends."""
    async with example_bot(github, pool, tmp_path) as bot:
        client, remote = bot.client, bot.remote
        old = remote.add_old_issue("Old", author=None, labels=["bug"], comments=[("someone", "+1")] * 101)
        deleted = remote.add_old_issue("Deleted")
        old.link_pull(9)
        old.unlabel("bug")
        await bot.sync()
        deleted.delete()
        await bot.sync()
        issue = await bot.opened(FIXED)
        issue.mark_duplicate(old)
        issue.mark_duplicate(old, marked=False)
        issue.assign("mona")
        issue.set_milestone("v1.3.0")
        comment = issue.comment("Hello")
        writes = [
            actions.CreateLabel("a/b c", "ededed", "For a moment"),
            actions.AddLabels(("a/b c",)),
            actions.RemoveLabel("a/b c"),
            actions.DeleteLabel("a/b c"),
            actions.PostComment("Hello"),
            actions.EditComment(comment.id, "Edited", "Hello"),
            actions.React(comment.id),
            actions.CloseAsDuplicate(old.number, old.id),
            actions.DeleteComment(comment.id, "Edited"),
            actions.Reopen(),
            actions.SetType("Bug"),
            actions.SetType(None),
            actions.CloseAsFixed(),
        ]
        assert set(map(type, writes)) == set(typing.get_args(actions.Action))
        for action in writes:
            await client.writes(bot.repository, always_ours).perform(issue.number, action)
            await client.reads(bot.repository).issue(issue.number)
        for refused in (actions.CreateLabel("bug", "ededed", ""), actions.RemoveLabel("absent")):
            with pytest.raises(Refused):
                await client.writes(bot.repository, always_ours).perform(issue.number, refused)
        await client.reads(bot.repository).issues([remote.add_old_issue("Short").number])
        old.failure = issue.failure = "timeout"
        await client.reads(bot.repository).changed_issues(datetime.now(UTC) - timedelta(hours=1), None)
        old.failure = issue.failure = None
        await client.reads(bot.repository).role("someone")
        await client.find_repository(remote.name)
        await client.installed_repositories()
        github.hooks.record(github.hooks.outbox[0], 503)
        await client.redeliver((await client.failed_deliveries())[0].id)
    for token in (github.token, None):
        async with GitHub(github.environment(app=False, github_token=token)) as client:
            await (client.login() if token else client.read_issue(remote.name, issue.number))
    return github.requests


def test_the_fake_invents_no_endpoint(openapi):
    for route in ROUTES:
        assert route.web or route.path == "/graphql" or openapi.operation(route)


async def test_rest_requests_and_answers(openapi, traffic):
    calls = [call for call in traffic if call.route.path != "/graphql"]
    for call in calls:
        openapi.check(call)

    broken = next(call for call in calls if call.route.path.endswith("/comments") and call.is_write)
    del broken.answer.json["user"]["login"]
    with pytest.raises(ValidationError):
        openapi.check(broken)


@pytest.mark.parametrize("name", QUERIES)
def test_queries_are_valid(schema, name):
    assert graphql.validate(schema, graphql.parse(QUERIES[name])) == []


async def test_graphql_variables_and_answers(schema, traffic):
    """Run on the real schema with the fake's answer as its data, a query must give that answer back."""
    calls = [call for call in traffic if call.route.path == "/graphql" and call.answer.status == 200]
    assert {call.json["query"] for call in calls} == set(QUERIES.values())
    for call in calls:
        data = call.answer.json["data"]
        result = graphql.execute_sync(
            schema,
            graphql.parse(call.json["query"]),
            data,
            variable_values=call.json.get("variables"),
            field_resolver=lambda parent, info, **_: parent[info.path.key],
            type_resolver=lambda value, *_: value.get("__typename", "Issue"),
        )
        assert (result.errors, result.data) == (None, data)
