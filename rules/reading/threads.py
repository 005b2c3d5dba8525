"""A whole thread that was copied from a page as one text, cut back into its posts."""

import re

from msgspec.structs import replace

from rules.issue import Comment, Issue

_LOGIN = r"([A-Za-z0-9][A-Za-z0-9-]{0,38}(?:\[bot\])?)"
_COMMENTED = re.compile(rf"\n{_LOGIN} commented (?:on \w{{3}} \d[\d, ]{{0,8}}|\w{{1,5}} \w{{3,7}} ago) *(?=\n)")
_BRACKETED = re.compile(rf"\n\[{_LOGIN}\] *(?=\n)")
_TITLE = re.compile(r"^(.{1,256}) #\d+$", re.MULTILINE)
_LONGEST_CHROME = 800  # characters of page above the opening post
_BOTS = ("[bot]", "github-actions")


def as_thread(issue: Issue, body: str) -> Issue:
    """Only for a report that was never filed: on GitHub, a body is its author's whatever it quotes."""
    if issue.number is not None or issue.comments:
        return replace(issue, body=body)
    text = f"\n{body.lstrip()}"
    # A name in brackets is also an INI file's section, so it counts only where the text opens with one.
    byline = _BRACKETED if _BRACKETED.match(text) else _COMMENTED if " commented " in text else None
    chrome, *posts = byline.split(text) if byline else [text]
    if not posts:
        return replace(issue, body=body)
    comments = [
        Comment(author=author, body=post, by_bot=author.endswith(_BOTS))
        for author, post in zip(posts[::2], posts[1::2], strict=True)
    ]
    if len(chrome) > _LONGEST_CHROME:  # the copy began inside the opening post
        return replace(issue, body=chrome, comments=tuple(comments))
    title = _TITLE.search(chrome)
    return replace(
        issue,
        title=title[1] if title else issue.title,
        author=comments[0].author,
        body=comments[0].body,
        comments=tuple(comments[1:]),
    )


def is_by_reporter(comment: Comment, issue: Issue) -> bool:
    """Deleted accounts all go by "ghost" or by no name, so none of them is known to be the reporter."""
    return comment.author == issue.author and issue.author not in (None, "ghost")
