"""Putting a trace's lines back together, whatever was written before each and wherever they were broken."""

import re
from itertools import islice

# Lines within this share of the longest count as full: tabs, colour codes and proportional fonts blur the width.
_FULL_SHARE = 0.8
_SAMPLED_LINES = 8  # those of the top frames, which decide the site
_PREFIXED_SHARE = 0.6  # the other lines are interleaved from elsewhere, or were wrapped after the prefix was added
_LONGEST_PREFIX = 300

_ESCAPED = re.compile(r"\\(?:n\\t|n {2}|t/|t[a-z.]{3,40}/|t[A-Z]:)")
_ESCAPE = re.compile(r'\\{1,8}(?:u00[0-7][0-9a-fA-F]|[nrt"/])')
_ESCAPES = {"n": "\n", "r": "", "t": "\t", '"': '"', "/": "/"}
_OPENING = re.compile(r"goroutine \d|panic: ")
_DIGITS = re.compile(r"[0-9]+")
_PREFIX_PIECE = re.compile(r"[0-9]+|[^0-9]")
_PATH_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789./_-"
_MARGINS = ("  ", " │", " |")  # padding, Markdown's line break, and the far side of a box or table
_ENDS_IN_WORD = re.compile(r" [a-z]+[,:]?$")
_ENDS_IN_OFFSET = re.compile(r"\+0x[0-9a-f]+$")
_ENDS_IN_LINE_NUMBER = re.compile(r"\.go:\d+$")
_REST_OF_OFFSET = re.compile(r"[0-9a-f]+(?:\s|$)")
_REST_OF_LINE_NUMBER = re.compile(r"\d+(?:\s|$)| ?\+")
_SPACES = re.compile(r"( +)")
_OPENS_LINE = re.compile(r"\t|\d{4}[-/]\d\d[-/]\d\d[T ]\d|goroutine \d|created by |\[signal ")


def unwrap(window: str) -> str:
    """Rejoins broken lines. Prefixes stay, set off by a space, as they may name the plugin."""
    lines = [line.rstrip(" │|") if line.endswith(_MARGINS) else line for line in _unescaped(window).split("\n")]
    sample = _frame_lines(lines)
    if sample and not any(lines[sample[0] + 1 : sample[-1] + 2 : 2]):  # double spaced
        lines = list(filter(None, lines))
        sample = _frame_lines(lines)
    width = max((len(lines[index]) for index in sample), default=0)
    prefix = _prefix(lines, sample) if sample else None

    pieces: list[str] = []
    tail, length = "", 0
    for line in lines:
        found = prefix.match(line) if prefix else None
        rest = line[found.end() :] if found else line
        was_broken = length >= _FULL_SHARE * width or tail.endswith(("-", "/")) or rest.startswith("+0x")
        if tail and was_broken and _continues(tail, rest, length >= width):
            rest = rest.lstrip(" ") if rest.startswith("  ") else rest  # a hanging indent
            pieces.append(f" {rest}" if length < width - 1 and _ENDS_IN_WORD.search(tail[-20:]) else rest)
            tail = tail[-20:] + rest
        else:
            pieces.append(f"\n{found[0]} {rest}" if found else f"\n{rest}")
            tail = rest
        length = len(line) + 7 * line.count("\t")
    return "".join(pieces)


def without_gaps(stack: str) -> str:
    """For wrapped lines that were rejoined with spaces. It also runs words together, so it is a second try only."""
    first, *later = _SPACES.split(stack)
    pieces, tail, position = [first], first[-20:], len(first)
    for gap, word in zip(later[::2], later[1::2], strict=True):
        position += len(gap)
        is_break = tail and _continues(tail, stack[position : position + 20], is_full=False)
        pieces.append(word if is_break else gap + word)
        tail = (tail + pieces[-1])[-20:]
        position += len(word)
    return "".join(pieces)


def _frame_lines(lines: list[str]) -> list[int]:
    marked = (index for index, line in enumerate(lines) if "+0x" in line or "(0x" in line or "{0x" in line)
    return list(islice(marked, _SAMPLED_LINES))


def _unescaped(window: str) -> str:
    """A trace inside a JSON or logfmt string, which is seldom pasted whole enough to decode."""
    if "\\" not in window:
        return window
    if window.count("\\") == window.count("\\\n"):  # an editor's mark on each wrapped line
        return window.replace("\\\n", "")
    if not _ESCAPED.search(window):
        return window
    if "\\n\\" in window:  # one string holds all its lines, so any real break is a wrap
        window = window.replace("\n", "")
    return _ESCAPE.sub(_unescape, window)


def _unescape(escape: re.Match[str]) -> str:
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
    for first in range(sample[0], -1, -1):
        if opening := _OPENING.search(lines[first]):
            model = lines[first][: opening.start()]
            break
    else:
        first, model = max(0, sample[0] - 1), lines[sample[0]]
    if not model or len(model) > _LONGEST_PREFIX:
        return None
    shape = _DIGITS.sub("0", model)
    shapes = [_DIGITS.sub("0", line[: len(model) + 10]) for line in lines[first : sample[-1] + 1]]
    shapes = [each for each in shapes if not shape.startswith(each)]
    # Most lines may have one prefix and all of them a shorter one: a log that was wrapped and then quoted.
    is_usual = opening and sum(each.startswith(shape) for each in shapes) >= _PREFIXED_SHARE * len(shapes)
    shared = shape
    for each in shapes:
        while not each.startswith(shared):
            shared = shared[:-1]
    lengths = (len(shape) if is_usual else 0, len(shared.rstrip(_PATH_CHARACTERS)))  # frames may merely start alike
    pieces = _PREFIX_PIECE.findall(model)
    patterns = [_pattern(pieces[:length]) for length in dict.fromkeys(lengths) if length]
    return re.compile("|".join(patterns)) if patterns else None


def _pattern(pieces: list[str]) -> str:
    *leading, last = ["[0-9]++" if _DIGITS.match(piece) else re.escape(piece) for piece in pieces]
    # A last number has its length fixed, or it would swallow the rest of a broken line number.
    return "".join(leading) + (f"[0-9]{{{len(pieces[-1])}}}" if last == "[0-9]++" else last)
