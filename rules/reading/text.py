"""Undoing what editors, terminals and web pages do to text, and finding one's way round it."""

import html
import re

from msgspec.structs import replace

from rules.issue import Comment, Issue

# A paste may keep the escape character, show it as a symbol or in writing, or drop it.
_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]")
_WRITTEN_ESCAPES = ("\\u001b[", "\\u001B[", "\\x1b[", "\\033[", "\\e[", "^[[", "␛[", "←[", "\ufffd[")
_BARE_COLOUR = re.compile(r"\[\d{1,2}(?:;\d{1,3}){0,4}m(?![\]\d])")
_INVISIBLE = {"\ufeff": "", "\u200b": "", "\xad": "", "\xa0": " ", "\0": ""}
_LINE_BREAK_TAG = re.compile(r"<(?:br ?/?|/(?:p|div|li|tr|h\d))>\n?", re.IGNORECASE)
_HEADING_TAG = re.compile(r"<h\d(?: [^<>]{0,300})?>", re.IGNORECASE)
_CODE_TAG = re.compile(r"</?pre(?: [^<>]{0,300})?>", re.IGNORECASE)
_OTHER_TAG = re.compile(
    r"<(?:/?(?:a|b|i|p|em|strong|code|span|div|font|details|summary|ul|ol|li|table|tbody|tr|td|img|wbr|blockquote)"
    r"(?: [^<>]{0,600})?)>",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:[a-z]{2,6}|#\d{1,6}|#x[0-9a-fA-F]{1,5});")
_SELF_LINK = re.compile(r"\[([^\[\]\s]{1,300}+)\]\(https?://\1/?\)")  # chat programs link whatever looks like a host
_ESCAPED_MARKDOWN = re.compile(r"\\(?=[_*\[\]])")


def plain(text: str) -> str:
    """With Unix line ends, and without colour codes, HTML and Markdown's backslashes."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if "[0m" in text or "\x1b" in text:
        for written in _WRITTEN_ESCAPES:
            text = text.replace(written, "\x1b[")
        text = _BARE_COLOUR.sub("", _COLOUR.sub("", text))
    if "<" in text:
        text = _LINE_BREAK_TAG.sub("\n", _without_comments(text))
        text = _OTHER_TAG.sub("", _CODE_TAG.sub("\n```\n", _HEADING_TAG.sub("\n### ", text)))
    if "](http" in text:
        text = _SELF_LINK.sub(r"\1", text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    for character, replacement in _INVISIBLE.items():
        text = text.replace(character, replacement)
    return _ESCAPED_MARKDOWN.sub("", text) if "\\" in text else text


def _without_comments(text: str) -> str:
    """Templates explain themselves in comments. People also paste their trace inside one by mistake."""
    first, *opened = text.split("<!--")
    kept = [first]
    for piece in opened:
        comment, closed, rest = piece.partition("-->")
        kept.append(rest if closed and "+0x" not in comment else f"{comment}\n{rest}")
    return "".join(kept)


def line_before(text: str, position: int, reach: int) -> str:
    """What precedes `position` on its line. The reach keeps one very long line from costing its length each time."""
    return text[max(0, position - reach) : position].rpartition("\n")[2]


def line_after(text: str, position: int, reach: int) -> str:
    return text[position : position + reach].partition("\n")[0]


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
