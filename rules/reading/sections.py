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
_LONGEST_FIELD_LINE = 250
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
    (
        "resources",
        r"([ae]ffected|impacted|new|requested|relevant|related|which|name of the) (\w+ ){0,2}(resource|data ?source)"
        r"(?! you| group)|(resource|data ?source).* ([ae]ffected|impacted|involved)\b"
        r"|^(terraform )?(resource|object)s?( names?| types?)?((/| or | and/or | / )data ?sources?)?$",
    ),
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
# A version with a label of its own: in a list, after a checkbox, in a table's row, or alone on its line.
_LABELLED_VERSION = re.compile(
    r"(?:(?:[-*+•|]|\d\.) *+)?(?:\[[ xX]?\] *+)?(?P<label>(?:[^\d:=|?(\[]|\([^()]{0,90}\)|(?<=\w)\d(?![\d.])){1,120}+)"
    r"(?P<answer>[\s:=|?*_`\[]*+(?:e\.?g\.?,? )?[~>=\s\"]*+(?:\S+ )?v?\d+\.\d.*)"
)
_LABEL_PADDING = re.compile(r"^(?:what|which|your|my)(?: is the)? |(?: (?:in use|used|are you using|is|v|-))+$")
_REMARK = re.compile(r"\((?:[^\s()]+ ){3,}[^()]*\)|\((?:e\.?g|optional|required|if )[^()]*\)")
_LABEL_WORDS = frozenset("terraform opentofu tofu tf core cli or of the provider version versions".split())  # noqa: SIM905
_ASIDE = re.compile(r"\((?!provider\))[^()]*\)")
_REMARK_AT_END = re.compile(r"[(\[].*")
_EXAMPLE = re.compile(r"[\[(]e\.?g\.?,? ([^\])]{1,40})[\])]")
_INDENTS = frozenset({"", "  ", "│", "│ "})
_DECORATION = str.maketrans("", "", "#*_`()")


class Block(Struct, frozen=True):
    heading: str  # normalised; empty before the first
    role: Role
    fenced: bool
    text: str


@lru_cache(maxsize=1024)
def normal_heading(text: str) -> str:
    text = _REMARK.sub(lambda remark: remark[0] if remark[0].startswith("(and ") else "", text.lower())
    return " ".join(text.replace("(s)", "s").translate(_DECORATION).split()).strip(": ")


def read_blocks(text: str, provider: Provider) -> list[Block]:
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
        if not fenced and role != "boilerplate" and (field := _labelled_version(line, provider)):
            close()
            blocks.append(field)
        elif (line[:2] in _INDENTS or (fenced and line[0] != "#")) and "```" not in line and "~~~" not in line:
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
            role = role_of(heading, provider.name)
            lines.append(found[1])
        else:
            lines.append(line)
    close()
    return blocks


def _labelled_version(line: str, provider: Provider) -> Block | None:
    """A field of one line. Unlike a heading, it leaves the lines below it in the section that they were in."""
    if "." not in line or len(line) > _LONGEST_FIELD_LINE or not (found := _LABELLED_VERSION.match(line.strip())):
        return None
    heading = _LABEL_PADDING.sub("", normal_heading(_ASIDE.sub("", found["label"])))
    # The provider's own name is spelled in many ways: "dbt Cloud" for dbtcloud, "Rancher v2" for rancher2.
    name = "".join(word for word in heading.replace("/", " ").split() if word not in _LABEL_WORDS)
    if name and not ("provider" in heading and _letters(name) == _letters(provider.name)):
        return None
    role = "terraform_version" if heading == "version of terraform" else role_of(heading, provider.name)
    if role not in ("terraform_version", "provider_version"):
        return None
    answer = found["answer"].lstrip(" :=|?*_")
    if line[0].isalpha() and answer == found["answer"].lstrip() and " " in _REMARK_AT_END.sub("", answer).strip():
        return None  # a sentence: "Provider 3.1.0 hangs"
    if example := _EXAMPLE.search(answer):
        is_the_forms = any(example[0] in each for form in provider.all_templates for each in form.boilerplate)
        rest = answer.replace(example[0], "")
        answer = rest if is_the_forms or any(map(str.isdigit, rest)) else example[1]
    return Block(heading, role, False, answer)


def _letters(name: str) -> str:
    return re.sub(r"v?\d|\W", "", name)


def _heading(line: str, fenced: bool, known: frozenset[str]) -> tuple[str, str] | None:
    """The heading on a line, and the answer that follows it there. Only a known one ends an unclosed fence."""
    line = line.removeprefix("- ") if line.startswith("- **") else line
    first = line[0]
    if not (first.isalpha() or first in "#*_") or " = " in line or line[-1] == "{":
        return None
    title, _, answer = line.partition(":")
    if len(title) > _LONGEST_HEADING or (fenced and not line.startswith("##")):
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


def may_mean_product(heading: str, provider_name: str) -> bool:
    """Under "Vault version", people give the server's as well as the provider's."""
    return heading == f"{provider_name} version"


@lru_cache(maxsize=1024)
def role_of(heading: str, provider_name: str) -> Role:
    if may_mean_product(heading, provider_name):
        return "provider_version"
    # What else is short and bears the name asks about the product behind the provider: "VMware vSphere".
    default: Role = "other_version" if heading.endswith(f" {provider_name}") and heading.count(" ") == 1 else "prose"
    return next((role for role, pattern in _ROLE_PATTERNS if pattern.search(heading)), default)
