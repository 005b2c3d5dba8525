"""The hidden first line by which we find our comments again. Anyone can type one, so the author must match too."""

import re

from rules.issue import Comment, Issue

TRIAGE = "triage"

_MARKER = re.compile(r"<!-- tftriage:([\w .+-]{1,100}) -->")


def marked(key: str, text: str) -> str:
    return f"<!-- tftriage:{key} -->\n{text.strip()}"


def marker_of(body: str) -> str | None:
    found = _MARKER.match(body)
    return found[1] if found else None


def our_comments(issue: Issue, login: str) -> dict[str, list[Comment]]:
    """By key, oldest first."""
    found: dict[str, list[Comment]] = {}
    for comment in issue.comments:
        if comment.author == login and (key := marker_of(comment.body)):
            found.setdefault(key, []).append(comment)
    return found
