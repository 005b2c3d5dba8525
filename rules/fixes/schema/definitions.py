"""Finding the code that defines a resource at one revision, and running it as far as its schema."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from rules.fixes.schema.interpreter import Interpreter
from rules.fixes.schema.packages import Declaration, File, Packages
from rules.fixes.schema.values import UNKNOWN, Function, Scope, Table
from rules.go.syntax import parts, text
from rules.provider.provider import Subject

SWITCHED_OFF = object()  # written, but not registered

_RETURNS = re.compile(r"^\t\treturn\b", re.MULTILINE)  # directly inside a function's own `if`
_DATA_SOURCE = re.compile(r"data_?source", re.IGNORECASE)


class Definitions:
    def __init__(self, packages: Packages, interpreter: Interpreter) -> None:
        self._packages = packages
        self._go = interpreter

    def find(self, subject: Subject, directory: str, likely_file: str | None) -> object:
        """A resource's struct, UNKNOWN if that is unreadable, SWITCHED_OFF, or None if the package lacks it."""
        files = sorted(
            self._packages.files(directory), key=lambda file: (not _registers(file), file.path != likely_file)
        )
        suffix = "_" + subject.name.partition("_")[2]  # the framework puts the provider's name before it
        result = None
        for use in (use for file in files for literal in (subject.name, suffix) for use in self._uses(file, literal)):
            result = self._defined_at(*use, subject) or result
            if result not in (None, SWITCHED_OFF):
                break
        return result

    def _uses(self, file: File, literal: str) -> Iterator[tuple[Declaration, Node]]:
        """Of a string, and of a constant beside it that holds it."""
        for declared, node in self._packages.mentions(file, f'"{literal}"'):
            yield declared, node
            if declared.node.type in ("const_spec", "var_spec"):
                yield from self._packages.mentions(file, text(declared.node.child_by_field_name("name")))

    def _defined_at(self, declared: Declaration, literal: Node, subject: Subject) -> object:
        if text(declared.node.child_by_field_name("name")) in ("ResourceType", "Metadata"):
            return self._typed(declared, subject)
        value = _stored_under(literal)
        if not value or _among_data_sources(literal) != subject.data_source:
            return None
        if self._switched_off(literal, declared):
            return SWITCHED_OFF
        found = self._go.evaluate(value, Scope(declared.file))
        if isinstance(found, Table) and "Resource" in found.entries:
            return found.get("Resource")  # a registry that keeps notes beside each resource
        return found if isinstance(found, Table) or found is UNKNOWN else None

    def _typed(self, method: Declaration, subject: Subject) -> object:
        """A type whose methods give its name and its schema."""
        type_name = text(method.node.child_by_field_name("receiver")).strip("()").split()[-1:]
        owner = Table(type_name="".join(type_name).lstrip("*"), file=method.file)
        if self._is_data_source(owner) != subject.data_source:
            return None
        if self._unregistered(owner.type_name, method.file):
            return SWITCHED_OFF
        if isinstance(describe := self._go.member(owner, "Arguments"), Function):
            maps = self._go.call(describe), self._go.call(self._go.member(owner, "Attributes"))
            return Table(dict(zip(("Arguments", "Attributes"), maps, strict=True)))
        response = Table()
        self._go.call(self._go.member(owner, "Schema"), [UNKNOWN, UNKNOWN, response])
        return response.get("Schema") if response.complete and response.entries else UNKNOWN

    def _is_data_source(self, owner: Table) -> bool:
        return not isinstance(self._go.member(owner, "Create"), Function)

    def _unregistered(self, type_name: str, beside: File) -> bool:
        """Whether the package lists its types, and this one not at all or only under a flag that is off."""
        lists = [file for file in self._packages.files(beside.directory) if "/registration" in file.path]
        uses = [use for file in lists for use in self._packages.mentions(file, type_name)]
        return bool(lists) and all(self._switched_off(node, declared) for declared, node in uses)

    def _switched_off(self, node: Node, declared: Declaration) -> bool:
        """Whether it stands in a branch that is not taken, or after one that returns."""
        for inner in _outwards(node):
            outer = inner.parent
            if outer and outer.type == "if_statement":
                if inner == self._branches(outer, declared)[1]:
                    return True
            elif outer and outer.type in ("block", "statement_list"):
                earlier = [each for each in parts(outer) if each.end_byte <= inner.start_byte]
                taken = (self._branches(each, declared)[0] for each in earlier if each.type == "if_statement")
                if any(branch and _RETURNS.search(text(branch)) for branch in taken):
                    return True
        return False

    def _branches(self, statement: Node, declared: Declaration) -> tuple[Node | None, Node | None]:
        """The branch that is taken and the one that is not, if that can be told."""
        condition, then, otherwise = map(statement.child_by_field_name, ("condition", "consequence", "alternative"))
        holds = condition and self._go.evaluate(condition, Scope(declared.file))
        return (then, otherwise) if holds is True else (otherwise, then) if holds is False else (None, None)


def _registers(file: File) -> bool:
    return file.path.rpartition("/")[2].startswith(("registration", "provider"))


def _outwards(node: Node | None) -> Iterator[Node]:
    while node:
        yield node
        node = node.parent


def _stored_under(key: Node) -> Node | None:
    """The value in `key: value` or `table[key] = value`."""
    above = [*_outwards(key)][1:4]
    match [node.type for node in above]:
        case ["literal_element", "keyed_element", *_] if above[1].named_children[0] == above[0]:
            return parts(above[1])[1].named_children[0]
        case ["index_expression", "expression_list", "assignment_statement"] if above[2].named_children[0] == above[1]:
            return parts(above[2])[1].named_children[0]
    return None


def _among_data_sources(key: Node) -> bool:
    """By the name of the field, variable or function that holds the map."""
    for node in list(_outwards(key))[3:]:
        is_named_by_first = node.type in ("keyed_element", "assignment_statement", "short_var_declaration")
        name = node.named_children[0] if is_named_by_first else node.child_by_field_name("name")
        if _DATA_SOURCE.search(text(name).partition("[")[0]):
            return True
    return False
