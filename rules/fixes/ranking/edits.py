"""The lines of Go that a change added or removed, without those that cannot change what the provider does."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import Struct

from rules.history import FileChange
from rules.source.declarations import Declaration, go_blob
from rules.source.source import Source, cached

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


@cached(200_000, lambda lines: len(lines) + 5, lasting=True)
def edited_lines(source: Source, file: FileChange) -> tuple[EditedLine, ...]:
    """A line that was only realigned, or moved within its declaration, is not among them."""
    old, new = (
        {each.text: each for each in go_blob(source, file.path, blob).declarations} if blob else {}
        for blob in (file.old_blob, file.new_blob)
    )
    before = [line for text, each in old.items() if text not in new for line in _lines(each, is_added=False)]
    after = [line for text, each in new.items() if text not in old for line in _lines(each, is_added=True)]
    return *_missing(before, after), *_missing(after, before)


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


def _lines(declaration: Declaration, *, is_added: bool) -> Iterator[EditedLine]:
    """gofmt's indentation shows what each line is in."""
    name = sys.intern(declaration.name)
    around: list[tuple[int, tuple[str, ...], str]] = [(-1, (), "")]  # the depth, keys and text of each open block
    description_depth, in_raw_description = sys.maxsize, False
    for row in declaration.text.decode(errors="replace").split("\n"):
        text = row.strip()
        depth = len(row) - len(row.lstrip("\t"))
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
