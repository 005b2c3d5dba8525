"""Finding the errors in a text: Terraform's diagnostics, old and new, and a log's ERROR lines."""

import re
from collections.abc import Iterator

from msgspec import Struct

from rules.reading.text import line_before

_LONGEST = 6_000  # characters; API errors quote whole responses, and nothing tells two apart after this
_LONGEST_PREFIX = 200

# What a dying plugin makes every resource in flight say.
_BYSTANDER = re.compile(
    r"Plugin did not respond|Request cancelled|plugin crashed|Plugin error|transport is closing|connection is shut down"
    r"|^Error applying plan:$|unexpected EOF$|code = (?:Unavailable|Canceled)|\d error(?:\(s\)|s)? occurred:$"
)
_ANCHOR = re.compile(r"E(?:rror(?::| [a-z]+ing |(?= *$))|RROR\]? )", re.MULTILINE)
_OLD_ITEM = re.compile(r"\* (?<!\S\* )[\w-]{1,99}+\.[\w.\[\]-]{1,300}+(?: \(\w{1,20}\))?: ")  # before Terraform 0.12
_ERROR_NAME = re.compile(r"[\w.$]*+")
_SENTENCE = re.compile(r"\b[A-Za-z][a-z']* [a-z']+\b")
_LOCATION = re.compile(r"\s*(?:with \S+,$|on \S.{0,300} line \d|\d+: |[├│])")
_ELSE = re.compile(
    r"\s*(?:Error: |Warning: |[╷╵]|Stack trace from|panic: |goroutine \d|\d{4}[-/]\d\d[-/]\d\d[T ]\d|\[(?:[A-Z]{4,5})\]"
    r"|\S+: (?:Still |Creat|Modif|Destr|Refresh|Read)|Releasing state lock|\* \S+: |##\[)"
)


class Diagnostic(Struct, frozen=True):
    text: str
    start: int
    end: int  # equal to `start` when it is quoted inside a sentence, which stays prose
    is_bystander: bool
    is_log_line: bool = False


def read_diagnostics(text: str, *, is_output: bool) -> Iterator[Diagnostic]:
    """`is_output` says that the whole text is a program's, so a blank line does not end what it printed."""
    anchors = [*_ANCHOR.finditer(text), *_OLD_ITEM.finditer(text)]
    end = 0
    for anchor in sorted(anchors, key=re.Match.start):
        if anchor.start() >= end:
            diagnostic, end = _diagnostic(text, anchor, is_output)
            yield diagnostic


def _diagnostic(text: str, anchor: re.Match[str], is_output: bool) -> tuple[Diagnostic, int]:
    prefix = line_before(text, anchor.start(), _LONGEST_PREFIX)
    name = _ERROR_NAME.match(prefix[::-1])  # a service's own, such as "ValidationError: …"
    start = anchor.start() - (name.end() if name else 0)
    is_named = start < anchor.start()
    prefix = prefix[: len(prefix) - (anchor.start() - start)]
    first, *following = text[start : start + _LONGEST].split("\n", 60)[:60]
    is_log_line = anchor[0].startswith("ERROR")
    in_sentence = not is_output and _SENTENCE.search(prefix) is not None
    in_sentence &= not (following and _LOCATION.match(following[0]))
    if is_log_line or in_sentence or is_named:
        kept, used = [], 0
    else:
        kept = _boxed(following) if "│" in prefix else _unboxed(following, prefix, is_output)
        used = len(kept)
    end = start + len(first) + sum(map(len, following[:used])) + used
    whole = " ".join(" ".join([first, *kept]).split()).removeprefix("* ").removeprefix(anchor[0] * is_log_line)
    is_bystander = _BYSTANDER.search(first.rstrip()) is not None
    span = (start, start) if in_sentence else (start - len(prefix), end)
    return Diagnostic(whole, *span, is_bystander, is_log_line), end


def _boxed(lines: list[str]) -> list[str]:
    kept = []
    for line in lines:
        _, bar, rest = line.partition("│")
        if not bar or rest.startswith((" Error: ", " Warning: ")):
            break
        kept.append(rest)
    return kept


def _unboxed(lines: list[str], prefix: str, is_output: bool) -> list[str]:
    """The summary, where in the configuration it arose, and the detail after that."""
    kept: list[str] = []
    after_gap = detail_is_due = False
    margin = prefix.strip() and not _SENTENCE.search(prefix)
    for whole in lines:
        if margin and whole[:1] == prefix[:1]:
            line = whole[len(prefix) :]
        elif margin and whole:
            break
        else:
            line = whole
        if _ELSE.match(line):
            break
        if not line.strip():
            after_gap = True
        elif _LOCATION.match(line):
            after_gap, detail_is_due = False, True
        elif after_gap:
            if not (detail_is_due or is_output):
                break
            after_gap = detail_is_due = False
        kept.append(line)
    return kept
