"""Finding the resources and data sources that Go source registers, from one search of the tree."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from posixpath import basename, dirname
from typing import Literal, NamedTuple

from rules.history import History, Line
from rules.provider.provider import Resource

# "other" is an action, or an ephemeral or list resource: people name it like a resource, and often it shares the name.
Role = Literal["resource", "data_source", "other"]

ANY_PREFIX = "[a-z][a-z0-9]*"

# Every Go file but *_test.go, which are half of the source. A glob has no "not", so it is spelt a letter at a time.
_NOT_TESTS = ("**/*[!t].go", "**/*[!s]t.go", "**/*[!e]st.go", "**/*[!t]est.go", "**/*[!_]test.go")
_NOT_THE_PROVIDER = re.compile(r"(?:^|/)(?:tools|testdata|examples?|scripts|skaff|acctest|acceptance)/")
_FUNCTION = re.compile(r"func (?:\((?:\w+ )?\*?(?P<receiver>\w+)[^)]*\) )?(?P<name>\w+)")
_REGISTRY = re.compile(r"map\[string\]\*\w+\.(?:Resource|Description)\b")
_DATA_SOURCE = re.compile(r"data_?source", re.IGNORECASE)
_NAME = r'(?:"(?P<name>[a-z][a-z0-9-]*_\w+)"|(?P<constant>\w+))'
_ENTRY = re.compile(rf"\s*(?:\w+\[)?{_NAME}(?::|\] =)\s*(?P<value>.*)")
_DESCRIBED = re.compile(r"\s*Resource:\s+(?P<value>.*)")
_RETURNED = re.compile(rf"(?:^\s*|\{{ )return {_NAME}\s*(?:$|//|\}})")
_TYPE_NAME = re.compile(rf'\.TypeName = (?:\w+\.ProviderTypeName \+ "(?P<suffix>_\w+)"|{_NAME})\s*(?:$|//)')
_ANNOTATION = re.compile(r'// @(?P<kind>\w+(?:Resource|DataSource)|Action)\("(?P<name>\w+)"')
_SELF_REGISTERED = re.compile(rf"\s*Name:\s+{_NAME},")
_CONSTANT = re.compile(r'\s*(?:const |var )?(\w+)(?: string)?\s+= "([a-z][a-z0-9-]*_\w+)"')
_IDENTIFIER = re.compile(r"\b(?:(\w+)\.)?(\w+)")


class Registrations(NamedTuple):
    resources: dict[str, Resource]
    data_sources: dict[str, Resource]
    registries: frozenset[str] = frozenset()  # the files that hold maps of them
    families: tuple[tuple[str, str], ...] = ()  # constants that only begin names, each with its package


class _Mention(NamedTuple):
    role: Role
    name: str  # or the constant that holds it
    path: str
    constructor: str | None = None  # the Go expression, where the name stands in a map away from its definition


def find_registrations(
    history: History, revision: str, prefix: str, globs: Sequence[str] = _NOT_TESTS
) -> Registrations:
    """`prefix` is the provider's word in resource names, or ANY_PREFIX."""
    shapes = (
        "^func ",
        f'"{prefix}_[a-z0-9_]+"',
        r"map\[string\]\*[a-z]+\.(Resource|Description)",
        r"\.TypeName = ",
        "^\treturn [A-Za-z]+(Name|Type)$",
        "^\t+Resource: ",
        r"registry\.SchemaType",
        "^\t+[A-Za-z]+(Name|Type): +[A-Za-z.]*[Ss]ource[A-Za-z]*\\(\\),",
    )
    lines = history.grep(revision, "|".join(shapes), globs)
    source = _Source(prefix)
    for path, in_file in groupby(lines, key=lambda line: line.path):
        if not _NOT_THE_PROVIDER.search(path):
            source.add(path, list(in_file))
    return source.registrations()


class _Source:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._mentions: list[_Mention] = []
        self._functions: dict[str, list[str]] = defaultdict(list)
        self._constants: dict[tuple[str, str], str] = {}

    def add(self, path: str, lines: list[Line]) -> None:
        for line in lines:
            if function := _FUNCTION.match(line.text):
                if not function["receiver"]:
                    self._functions[function["name"]].append(path)
            elif constant := _CONSTANT.match(line.text):
                self._constants[dirname(path), constant[1]] = constant[2]
        self._mentions += _mentions(path, lines, self._prefix)

    def registrations(self) -> Registrations:
        found: dict[Role, dict[str, Resource]] = {"resource": {}, "data_source": {}, "other": {}}
        is_name = re.compile(rf"{self._prefix}_[a-z0-9_]+").fullmatch
        registries = set()
        for mention in self._mentions:
            name = self._constants.get((dirname(mention.path), mention.name), mention.name)
            if not is_name(name):
                continue
            file: str | None = mention.path
            if mention.constructor is not None:
                registries.add(mention.path)
                file = self._definition(mention.constructor, dirname(mention.path))
            found[mention.role].setdefault(name, Resource(name=name, package=dirname(file or mention.path), file=file))
        others = {name: other for name, other in found["other"].items() if name not in found["data_source"]}
        families = tuple((text, package) for (package, _), text in self._constants.items() if text.endswith("_"))
        return Registrations(others | found["resource"], found["data_source"], frozenset(registries), families)

    def _definition(self, constructor: str, package: str) -> str | None:
        """The file of the innermost function, since the outer ones are wrappers that many resources share."""
        for qualifier, name in reversed(_IDENTIFIER.findall(constructor.partition("//")[0])):
            for path in self._functions.get(name, ()):
                # An import's alias usually ends in the package's name: tfec2.
                if qualifier.endswith(basename(dirname(path))) if qualifier else dirname(path) == package:
                    return path
        return None


def _mentions(path: str, lines: list[Line], prefix: str) -> Iterator[_Mention]:
    header = function = receiver = registry = ""
    for index, line in enumerate(lines):
        text = line.text
        following = lines[index + 1].text if index + 1 < len(lines) else ""
        if declared := _FUNCTION.match(text):
            header, function, receiver, registry = text, declared["name"], declared["receiver"] or "", ""
        if _REGISTRY.search(text):
            registry = f"{function} {text}"
        elif annotation := _ANNOTATION.match(text):  # aws
            yield _Mention(_role_of_annotation(annotation["kind"]), annotation["name"], path)
        elif registry and (entry := _ENTRY.match(text)):  # the SDK's maps
            constructor = entry["value"]
            if constructor.startswith("{") and (described := _DESCRIBED.match(following)):  # as vault wraps each
                constructor = described["value"]
            yield _Mention(_role(registry), _name(entry), path, constructor)
        elif function == "ResourceType" and (returned := _RETURNED.search(text)):  # azurerm's and azuread's typed SDK
            is_source = receiver.endswith("DataSource") or path.endswith(("_data_source.go", "_data_source_gen.go"))
            yield _Mention("data_source" if is_source else "resource", _name(returned), path)
        elif function == "Metadata" and (assigned := _TYPE_NAME.search(text)):  # the plugin framework
            name = prefix + assigned["suffix"] if assigned["suffix"] else _name(assigned)
            yield _Mention(_role_of_metadata(header, receiver), name, path)
        elif "registry.SchemaType" in following and (named := _SELF_REGISTERED.match(text)):  # google
            yield _Mention(_role(following), _name(named), path)


def _name(match: re.Match[str]) -> str:
    return match["name"] or match["constant"]


def _role(context: str, otherwise: Role = "resource") -> Role:
    return "data_source" if _DATA_SOURCE.search(context) else otherwise


def _role_of_metadata(header: str, receiver: str) -> Role:
    if "datasource.MetadataRe" in header:
        return "data_source"
    return "resource" if "resource.MetadataRe" in header and not receiver.endswith("ListResource") else "other"


def _role_of_annotation(kind: str) -> Role:
    return _role(kind, otherwise="resource" if kind in ("SDKResource", "FrameworkResource") else "other")
