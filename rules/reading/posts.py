"""Sorting what one person wrote into their own words, their configuration and their errors."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from rules.provider.provider import Provider
from rules.reading.diagnostics import Diagnostic, read_diagnostics
from rules.reading.sections import Block, Role, read_blocks
from rules.reading.text import plain

DESCRIPTION = "the description"  # where the opening post's facts are found

UNANSWERED = ("", "_No response_", "No response")

_OPENS_CONFIGURATION = re.compile(
    r'[ \t]{0,40}(?:(?:resource|data|ephemeral|module|provider|variable|output) +"?[\w./-]++"?(?: +"?[\w${}.-]++"?)?'
    r"|terraform|locals|import|moved|required_providers) *\{"
)
_CONFIGURATION_KEYWORD = re.compile(r"\n" + _OPENS_CONFIGURATION.pattern)
_ASSIGNMENT = re.compile(r"\s{0,40}[a-z_][\w-]{0,80} {0,60}(?:= |\{$)")
_PLAN = ("Terraform will perform", " will be created", " will be updated", " must be replaced", " unchanged attribute")
# Lines that a program printed or a page added, in open text.
_NOT_PROSE = re.compile(
    r"[│╷╵├}\])]|\{(?![{a-z])|\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d"
    r"|\[(?:DEBUG|TRACE|INFO|WARN|signal)|[-*•] \[[ xX]\]|[-=_*]{3,}$"
    r"|_?No response_?$|(?:[-+~#]|-/\+) +(?:resource \"|[\w\"]++ ++[={]|\(\d+ unchanged|\S+ (?:will|must) be )"
    r"|[\w\"]++ ++= |[\w.]+ \{$|panic: |goroutine \d|created by \S+/|Stack trace from|\S{40,}+$"
    r"|[+•] provider[ .]|on [a-z]+_(?:amd64|arm64|386)|(?:Terraform|OpenTofu) v[\d.]+$|Plan: \d|Terraform will perform"
    r"|[^\s:]++: (?:Still |Creat|Modif|Destr|Refresh|Read)"
    r"|This is always indicative|helpful if you could|can be fixed\. The"
    r"|with \S+,$|on \S+ line \d|Releasing state lock|Please (?:vote on this issue|do not leave|list the )"
    r"|(?:\d\. )?`?terraform (?:init|plan|apply)`?$"
)
_PROSE_ROLES = ("prose", "output", "configuration", "resources")
_SENTENCE = re.compile(r"[A-Z][a-z']*,?(?: [\w'`,.()-]++){5}")


class Post(Struct, frozen=True):
    text: str
    where: str
    blocks: list[Block]
    prose: str
    configuration: str
    diagnostics: list[Diagnostic]

    def answer(self, role: Role) -> str:
        return "\n".join(block.text for block in self.blocks if block.role == role)


def read_post(text: str, where: str, provider: Provider) -> Post:
    blocks = read_blocks(text, provider)
    boilerplate = _boilerplate(provider)
    prose: list[str] = []
    configuration: list[str] = []
    diagnostics: list[Diagnostic] = []
    for block in blocks:
        if block.fenced and _is_configuration(block):
            configuration.append(block.text)
            continue
        found = list(read_diagnostics(block.text, is_output=block.fenced or block.role == "output"))
        diagnostics += found
        if block.fenced or block.role == "boilerplate":
            continue
        code, lines = _split_configuration(_without(block.text, found))
        configuration += code
        if block.role in _PROSE_ROLES:
            prose += [line for line in lines if _is_prose(line, block.role, boilerplate)]
    return Post(text, where, blocks, "\n".join(prose), "\n".join(configuration), diagnostics)


def is_blank(post: Post, provider: Provider) -> bool:
    """Whether it holds nothing but a template's own words."""
    lines = (line for block in post.blocks if block.role != "boilerplate" for line in block.text.split("\n"))
    return all(line in UNANSWERED or _bare(line) in _boilerplate(provider) for line in lines)


def own_lines(text: str, provider: Provider) -> Iterator[str]:
    """Every line of a post that its template did not write, code and output too."""
    boilerplate = _boilerplate(provider)
    for block in read_blocks(plain(text), provider):
        if block.role != "boilerplate" and not block.role.endswith(("version", "versions")):
            lines = (line.removeprefix("> ").rstrip() for line in block.text.split("\n"))
            yield from (line for line in lines if line not in UNANSWERED and _bare(line) not in boilerplate)


def _is_configuration(block: Block) -> bool:
    text = block.text
    if "Error: " in text[:200] or any(words in text for words in _PLAN):
        return False
    return (
        block.role == "configuration"
        or _CONFIGURATION_KEYWORD.search(f"\n{text[:2000]}") is not None
        or (block.role == "prose" and _ASSIGNMENT.match(text) is not None)
    )


def _without(text: str, diagnostics: list[Diagnostic]) -> str:
    kept, position = [], 0
    for diagnostic in sorted(diagnostics, key=lambda each: each.start):
        kept.append(text[position : diagnostic.start])
        position = max(position, diagnostic.end)
    return "".join(kept) + text[position:]


def _split_configuration(text: str) -> tuple[list[str], list[str]]:
    """The lines of Terraform blocks that were pasted without a fence, and the other lines."""
    code, other = [], []
    depth = 0
    for line in text.split("\n"):
        if depth > 0 and _SENTENCE.match(line):
            depth = 0  # the block was never closed
        if depth > 0 or ("{" in line and _OPENS_CONFIGURATION.match(line)):
            if "{" in line or "}" in line:
                depth = max(0, depth + line.count("{") - line.count("}"))
            code.append(line)
        elif line := line.lstrip("> \t").rstrip():
            other.append(line)
    return code, other


def _is_prose(line: str, role: Role, boilerplate: frozenset[str]) -> bool:
    if role != "prose" and not _SENTENCE.match(line):
        return False
    bare = _bare(line)
    return not ("0x" in line and ("+0x" in line or "(0x" in line or "{0x" in line)) and not (
        bare in boilerplate or _NOT_PROSE.match(line) or _NOT_PROSE.match(line.lstrip("*•- "))
    )


def _bare(line: str) -> str:
    return line.lstrip("*•-> ").replace("`", "").rstrip().lower()


@lru_cache(maxsize=16)
def _boilerplate(provider: Provider) -> frozenset[str]:
    templates = provider.all_templates
    lines = [line for template in templates for line in template.boilerplate]
    lines += [line for template in templates for field in template.fields for line in field.placeholder.split("\n")]
    return frozenset(map(_bare, lines))
