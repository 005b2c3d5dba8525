"""Reading `.github/tftriage.yml`: its values, its faults with their lines, and what holds while it is broken."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
import yaml
from msgspec import Struct
from msgspec.structs import replace

from rules.history import History, HistoryError
from rules.label import MAX_NAME
from rules.markup import one_line
from rules.provider.bounded_yaml import MAX_BYTES, YamlError, compose, line_of
from rules.provider.settings import SETTINGS_PATH, Behaviours, Settings
from rules.suggestions import nearest

Key = tuple[str, ...]  # ("behaviours", "comment")

_OTHER_SPELLING = ".github/tftriage.yaml"  # GitHub takes both endings for workflows and issue forms
_KNOWN_KEYS = {(): Settings.__struct_fields__, ("behaviours",): Behaviours.__struct_fields__}
_YAML_COMMENT = re.compile(r"(?<!\S)#.*")
_SWITCHED_OFF = re.compile(r"""\b([\w-]{1,50})["']?[ \t]*[:=][ \t]*["']?(?:false|no|off|disabled?)\b""", re.IGNORECASE)
_LABEL = f"a label name of 1 to {MAX_NAME} characters"
_EXPECTED = {  # by section: what it holds, and what each of its entries holds
    "labels": ("`name: new name` entries", _LABEL),
    "services": ("`directory: label` entries", _LABEL),
    "waiting_labels": ("a list of label names", "a list of label names"),
    "behaviours": ("`behaviour: false` entries", "true or false"),
    "queries": ("`name: query` entries", "a query, as text"),
}


class Problem(Struct, frozen=True, order=True):
    line: int
    cause: str


class SettingsFile:
    def __init__(self, content: bytes) -> None:
        self.problems: list[Problem] = []
        self.lines: dict[Key, int] = {}
        self._values: dict[str, Any] = {}
        try:
            root = compose(content)
        except YamlError as error:
            self._complain(error.line, error.cause)
            return
        if isinstance(root, yaml.MappingNode):
            self._read_sections(root)
        elif root and not _is_empty(root):
            self._complain(line_of(root.start_mark), "expected `setting: value` entries")

    def over(self, base: Settings) -> Settings:
        """Entries are laid over the base's one by one; a list replaces the base's."""
        merged = msgspec.to_builtins(base)
        for section, value in self._values.items():
            merged[section] = merged[section] | value if isinstance(value, dict) else value
        return msgspec.convert(merged, Settings)

    @property
    def unreadable_switches(self) -> set[str]:
        """The behaviours whose value is neither true nor false."""
        named = {key[1] for key in self.lines if len(key) == 2 and key[0] == "behaviours"}
        return named - set(self._values.get("behaviours", ()))

    def _read_sections(self, root: yaml.MappingNode) -> None:
        for section, node in self._entries(root, ()):
            if isinstance(node, yaml.MappingNode) and node.value:
                for name, entry in self._entries(node, (section,)):
                    if (value := self._checked((section, name), entry)) is not None:
                        self._values.setdefault(section, {}).update(value)
            elif not _is_empty(node) and (value := self._checked((section,), node)) is not None:
                self._values[section] = value

    def _entries(self, mapping: yaml.MappingNode, parent: Key) -> Iterator[tuple[str, yaml.Node]]:
        known = _KNOWN_KEYS.get(parent)
        for key, value in mapping.value:
            name, line = key.value, line_of(key.start_mark)
            if not isinstance(name, str):
                self._complain(line, "expected a name before the colon")
            elif known and name not in known:
                near = nearest(name[:50], known)
                advice = f"did you mean `{near}`?" if near else f"expected one of {', '.join(known)}"
                self._complain(line, f"unknown setting `{name[:50]}`; {advice}")
            elif (*parent, name) in self.lines:
                self._complain(line, f"`{name[:50]}` is already set on line {self.lines[*parent, name]}")
            else:
                self.lines[*parent, name] = line
                yield name, value

    def _checked(self, key: Key, node: yaml.Node) -> Any:
        """The section with this one value in it, or None. Checking each alone ties every fault to its line."""
        section, *entry = key
        try:
            value = yaml.SafeLoader("").construct_document(node)
            value = {entry[0]: value} if entry else value
            msgspec.convert({section: value}, Settings)
        except (yaml.YAMLError, ValueError, LookupError, AttributeError):  # PyYAML lets these out of a mistagged value
            self._complain(self.lines[key], f"`{'.'.join(key)[:100]}` must be {_EXPECTED[section][len(entry)]}")
            return None
        return value

    def _complain(self, line: int, cause: str) -> None:
        self.problems.append(Problem(line, one_line(cause)))


def settings_in_force(history: History, profile: Settings) -> tuple[Settings, str | None]:
    """The settings, and what is wrong with the file on the default branch."""
    found = ((path, history.read(history.head, path)) for path in (SETTINGS_PATH, _OTHER_SPELLING))
    path, content = next(((path, content) for path, content in found if content is not None), (SETTINGS_PATH, b""))
    current = SettingsFile(content)
    if not current.problems:
        return current.over(profile), None
    settings = current.over(_last_good(history, path, profile))
    off = _switched_off(content) | current.unreadable_switches
    behaviours = replace(settings.behaviours, **dict.fromkeys(off, False))
    first = current.problems[0]
    return replace(settings, behaviours=behaviours), f"{path}:{first.line}: {first.cause}"


def _last_good(history: History, path: str, profile: Settings) -> Settings:
    with suppress(HistoryError):  # a shallow clone has no earlier revision to offer
        for change in reversed(history.changes([path])):
            earlier = SettingsFile(history.read(change.commit, path) or b"")
            if not earlier.problems:
                return earlier.over(profile)
    return profile


def _switched_off(content: bytes) -> set[str]:
    """The behaviours that a broken file tries to switch off, however it is indented, quoted or spelt."""
    text = content[:MAX_BYTES].replace(b"\0", b"").decode(errors="replace")  # without its zeros, UTF-16 reads too
    typed = set(_SWITCHED_OFF.findall(_YAML_COMMENT.sub("", text)))
    return {name for each in typed if (name := nearest(each, Behaviours.__struct_fields__))}


def _is_empty(node: yaml.Node) -> bool:
    return node.tag == "tag:yaml.org,2002:null"
