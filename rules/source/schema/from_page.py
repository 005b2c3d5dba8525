"""A resource's attributes as its documentation page lists them.

tfplugindocs writes a page from the real schema and links each block to its section, so such a page is exact.
A hand-written page is read by its bullets and by the lines that introduce a block. It may lag or err.
"""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from rules.source.dialects.schemas import DOCUMENTED_TYPES
from rules.source.schema.attribute import Attribute, AttributePath, LazyChildren

_GENERATED = re.compile(r"^## Schema[ \t\r]*\n\s*+### (?:Required|Optional|Read-[Oo]nly)", re.MULTILINE)
_ANCHOR = re.compile(r'<a id="(nested[\w-]++)"></a>')
_LINK = re.compile(r" ?\(see \[below for nested schema\]\(#([\w-]++)\)\)")
_GENERATED_ROW = re.compile(
    r"^(?:(?:### )?(?P<group>Required|Optional|Read-[Oo]nly):?[ \t\r]*$"
    r"|- [`*]++(?P<name>\w++)[`*]++ \((?P<type>[^)\n]*)\))",
    re.MULTILINE,
)

_INTRODUCTION_ENDS = 4_000  # characters
_SUMMARIES = (
    re.compile(r"^description: [|>]?-?\s*+(.*)", re.MULTILINE),
    re.compile(r"^# .*\n\s*+(?![#>~!-])(.*)", re.MULTILINE),
)
_FENCED = re.compile(r"^[ \t]*+```.*?^[ \t]*+```", re.MULTILINE | re.DOTALL)
_BULLET = re.compile(r"([ \t]*+)[*+|-][ \t]*+\**+`([a-z][a-z0-9_]*+)`\**+[ \t:|-]*+(.*)")
_EXPORTS = re.compile(r"#++ *+attributes?\b|.*\b(?:exports|are exported)\b", re.IGNORECASE)
_ARGUMENTS = re.compile(r"#++ *+(?:arguments?\b|schema\b|required\b|optional\b)", re.IGNORECASE)
_INTRODUCTION = re.compile(
    r"\b(?:blocks?|supports?|exports?|contains?|objects?|following)\b.*:\s*$|\bblock\b.*\bfollowing"
)
_QUOTED = re.compile(r"(?:`\"?|\"|\*\*)([^`\"*\n]{1,80}+)")
_ALLOWED = re.compile(
    r"\b(?:(?:possible|valid|allowed|available|accepted|supported)\s++(?:values?|options?|types?)|one\s++of)\b"
    r"(?![^.]{0,80}\bmust be (?:specified|set))(.*?)(?:\.\s|\.?\Z)",
    re.IGNORECASE | re.DOTALL,
)
_VALUE = re.compile(r'`"?([^`"\n]{1,80}+)"?`|"([^`"\n]{1,80}+)"')


class _Row(NamedTuple):
    """One bullet."""

    text: str
    read_only: bool = False
    required: bool = False
    type: str = ""  # what tfplugindocs puts in parentheses
    section: str | None = None  # the key of the section that lists its children


class Page:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self._start = _GENERATED.search(text)
        self.generated = self._start is not None
        self._rows: dict[str, dict[str, _Row]] = {}

    @cached_property
    def root(self) -> Attribute:
        return _Documented(self, _Row(self.summary, section=""), ())

    @cached_property
    def summary(self) -> str:
        """The front matter's description and the first paragraph, which often differ."""
        found = (pattern.search(self.text, 0, _INTRODUCTION_ENDS) for pattern in _SUMMARIES)
        return " ".join(dict.fromkeys(each[1].strip() for each in found if each))

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w++", self.text))

    def rows(self, section: str) -> dict[str, _Row]:
        """The top level's section is ""."""
        if not self.generated:
            return self._written.get(section, {})
        if section not in self._rows:
            self._rows[section] = _generated_rows(self._sections.get(section, ""))
        return self._rows[section]

    @cached_property
    def _sections(self) -> dict[str, str]:
        top, *nested = _ANCHOR.split(self.text[self._start.start() if self._start else 0 :])
        return {"": top} | dict(zip(nested[::2], nested[1::2], strict=True))

    @cached_property
    def _written(self) -> dict[str, dict[str, _Row]]:
        return _written_rows(self.text)


class _Documented(Attribute):
    def __init__(self, page: Page, row: _Row, above: tuple[str | None, ...]) -> None:
        self._page = page
        self._row = row
        self._above = above  # the sections of the blocks that it is in

    @property
    def type(self) -> str:
        words = re.findall(r"\w+", self._row.type)
        return next((DOCUMENTED_TYPES[each] for each in words if each in DOCUMENTED_TYPES), "object" if words else "")

    @property
    def required(self) -> bool:
        return self._row.required

    @property
    def read_only(self) -> bool:
        return self._row.read_only

    @property
    def description(self) -> str:
        return self._row.text

    @property
    def deprecation(self) -> str | None:
        return self._row.text if "deprecated" in f"{self._row.type} {self._row.text[:40]}".lower() else None

    @cached_property
    def children(self) -> Mapping[str, Attribute]:
        # Two blocks of one name share a section on a hand-written page, so one may seem to hold itself.
        if (section := self._row.section) is None or section in self._above:
            return {}
        rows = self._page.rows(section)
        return LazyChildren(rows, lambda name: _Documented(self._page, rows[name], (*self._above, section)))

    @property
    def complete(self) -> bool:
        return self._page.generated and (self._row.section is None or bool(self.children))

    @cached_property
    def values(self) -> tuple[str, ...]:
        listed = _ALLOWED.search(self.description)
        return tuple(code or quoted for code, quoted in _VALUE.findall(listed[1])) if listed else ()

    def accepts(self, value: str) -> bool | None:
        return value in self.values if self.values else None

    def lacks(self, path: AttributePath) -> bool:
        return self.complete or not self._page.words.issuperset(path)


def _generated_rows(section: str) -> dict[str, _Row]:
    _, *pieces = _GENERATED_ROW.split(section[1:].partition("\n## ")[0])
    rows, group = {}, ""
    for heading, name, kind, text in zip(pieces[::4], pieces[1::4], pieces[2::4], pieces[3::4], strict=True):
        group = heading or group
        if name:
            link = _LINK.search(text)
            text = (text[: link.start()] if link else text).strip()
            rows[name] = _Row(text, group.startswith("Read"), group == "Required", kind, link[1] if link else None)
    return rows


def _written_rows(page: str) -> dict[str, dict[str, _Row]]:
    """Each block's rows, under the block's name. Those of indented bullets go under their whole path."""
    sections: dict[str, dict[str, _Row]] = {"": {}}
    blocks, exported = [""], False
    opened: list[tuple[int, list[str], str]] = []  # each bullet that is still open: its margin, sections and name
    for line in _FENCED.sub("", page).splitlines():
        if bullet := _BULLET.match(line):
            margin, name, text = len(bullet[1]), bullet[2], bullet[3]
            opened = [each for each in opened if each[0] < margin - 1]
            owners = [f"{block}.{opened[-1][2]}" for block in opened[-1][1]] if opened else blocks
            flags = text[:30].lower()
            read_only = "(optional" not in flags and (exported or "(computed" in flags or "(output" in flags)
            for owner in owners:
                sections.setdefault(owner, {}).setdefault(name, _Row(text, read_only, "(required" in flags))
            opened.append((margin, owners, name))
        elif _ARGUMENTS.match(line) or (line.startswith("#") and _EXPORTS.match(line)):
            blocks, exported, opened = [""], not _ARGUMENTS.match(line), []
        elif line.startswith("#") or (line[:1].strip() not in ("", "-", "~", ">") and _INTRODUCTION.search(line)):
            if named := _blocks_named(line, sections):
                blocks, opened = named, []
            elif line.startswith("## "):
                blocks, opened = [line], []  # such as Timeouts and Import, whose bullets are no attributes
        elif opened and line.strip() and not line.startswith(("->", "~>", "!>", "---")):
            for owner in opened[-1][1]:
                row = sections[owner][opened[-1][2]]
                sections[owner][opened[-1][2]] = row._replace(text=f"{row.text} {line.strip()}")
    return {
        block: {name: row._replace(section=_section_of(block, name, sections)) for name, row in rows.items()}
        for block, rows in sections.items()
    }


def _blocks_named(line: str, sections: dict[str, dict[str, _Row]]) -> list[str]:
    """Those that a line introduces: "A `rule` block supports:" or "### Rule Configuration"."""
    quoted = [name.rpartition(".")[2] for name in _QUOTED.findall(line) if re.fullmatch(r"[a-z][\w.]*", name)]
    if quoted:
        return quoted if re.search(r"`(?:,| and| or| &) ", line) else quoted[:1]
    said = "_".join(["", *re.findall(r"[a-z0-9]+", line.lower()), ""])
    known = (name for rows in sections.values() for name in rows if f"_{name}_" in said)
    return sorted(known, key=len)[-1:] if line.startswith("###") else []


def _section_of(block: str, name: str, sections: dict[str, dict[str, _Row]]) -> str | None:
    return next((key for key in (f"{block}.{name}", name) if key in sections), None)
