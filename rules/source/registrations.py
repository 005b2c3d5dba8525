"""Which Go code is registered under which of Terraform's names.

Providers tie the two together in these ways, the surest first:

1. A type says its name in a method, as the plugin framework's `Metadata` does.
2. A name stands beside a constructor: in a map, a struct or the arguments of a call.
3. The name is put together at run time. Then a documented name goes to the unclaimed constructor that spells it best,
   or else to the code whose template it fits, such as `garden_%s_shed`.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from tree_sitter import Node

from rules.history import HistoryError
from rules.source.constructors import (
    DATA_SOURCE,
    WORDS,
    Constructor,
    constructed_kind,
    expressions_in,
    is_key,
    is_nested_block,
    kind_of_type,
    signature,
)
from rules.source.declarations import Declaration, GoFile, reference_in
from rules.source.dialects.registrations import (
    ANNOTATION,
    FRAMEWORK_PACKAGES,
    METHOD_KINDS,
    NAMING_METHODS,
    OPERATION,
    RESOURCE_MAP,
)
from rules.source.packages import Module
from rules.source.pages import Kind, Name
from rules.source.string_values import PROVIDER, UNKNOWN, stated_name, string_values
from rules.source.syntax import text

_NAME = re.compile(rf"[a-z{UNKNOWN}][a-z0-9_{UNKNOWN}-]*")
_MAY_REGISTER = re.compile(rb"esource|ata[sS]ource|Metadata\(|action\.Action")
_RESOURCE_LIST = re.compile(r"\) \[\]\S*(?:Resource|DataSource|Action)\w* \{")
_REGISTERS = re.compile(rb"\b(?:[rR]egister|[aA]dd)\w*(?:Resource|DataSource)\w*\(")
_INLINE = re.compile(r"func\(\) \*?(?:\w+\.)?(\w+) \{|^&\w+\.(Resource)\{")
_MADE = re.compile(rb"(?:&|return |new\()(\w+)[{)]")
_MAX_FIELDS = 8  # of a struct that holds a name and a constructor; a judgement, as longer literals are lists

_Place = tuple[str, str]  # a declaration's path and name; the declaration itself would keep its file in memory


class Registration(NamedTuple):
    start: _Place | None  # the type or constructor; None where it is another module's, or unreadable
    named_in: tuple[str, ...]  # the files that give the name


class Registry:
    """What some files register. With `only`, the work for other names is skipped."""

    def __init__(self, module: Module, prefix: str, paths: Iterable[str], only: Collection[str] = ()) -> None:
        self._module = module
        self._prefix = prefix
        self._only = only
        self._quoted_name = re.compile(rb'"%s[\w%%]+"' % re.escape(prefix.encode()))
        self._provider = prefix.removesuffix("_")
        self._provider_named_in: tuple[str, ...] = ()
        self._constructors: list[tuple[_Place, Kind]] = []
        self._self_named: dict[Name, Registration] = {}
        self._beside_constructors: dict[Name, Registration] = {}
        for path in paths:
            with suppress(HistoryError):  # a file that the clone lacks leaves its resources unplaced
                if (file := module.file(path)) and _MAY_REGISTER.search(file.content):
                    self._read(file)
        named = self._beside_constructors | dict(map(self._with_provider, self._self_named.items()))
        self.found = {name: each for name, each in named.items() if UNKNOWN not in name.name}
        self._templates = {name: each for name, each in named.items() if UNKNOWN in name.name}

    def match(self, documented: Iterable[Name]) -> None:
        """Adds to `found` those of these names that no code states."""
        names = [name for name in documented if name not in self.found]
        pairs = []
        for constructor, kind in self._unclaimed({name.kind for name in names}):
            declaration = constructor.declaration
            registration = _registration(declaration, declaration)
            with suppress(HistoryError):
                rated = ((constructor.likeness(name.name), name) for name in names if name.kind == kind)
                pairs += [(likeness, name, registration) for likeness, name in rated if likeness]
                for template in sorted(constructor.strings):
                    if template.startswith(self._prefix) and UNKNOWN in template:
                        self._templates.setdefault(Name(template, kind), registration)
        claimed = set()
        for likeness, name, registration in sorted(pairs, key=lambda pair: (pair[0], len(pair[1].name)), reverse=True):
            # Being named alike counts only where every other name could have claimed the constructor.
            if name not in self.found and registration not in claimed and not (self._only and likeness.grade == WORDS):
                claimed.add(registration)
                self.found[name] = registration
        self._match_templates([name for name in names if name not in self.found])

    def may_compute(self, name: Name) -> bool:
        """Whether a registry is filled at run time with names such as this one."""
        computed = (each for each in self._beside_constructors if each.name.startswith(self._prefix))
        return any(
            UNKNOWN in template and kind == name.kind and _fits(template, name.name) for template, kind in computed
        )

    def _match_templates(self, names: list[Name]) -> None:
        """The most specific first. One with no word of its own fits anything, and so shows nothing."""

        def own_letters(template: str) -> str:
            return re.sub(f"[_{UNKNOWN}]", "", template.removeprefix(self._prefix))

        for template, kind in sorted(self._templates, key=lambda each: -len(own_letters(each.name))):
            if own_letters(template) and self._templates[Name(template, kind)].start:
                for name in names:
                    if name.kind == kind and _fits(template, name.name):
                        self.found.setdefault(name, self._templates[Name(template, kind)])

    def _unclaimed(self, kinds: set[Kind]) -> Iterator[tuple[Constructor, Kind]]:
        claimed = {each.start for each in self.found.values() if each.start}
        types = {(path.rpartition("/")[0], name) for path, name in claimed}
        for place, kind in self._constructors:
            declaration = self._module.declaration(*place) if kind in kinds and place not in claimed else None
            made = _MADE.findall(declaration.text) if declaration else ()
            if declaration and not any((declaration.file.directory, each.decode()) in types for each in made):
                yield Constructor(self._module, declaration, self._prefix, self._provider), kind

    def _with_provider(self, named: tuple[Name, Registration]) -> tuple[Name, Registration]:
        (name, kind), (start, named_in) = named
        named_in += self._provider_named_in if PROVIDER in name else ()
        return Name(name.replace(PROVIDER, self._provider), kind), Registration(start, named_in)

    def _read(self, file: GoFile) -> None:
        # With `only`, all constructors look unclaimed, and most can be ruled out without parsing them.
        endings = [name.rpartition("_")[2].removesuffix("s").encode() for name in self._only]
        may_construct = not endings or any(
            b'%s%s"' % (each, s) in file.content for each in endings for s in (b"", b"s")
        )
        for each in file.functions:
            if each.receiver and each.short_name in NAMING_METHODS:
                self._read_naming_method(each)
            elif not OPERATION.search(signature(each)):
                kind, is_map = constructed_kind(each), bool(RESOURCE_MAP.search(each.text))
                if kind and may_construct and not is_nested_block(each):
                    self._constructors.append(((file.path, each.name), kind))
                if is_map or (not kind and self._may_list(each)):
                    self._read_entries(each, is_map)
        for match in ANNOTATION.finditer(file.content) if b"// @" in file.content else ():
            line = file.content.count(b"\n", 0, match.end())
            if below := next((each for each in file.declarations if each.line > line), None):
                name = Name(match[2].decode(), kind_of_type(match[1].decode()) or "resource")
                self._self_named.setdefault(name, _registration(below, below))

    def _may_list(self, function: Declaration) -> bool:
        if self._quoted_name.search(function.text) or _RESOURCE_LIST.search(signature(function)):
            return True
        registers = function.name in ("init", "_") or _REGISTERS.search(function.text)
        return bool(registers and _MAY_REGISTER.search(function.text))

    def _read_naming_method(self, method: Declaration) -> None:
        [name, *_] = string_values(self._module, method, stated_name(method))
        owner = self._module.find(method.file.directory, method.receiver, method.file)
        if request := re.search(r"(\w+)\.MetadataRe", signature(method)):
            package = method.file.imports.get(request[1], request[1]).rpartition("/")[2]
            kind = FRAMEWORK_PACKAGES.get(package)
            if package == "provider" and name.startswith(self._prefix):
                self._provider, self._provider_named_in = name, (method.path,)
            if kind == "resource" and owner and self._kind_by_methods(owner) == "list_resource":
                kind = "list_resource"
            if kind != "function" and not f"{name}_".startswith((self._prefix, PROVIDER)):
                name = self._prefix + name.removeprefix("_")  # a wrapper adds the provider's name
        elif name.startswith(self._prefix):
            kind = (owner and self._kind_by_methods(owner)) or kind_of_type(method.receiver) or "resource"
        else:
            return
        if kind and name != UNKNOWN:
            self._self_named.setdefault(Name(name, kind), _registration(owner or method, method))

    def _kind_by_methods(self, owner: Declaration) -> Kind | None:
        return next((kind for name, kind in METHOD_KINDS.items() if self._module.method(owner, name)), None)

    def _read_entries(self, registry: Declaration, is_map: bool) -> None:
        for node in expressions_in(registry.node):
            if not (entry := _entry_of(node)):
                continue
            is_keyed = entry.start_byte > node.start_byte
            in_map = is_map and is_keyed and _is_in_resource_map(node)
            # Most names in a registry are no resource's, and looking each up would read whole packages.
            could_name = (
                in_map if is_keyed else node.type != "call_expression" and entry.named_child_count <= _MAX_FIELDS
            )
            if not could_name and node.type != "interpreted_string_literal":
                continue
            for name in filter(_NAME.fullmatch, string_values(self._module, registry, node)):
                is_prefixed = name.startswith(self._prefix)
                if (is_prefixed or (in_map and is_key(node))) and self._is_wanted(name):
                    start, kind = self._constructor_in(registry, entry, name)
                    if in_map or (kind and not constructed_kind(registry)):
                        # A key without the prefix is completed elsewhere.
                        name = name if is_prefixed else f"{UNKNOWN}{name}{UNKNOWN}"
                        key = Name(name, _kind_of_entry(node, entry, kind))
                        self._beside_constructors.setdefault(key, _registration(start, registry))

    def _is_wanted(self, name: str) -> bool:
        return not self._only or UNKNOWN in name or any(name in each for each in self._only)

    def _constructor_in(self, registry: Declaration, entry: Node, name: str) -> tuple[Declaration | None, Kind | None]:
        """The innermost one, since the outer ones are wrappers that many resources share."""
        if (inline := _INLINE.search(text(entry))) and (kind := kind_of_type(inline[1] or inline[2])):
            return registry, kind
        used = []
        for reference in filter(None, map(reference_in, expressions_in(entry))):
            with suppress(HistoryError):
                used.append(self._module.resolve(registry, reference))
        own = [each for each in used if each and each.keyword != "const"]
        if not (constructors := [each for each in own if constructed_kind(each)]):
            functions = (each for each in own if each.keyword == "func")
            return registry if text(entry).startswith("{") else next(functions, None), None
        if plain := [each for each in constructors if f"{each.name}()" in signature(each)]:
            return plain[-1], constructed_kind(plain[-1])

        def spelling(candidate: Declaration) -> tuple[int, bool]:
            written = f"{candidate.path} {candidate.name}".lower().replace("_", "")
            return sum(word in written for word in name.split("_")[1:]), candidate.keyword == "var"

        # A generic constructor is told by its arguments which resource to make.
        return max([*reversed(constructors), *own], key=spelling), constructed_kind(constructors[-1])


def _fits(template: str, name: str) -> bool:
    return bool(re.fullmatch(r"\w*".join(map(re.escape, re.split(f"{UNKNOWN}+", template))), name))


def _registration(start: Declaration | None, naming: Declaration) -> Registration:
    return Registration((start.path, start.name) if start else None, (naming.path,))


def _entry_of(name: Node) -> Node | None:
    """What stands beside a name: the value under it, or the literal or the arguments that it is one of."""
    parent = name.parent
    above = parent and parent.parent
    if not parent or not above:
        return None
    if parent.type == "argument_list":
        return parent
    if parent.type == "index_expression" and parent.start_byte != name.start_byte:
        statement = above.parent
        is_target = statement and statement.type == "assignment_statement" and statement.children[0] == above
        return statement.children[-1] if statement and is_target else None
    if parent.type != "literal_element":
        return None
    if above.type == "keyed_element":
        return above.children[-1] if is_key(name) else above.parent
    return above if above.named_child_count <= _MAX_FIELDS else None


def _is_in_resource_map(key: Node) -> bool:
    """By the type of the literal that holds it. An assignment shows none, so it may be."""
    holder = next((each for each in _outwards(key) if each.type in ("literal_value", "statement_list")), None)
    literal = holder and holder.type == "literal_value" and holder.parent
    if not literal:
        return True
    return literal.type == "composite_literal" and bool(RESOURCE_MAP.match(literal.children[0].text or b""))


def _kind_of_entry(name: Node, entry: Node, constructed: Kind | None) -> Kind:
    """SDKv2 has one type for both kinds, so the field, variable or function that holds an entry knows better."""
    if constructed not in (None, "resource", "data_source"):
        return constructed or "resource"
    is_keyed = entry.start_byte > name.start_byte
    labels = [] if is_keyed else re.findall(r"Type: +([\w.]+)", text(entry))
    for node in _outwards(entry.parent if is_keyed else name):
        if node.type not in ("keyed_element", "assignment_statement", "short_var_declaration", "call_expression"):
            labels.append(text(node.child_by_field_name("name")))
        elif node.start_byte != name.start_byte:
            labels.append(text(node.children[0]).partition("[")[0])
    written = " ".join(labels)
    return (
        "data_source"
        if DATA_SOURCE.search(written)
        else "resource"
        if "esource" in written
        else constructed or "resource"
    )


def _outwards(node: Node | None) -> Iterator[Node]:
    while node:
        yield node
        node = node.parent
