"""The attributes that a report points at without naming them in prose: in a pasted plan, or in a service's error."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct

MAX_NAMED = 12  # a judgement: a plan that changes more says nothing about any one of them
_MAX_LINES = 5_000  # of a plan
_MAX_DEPTH = 12


class PlannedChange(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Its names are the reporter's text."""

    resource: str | None = None  # None when the lines were pasted without their heading
    path: tuple[str, ...]
    replaces: bool = False


_PLAN_SIGN = re.compile(r"forces (?:replacement|new resource)| [-=]> |~ ")
_HEADING = re.compile(r'[ \t]*+(-/\+|\+/-|<=|[~+-])?[ \t]*+(?:resource|data) "(\w++)" "')
_LINE = re.compile(r'([ \t]*+)(?:([~+-]) ++)?("?)([a-z][\w-]*+)"? *+(=|\{)(.*)')
_BEFORE_0_12 = re.compile(r'[ \t]*+([a-z][\w.#%-]*+): ++".{0,500}?" => ')
_FORCES = ("# forces replacement", "(forces new resource)")

_URL_OR_PATH = re.compile(r"(?<!\S)\S*?/\S*+")
_MEMBER = re.compile(
    r"""(?<![\w.-])(?:properties\.)?(?:[a-z]\w*+\.)*+(?P<camel>[a-z]++[A-Z]\w++)(?!\\?["']?[ ]?[:=(])
    |(?i:member|property|field|parameter|attribute|key)s?:?[ ]\\?["'`](?:\w++\.)*+(?P<called>[A-Za-z]\w{2,60}+)\\?["'`]
    |(?<!\w)['`](?P<quoted>[a-z][a-z_]{2,60}+)['`]""",
    re.VERBOSE | re.ASCII,
)
_NO_MEMBERS = frozenset({"true", "false", "null", "string", "terraform"})
_TERRAFORM_ITSELF = re.compile(r"bug in the provider|error in the provider|is not expected here")
_SOURCE_EXCERPT = re.compile(r"\bwith [\w.\[\]\"-]++, on \S++ line \d++.{0,300}?\{")


def read_planned_changes(texts: Iterable[str]) -> tuple[PlannedChange, ...]:
    """What forces a replacement; without any, what changes; without any, what only becomes unknown."""
    found = [each for text in texts if _PLAN_SIGN.search(text) for each in _plan_lines(text)]
    replacing = [change for change, _ in found if change.replaces]
    known = [change for change, becomes_unknown in found if not becomes_unknown]
    return tuple(dict.fromkeys(replacing or known or (change for change, _ in found)))[:MAX_NAMED]


def read_api_members(errors: Iterable[str]) -> tuple[str, ...]:
    """The names that a service's errors complain of, as the service spells them: `enableFastPath`."""
    own = (_URL_OR_PATH.sub("", _SOURCE_EXCERPT.sub("", e)) for e in errors if not _TERRAFORM_ITSELF.search(e))
    names = (found[found.lastgroup or 0] for error in own for found in _MEMBER.finditer(error))
    return tuple(name for name in dict.fromkeys(names) if name not in _NO_MEMBERS)[:MAX_NAMED]


def _plan_lines(text: str) -> Iterator[tuple[PlannedChange, bool]]:
    """Each changed attribute, and whether it only becomes unknown. Blocks are told by indentation."""
    resource, is_whole = None, False
    blocks: list[tuple[int, str]] = []
    lines = (line for line in text.replace("│", " ").split("\n") if "=" in line or "{" in line)
    for line in islice(lines, _MAX_LINES):
        replaces = any(words in line for words in _FORCES)
        if heading := _HEADING.match(line):
            # Creating or destroying a resource lists every attribute.
            resource, is_whole, blocks = heading[2], heading[1] in ("+", "-", "<="), []
        elif old := _BEFORE_0_12.match(line):
            path = tuple(step for step in old[1].split(".") if step[:1].isalpha())
            if path != ("id",):  # these versions blame every replacement on it too
                yield PlannedChange(path=path, replaces=replaces), "<computed>" in line
        elif (found := _LINE.match(line)) and not is_whole:
            _, sign, is_key, name, operator, value = found.groups()
            blocks = [block for block in blocks if block[0] < found.start(3)][:_MAX_DEPTH]
            path = (*(block for _, block in blocks), *(() if is_key else (name,)))
            if not is_key and (operator == "{" or value.partition(" #")[0].rstrip().endswith(("{", "[", "("))):
                blocks.append((found.start(3), name))
            if path and (replaces or (sign and not (sign == "~" and blocks[-1:] == [(found.start(3), name)]))):
                yield PlannedChange(resource=resource, path=path, replaces=replaces), "(known after apply)" in value
