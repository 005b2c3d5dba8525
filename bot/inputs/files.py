"""Reading issues from a text file, whose first line is the title, or from JSON or JSON Lines."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from bot.github.issue_json import issues_in
from rules.issue import Issue
from rules.reading.threads import as_thread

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
    try:
        content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        text = content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}:{line}: not UTF-8 text; save it as UTF-8") from error
    del content  # a tracker's export is large
    if (position := text.find("\0")) >= 0:
        raise InputError(f"{name}:{_line_at(text, position)}: not UTF-8 text; save it as UTF-8")
    if not text.strip():
        raise InputError(f"{name}:1: it is empty")
    if path.lower().endswith(_JSON_SUFFIXES) or _STARTS_AS_JSON.match(text):
        yield from _json_issues(name, text)
    else:
        title, _, body = re.sub(r"\r+\n?", "\n", text.lstrip()).partition("\n")
        # Before `check` gives it a number, after which a copied thread would pass for one person's words.
        yield as_thread(Issue(title=title.removeprefix("# ").strip()), body)


def _json_issues(name: str, text: str) -> Iterator[Issue]:
    """Any run of objects and arrays, which covers JSON Lines and the pages that `gh api --paginate` joins."""
    decoder, end = json.JSONDecoder(), 0
    while start := _NOT_SPACE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise InputError(f"{name}:{error.lineno}: not valid JSON: {error.msg}") from error
        except (RecursionError, ValueError) as error:
            raise InputError(f"{name}:{_line_at(text, start.start())}: too deep or too large a value") from error
        for index, fields in enumerate(value if isinstance(value, list) else [value], 1):
            try:
                yield from issues_in(fields)
            except (msgspec.ValidationError, RecursionError) as error:
                item = f" item {index} of the array:" if isinstance(value, list) else ""
                raise InputError(f"{name}:{_line_at(text, start.start())}:{item} {error}") from error


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
