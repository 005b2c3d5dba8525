"""The hidden lines by which the bot finds its comments again.

The first line, the marker, says which comment it is. Anyone can type one, so the author must match too. The last line,
the footer, names the issue and holds the few notes that must outlast the database.
"""

import hashlib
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
    footer = _footer(issue, notes or {})
    people = (comment.body for comment in issue.comments if _is_by_a_person(comment))
    if typed := [each for each in (issue.body, *people) if footer in each]:
        # Ours must not look like a copy of someone's text, and no text can hold its own digest.
        digest = hashlib.sha256("".join(typed).encode(errors="replace")).hexdigest()[:16]
        footer = _footer(issue, {**(notes or {}), "unlike": digest})
    return f"<!-- tftriage:{key} -->\n{text.strip()}\n\n{footer}"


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


def _footer(issue: Issue, notes: Mapping[str, str | None]) -> str:
    noted = "".join(f" {name}={value}" for name, value in notes.items() if value)
    return f"<!-- tftriage issue={issue.id or 0}{noted} -->"


def _has_our_footer(comment: Comment, issue: Issue) -> bool:
    """It must be the last line, name this issue, and not be copied from a person."""
    footer = _FOOTER.search(comment.body)
    if not footer or (comment.body[footer.end() :].strip() and not is_rewritten(comment)):
        return False
    names_this_issue = int(footer[1]) == (issue.id or 0) or is_before_transfer(comment, issue)  # that changes the id
    return names_this_issue and not _was_typed_before(footer[0], comment, issue)


def _was_typed_before(footer: str, comment: Comment, issue: Issue) -> bool:
    """Whether the issue already held this footer in a person's text. Copying ours afterwards changes nothing."""
    earlier = issue.comments[: issue.comments.index(comment)]
    texts = [(issue.body, issue.edited_at), *((it.body, it.edited_at) for it in earlier if _is_by_a_person(it))]
    return any(
        footer in text and not (edited_at and comment.created_at and edited_at > comment.created_at)
        for text, edited_at in texts
    )


def _is_by_a_person(comment: Comment) -> bool:
    """`by_bot` will not do, since it is also set for any comment that starts with a marker."""
    return not (comment.author or "").endswith("[bot]")
