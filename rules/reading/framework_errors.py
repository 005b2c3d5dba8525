"""The errors in which Terraform, or the plugin framework, says that a provider broke their contract.

A provider on the plugin framework seldom panics. These errors name the place as exactly as a trace does.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal

from msgspec import Struct

from rules.provider.provider import Provider

ErrorKind = Literal["inconsistent result", "invalid plan", "invalid result object", "value conversion"]

PROVIDER_BLOCK = "provider"
MAX_FRAMEWORK_ERRORS = 10  # a judgement: one fault often repeats for each attribute of a resource
_MAX_READ = 200  # Terraform prints an error for each instance of a resource, and the later ones add nothing
_LONGEST_PLACE = 300  # characters; a judgement: anything longer is no path
_LONGEST = 6_000  # characters of one error; a set's element is printed whole


class FrameworkError(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`path` and `go_type` are the reporter's text. `kind` and `change` are our own words."""

    kind: ErrorKind
    resource: str  # its type, or PROVIDER_BLOCK
    data_source: bool = False
    path: tuple[str, ...] = ()  # without indexes and keys; a conversion may name none
    change: str  # "null to empty", "still unknown"
    go_type: str | None = None  # what a conversion was into, without its package: "ruleModel"

    @property
    def place(self) -> str:
        """The attribute's path, or else the Go type."""
        return ".".join(self.path) or self.go_type or ""

    @property
    def fingerprint(self) -> str:
        """Two errors that share it are the same error: `garden_pond.pump.speed: null to empty`."""
        return f"{'data.' * self.data_source}{self.resource}.{self.place}: {self.change}"


# The words that lead up to the resource's address, from Terraform's node_resource_abstract_instance.go.
_OPENINGS: dict[str, ErrorKind] = {
    "When applying changes to ": "inconsistent result",
    "When expanding the plan for ": "invalid plan",
    "planned an invalid value for ": "invalid plan",
    "still indicated an unknown value for ": "invalid result object",
    "Value Conversion Error": "value conversion",
}
# People often copy a conversion's detail without the summary and address above it.
_BARE_CONVERSION = "An unexpected error was encountered trying to "
_OPENING = re.compile("|".join(_OPENINGS))
_NEXT_ERROR = re.compile(rf"Error: |Warning: |╵|{_OPENING.pattern}")
_MARGIN = re.compile(r"│|^[ \t]*+[|>]", re.MULTILINE)
_BEFORE_PATH = re.compile(r"produced an (?:unexpected|invalid) new value(?::| for) ?")
# The end of a message alone, as people put it in a title.
_BARE_PATH = re.compile(
    r"(?<!\S)\.[a-z][^\s:]{0,200}+: (?:was .{1,200}?, but now |block count changed|inconsistent values).{0,60}"
)

# What happened to the value, from Terraform's objchange package. The first that matches decides.
_CHANGES = {
    "was absent, but now present|planned for existence but": "absent to present",
    "was present, but now absent|planned for absence but": "present to absent",
    "was known, but now unknown": "known to unknown",
    "inconsistent values for sensitive": "sensitive value changed",
    r"(?:block key|element) .{1,200}? has vanished": "element vanished",
    r"new (?:block key|element) .{1,200}? has appeared": "element appeared",
    "(?:planned|actual) set element": "set element changed",
    "(?:block )?(?:set )?(?:count|length) (?:changed|in plan)": "length changed",
    "wrong final value type": "type changed",
    ".{0,400}?for (?:a )?non-computed attribute": "planned but not computed",
    "(?:sensitive )?planned value": "plan differs from configuration",
}
_CHANGE_PATTERNS = {re.compile(pattern): change for pattern, change in _CHANGES.items()}
_BEFORE_AND_AFTER = re.compile(r"was (.+?), but now (.{1,60})")
_NULL = re.compile(r"null|cty\.NullVal")
_EMPTY = re.compile(r'cty\.(?:\w+ValEmpty|Empty\w+|StringVal\(""\)|False|Zero|NumberIntVal\(0\))')

# Why a conversion failed, from the plugin framework's internal/reflect package.
_CONVERSIONS = {
    "Received unknown value|unhandled unknown value": "cannot hold unknown",
    "Received null value|unhandled null value": "cannot hold null",
    "Object defines fields not found": "missing from the model",
    "Struct defines fields not found": "missing from the schema",
}
_CONVERSION_PATTERNS = {re.compile(pattern): change for pattern, change in _CONVERSIONS.items()}
_MISMATCHED_FIELDS = re.compile(r"defines fields not found in \w++: (\w++(?:(?:,? and |, )\w++)*+)")
_GO_TYPE = re.compile(r"(?:Target Type:|Struct:|tftypes\.Value into) [\w\[\]*]{0,80}?\b(\w++)\.(\w++)")
_LIBRARY_TYPES = frozenset({"basetypes", "types", "tftypes", "attr"})
_WITH = re.compile(r" with (?=\S{1,300}[.\[])")
_IN_BLOCK = re.compile(r'\bin (resource|data|provider) "([\w-]++)')

_NAME = re.compile(r"\.?([A-Za-z_][\w-]*+)", re.ASCII)
_INDEX_TOKEN = re.compile(r'"[^"]*+"|[\[\]]')


def read_framework_errors(texts: Sequence[str], provider: Provider, subject: str | None) -> tuple[FrameworkError, ...]:
    """Those about this provider that name a place. One that gives no address is taken to be about `subject`."""
    found: dict[str, FrameworkError] = {}
    messages = list(islice(_messages(texts), _MAX_READ))
    if subject and not messages and (bare := next(filter(None, map(_BARE_PATH.search, texts)), None)):
        messages = [("inconsistent result", f"{subject}.name{bare[0]}")]
    for kind, text in messages:
        error = _conversion(text, provider, subject) if kind == "value conversion" else _broken_promise(kind, text)
        if (
            error
            and 0 < len(error.place) <= _LONGEST_PLACE
            and (error.resource == PROVIDER_BLOCK or _is_ours(error.resource, provider))
        ):
            found.setdefault(error.fingerprint, error)
    return tuple(found.values())[:MAX_FRAMEWORK_ERRORS]


def _is_ours(name: str, provider: Provider) -> bool:
    return name.startswith(provider.prefix) or name in provider.resources or name in provider.data_sources


def _messages(texts: Iterable[str]) -> Iterator[tuple[ErrorKind, str]]:
    """What follows each opening, on one line and out of its box. Terraform wraps a message at any space."""
    for text in texts:
        if any(word in text for word in ("produced", "planned", "indicated", "Conversion", "encountered")):
            unescaped = text.replace('\\"', '"').replace("\\n", " ")  # as a JSON log has it
            line = " ".join(_MARGIN.sub(" ", unescaped).split())
            if "Value Conversion Error" not in line:
                line = line.replace(_BARE_CONVERSION, f"Value Conversion Error {_BARE_CONVERSION}")
            for opening in _OPENING.finditer(line):
                end = _NEXT_ERROR.search(line, opening.end(), opening.end() + _LONGEST)
                yield _OPENINGS[opening[0]], line[opening.end() : end.start() if end else opening.end() + _LONGEST]


def _broken_promise(kind: ErrorKind, text: str) -> FrameworkError | None:
    """An error of Terraform's own. The path either continues the address, or comes later in the sentence."""
    steps, rest = _steps(text)
    resource, data_source, path = _address(steps)
    if not path and (before := _BEFORE_PATH.search(rest)) and rest[before.end() :].startswith("."):
        path, rest = _steps(rest[before.end() :])
    change = "still unknown" if kind == "invalid result object" else _change(rest.removeprefix(": "))
    return FrameworkError(kind=kind, resource=resource, data_source=data_source, path=path, change=change)


def _change(detail: str) -> str:
    if known := next((change for pattern, change in _CHANGE_PATTERNS.items() if pattern.match(detail)), None):
        return known
    if values := _BEFORE_AND_AFTER.match(detail):
        before, after = ("null" if _NULL.match(v) else "empty" if _EMPTY.match(v) else "value" for v in values.groups())
        return "value changed" if before == after else f"{before} to {after}"
    return "value changed"


def _conversion(text: str, provider: Provider, subject: str | None) -> FrameworkError | None:
    resource, data_source = subject, False
    if block := _IN_BLOCK.search(text):
        if block[1] == "provider" and block[2] not in (provider.name, *provider.aliases):
            return None
        resource, data_source = PROVIDER_BLOCK if block[1] == "provider" else block[2], block[1] == "data"
    elif address := _WITH.search(text.partition("An unexpected")[0]):
        resource, data_source, _ = _address(_steps(text[address.end() :])[0])
    if not resource:
        return None
    # An empty path leaves the next label to follow it, and attributes are in lower case.
    after_label = text.partition(" Path: ")[2]
    path = _steps(after_label)[0] if after_label[:1].islower() else ()
    if fields := _MISMATCHED_FIELDS.search(text):  # listed in the order of a Go map, which differs each time
        path = (*path, min(re.split(",? and |, ", fields[1])))
    target = _GO_TYPE.search(text)
    return FrameworkError(
        kind="value conversion",
        resource=resource,
        data_source=data_source,
        path=path,
        change=next((change for each, change in _CONVERSION_PATTERNS.items() if each.search(text)), "wrong type"),
        go_type=target[2] if target and target[1] not in _LIBRARY_TYPES else None,
    )


def _address(steps: tuple[str, ...]) -> tuple[str, bool, tuple[str, ...]]:
    """The type in `module.m.data.TYPE.name.path`, whether it is a data source, and the path."""
    while steps[:1] == ("module",):
        steps = steps[2:]
    data_source = steps[:1] == ("data",)
    steps = steps[data_source:]
    return steps[0] if steps else "", data_source, steps[2:]


def _steps(text: str) -> tuple[tuple[str, ...], str]:
    """The names in a leading `a["key"].b[0].c`, and the text after it."""
    names, position = [], 0
    while step := _NAME.match(text, position):
        names.append(step[1])
        position = step.end()
        while text.startswith("[", position):
            position = _after_index(text, position)
    return tuple(names), text[position:]


def _after_index(text: str, start: int) -> int:
    """A set is indexed by its element's whole value, which has brackets and strings of its own."""
    depth = 0
    for token in _INDEX_TOKEN.finditer(text, start):
        depth += (token[0] == "[") - (token[0] == "]")
        if not depth:
            return token.end()
    return len(text)
