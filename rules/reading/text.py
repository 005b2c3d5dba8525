"""Undoing what editors, terminals and web pages do to text, and finding one's way round it."""

import html
import re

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
