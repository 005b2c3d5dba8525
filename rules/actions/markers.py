"""The hidden lines by which the bot finds its comments again.

The first line, the marker, says which comment it is. Anyone can type one, so the author must match too. The last line,
the footer, names the issue and holds the few notes that must outlast the database.
"""

import re
from collections.abc import Mapping

from rules.issue import Comment, Issue

# Every workflow writes under this name, so under it the author alone does not show that something is ours.
WORKFLOW_LOGIN = "github-actions[bot]"

# Markers' keys.
TRIAGE = "triage"
CLOSING = "closing"
NOTICE = "released "  # followed by the version
REPLY = "reply "  # followed by the id of the comment that it answers, and more

_MARKER = re.compile(r"<!-- tftriage:([\w .+-]{1,100}) -->")
_FOOTER = re.compile(r"^<!-- tftriage issue=(\d{1,20})((?: \w+=[\w.+-]+){0,10}) -->", re.MULTILINE)


def marked(key: str, text: str, issue: Issue, notes: Mapping[str, str | None] | None = None) -> str:
    noted = "".join(f" {name}={value}" for name, value in (notes or {}).items() if value)
    return f"<!-- tftriage:{key} -->\n{text.strip()}\n\n<!-- tftriage issue={issue.id or 0}{noted} -->"


def marker_of(body: str) -> str | None:
    found = _MARKER.match(body)
    return found[1] if found else None


def text_of(body: str) -> str:
    """What a reader sees of one of our comments."""
    return _FOOTER.sub("", _MARKER.sub("", body, count=1)).strip()


def notes_of(body: str) -> dict[str, str]:
    footer = _FOOTER.search(body)
    return dict(note.split("=") for note in footer[2].split()) if footer else {}


def is_ours_alone(login: str) -> bool:
    """True for an App. A token is also its owner's, or every workflow's."""
    return login.endswith("[bot]") and login != WORKFLOW_LOGIN


def our_comments(issue: Issue, login: str) -> dict[str, list[Comment]]:
    """By key, oldest first."""
    found: dict[str, list[Comment]] = {}
    for comment in issue.comments:
        key = marker_of(comment.body) if comment.author == login else None
        if key and (login != WORKFLOW_LOGIN or _has_our_footer(comment, issue)):
            found.setdefault(key, []).append(comment)
    return found


def is_rewritten(comment: Comment) -> bool:
    """By a maintainer, whose words then stay."""
    return comment.edited_at is not None and comment.editor != comment.author


def is_before_transfer(comment: Comment, issue: Issue) -> bool:
    return bool(issue.transferred_at and comment.created_at and comment.created_at <= issue.transferred_at)


def _has_our_footer(comment: Comment, issue: Issue) -> bool:
    """A workflow that quotes a reporter adds words of its own, and a reporter does not know a new issue's id."""
    footer = _FOOTER.search(comment.body)
    if not footer or (comment.body[footer.end() :].strip() and not is_rewritten(comment)):
        return False
    return int(footer[1]) == (issue.id or 0) or is_before_transfer(comment, issue)  # a transfer changes the id
