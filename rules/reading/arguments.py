"""The arguments that a report names: those it configures, and those that Terraform turned down."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from rules.reading.report import Report


class Argument(Struct, frozen=True, kw_only=True):
    """An argument or block in the pasted configuration. All of it is users' text."""

    resource: str
    data_source: bool = False
    path: tuple[str, ...]  # ("site_config", "application_stack", "node_version")
    values: tuple[str, ...] = ()  # a literal, or the literals of a list, without quotes
    in_object: bool = False  # inside `name = { … }`: a nested attribute, or only a map's key


class RejectedValue(Struct, frozen=True, kw_only=True):
    resource: str
    data_source: bool = False
    path: tuple[str, ...]  # without list indexes
    value: str


class Unsupported(Struct, frozen=True, kw_only=True):
    """An argument, block or attribute that Terraform does not know, or with no `name`, a whole type."""

    resource: str
    data_source: bool = False
    name: str | None = None  # the message never says in which block
    read: bool = False  # an expression reads it, so an exported attribute will do


class _OpenBracket(Struct, frozen=True):
    path: tuple[str, ...] | None  # None inside anything whose keys are not the provider's
    kind: Literal["block", "dynamic", "object", "list"] = "block"


# Every repeat below is bounded, or possessive and unable to restart inside itself, so matching is linear.
_NAME = r"[a-z][a-z0-9_]{0,120}+"
_QUOTE = r"""\\?["'`“”]?"""
_STRING = r'"(?:[^"\\$\n]|\\.|\$\{(?:[^}"\n]|"[^"\n]{0,200}+"){0,200}+\}|\$)*+"?'
_TOKEN = re.compile(
    rf"""(?P<header>\b(?P<mode>resource|data)[ \t]++["“]?(?P<type>{_NAME})["”]?[ \t]++[^\s{{=]{{1,200}}+\s{{0,9}}+\{{)
    |(?:\#|//)[^\n]*+ | /\*(?s:.*?)(?:\*/|\Z)
    |<<-?(?P<end>\w{{1,40}}+)(?s:.*?)(?:\n[ \t]*+(?P=end)\b|\Z)
    |\bdynamic[ \t]++"(?P<dynamic>{_NAME})"[ \t]*+\{{
    |(?P<word>[\w.-]++)(?:[ \t]*+(?P<follows>\{{|=(?![=>])))?
    |{_STRING} | (?P<open>[{{\[(]) | (?P<close>[}}\])])""",
    re.VERBOSE,
)
_LITERAL = re.compile(r'"([^"\\$\n]{0,200}+)"|(-?\d[\d.]{0,20}+|true|false)')
_LITERALS = re.compile(
    rf"[ \t]*+((?:{_LITERAL.pattern})|\[(?:\s{{0,80}}+(?:{_LITERAL.pattern})\s{{0,80}}+,?){{1,100}}+\s{{0,80}}+\])"
    r"[ \t\r]*+(?=[\n#},]|//|\Z)"
)
LANGUAGE = frozenset({"count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"})
_MAPS = frozenset({"tags", "labels", "annotations"})  # in every provider, their keys are the user's
MAX_DEPTH = 12  # a judgement: azurerm's deepest block is at 7, and unclosed braces must not make paths quadratic

_REJECTIONS = {
    r"expected {attribute} to be one of {accepted}, got {value}": "the plugin SDK's StringInSlice and IntInSlice",
    r"Attribute {attribute} value must be one of: {accepted}, got: {value}": "the plugin framework's OneOf",
}
_REJECTION_PARTS = {
    "attribute": rf"{_QUOTE}(?P<attribute>[\w.\[\]]{{1,300}}+){_QUOTE}",
    "accepted": r"\[(?:(?!be one of)[^\]])*+\]",
    "value": r"(?P<value>[^\n]{1,300})",
}
_REJECTED = [re.compile(form.replace(" ", r"\s++").format(**_REJECTION_PARTS)) for form in _REJECTIONS]
_AFTER_VALUE = re.compile(r"\s(?:with [\w.\[\]\"-]+,|on \S+ line \d|Error: |[│╵|])")
_UNKNOWN_NAME = re.compile(
    rf"(?:argument\s++named|Blocks\s++of\s++type)\s++{_QUOTE}(?P<set>{_NAME}){_QUOTE}\s++(?:is|are)\s++not\s++expected"
    rf"|invalid\s++or\s++unknown\s++key:\s++(?P<key>{_NAME})"  # Terraform 0.11
    rf"|or\s++exported\s++attribute\s++named\s++{_QUOTE}(?P<read>{_NAME})"
)
_UNKNOWN_TYPE = re.compile(
    rf"not\s++support\s++(?P<mode>resource|data)\s++(?:type|source)\s++{_QUOTE}(?P<type>{_NAME})"
)
_PLACE = re.compile(rf"\bin\s++(?P<mode>resource|data)\s++{_QUOTE}(?P<type>{_NAME})")
_ADDRESS = re.compile(rf"(?<![\w-])(?<!module\.)(?:(?P<mode>data)\.)?(?P<type>[a-z0-9]{{1,40}}+_{_NAME})\.[\w-]")
_ATTRIBUTE = re.compile(rf"[\w-]{{0,120}}+(?:\[[^\]]{{1,120}}+\])?\.({_NAME})")
_OTHER_PLACE = re.compile(r"\bin\s++(?:module|provider|variable|output|terraform|locals|ephemeral|action)\b")


def configured_arguments(report: Report) -> list[Argument]:
    """In the order written. A header starts afresh, so a missing brace spoils one resource at most."""
    text = report.configuration
    found: list[Argument] = []
    resource, data_source = "", False
    scopes: list[_OpenBracket] = []
    assigned: _OpenBracket | None = None  # what a bracket would open, just after `name =`
    for token in _TOKEN.finditer(text):
        value, assigned = assigned, None
        if token["header"]:
            resource, data_source, scopes = token["type"], token["mode"] == "data", [_OpenBracket(())]
        elif not scopes:
            continue
        elif token["close"]:
            scopes.pop()
        elif token["open"]:
            value = value or (scopes[-1] if scopes[-1].kind == "list" else None)
            path = value.path if value and token["open"] != "(" else None
            scopes.append(_OpenBracket(path, "list" if token["open"] == "[" else "object"))
        elif token["dynamic"] or token["follows"]:
            name, opens = token["dynamic"] or token["word"], token["follows"] != "="
            parent, in_object = scopes[-1].path, scopes[-1].kind == "object"
            path = None
            if scopes[-1].kind == "dynamic":
                path = parent if name == "content" else None
            elif parent is not None and len(parent) < MAX_DEPTH and (parent or name not in LANGUAGE):
                path = (*parent, name)
                values = () if opens else _literals(text, token.end())
                found.append(
                    Argument(resource=resource, data_source=data_source, path=path, values=values, in_object=in_object)
                )
            if opens:
                scopes.append(_OpenBracket(path, "dynamic" if token["dynamic"] else "block"))
            elif name not in _MAPS:
                assigned = _OpenBracket(path)
    return found


def rejected_values(report: Report) -> list[RejectedValue]:
    """Those whose resource can be told."""
    found = []
    for pattern in _REJECTED:
        for match, context in _messages(pattern, report):
            path = tuple(step for step in re.findall(r"\w+", match["attribute"]) if not step.isdigit())
            value = _AFTER_VALUE.split(match["value"], maxsplit=1)[0].strip().strip('\\"`')
            if path and value and (owner := _owner(context, report)):
                found.append(RejectedValue(resource=owner[0], data_source=owner[1], path=path, value=value))
    return list(dict.fromkeys(found))


def unsupported(report: Report) -> list[Unsupported]:
    """Those whose resource can be told."""
    found = [
        Unsupported(resource=match["type"], data_source=match["mode"] == "data")
        for match, _ in _messages(_UNKNOWN_TYPE, report)
    ]
    for match, context in _messages(_UNKNOWN_NAME, report):
        name = match["read"]
        owner = _read_from(context, name) if name else _owner(context, report)
        if owner:
            name = name or match["set"] or match["key"]
            found.append(Unsupported(resource=owner[0], data_source=owner[1], name=name, read=bool(match["read"])))
    return list(dict.fromkeys(found))


def _literals(text: str, start: int) -> tuple[str, ...]:
    match = _LITERALS.match(text, start)
    return tuple(quoted or bare for quoted, bare in _LITERAL.findall(match[1])) if match else ()


def _messages(pattern: re.Pattern[str], report: Report) -> Iterator[tuple[re.Match[str], str]]:
    """Each match, with the diagnostic around it."""
    for error in report.errors:
        for diagnostic in error.split("Error: "):
            if match := pattern.search(diagnostic):
                yield match, diagnostic


def _owner(diagnostic: str, report: Report) -> tuple[str, bool] | None:
    """The type that a diagnostic names, or else the only one that the report is about."""
    if place := _PLACE.search(diagnostic):
        return place["type"], place["mode"] == "data"
    if _OTHER_PLACE.search(diagnostic):
        return None
    named = {fact.value for fact in report.resources}
    for address in _ADDRESS.finditer(diagnostic):
        if address["type"] in named or address["type"] in report.configured:
            return address["type"], address["mode"] == "data"
    return (only := named.pop(), only in report.data_sources) if len(named) == 1 else None


def _read_from(diagnostic: str, name: str) -> tuple[str, bool] | None:
    """The type whose attribute the quoted expression reads, which is not the one that the expression stands in."""
    for address in _ADDRESS.finditer(diagnostic):
        if (read := _ATTRIBUTE.match(diagnostic, address.end())) and read[1] == name:
            return address["type"], address["mode"] == "data"
    return None
