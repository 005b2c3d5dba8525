"""The gists and attachments that a thread links to, and the parts of those logs that matter."""

import re

from msgspec import Struct

from rules.issue import Issue
from rules.reading.panics import BINARY
from rules.reading.text import is_by_reporter, plain
from rules.reading.traces import panic_windows, trace_windows

MAX_EXCERPT = 200_000  # characters
_LOG_ENDS = 100_000  # a log starts with its versions and ends with its errors
_MAX_VERSION_LINES = 100
_VERSION_LINE = re.compile(
    r"(?:Terraform|OpenTofu) v(?:ersion: )?\d|\+ provider[ .]|- (?:Install|Using |Downloading plugin)"
)

_NAME = r"[A-Za-z0-9][\w.-]{0,99}"
_FILE = r"[\w.%+~-]{1,255}"
# The host starts the match and a slash follows it, so no user name, port or longer host gets through.
_LINK = re.compile(
    rf"https://(?:gist\.github\.com/(?:{_NAME}/)?[0-9a-f]{{20,32}}(?!\w)"
    rf"|gist\.githubusercontent\.com/{_NAME}/[0-9a-f]{{20,32}}/raw(?:/[0-9a-f]{{40}})?(?:/(?!\.){_FILE})?"
    rf"|github\.com/(?:user-attachments|{_NAME}/{_NAME})/files/\d{{1,20}}/(?!\.){_FILE})",
    re.ASCII,
)
_NOT_LOGS = (".pdf", ".docx", ".pptx", ".xlsx", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".mp4", ".mov", ".patch")


class LogLink(Struct, frozen=True):
    url: str
    author: str | None
    by_reporter: bool


def log_links(issue: Issue) -> tuple[LogLink, ...]:
    """Each once, the reporter's first."""
    posts = [(issue.body, issue.author, True)]
    posts += [(each.body, each.author, is_by_reporter(each, issue)) for each in issue.comments if not each.by_bot]
    links: dict[str, LogLink] = {}
    for text, author, by_reporter in sorted(posts, key=lambda post: not post[2]):
        for found in _LINK.finditer(text):
            url = found[0].rstrip(".")
            if not url.lower().endswith(_NOT_LOGS):
                links.setdefault(url, LogLink(url, author, by_reporter))
    return tuple(links.values())


def log_ends(text: str) -> str:
    return text if len(text) <= 2 * _LOG_ENDS else f"{text[:_LOG_ENDS]}\n\n{text[-_LOG_ENDS:]}"


def log_excerpt(text: str) -> str:
    """What reads as the same crashes and versions as the whole log; empty when it holds no crash."""
    text = plain(text)
    traces = list(dict.fromkeys(trace_windows(text))) or panic_windows(text)
    if not traces:
        return ""
    ends = log_ends(text)
    lines = [line[:300] for line in ends.split("\n") if _VERSION_LINE.search(line)]
    lines += [f"{found[0]} " for found in BINARY.finditer(ends) if found[2]]
    versions = "\n".join(list(dict.fromkeys(lines))[:_MAX_VERSION_LINES])
    share = (MAX_EXCERPT - len(versions)) // len(traces) - 2
    return "\n\n".join([versions, *(trace[:share] for trace in traces)])
