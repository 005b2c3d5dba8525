import json
import re
import tracemalloc

import pytest

from bot.intake import issue_files
from bot.intake.issue_files import InputError, read_issues
from rules.issue import Comment, Pull


@pytest.fixture
def read(tmp_path):
    def read_(content, name="issue.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_issues([str(path)])

    return read_


@pytest.mark.parametrize(
    "text", ["[Bug]: it fails\nbody", "\ufeff[Bug]: it fails\r\nbody", "\n# [Bug]: it fails \nbody"]
)
def test_the_first_line_is_the_title(read, text):
    [issue] = read(text)
    assert (issue.title, issue.body, issue.number) == ("[Bug]: it fails", "body", None)


@pytest.mark.parametrize(
    "text",
    [
        '{"number": 1, "title": "a"}\r\n\r\n{"number": 2, "title": "b", "body": null}\r\n',
        '[\n {"number": 1, "title": "a"},\n {"number": 9, "title": "p", "pull_request": {"url": "u"}},'
        ' {"number": 2, "title": "b"}]',
        '[{"number": 1, "title": "a"}][{"number": 2, "title": "b"}]',
    ],
)
def test_json_comes_as_lines_an_array_or_joined_pages(read, text):
    assert [issue.number for issue in read(text)] == [1, 2]


def test_rest_and_gh_spell_the_same_issue(read):
    shared = {"number": 5, "title": "t", "body": "b", "labels": [{"name": "bug"}]}
    rest = {"state": "closed", "state_reason": "not_planned", "user": {"login": "a"}, "reactions": {"+1": 2}}
    gh = {"state": "CLOSED", "stateReason": "NOT_PLANNED", "author": {"login": "a"}, "id": "I_kw", "closedAt": None}
    rest |= {"created_at": "2024-01-02T03:04:05Z", "comments": 0}
    gh |= {
        "createdAt": "2024-01-02T03:04:05Z",
        "reactionGroups": [{"content": "THUMBS_UP", "users": {"totalCount": 2}}],
    }
    first, second = read(json.dumps([shared | rest, shared | gh]))
    assert first == second
    assert (first.state, first.state_reason, first.author, first.reactions) == ("closed", "not_planned", "a", 2)


def test_comments_and_closing_pull_requests_are_read(read):
    fields = {
        "title": "t",
        "comments": [{"author": None, "body": "x"}],
        "closedByPullRequestsReferences": [{"number": 8}],
    }
    [issue] = read(json.dumps(fields))
    assert issue.comments == (Comment(body="x"),)
    assert issue.closing_pulls == (Pull(number=8, state="open"),)


def test_half_a_surrogate_pair_does_not_spoil_an_issue(read):
    assert read('{"title": "a\\ud83db"}')[0].title == "a?b"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"title": "a"}\n{"title": \n', "issues.json:3: not valid JSON"),
        ('{"title": "a"}\n{"title": 4}', "issues.json:2: Expected `str | null`, got `int` - at `$.title`"),
        ('[{"title": "a"}, 3]', "issues.json:1: item 2 of the array: Expected `object`"),
        ('{"message": "Not Found"}', "issues.json:1: an issue needs a `title` or a `body`"),
        (b'{"title":\n"caf\xe9"}', "issues.json:2: not UTF-8"),
        ('{"title": "a"}'.encode("utf-16-le"), "issues.json:1: not UTF-8"),
        (" \n", "issues.json:1: it is empty"),
        ('{"a":' * 100_000, "issues.json:1: too deep"),
        ('[{"title": "a"},\n{"title": "b"}', "issues.json:2: not valid JSON: it ends inside an array"),
        ('{"title": "a"}\n]', "issues.json:2: not valid JSON"),
        (b'{"title": "a"}\n\xf0\x9f', "issues.json:2: not UTF-8"),
    ],
    ids=range(11),
)
@pytest.mark.parametrize("chunk", [5, issue_files.CHUNK])
def test_bad_input_names_its_file_and_line(read, monkeypatch, content, message, chunk):
    monkeypatch.setattr(issue_files, "CHUNK", chunk)
    with pytest.raises(InputError, match=re.escape(message)):
        read(content, "issues.json")


@pytest.mark.parametrize("write", [lambda lines: "\n".join(lines), lambda lines: f"[{','.join(lines)}]"])
def test_an_export_is_never_in_memory_whole(tmp_path, monkeypatch, write):
    monkeypatch.setattr(issue_files, "CHUNK", 10_007)
    lines = [f'{{"number": {number}, "title": "👍👍👍", "unused": "{"👍" * 1000}"}}' for number in range(1, 1001)]
    size = (tmp_path / "all.json").write_bytes(write(lines).encode())
    tracemalloc.start()
    issues = read_issues([str(tmp_path / "all.json")])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [(issue.number, issue.title) for issue in issues] == [(number, "👍👍👍") for number in range(1, 1001)]
    assert peak < size / 2


def test_a_missing_file_is_named():
    with pytest.raises(InputError, match=r"absent\.md: No such file"):
        read_issues(["absent.md"])


@pytest.mark.parametrize("number", ['"7"', "7.0"])
def test_a_number_as_spreadsheets_export_it(read, number):
    assert [issue.number for issue in read(f'{{"number": {number}, "title": "a"}}')] == [7]


def test_a_thread_copied_from_a_page_is_cut_into_its_posts(read):
    page = "search\r\nIt fails #12\r\na commented 2 years ago\r\nmine\r\nb commented 1 year ago\r\ntheirs"
    [issue] = read(page)
    assert (issue.title, issue.author, issue.body.strip()) == ("It fails", "a", "mine")
    assert [(comment.author, comment.body.strip()) for comment in issue.comments] == [("b", "theirs")]


ONE = {"number": 1, "title": "a"}
TWO = {"number": 2, "title": "b"}


@pytest.mark.parametrize(
    "value",
    [
        pytest.param([[ONE], [TWO, {"title": "p", "pull_request": {"url": "u"}}], []], id="slurp"),
        pytest.param({"total_count": 2, "items": [ONE, TWO]}, id="search"),
        pytest.param([{"items": [ONE]}, {"items": [TWO]}], id="slurped search"),
        pytest.param([{"action": "opened", "issue": ONE, "repository": {"name": "x"}}, TWO], id="webhook"),
        pytest.param({"nodes": [ONE, None, TWO]}, id="nodes"),
        pytest.param({"data": {"repository": {"issues": {"nodes": [ONE, TWO], "pageInfo": {}}}}}, id="graphql"),
        pytest.param({"data": {"search": {"edges": [{"node": ONE}, {"node": {}}, {"node": TWO}]}}}, id="edges"),
        pytest.param([ONE, {"title": "p", "state": "merged", "isPullRequest": True}, TWO], id="gh search"),
    ],
)
def test_whatever_gh_writes_is_read(read, value):
    assert [issue.number for issue in read(json.dumps(value))] == [1, 2]


def test_graphql_and_rest_count_alike(read):
    rest = {"id": 77, "comments": 5, "reactions": {"+1": 3, "total_count": 4}, "labels": [{"name": "bug"}]}
    rest |= {"type": {"name": "Bug"}, "assignees": [{"login": "mona"}], "milestone": {"title": "v2"}}
    graphql = {"id": "I_kw", "fullDatabaseId": "77", "comments": {"totalCount": 5}, "reactions": {"totalCount": 3}}
    graphql |= {"labels": {"edges": [{"node": {"name": "bug"}}]}, "assignees": {"nodes": [{"login": "mona"}]}}
    graphql |= {"issueType": {"name": "Bug"}, "milestone": {"title": "v2"}}
    first, second = read(json.dumps([ONE | rest, ONE | graphql]))
    assert first == second
    assert (first.id, first.unread_comments, first.reactions, first.labels) == (77, 5, 3, ("bug",))
    assert (first.type, first.assignees, first.milestone) == ("Bug", ("mona",), "v2")


def test_a_comment_webhook_brings_its_comment(read):
    [issue] = read(json.dumps({"issue": ONE | {"comments": 3}, "comment": {"body": "Me too"}}))
    assert (issue.comments, issue.unread_comments) == ((Comment(body="Me too"),), 2)


def test_an_error_that_gh_saved_is_not_taken_for_an_empty_list(read):
    with pytest.raises(InputError, match="GitHub's error"):
        read('{"data": null, "errors": [{"message": "No such repository"}]}')
