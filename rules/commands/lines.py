"""Finding the commands in a comment."""

import re
from collections import Counter
from html.parser import HTMLParser

from markdown_it import MarkdownIt
from msgspec import Struct

from rules.actions.markers import marker_of
from rules.commands.table import COMMANDS
from rules.markup import one_line

MAX_COMMANDS = 20  # a comment; a judgement
MAX_READ = 16_000  # characters of a comment: Markdown takes more than linear time on some texts
MAX_ARGUMENT = 1100  # past the longest query, so that its parser is the one to refuse it

_NAMES = "|".join(name.replace(" ", r"[ \t]+") for name in sorted(COMMANDS, key=len, reverse=True))
_LINE = re.compile(rf"^( {{0,3}})/({_NAMES})[:.!]?(?![^\s#])(.*)", re.IGNORECASE | re.MULTILINE | re.ASCII)
_TAG = "\ue000"  # of private use, so it means nothing to Markdown
_TAGGED = re.compile(rf"{_TAG}(\d+){_TAG}")
_QUOTING = ("blockquote", "code", "pre", "kbd", "samp", "tt", "script", "style", "textarea")
_MARKDOWN = MarkdownIt("commonmark").disable(["emphasis", "link", "image", "entity", "reference"])


class CommandLine(Struct, frozen=True):
    name: str  # a key of COMMANDS
    argument: str = ""
    position: int = 0  # among the comment's commands

    @property
    def text(self) -> str:
        return f"/{self.name} {self.argument}".rstrip()

    @property
    def key(self) -> str:
        """A change of case or spacing makes no new command."""
        return self.text.casefold()


def commands_in(body: str) -> list[CommandLine]:
    """In order, each once, and at most one more than MAX_COMMANDS, which is there to be refused."""
    if marker_of(body):  # one of ours, also when a plain token makes us look like a person
        return []
    text = body.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").replace(_TAG, "")
    if len(text) > MAX_READ:
        text = text[:MAX_READ].rpartition("\n")[0]
    if not (found := {str(match.start()): match for match in _LINE.finditer(text)}):
        return []
    # Each candidate is tagged and the comment rendered: the tags that come out as plain text are the commands.
    page = _PlainText()
    page.feed(_MARKDOWN.render(_LINE.sub(lambda it: f"{it[1]}{_TAG}{it.start()}{_TAG}{it[0].lstrip()}", text)) + "\n")
    lines: dict[str, CommandLine] = {}
    for tag in _TAGGED.findall("".join(page.parts)):
        _, name, rest = found[tag].groups()
        argument = one_line(rest.partition("<!--")[0]).strip()[:MAX_ARGUMENT]
        line = CommandLine(" ".join(name.lower().split()), argument, len(lines))
        lines.setdefault(line.key, line)
    return list(lines.values())[: MAX_COMMANDS + 1]


def new_commands(body: str, before: str) -> list[CommandLine]:
    known = {line.key for line in commands_in(before)}
    return [line for line in commands_in(body) if line.key not in known]


class _PlainText(HTMLParser):
    def __init__(self) -> None:
        super().__init__(convert_charrefs=False)
        self.parts: list[str] = []
        self._open: Counter[str] = Counter()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._open[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        self._open[tag] = max(self._open[tag] - 1, 0)

    def handle_data(self, data: str) -> None:
        if not any(self._open[tag] for tag in _QUOTING):
            self.parts.append(data)
