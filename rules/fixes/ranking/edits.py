"""The lines of Go that a change added or removed, without those that cannot change what the provider does."""

import re
import sys
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from itertools import takewhile

from msgspec import Struct

from rules.fixes.ranking.terms import terms_of
from rules.history import FileChange
from rules.language.symptoms import symptoms_cured
from rules.source.declarations import go_blob
from rules.source.source import Source

REWRITE_LINES = 300  # a judgement: a longer edit mentions everything, so its words tell nothing

_NAME = re.compile(r"\w++")
_WRITTEN = re.compile(r'"(\w++)"|\.(\w++) = | (\w++): ')
_KEY = re.compile(r'([\w."]++):|\w++\[([\w."]++)\] =')
# A comment, a lone bracket, or text for the documentation. `Description` also names fields that hold the API's data.
_PROSE = re.compile(
    r"""//|[])}(,{]*$|(?:[\w.]*\.)?(?:(?:MarkdownDescription|DeprecationMessage)(?::| =)"""
    r"""|Description(?::| =) ++(?:["`]|fmt\.Sprintf|\w*[dD]esc\w*[\[,]))"""
)
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"|`[^`]*+`')
_TRAILING_COMMENT = re.compile(r' //[^"`]*$')


class EditedLine(Struct, frozen=True, gc=False):
    declaration: str
    keys: tuple[str, ...]  # of the literals around it, so that a lone `Computed: true` has a subject
    block: str  # the line that opens the statement or literal that it is in
    text: str
    is_added: bool


class Edit(Struct, frozen=True, kw_only=True, gc=False):
    """What a change's edited lines mention. The lines themselves would take ten times the memory."""

    size: int = 0  # in lines
    terms: tuple[str, ...] = ()
    cures: tuple[str, ...] = ()  # the symptoms whose cure it looks like
    names: dict[str, str] = {}  # of the lines and the blocks around them: `plain_name` to the source's spelling
    written: tuple[str, ...] = ()  # the plain names among them that are strings, or fields that are assigned
    functions: tuple[str, ...] = ()


def summarise(lines: list[EditedLine]) -> Edit:
    rows = dict.fromkeys(" ".join([*line.keys[-1:], line.text]) for line in lines if len(lines) <= REWRITE_LINES)
    text = "\n".join(rows)
    around = "\n".join(dict.fromkeys(f" {' '.join(line.keys)} {line.block} {line.text}" for line in lines))
    return Edit(
        size=len(lines),
        terms=tuple(terms_of(text)),
        cures=symptoms_cured(text),
        names={plain_name(name): sys.intern(name) for name in reversed(dict.fromkeys(_NAME.findall(around)))},
        written=tuple({plain_name("".join(name)) for name in _WRITTEN.findall(around)}),
        functions=tuple({line.declaration for line in lines if "." not in line.declaration}),
    )


def plain_name(name: str) -> str:
    """The same for an attribute, its field in the model and its member in the API."""
    return sys.intern(name.replace("_", "").lower())


def edited_lines(source: Source, files: Iterable[FileChange], only: Container[str] | None = None) -> list[EditedLine]:
    """In all declarations, or `only` in some. A line that was realigned, or moved within one, is not among them."""
    old: dict[bytes, str] = {}
    new: dict[bytes, str] = {}
    for file in files:  # together, since git shows a moved file as one deleted and one added
        for found, blob in ((old, file.old_blob), (new, file.new_blob)):
            declarations = go_blob(source, file.path, blob).declarations if blob else ()
            found |= {each.text: each.name for each in declarations if only is None or each.name in only}
    changed: dict[str, tuple[list[str], list[str]]] = {}
    for side, (found, other) in enumerate(((old, new), (new, old))):
        for text, name in found.items():
            if text not in other:
                changed.setdefault(name, ([], []))[side].extend(text.decode(errors="replace").split("\n"))
    lines: list[EditedLine] = []
    for name, rows in changed.items():
        old_rows, new_rows = _without_common_ends(*rows)
        before, after = list(_lines(name, old_rows, is_added=False)), list(_lines(name, new_rows, is_added=True))
        lines += [*_missing(before, after), *_missing(after, before)]
    return lines


def compact(code: str) -> str:
    """Without what formatters change."""
    return "".join(code.split()).replace("interface{}", "any")


def _missing(lines: list[EditedLine], others: Iterable[EditedLine]) -> Iterator[EditedLine]:
    """Of equal lines, those in the same block are paired off first, so that the one left over is the edited one."""
    in_block = Counter((line.declaration, line.keys, line.text, line.block) for line in others)
    unpaired = []
    for line in lines:
        if in_block[key := (line.declaration, line.keys, line.text, line.block)]:
            in_block[key] -= 1
        else:
            unpaired.append(line)
    anywhere = Counter((name, keys, compact(text)) for name, keys, text, _ in in_block.elements())
    for line in unpaired:
        if anywhere[loose := (line.declaration, line.keys, compact(line.text))]:
            anywhere[loose] -= 1
        else:
            yield line


def _without_common_ends(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """A schema has a thousand rows and an edit has five. The rows that open the blocks around it are kept."""
    start = _equal_rows(old, new)
    end = _equal_rows(old[start:][::-1], new[start:][::-1])
    if "".join(old[:start]).count("`") % 2:  # inside a raw string, indentation means nothing
        return old, new
    openers, depth = [], sys.maxsize
    for row in reversed(old[:start]):
        if row.strip() and _depth(row) < depth:
            openers.append(row)
            depth = _depth(row)
    return openers[::-1] + old[start : len(old) - end], openers[::-1] + new[start : len(new) - end]


def _equal_rows(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def _depth(row: str) -> int:
    return len(row) - len(row.lstrip("\t"))


def _lines(name: str, rows: list[str], *, is_added: bool) -> Iterator[EditedLine]:
    """gofmt's indentation shows what each line is in."""
    around: list[tuple[int, tuple[str, ...], str]] = [(-1, (), "")]  # the depth, keys and text of each open block
    description_depth, in_raw_description = sys.maxsize, False
    for row in rows:
        text, depth = row.strip(), _depth(row)
        if in_raw_description or depth > description_depth or not text:
            in_raw_description &= not text.count("`") % 2
            continue
        description_depth = sys.maxsize
        while around[-1][0] >= depth:
            around.pop()
        if _PROSE.match(text):
            if text[0].isalpha():
                description_depth, in_raw_description = depth, _STRING.sub("", text).count("`") == 1
            continue
        _, keys, block = around[-1]
        text = _TRAILING_COMMENT.sub("", text) if " //" in text else text
        yield EditedLine(name, keys, block, text, is_added)
        if text[-1] in "{(":
            key = _KEY.match(text)
            around.append((depth, (*keys, key[1] or key[2]) if key else keys, text if depth else ""))
