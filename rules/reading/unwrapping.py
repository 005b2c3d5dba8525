"""Putting a trace's lines back together, whatever was written before each and wherever they were broken."""

import re
from itertools import islice

# Lines within this share of the longest count as full: tabs, colour codes and proportional fonts blur the width.
_FULL_SHARE = 0.8
_SAMPLED_LINES = 8  # those of the top frames, which decide the site
_PREFIXED_SHARE = 0.6  # the other lines are interleaved from elsewhere, or were wrapped after the prefix was added
_LONGEST_PREFIX = 300

_ESCAPED = re.compile(r"\\(?:n\\t|n {2}|t/|t[a-z.]{3,40}/|t[A-Z]:)")
_ESCAPE = re.compile(r'\\+(?:u00[0-7][0-9a-fA-F]|[nrt"/])')
_ESCAPES = {"n": "\n", "r": "", "t": "\t", '"': '"', "/": "/"}
_OPENING = re.compile(r"goroutine \d|panic: ")
_DIGITS = re.compile(r"[0-9]+")
_PREFIX_PIECE = re.compile(r"[0-9]+|[^0-9]")
_PATH_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789./_-"
_ENDS_IN_OFFSET = re.compile(r"\+0x[0-9a-f]+$")
_ENDS_IN_LINE_NUMBER = re.compile(r"\.go:\d+$")
_REST_OF_OFFSET = re.compile(r"[0-9a-f]+(?:\s|$)")
_REST_OF_LINE_NUMBER = re.compile(r"\d+(?:\s|$)")
_OPENS_LINE = re.compile(r"\t|\d{4}[-/]\d\d[-/]\d\d[T ]\d|goroutine \d|created by |\[signal ")


def unwrap(window: str) -> str:
    """Rejoins broken lines. Prefixes stay, set off by a space, as they may name the plugin."""
    if "\\" in window and _ESCAPED.search(window):
        window = _ESCAPE.sub(_unescape, window)
    lines = window.split("\n")
    marked = (index for index, line in enumerate(lines) if "+0x" in line or "(0x" in line or "{0x" in line)
    sample = list(islice(marked, _SAMPLED_LINES))
    width = max((len(lines[index]) for index in sample), default=0)
    prefix = _prefix(lines, sample) if sample else None

    pieces: list[str] = []
    tail, length = "", 0
    for line in lines:
        found = prefix.match(line) if prefix else None
        rest = line[found.end() :] if found else line
        if tail and (length >= _FULL_SHARE * width or tail[-1] in "-/") and _continues(tail, rest, length >= width):
            rest = rest if rest[1:2] != " " else rest.lstrip(" ")  # a hanging indent
            pieces.append(rest)
            tail = tail[-20:] + rest
        else:
            pieces.append(f"\n{found[0]} {rest}" if found else f"\n{rest}")
            tail = rest
        length = len(line) + 7 * line.count("\t")
    return "".join(pieces)


def _unescape(escape: re.Match[str]) -> str:
    """A trace inside a JSON or logfmt string, which is seldom pasted whole enough to decode."""
    written = escape[0].lstrip("\\")
    return chr(int(written[1:], 16)) if written[0] == "u" else _ESCAPES[written]


def _continues(tail: str, rest: str, is_full: bool) -> bool:
    if not rest or _OPENS_LINE.match(rest):
        return False
    ending = tail[-20:]
    if ending[-1] == ")":
        return rest[0] == "."  # after a receiver, and not after the arguments
    if _ENDS_IN_OFFSET.search(ending):
        return _REST_OF_OFFSET.match(rest) is not None
    if _ENDS_IN_LINE_NUMBER.search(ending):
        return _REST_OF_LINE_NUMBER.match(rest) is not None and (is_full or "+" in rest)
    return True


def _prefix(lines: list[str], sample: list[int]) -> re.Pattern[str] | None:
    """What the trace's lines start with, learnt from them. Any number in it may vary, as timestamps do."""
    for index in range(sample[0], -1, -1):
        if opening := _OPENING.search(lines[index]):
            model = lines[index][: opening.start()]
            break
    else:
        index, model = sample[0], lines[sample[0]]
    if not model or len(model) > _LONGEST_PREFIX:
        return None
    shape = _DIGITS.sub("0", model)
    shapes = [
        _DIGITS.sub("0", line[: len(model) + 10]) for line in lines[max(0, index - (not opening)) : sample[-1] + 1]
    ]
    shapes = [each for each in shapes if not shape.startswith(each)]
    if not opening or sum(each.startswith(shape) for each in shapes) < _PREFIXED_SHARE * len(shapes):
        while not all(each.startswith(shape) for each in shapes):
            shape = shape[:-1]
        shape = shape.rstrip(_PATH_CHARACTERS)  # frames that merely start alike
    pieces = _PREFIX_PIECE.findall(model)[: len(shape)]
    if not pieces:
        return None
    pattern = ["[0-9]++" if piece in "0123456789" or len(piece) > 1 else re.escape(piece) for piece in pieces]
    if pattern[-1] == "[0-9]++":
        pattern[-1] = f"[0-9]{{{len(pieces[-1])}}}"  # or it would swallow the rest of a broken line number
    return re.compile("".join(pattern))
