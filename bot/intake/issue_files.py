"""Reading issues from a text file, whose first line is the title, or from JSON or JSON Lines."""

import codecs
import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import islice
from pathlib import Path

import msgspec

from bot.github.issue_json import issues_in
from rules.issue import Issue
from rules.reading.text import as_thread

CHUNK = 2**20  # bytes read at once

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_STARTS_AS_JSON = re.compile(r'\s*(?:\{\s*"|(?:\[\s*)+[{\]])')  # a title may start with "[Bug]"
_NOT_SPACE = re.compile(r"\S")


class InputError(Exception):
    """Names the file and the line."""


def read_issues(inputs: Iterable[str]) -> list[Issue]:
    """Each input is a path, or `-` for standard input. Pull requests, which GitHub lists among issues, are left out."""
    return [issue for name in inputs for issue in _read(name)]


def _read(path: str) -> Iterator[Issue]:
    name = "standard input" if path == "-" else path
    chunks = _chunks(name, path)
    text = next(chunks, "")
    if not text.strip() and not (text := text + "".join(chunks)).strip():
        raise InputError(f"{name}:1: it is empty")
    if path.lower().endswith(_JSON_SUFFIXES) or _STARTS_AS_JSON.match(text):
        yield from _json_issues(name, text, chunks)
    else:
        title, _, body = re.sub(r"\r+\n?", "\n", (text + "".join(chunks)).lstrip()).partition("\n")
        # Before `check` gives it a number, after which a copied thread would pass for one person's words.
        yield as_thread(Issue(title=title.removeprefix("# ").strip()), body)


def _chunks(name: str, path: str) -> Iterator[str]:
    """A tracker's export can be hundreds of megabytes, and one emoji makes a Python string four times as large."""
    decoder, line = codecs.getincrementaldecoder("utf-8-sig")(), 1
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as file:
            while content := file.read(CHUNK):
                text = decoder.decode(content)
                if (position := content.find(b"\0")) >= 0:
                    raise UnicodeDecodeError("utf-8", content, position, position + 1, "as in UTF-16")
                if text:
                    yield text
                line += content.count(b"\n")
            decoder.decode(b"", final=True)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        raise InputError(f"{name}:{line}: not UTF-8 text; save it as UTF-8") from error


def _json_issues(name: str, text: str, chunks: Iterator[str]) -> Iterator[Issue]:
    """Any run of objects and arrays, which covers JSON Lines and the pages that `gh api --paginate` joins.

    An array is read item by item, since `gh issue list` writes the whole tracker as one.
    """
    decoder = json.JSONDecoder()
    first_line, end = 1, 0  # of `text`, which is the part of the file that is at hand
    items: list[int] = []  # read so far, in each array that is open

    def place(position: int) -> str:
        line = first_line + text.count("\n", 0, position)
        return f"{name}:{line}:"

    def read_more() -> bool:
        """At least doubles what is unread, so that one large value is not parsed again for each chunk."""
        nonlocal text, first_line, end
        if more := "".join(islice(chunks, 1 + (len(text) - end) // CHUNK)):
            text, first_line, end = text[end:] + more, first_line + text.count("\n", 0, end), 0
        return bool(more)

    while (start := _NOT_SPACE.search(text, end)) or read_more():
        if not start:
            continue
        if start[0] == "[":
            items.append(0)
        elif start[0] == "]" and items:
            items.pop()
        elif start[0] != "," or not items:
            try:
                value, end = decoder.raw_decode(text, start.start())
            except json.JSONDecodeError as error:
                if read_more():
                    continue
                raise InputError(f"{place(error.pos)} not valid JSON: {error.msg}") from error
            except (RecursionError, ValueError) as error:
                raise InputError(f"{place(start.start())} too deep or too large a value") from error
            if items:
                items[-1] += 1
            try:
                yield from issues_in([value] if len(items) > 1 else value)
            except (msgspec.ValidationError, RecursionError) as error:
                item = f" item {items[-1]} of the array:" if items else ""
                raise InputError(f"{place(start.start())}{item} {error}") from error
            continue
        end = start.end()
    if items:
        raise InputError(f"{place(len(text))} not valid JSON: it ends inside an array")
