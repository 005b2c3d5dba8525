import pytest

from rules.issue import Comment, Issue, LinkedLog
from rules.reading.links import MAX_EXCERPT, LogLink, log_excerpt, log_links
from tests.support.reports import PANIC, TRACE, read

GIST = f"https://gist.github.com/someone/{'ab' * 16}"
FILE = "https://github.com/user-attachments/files/123/crash.log"


def test_the_reporters_come_first_and_bots_are_ignored():
    comments = (
        Comment(author="other", body=f"{FILE}.gz and {GIST}"),
        Comment(author="bot", body=f"{FILE}.zip", by_bot=True),
        Comment(author="me", body=f"[crash.log]({FILE})"),
    )
    assert log_links(Issue(title="", body=f"See {GIST}#file-log.", author="me", comments=comments)) == (
        LogLink(GIST, "me", True),
        LogLink(FILE, "me", True),
        LogLink(f"{FILE}.gz", "other", False),
    )


@pytest.mark.parametrize(
    "url",
    [
        GIST.replace(".com", ".com.example.org"),
        GIST.replace(".com", ".com@example.org"),
        GIST.replace(".com", ".com:8443"),
        GIST.replace("gist.", "notgist."),
        FILE.replace("crash.log", "../../other"),
        FILE.replace(".log", ".pdf"),
        "https://github.com/example/repository/issues/1",
    ],
)
def test_what_is_not_followed(url):
    assert log_links(Issue(title="", body=url)) == ()


@pytest.mark.parametrize("crash", [PANIC + PANIC.replace("1443", "9"), TRACE, PANIC.partition("goroutine")[0]])
def test_an_excerpt_reads_as_its_log(crash):
    noise = "2024-05-04T09:12:33.140Z [TRACE] dag/walk: secret\n" * 10_000
    start = (
        "2024-05-04T09:12:33Z [INFO]  Terraform version: 1.5.7\nstarted: path=a/terraform-provider-acme_v3.19.0_x5\n"
    )
    log = f"{start}{noise}{crash}{noise}"
    excerpt = log_excerpt(log)
    whole = read("", logs=[LinkedLog(url=GIST, text=log)])
    assert whole.crash and whole.terraform_version and whole.provider_version
    assert read("", logs=[LinkedLog(url=GIST, text=excerpt)]) == whole
    assert len(excerpt) < MAX_EXCERPT / 10


def test_a_log_without_a_crash_has_no_excerpt():
    assert log_excerpt("Terraform v1.5.7\nApply complete!") == ""
