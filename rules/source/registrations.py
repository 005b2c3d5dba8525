"""Which Go code is registered under which of Terraform's names.

Providers tie the two together in three ways, which are tried in this order:

1. A type says its name in a method, as the plugin framework's `Metadata` does.
2. A name stands beside a constructor: in a map, a struct or the arguments of a call.
3. The name is put together at run time. Then a documented name goes to the unclaimed constructor that spells it best.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node, Query, QueryCursor

from rules.go.syntax import GO, parts, text, walk
from rules.history import HistoryError
from rules.source.declarations import Declaration, GoFile, Reference, reference_in
from rules.source.packages import Module
from rules.source.pages import Kind, Name

_NAME = re.compile(r"[a-z][a-z0-9-]*_\w+", re.ASCII)
_MAY_REGISTER = re.compile(rb"esource|ata[sS]ource|Metadata\(|action\.Action")
_RESOURCE_MAP = re.compile(rb"map\[string\](?:func\(\) )?\*[\w.]*(?:Resource|Description)\b|ourcesMap\b")
_OPERATION = re.compile(r"ResourceD(?:ata|iff)|Request\b|ResourceFunc")  # in the signature of Create, Read and the like
_ANNOTATION = re.compile(rb'^// @(\w*(?:Resource|DataSource)|Action)\("(\w+)"', re.MULTILINE)
_CONSTRUCTED = re.compile(r"(?:\) |\) \()(?:func\(\) )?\*?(?:(\w+)\.)?(\w+)(?:\[[^()]*\])?(?:, \w+\))? \{")
_INLINE = re.compile(r"func\(\) \*?(?:\w+\.)?(\w+) \{|^&\w+\.(Resource)\{")
_DATA_SOURCE = re.compile(r"data_?source", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*")
_FILLERS = {"new", "make", "get", "resource", "data", "source", "datasource", "framework", "go", "gen"}

_PACKAGE_KINDS: dict[str, Kind] = {
    "resource": "resource",
    "datasource": "data_source",
    "ephemeral": "ephemeral_resource",
    "action": "action",
    "list": "list_resource",
    "function": "function",
}
_TYPE_KINDS: dict[Kind, re.Pattern[str]] = {
    "ephemeral_resource": re.compile(r"[eE]phemeralResource"),
    "data_source": re.compile(r"[dD]ata[sS]ource(?:With\w+)?$"),
    "resource": re.compile(r"[rR]esource(?:With\w+)?$"),
    "action": re.compile(r"^Action$"),
}
_OPERATION_KINDS: dict[str, Kind] = {"Create": "resource", "List": "list_resource", "Read": "data_source"}

_STRINGS = Query(
    GO,
    "[(interpreted_string_literal) (identifier) (selector_expression) (binary_expression) (call_expression)] @string",
)
_SEEN_THROUGH = ("literal_element", "parenthesized_expression", "expression_list")
_PROVIDER = "<provider>"  # stands for the provider's name until its own Metadata has been read
_MAX_FIELDS = 8  # of a struct that holds a name and a constructor; a judgement, as longer literals are lists
_MAX_STEPS = 8  # from one constant to the next; it ends a cycle in broken source


class Registration(NamedTuple):
    start: Declaration | None  # the type or constructor; None where it is another module's, or unreadable
    named_in: tuple[str, ...]  # the files that give the name


def find_registrations(
    module: Module, prefix: str, paths: Iterable[str], documented: Collection[Name], *, only: bool = False
) -> dict[Name, Registration]:
    """Those that these files make, also under another prefix. `only` skips the work for names not in `documented`."""
    finder = _Finder(module, prefix, {name for name, _ in documented} if only else None)
    for path in paths:
        with suppress(HistoryError):  # a file that the clone lacks leaves its resources unplaced
            if (file := module.file(path)) and _MAY_REGISTER.search(file.content):
                finder.read(file)
    found = finder.found()
    return found | finder.match([name for name in documented if name not in found], found.values())


class _Finder:
    def __init__(self, module: Module, prefix: str, only: set[str] | None) -> None:
        self._module = module
        self._prefix = prefix
        self._only = only
        # With `only`, all constructors look unclaimed, and most can be ruled out without parsing them.
        endings = (re.escape(name.rpartition("_")[2].removesuffix("s")).encode() for name in only or ())
        self._last_words = re.compile(rb'(?:%s)s?"' % b"|".join(endings)) if only else None
        self._quoted_name = re.compile(rb'"%s\w+"' % re.escape(prefix.encode()))
        self._constructors: list[tuple[str, str, Kind]] = []  # not the declarations, which would keep every file
        self._self_named: dict[Name, Registration] = {}
        self._beside_constructors: dict[Name, Registration] = {}
        self._provider: tuple[str, tuple[str, ...]] = (
            prefix.removesuffix("_"),
            (),
        )  # its name, and the file that says so

    def found(self) -> dict[Name, Registration]:
        found = dict(self._beside_constructors)
        provider, said_in = self._provider
        for (name, kind), (start, named_in) in self._self_named.items():
            if name.startswith(_PROVIDER):
                name, named_in = provider + name.removeprefix(_PROVIDER), named_in + said_in
            found[Name(name, kind)] = Registration(start, named_in)
        return found

    def read(self, file: GoFile) -> None:
        for each in file.functions:
            if each.receiver and each.short_name in ("Metadata", "ResourceType"):
                self._read_naming_method(each)
            elif not _OPERATION.search(header := _header(each)):
                if (kind := _constructed_kind(each)) and (
                    not self._last_words or self._last_words.search(file.content)
                ):
                    self._constructors.append((file.path, each.name, kind))
                is_map = bool(_RESOURCE_MAP.search(each.text))
                lists = each.name in ("init", "_") or "[]" in header.rpartition(")")[2]
                if is_map or self._quoted_name.search(each.text) or (lists and _MAY_REGISTER.search(each.text)):
                    self._read_entries(each, is_map)
        for match in _ANNOTATION.finditer(file.content) if b"// @" in file.content else ():
            line = file.content.count(b"\n", 0, match.end())
            below = next((each for each in file.declarations if each.line > line), None)
            kind = _kind_of_type(match[1].decode()) or "resource"
            if b"List" not in match[1]:
                self._self_named.setdefault(Name(match[2].decode(), kind), Registration(below, (file.path,)))

    def _read_naming_method(self, method: Declaration) -> None:
        owner = self._module.find(method.file.directory, method.receiver, method.file)
        if not (name := self._string(method, _said_by(method))):
            return
        kind: Kind | None
        if method.short_name == "Metadata":
            request = re.search(r"(\w+)\.MetadataRe", _header(method))
            imported = method.file.imports.get(request[1], request[1]) if request else ""
            kind = _PACKAGE_KINDS.get(imported.rpartition("/")[2])
            if imported.endswith("/provider") and name.startswith(self._prefix):
                self._provider = name, (method.path,)
            if kind == "resource" and self._kind_by_methods(owner) == "list_resource":
                kind = "list_resource"
            if kind != "function" and not f"{name}_".startswith((self._prefix, _PROVIDER)):
                name = self._prefix + name.removeprefix("_")  # a wrapper adds the provider's name
        elif name.startswith(self._prefix):
            kind = self._kind_by_methods(owner) or _kind_of_type(method.receiver) or "resource"
        else:
            return
        if kind:
            self._self_named.setdefault(Name(name, kind), Registration(owner or method, (method.path,)))

    def _kind_by_methods(self, owner: Declaration | None) -> Kind | None:
        types = [owner] if owner else []
        in_file = (
            kind for name, kind in _OPERATION_KINDS.items() for each in types if each.file.named(f"{each.name}.{name}")
        )
        anywhere = (
            kind for name, kind in _OPERATION_KINDS.items() for each in types if self._module.method(each, name)
        )
        return found if (found := next(in_file, None)) in ("resource", "list_resource") else next(anywhere, None)

    def _read_entries(self, registry: Declaration, is_map: bool) -> None:
        for node in _strings_in(registry.node):
            if not (entry := _entry_of(node)):
                continue
            is_key = entry.start_byte > node.start_byte
            in_map = is_map and is_key and _is_in_resource_map(node)
            # Most names in a registry are no resource's, and looking each up would read whole packages.
            could_name = in_map if is_key else node.type != "call_expression" and entry.named_child_count <= _MAX_FIELDS
            if node.type != "interpreted_string_literal" and not could_name:
                continue
            if not (name := self._string(registry, node)) or not _NAME.fullmatch(name):
                continue
            if not name.startswith(self._prefix) and not (in_map and _is_key(node)):
                continue
            if self._only is not None and name not in self._only:
                continue
            start, kind = self._constructor_in(registry, entry, name)
            if not (in_map or (kind and not _constructed_kind(registry))):
                continue
            # SDKv2 has one type for both kinds, so what holds the entry knows better than the constructor.
            if kind in (None, "resource", "data_source"):
                labels = " ".join(_labels(node, entry, is_key))
                kind = "data_source" if _DATA_SOURCE.search(labels) else "resource" if "esource" in labels else kind
            registration = Registration(start, (registry.path,))
            self._beside_constructors.setdefault(Name(name, kind or "resource"), registration)

    def _constructor_in(self, registry: Declaration, entry: Node, name: str) -> tuple[Declaration | None, Kind | None]:
        """The innermost one, since the outer ones are wrappers that many resources share."""
        if (inline := _INLINE.search(text(entry))) and (kind := _kind_of_type(inline[1] or inline[2])):
            return registry, kind
        used = []
        for reference in filter(None, map(reference_in, _strings_in(entry))):
            with suppress(HistoryError):
                used.append(self._module.resolve_global(registry.file, reference))
        own = [each for each in used if each and each.keyword != "const"]
        constructors = [each for each in own if _constructed_kind(each)]
        if not constructors:
            return next((each for each in own if each.keyword == "func"), None), None
        plain = [each for each in constructors if f"{each.name}()" in _header(each)]
        # A generic constructor is told by its arguments which resource to make.
        start = plain[-1] if plain else max([*reversed(constructors), *own], key=lambda each: _shared_words(each, name))
        return start, _constructed_kind((plain or constructors)[-1])

    def match(self, names: list[Name], found: Iterable[Registration]) -> dict[Name, Registration]:
        """Gives each name its best constructor, the surest pairs first."""
        claimed = {(each.start.path, each.start.name) for each in found if each.start}
        types = {(path.rpartition("/")[0], name) for path, name in claimed}
        kinds = {name.kind for name in names}
        pairs = []
        for path, function, kind in self._constructors:
            if kind in kinds and (path, function) not in claimed:
                with suppress(HistoryError):
                    if (file := self._module.file(path)) and (declaration := file.named(function)):
                        each = _Constructor(declaration, self, types)
                        scores = ((each.score(name.name, self._prefix), name) for name in names if name.kind == kind)
                        pairs += [(score, len(name.name), name, declaration) for score, name in scores if score]
        matched: dict[Name, Registration] = {}
        for score, _, name, declaration in sorted(pairs, key=lambda pair: pair[:2], reverse=True):
            if score < _ENDING and self._only is not None:
                break  # likeness counts only where every other name could have claimed the constructor
            if name not in matched and (score >= _WHOLE or (declaration.path, declaration.name) not in claimed):
                claimed.add((declaration.path, declaration.name))
                matched[name] = Registration(declaration, (declaration.path,))
        return matched

    def strings_of(self, constructor: Declaration) -> set[str]:
        """Those that it passes on, and those that the one-line methods of its types return."""
        nodes = [(constructor, node) for node in _strings_in(constructor.node) if not _is_key(node)]
        for reference in constructor.references:
            used = None if reference.operand else constructor.file.named(reference.name)
            near = [used] if used and used.keyword == "func" and used != constructor else []
            if used and used.keyword == "type":
                near = [each for each in used.file.functions if re.fullmatch(rf"{used.name}\.\w*Name", each.name)]
            nodes += [(each, node) for each in near if len(each.rows) < 20 for node in _strings_in(each.node)]
        values = filter(None, (self._string(user, node) for user, node in nodes))
        return {value.replace(_PROVIDER, self._provider[0]) for value in values}

    def _string(self, user: Declaration, node: Node | None, steps: int = 0) -> str | None:
        """The value of an expression made of literals, constants, `+`, `Sprintf` and the provider's name."""
        if not node or steps > _MAX_STEPS:
            return None
        inner = parts(node)
        match node.type:
            case "interpreted_string_literal" | "raw_string_literal":
                return text(node)[1:-1]
            case "binary_expression":
                return _joined("%s%s", [self._string(user, each, steps + 1) for each in inner])
            case "call_expression":
                values = [self._string(user, each, steps + 1) for each in parts(inner[-1])]
                callee = reference_in(inner[0]) or Reference("")
                if callee.name == "Sprintf" and values and values[0]:
                    return _joined(values[0], values[1:])
                if callee.name == "String" and callee.operand:
                    return self._string(user, inner[0].children[0], steps + 1)
                if callee.name == "string" and values:
                    return values[0]
                return None if values else self._returned(user, inner[0], steps + 1)
            case "identifier" | "selector_expression" if reference := reference_in(node):
                if reference.name == "ProviderTypeName":
                    return _PROVIDER
                if (reference.operand.partition(".")[0] or reference.name) in user.local_names:
                    return None
                declared = self._module.resolve_global(user.file, reference)
                if declared and declared.keyword in ("const", "var") and len(declared.rows) <= 2:
                    return self._string(declared, declared.node.child_by_field_name("value"), steps + 1)
        return self._string(user, inner[0], steps) if node.type in _SEEN_THROUGH and len(inner) == 1 else None

    def _returned(self, user: Declaration, callee: Node, steps: int) -> str | None:
        """By a function of the same package, or by a method called as in `Shed{}.Name()`."""
        if not (called := re.fullmatch(r"(?:(\w+)\{\}\.)?(\w+)", text(callee))):
            return None
        function = self._module.find(user.file.directory, ".".join(filter(None, called.groups())), user.file)
        return self._string(function, _said_by(function), steps) if function and len(function.rows) <= 3 else None


# How well a constructor spells a name. Each grade is above all that the next can reach.
_WHOLE, _ENDING, _WORDS = 6, 3, 0


class _Constructor:
    def __init__(self, declaration: Declaration, finder: _Finder, self_named: set[tuple[str, str]]) -> None:
        self._declaration = declaration
        self._finder = finder
        self._self_named = self_named

    def score(self, name: str, prefix: str) -> float:
        """0 where it is not this name's."""
        words = name.removeprefix(prefix).split("_")
        if not self._is_free:
            return 0
        squashed = "".join(words)
        own = [word for word in self._own_words if word != prefix[:-1]] or self._path_words
        named_after = sum(word in squashed for word in own) / (len(own) or 1)
        if name in self._strings:
            return _WHOLE + named_after
        for index in range(len(words)):
            ending = "_".join(words[index:])
            if {ending, f"_{ending}"} & self._strings and all(word in self._context for word in words[:index]):
                return _ENDING + 1 - index / len(words) + named_after
        if any(each.startswith(prefix) and _NAME.fullmatch(each) and each[-1] != "_" for each in self._strings):
            return 0
        spelt = sum(word in self._context for word in words) / len(words)
        return _WORDS + spelt + named_after if min(spelt, named_after) > 0.5 else 0

    @cached_property
    def _is_free(self) -> bool:
        """Not the constructor of a type that has said its name."""
        made = re.findall(rb"(?:&|return |new\()(\w+)[{)]", self._declaration.text)
        return not any((self._declaration.file.directory, each.decode()) in self._self_named for each in made)

    @cached_property
    def _strings(self) -> set[str]:
        return self._finder.strings_of(self._declaration)

    @cached_property
    def _context(self) -> str:
        written = " ".join((self._declaration.path, self._declaration.text.decode(errors="replace"), *self._strings))
        return written.lower().replace("_", "")

    @cached_property
    def _own_words(self) -> list[str]:
        return _words(self._declaration.name)

    @cached_property
    def _path_words(self) -> list[str]:
        return _words(" ".join(self._declaration.path.split("/")[-2:]))


def _said_by(function: Declaration) -> Node | None:
    """What it assigns as a name, or returns."""
    for node in walk(function.node):
        is_naming = node.type == "assignment_statement" and text(node.children[0]).endswith((".TypeName", ".Name"))
        if is_naming or (node.type == "return_statement" and parts(node)):
            return parts(node)[-1]
    return None


def _words(identifier: str) -> list[str]:
    return [word for word in map(str.lower, _WORD.findall(identifier)) if word not in _FILLERS]


def _shared_words(declaration: Declaration, name: str) -> int:
    return len(set(_words(declaration.name)) & set(name.split("_")) - {name.rpartition("_")[2]})


def _joined(template: str, values: list[str | None]) -> str | None:
    pieces = re.split("%[sv]", template)
    if None in values or len(pieces) != len(values) + 1:
        return None
    return "".join(f"{piece}{value}" for piece, value in zip(pieces, [*values, ""], strict=True))


def _header(function: Declaration) -> str:
    end = function.text.find(b" {")
    return function.text[: end + 2].decode(errors="replace") if function.keyword == "func" and end > 0 else ""


def _constructed_kind(function: Declaration) -> Kind | None:
    """What a function returns, if that is a resource or the like."""
    if function.receiver or not (result := _CONSTRUCTED.search(_header(function))):
        return None
    package = function.file.imports.get(result[1] or "", "")
    if "plugin-framework" in package and re.search(r"Resource|Source|Action|Function$", result[2]):
        return _PACKAGE_KINDS.get(package.rpartition("/")[2])
    kind = _kind_of_type(result[2])
    if result[2] != "Resource" or re.search(rb"\b(?:Create|Delete)\w*:", function.text):
        return kind
    # SDKv2 has one type for resources, data sources and nested blocks.
    is_read = re.search(rb"\bRead(?:Context|WithoutTimeout)?:", function.text)
    return "data_source" if is_read or _DATA_SOURCE.match(function.name) else kind


def _kind_of_type(name: str) -> Kind | None:
    return next((kind for kind, pattern in _TYPE_KINDS.items() if pattern.search(name)), None)


def _strings_in(node: Node) -> list[Node]:
    """The literals and names that could be strings, in source order."""
    found = QueryCursor(_STRINGS).captures(node).get("string", ())
    whole = (each for each in found if not each.parent or each.parent.type != "selector_expression")
    return sorted(whole, key=lambda each: each.start_byte)


def _is_key(node: Node) -> bool:
    holder = node.parent and node.parent.parent
    return bool(holder and holder.type == "keyed_element" and holder.start_byte == node.start_byte)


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
        return above.children[-1] if _is_key(name) else above.parent
    return above if above.named_child_count <= _MAX_FIELDS else None  # a struct without field names, not a list


def _is_in_resource_map(key: Node) -> bool:
    """By the type of the literal that holds it. An assignment shows none, so it may be."""
    holder = next((each for each in _outwards(key) if each.type in ("literal_value", "statement_list")), None)
    literal = holder and holder.type == "literal_value" and holder.parent
    if not literal:
        return True
    return literal.type == "composite_literal" and bool(_RESOURCE_MAP.match(literal.children[0].text or b""))


def _labels(name: Node, entry: Node, is_key: bool) -> Iterator[str]:
    """The words around an entry that may tell its kind: the names of the field, variable and function that hold it."""
    if not is_key:
        yield from re.findall(r"Type: +([\w.]+)", text(entry))
    for node in _outwards(entry.parent if is_key else name):
        if node.type in ("keyed_element", "assignment_statement", "short_var_declaration", "call_expression"):
            if node.start_byte != name.start_byte:
                yield text(node.children[0]).partition("[")[0]
        elif node.type != "composite_literal":
            yield text(node.child_by_field_name("name"))


def _outwards(node: Node | None) -> Iterator[Node]:
    while node:
        yield node
        node = node.parent
