"""Cutting a post into its template's sections, and each section into fenced and open text."""

import re
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from rules.provider.provider import Provider

Role = Literal[
    "terraform_version",
    "provider_version",
    "versions",
    "other_version",
    "resources",
    "configuration",
    "output",
    "boilerplate",
    "prose",
]

_LONGEST_HEADING = 100
_MOST_WORDS = 9  # in a heading without a mark; more make a sentence
# What a heading asks for; the first match wins.
_ROLES: tuple[tuple[Role, str], ...] = (
    (
        "boilerplate",
        r"community (note|guidelines)|existing issue|code of conduct|would you like to|willing to|checklist|genai"
        r"|api version stability",
    ),
    ("versions", r"(terraform|tofu|core|cli)\b.*(\band\b|&|/|,).*provider.*version|^versions?( info\w*| used)?$"),
    ("provider_version", r"provider.*version|version.*provider|^(terraform )?provider$"),
    ("terraform_version", r"^((terraform|opentofu|tofu|tf|core|cli|or)\W*)+versions?$|^terraform$"),
    ("other_version", r"^(\S+ ){1,3}versions?$"),
    ("resources", r"(affected|impacted|new|requested) (\w+ )?(resource|data source)|^resources?( affected| names?)?$"),
    ("configuration", r"configuration|\bconfig\b|^(terraform |hcl )?(code|files)$"),
    ("output", r"\b(output|logs?|logging|stack ?trace)\b"),
)
_ROLE_PATTERNS = tuple((role, re.compile(pattern)) for role, pattern in _ROLES)
# Headings that are known without any mark, as in text copied from a page, and from templates since replaced.
_COMMON_HEADING = re.compile(
    r"(terraform|opentofu)( core| cli)?( (and|&) \w+ provider| \w+ provider| version & provider)? versions?"
    r"|(\w+ )?provider versions?|(new or )?affected resources?((/| or | and/or )data sources?)?"
    r"|(potential |sample )?terraform configuration( files?)?"
    r"|(debug|panic|crash)( output)?(/| and )?(panic)? ?(output|logging)|relevant [\w/]+ output( snippet)?"
    r"|(expected|actual|current) (behaviou?r|results?)|steps to reproduce|important (factoids|facts and references)"
    r"|references|description|community note|is there an existing issue for this\?|code of conduct"
)
_JIRA_FENCE = re.compile(r"\{(?:code|noformat)(?::[^{}\n]{0,80})?\}")
_INDENTS = frozenset({"", "  ", "│", "│ "})
_DECORATION = str.maketrans("", "", "#*_`()")


class Block(Struct, frozen=True):
    heading: str  # normalised; empty before the first
    role: Role
    fenced: bool
    text: str


@lru_cache(maxsize=1024)
def normal_heading(text: str) -> str:
    return " ".join(text.lower().replace("(s)", "s").translate(_DECORATION).split()).strip(": ")


def read_blocks(text: str, provider: Provider) -> list[Block]:
    if "{code" in text or "{noformat" in text:
        text = _JIRA_FENCE.sub("\n```\n", text)
    known = _template_headings(provider)
    blocks: list[Block] = []
    heading, fenced = "", False
    role: Role = "prose"
    lines: list[str] = []

    def close() -> None:
        if content := "\n".join(lines).strip("\n"):
            blocks.append(Block(heading, role, fenced, content))
        lines.clear()

    for line in text.split("\n"):
        # Most lines can be neither a fence nor a heading, and are passed over quickly.
        if (line[:2] in _INDENTS or (fenced and line[0] != "#")) and "```" not in line and "~~~" not in line:
            lines.append(line)
        elif not (stripped := line.strip()):
            lines.append("")
        elif stripped.startswith(("```", "~~~")) and "```" not in stripped.lstrip("`"):
            close()
            fenced = not fenced
            if " " in (after := stripped.lstrip("`~ ")):  # text on the fence's own line
                lines.append(after)
        elif fenced and stripped.endswith("```"):
            lines.append(line.rstrip("` "))
            close()
            fenced = False
        elif found := _heading(stripped, fenced, known):
            if role == "versions" and found == ("terraform version", "") and line[0] != "#":
                continue  # the command, above its output
            close()
            heading, fenced = found[0], False
            role = _role(heading, provider.name)
            lines.append(found[1])
        else:
            lines.append(line)
    close()
    return blocks


def _heading(line: str, fenced: bool, known: frozenset[str]) -> tuple[str, str] | None:
    """The heading on a line, and the answer that follows it there. Only a known one ends an unclosed fence."""
    line = line.removeprefix("- ") if line.startswith("- **") else line
    first = line[0]
    if not (first.isalpha() or first in "#*_") or " = " in line or line[-1] == "{":
        return None
    title, _, answer = line.partition(":")
    if len(title) > _LONGEST_HEADING or (fenced and not line.startswith("##")):
        return None
    if first.isalpha() and title.count(" ") > _MOST_WORDS:
        return None
    heading = normal_heading(title)
    is_marked = line.startswith(("## ", "### ", "#### ")) or (line.startswith("**") and line.endswith(("**", "**:")))
    # A bare word such as "Terraform" is a heading in some forms, and anything at all elsewhere.
    if _COMMON_HEADING.fullmatch(heading) or (heading in known and (is_marked or " " in heading)):
        return heading, answer.lstrip("*_ ")
    if is_marked and not fenced and not answer.strip("* ") and not any(map(str.isdigit, heading)):
        return (heading, "") if first == "#" or heading.count(" ") < 4 else None
    return None


@lru_cache(maxsize=16)
def _template_headings(provider: Provider) -> frozenset[str]:
    return frozenset(normal_heading(field.heading) for template in provider.all_templates for field in template.fields)


@lru_cache(maxsize=1024)
def _role(heading: str, provider_name: str) -> Role:
    if heading == f"{provider_name} version":
        return "provider_version"
    # What else is short and bears the name asks about the product behind the provider: "VMware vSphere".
    default: Role = "other_version" if heading.endswith(f" {provider_name}") and heading.count(" ") == 1 else "prose"
    return next((role for role, pattern in _ROLE_PATTERNS if pattern.search(heading)), default)
