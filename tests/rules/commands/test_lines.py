import time

import pytest

from rules.commands.deciding import refusal
from rules.commands.lines import MAX_COMMANDS, commands_in, new_commands


def texts(body):
    return [line.text for line in commands_in(body)]


@pytest.mark.parametrize(
    "body",
    [
        "/label bug",
        "/LABEL   bug  ",
        "/label\xa0bug",
        "/label: bug",
        "Thanks!\r\n/label bug\r\nMore later.",
        "  /label bug",
        "- a point\n/label bug",
        "> quoted\n\n/label bug",
        "```\ncode\n```\n/label bug",
        "<!-- note -->\n/label bug <!-- another -->",
        '<img src="a.png">\n/label bug',
        "/label bug\n---",
        "/label bug\n/Label bug",
    ],
)
def test_a_command_as_people_type_it(body):
    assert texts(body) == ["/label bug"]


@pytest.mark.parametrize(
    "body",
    [
        "Try /label bug",
        "`/label bug`",
        "`a\n/label bug\n`",
        "```\n/label bug\n```",
        "~~~\n/label bug",
        "- item\n  ```\n  /label bug\n  ```",
        "    /label bug",
        "> /label bug",
        "> quoted\n/label bug",
        "<!--\n/label bug\n-->",
        "<!--\n\n/label bug",
        "Text <!--\n/label bug\n-->",
        "<pre>\n\n/label bug\n\n</pre>",
        "<blockquote>\n\n/label bug\n\n</blockquote>",
        "<!-- tftriage:reply 1 1 -->\n/label bug",
        "\ue0007\ue000\n\n```\n/label bug\n```",
        "/labels bug",
        "/service/subnet",
        "/version.go:12",
        "/subscriptions/0000",
        "/test\n/wr\n/help",
    ],
)
def test_what_is_no_command(body):
    assert texts(body) == []


def test_the_longest_name_wins():
    lines = commands_in("/triage  OFF\n/triage offline\n/duplicate#12\n/not-fixed.")
    assert [(line.name, line.argument) for line in lines] == [
        ("triage off", ""),
        ("triage", "offline"),
        ("duplicate", "#12"),
        ("not-fixed", ""),
    ]


def test_an_edit_brings_what_was_not_a_command_before():
    before = "/label a\n`/label b`"
    assert [line.text for line in new_commands("/Label A\n/label b\n/label c", before)] == ["/label b", "/label c"]


def test_the_first_command_past_the_limit_is_refused():
    *allowed, extra = commands_in("".join(f"/label a{n}\n" for n in range(100)))
    assert len(allowed) == MAX_COMMANDS
    assert not any(refusal(line, False, True) for line in allowed)
    assert f"takes {MAX_COMMANDS} commands" in refusal(extra, False, True).reply


@pytest.mark.parametrize("filler", ["a <!--", "`a``", "<a ", "> ", "- ", "<?", "/triage\n", "<div>\n<a b='"])
def test_the_longest_comment_is_read_quickly(filler):
    started = time.process_time()
    assert texts("/triage\n\n" + (filler * 1500 + "\n") * 20) == ["/triage"]
    assert time.process_time() - started < 2
