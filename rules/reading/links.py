"""The gists and attachments that a thread links to, which may hold its logs."""

import re

from msgspec import Struct

from rules.issue import Issue
from rules.reading.threads import is_by_reporter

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
