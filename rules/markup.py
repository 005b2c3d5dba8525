"""Putting other people's text into a GitHub comment so that it stays text."""

import re

_ZERO_WIDTH_SPACE = "\u200b"
_MARKDOWN = re.compile(r"[\\`*_\[\]|~$!]")
# GitHub finds mentions, references and links after it has rendered Markdown, so a backslash does not stop them.
_AUTOLINK = re.compile(r"@|#(?=\d)|\bGH-(?=\d)|:(?=//)|\bwww(?=\.)|(?<!\S)/", re.IGNORECASE)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def one_line(text: str) -> str:
    """Without line breaks, terminal escapes and changes of writing direction."""
    return _UNPRINTABLE.sub(" ", text)


def escape(text: str) -> str:
    """Cannot format, link, mention anyone, forge a marker or start a command."""
    inert = _AUTOLINK.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", one_line(text))
    return _MARKDOWN.sub(r"\\\g<0>", inert).translate(_ENTITIES)


def code(text: str) -> str:
    """A code span that the text cannot leave. Markers and other bots' commands are matched in raw text too."""
    inert = one_line(text).replace("`", "'").replace("<!--", f"<{_ZERO_WIDTH_SPACE}!--").strip()
    return f"`{inert}`" if inert else ""


def spans(sentence: str) -> list[tuple[str, bool]]:
    """Splits one of our sentences, in which `backticks` mark code, into (text, is code)."""
    return [(part, index % 2 == 1) for index, part in enumerate(sentence.split("`")) if part]


def sentence(text: str) -> str:
    """One of our sentences as Markdown."""
    return "".join(code(part) if is_code else escape(part) for part, is_code in spans(text))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
