"""What a verdict rests on, ready to show: the report with what was read in it, and the code beside its fix."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from msgspec import Struct

from bot.history.repository import GitHistory
from rules.fixes.verdict import Link
from rules.history import HistoryError
from rules.markup import spans
from rules.triage import Triage

# Judgements, by what fits on a screen.
MAX_SHOWN = 100_000  # characters of one text; GitHub's own limit is 65,536
MAX_ERRORS = 3
SHORTEST_ERROR_LINE = 20  # characters; a shorter line is too often also part of the configuration
LONGEST_UNFOLDED = 30  # lines in a row with nothing marked
LINES_AROUND = 6  # of the line that a report names, and of what is marked in a folded text
MAX_HUNKS = 3
MAX_HUNK_LINES = 24

_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)")
_NOT_SOURCE = (":(exclude)vendor", ":(exclude)*_test.go")

Piece = tuple[str, str | None]  # some text, and what was read from it


class Passage(Struct, frozen=True):
    pieces: list[Piece]
    folded_lines: int = 0  # not 0 for a long run of lines in which nothing was read


class ReportMarks:
    """Finds in the reporter's text what the triage read from it, and the names that its evidence speaks of."""

    def __init__(self, triage: Triage) -> None:
        self._errors = triage.report.errors
        self._error_text = "\n".join(" ".join(error.split()) for error in self._errors)[:MAX_SHOWN]
        self._cited = {evidence.error for evidence in triage.fix.evidence}
        self._names = evidence_names(triage)
        marks = [(pattern, meaning) for pattern, meaning in _marks(triage) if pattern]
        self._meanings = [meaning for _, meaning in marks]
        self._pattern = re.compile("|".join(f"({pattern})" for pattern, _ in marks) or "(?!)")

    def pieces(self, text: str) -> list[Piece]:
        pieces: list[Piece] = []
        end = 0
        for found in self._pattern.finditer(text):
            pieces += (text[end : found.start()], None), (found[0], self._meanings[(found.lastindex or 1) - 1])
            end = found.end()
        return [*pieces, (text[end:], None)]

    def passages(self, text: str) -> list[Passage]:
        """A debug log is mostly lines that say nothing, so those are folded."""
        lines = [self._line(line) for line in text[:MAX_SHOWN].replace("\r\n", "\n").strip().splitlines(True)]
        marked = [0, *(row for row, pieces in enumerate(lines) if any(meaning for _, meaning in pieces))]
        near = {row + step for row in marked for step in range(-LINES_AROUND, LINES_AROUND + 1)}
        passages = []
        for is_near, run in groupby(range(len(lines)), near.__contains__):
            rows = list(run)
            is_folded = not is_near and len(rows) > LONGEST_UNFOLDED
            passages.append(Passage([piece for row in rows for piece in lines[row]], len(rows) if is_folded else 0))
        if len(text) > MAX_SHOWN:
            passages.append(Passage([(f"\n… and {len(text) - MAX_SHOWN:,} more characters", None)]))
        return passages

    def errors(self) -> tuple[list[str], bool]:
        """The errors that the evidence cites or shares a name with, and True. Else the first ones, and False."""
        matched = [
            error
            for index, error in enumerate(self._errors)
            if index in self._cited or any(re.search(_word(name), error) for name in self._names)
        ]
        return (matched or list(self._errors))[:MAX_ERRORS], bool(matched)

    def _line(self, line: str) -> list[Piece]:
        """An error is stored without its box and line breaks, so its lines are found one by one."""
        words = " ".join(line.replace("│", " ").split())
        if len(words) < SHORTEST_ERROR_LINE or words not in self._error_text:
            return self.pieces(line)
        return [(text, meaning or "an error") for text, meaning in self.pieces(line) if text]


def evidence_names(triage: Triage) -> list[str]:
    """What the deciding evidence has in backticks, and the last name of each attribute's path."""
    finding = triage.fix.finding
    sentences = (finding.why, finding.headline or "") if finding else ()
    quoted = [text for sentence in sentences for text, is_code in spans(sentence) if is_code]
    leaves = (name.rpartition(".")[2] for name in quoted if re.fullmatch(r"[a-z0-9_.]+", name))
    everywhere = {"nil", "err", *(resource.value for resource in triage.report.resources)}
    return [name for name in dict.fromkeys((*quoted, *leaves)) if len(name) > 2 and name not in everywhere]


def _marks(triage: Triage) -> Iterator[tuple[str, str]]:
    """A pattern and its meaning. Where two start at one place, the earlier wins."""
    report = triage.report
    if crash := report.crash:
        yield re.escape(crash.message or ""), "the panic"
        if site := crash.site:
            yield _word(site.function), "the function that panics"
            yield _word(f"{site.file.rpartition('/')[2]}:{site.line}"), "the line that panics"
    versions = {
        "the provider's version": report.provider_version,
        "the version that worked": report.worked_on,
        "Terraform's version": report.terraform_version,
    }
    for meaning, version in versions.items():
        if version:
            written = re.escape(version.value.removesuffix(".0")) + ("(?:\\.0)?" * version.value.endswith(".0"))
            yield rf"(?<![\d.])v?{written}(?!\.?\d)", meaning
    for resource in report.resources:
        yield _word(resource.value), "an affected resource"
    for framework_error in report.framework_errors:
        yield _word(framework_error.place.rpartition(".")[2]), "what the error names"
    for name in evidence_names(triage):
        yield _word(name), "named by the evidence"


def _word(name: str) -> str:
    return name and rf"(?<!\w){re.escape(name)}(?!\w)"


class ExcerptLine(Struct, frozen=True):
    number: int  # in the file as it then was; for a removed line, as it was before
    text: str
    kind: Literal["same", "added", "removed", "named"] = "same"  # `named` is the line that the report names


class CodeExcerpt(Struct, frozen=True):
    link: Link
    lines: list[ExcerptLine]
    context: str = ""  # the declaration that a hunk is in


class FixInCode(Struct, frozen=True, kw_only=True):
    reported: CodeExcerpt | None = None  # around the line that crashes, or that declares the error's attribute
    title: str | None = None  # of the change that the verdict names
    hunks: list[CodeExcerpt] = []  # those of its diff that bear most on the report


def fix_in_code(history: GitHistory, triage: Triage, place: Link | None) -> FixInCode:
    """Raises HistoryError."""
    fix = triage.fix
    reported = _excerpt(history, place) if place else None
    if not fix.commit:
        return FixInCode(reported=reported)
    links = [*(fix.finding.links if fix.finding else ()), *([place] if place else ())]
    patch = _patch(history, fix.commit, {posixpath.dirname(link.path) for link in links if link.path.endswith(".go")})
    named = [line.text.strip() for line in (reported.lines if reported else ()) if line.kind == "named"]
    resources = [resource.value.partition("_")[2] for resource in triage.report.resources]  # as file names hold them
    own_files = [*resources, *(link.path for link in links)]
    hunks = _closest(_hunks_of(patch, fix.commit), links, [*named, *evidence_names(triage)], own_files)
    return FixInCode(reported=reported, title=history.title(fix.commit), hunks=hunks)


def _patch(history: GitHistory, commit: str, packages: Collection[str]) -> str:
    """Within some Go packages, or else all: a package may have moved, and a request's evidence links only its page."""
    own = [f":(glob){posixpath.join(package, '*.go')}" for package in sorted(packages)]
    try:
        return (own and history.patch(commit, [*own, *_NOT_SOURCE])) or history.patch(commit, ["*.go", *_NOT_SOURCE])
    except HistoryError:  # the rest of the page is still worth showing
        return ""


def _excerpt(history: GitHistory, place: Link) -> CodeExcerpt | None:
    release = history.releases.find(place.revision)
    content = history.read(release.commit if release else place.revision, place.path)
    if not content or not place.line:
        return None
    rows = enumerate(content.decode(errors="replace").removesuffix("\n").split("\n"), 1)
    near = ((number, text) for number, text in rows if abs(number - place.line) <= LINES_AROUND)
    return CodeExcerpt(
        place, _dedented([ExcerptLine(n, text, "named" if n == place.line else "same") for n, text in near])
    )


def _hunks_of(patch: str, commit: str) -> list[CodeExcerpt]:
    """The hunks of the files that exist after the commit."""
    hunks = []
    for file in re.split(r"^diff --git ", patch, flags=re.MULTILINE):
        head, *bodies = re.split(r"^(?=@@ )", file, flags=re.MULTILINE)
        if not (path := re.search(r"^\+\+\+ b/([^\t\n]+)", head, re.MULTILINE)):
            continue
        for body in bodies:
            header, *rows = body.split("\n")
            old, new, context = _HUNK_HEADER.findall(header)[0]
            lines = list(_numbered(rows, int(old), int(new)))
            hunks.append(CodeExcerpt(Link(path[1], commit, path[1], int(new)), lines, context))
    return hunks


def _numbered(rows: Iterable[str], old: int, new: int) -> Iterator[ExcerptLine]:
    for row in rows:
        if row.startswith("-"):
            yield ExcerptLine(old, row[1:], "removed")
        elif row.startswith(("+", " ")):
            yield ExcerptLine(new, row[1:], "added" if row[0] == "+" else "same")
        old, new = old + row.startswith(("-", " ")), new + row.startswith(("+", " "))


class _Relevance(NamedTuple):
    """How much a line of a diff has to do with the report. Each field counts for more than those after it."""

    is_linked: bool  # by the evidence
    has_name: bool  # the crashing statement, or a name that the evidence gives
    is_in_own_file: bool
    is_past_imports: bool
    is_changed: bool


def _closest(
    hunks: list[CodeExcerpt], links: Sequence[Link], names: Sequence[str], own_files: Sequence[str]
) -> list[CodeExcerpt]:
    """A whole release can be one commit, so only a few hunks are shown, each cut down around its best line."""
    named = re.compile("|".join(_word(name) for name in names if name) or "(?!)")
    linked = {(link.revision, link.path, link.line) for link in links}
    ranked = []
    for hunk in hunks:
        revision, path = hunk.link.revision, hunk.link.path
        is_own_file = any(part in path for part in own_files)
        by_line = [
            _Relevance(
                is_linked=line.kind != "removed" and (revision, path, line.number) in linked,
                has_name=named.search(line.text) is not None,
                is_in_own_file=is_own_file,
                is_past_imports=not hunk.context.startswith(("import", "package")),
                is_changed=line.kind != "same",
            )
            for line in hunk.lines
        ]
        best = max(by_line)
        ranked.append((best, _around(hunk, by_line.index(best))))
    ranked.sort(key=lambda each: each[0], reverse=True)
    relevant = [hunk for relevance, hunk in ranked if relevance.is_linked or relevance.has_name]
    return (relevant or [hunk for _, hunk in ranked])[:MAX_HUNKS]


def _around(hunk: CodeExcerpt, row: int) -> CodeExcerpt:
    start = max(0, min(row - MAX_HUNK_LINES // 3, len(hunk.lines) - MAX_HUNK_LINES))
    # Git names the last declaration above the hunk, so one inside it is nearer.
    context = next((it.text for it in hunk.lines[row::-1] if it.text.startswith(("func ", "type "))), hunk.context)
    return CodeExcerpt(hunk.link, _dedented(hunk.lines[start : start + MAX_HUNK_LINES]), context)


def _dedented(lines: list[ExcerptLine]) -> list[ExcerptLine]:
    depth = min((len(line.text) - len(line.text.lstrip("\t")) for line in lines if line.text.strip()), default=0)
    return [ExcerptLine(line.number, line.text[depth:], line.kind) for line in lines]
