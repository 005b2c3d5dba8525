"""A provider's Go packages at one revision: where a name is declared, and which declarations use it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from posixpath import normpath
from typing import NamedTuple

from tree_sitter import Node, Query, QueryCursor

from rules.history import HistoryError
from rules.source.declarations import Declaration, GoFile, Reference, go_blob, is_go, kept_with_syntax, reference_in
from rules.source.source import Source, cached
from rules.source.syntax import GO, parts, text

MODULE_PATH = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
_REPLACED_BY_DIRECTORY = re.compile(r"^(?:replace)?[ \t]+(\S+)(?: \S+)? => (\./\S*)", re.MULTILINE)
_BEFORE_MODULES = re.compile(r"[^/]+/[^/]+/terraform-provider-[^/]+/(.+)")
# Looking for these would read a whole package in vain.
_PREDECLARED = frozenset(
    "_ any append bool byte cap copy delete error false float32 float64 int int32 int64 len make new nil panic "  # noqa: SIM905
    "rune string true uint uint32 uint64".split()
)
_DEFINITIONS = Query(GO, "[(parameter_declaration) (var_spec) (short_var_declaration) (range_clause)] @it")


class Field(NamedTuple):
    owner: Declaration  # the struct that declares it
    node: Node  # its field_declaration, with type and tag
    type: Declaration | None  # where the source has it


@cached(64)
def module_at(source: Source, revision: str, *, vendored: bool = True) -> "Module":
    """Without `vendored`, names in other modules stay unresolved, which saves reading their large packages."""
    return Module(source, revision, vendored)


class Module:
    """The provider's own packages and its vendored ones. A package is named by its directory, "" for the root."""

    def __init__(self, source: Source, revision: str, vendored: bool = True) -> None:
        self.source = source
        self.revision = revision
        self.vendored = vendored

    def files(self, directory: str) -> Mapping[str, str]:
        """Path to blob, for a package's files without its tests."""
        return self._package(directory).files

    def blob_id(self, path: str) -> str | None:
        return _blob_at(self.source, self.revision, path)

    def file(self, path: str) -> GoFile | None:
        return go_blob(self.source, path, blob) if (blob := self.blob_id(path)) else None

    def declaration(self, path: str, name: str) -> Declaration | None:
        return file.named(name) if (file := self.file(path)) else None

    def find(self, directory: str, name: str, near: GoFile | None = None) -> Declaration | None:
        """A package's `name` or `Type.Method`. Trying the file `near` first often saves reading the others."""
        return (near and near.named(name)) or self._package(directory).find(name)

    def find_all(self, directory: str, short_name: str) -> list[Declaration]:
        """The package's declarations of this name, with every type's method of this name."""
        package = self._package(directory)
        names = [short_name, *(f"{owner}.{short_name}" for owner, own in package.methods.items() if short_name in own)]
        return list(filter(None, map(package.find, names)))

    def methods(self, of: Declaration) -> list[Declaration]:
        """Those declared on the type itself."""
        package = self._package(of.file.directory)
        return list(filter(None, (package.find(f"{of.name}.{name}") for name in package.methods.get(of.name, ()))))

    def method(self, of: Declaration, name: str) -> Declaration | None:
        """The type's own, or one that it gets from a type that it embeds."""
        found = (self.find(each.file.directory, f"{each.name}.{name}", each.file) for each in self.with_embedded(of))
        return next(filter(None, found), None)

    def with_embedded(self, of: Declaration) -> Iterator[Declaration]:
        """The type, then those that it embeds or is an alias of, nearest first."""
        types = [of]
        for each in types:
            yield each
            named = [kind for name, kind in _fields(each) if not name]
            if each.node.type == "type_alias":
                named.append(each.node.children[-1])
            types += [inner for node in named if (inner := self._type(each, node)) and inner not in types]

    def resolve(self, user: Declaration, reference: Reference) -> Declaration | None:
        """What a name means where it is used. None for a field, a local, and a method of an unknown type."""
        name, operand = reference
        if not operand and name in user.local_names:
            return None
        if operand and (owner := self.type_of(user, operand)):
            return self.method(owner, name)
        return self.resolve_global(user.file, reference)

    def resolve_global(self, file: GoFile, reference: Reference) -> Declaration | None:
        """What `name` or `package.Name` means in a file, where no local hides it."""
        name, package = reference
        if not package and name in _PREDECLARED:
            return None
        if not package and (found := self.find(file.directory, name, file)):
            return found
        directory = self.imported(file, package or ".") if name[:1].isupper() else None
        if directory is None or (not self.vendored and directory.startswith("vendor/")):
            return None
        return self.find(directory, name)

    def callees(self, caller: Declaration) -> list[Declaration]:
        found = (self.resolve(caller, callee) for callee in dict.fromkeys(call.callee for call in caller.calls))
        return [each for each in dict.fromkeys(found) if each and each.keyword in ("func", "var")]

    def users(self, used: Declaration) -> list[Declaration]:
        """Those in its package that call or name it."""
        name, word = used.short_name, used.short_name.encode()
        files = (go_blob(self.source, *each) for each in self.files(used.file.directory).items())
        naming = [each for file in files if word in file.content for each in file.declarations if word in each.text]
        return [
            user
            for user in naming
            if user != used and any(each.name == name and self.resolve(user, each) == used for each in user.references)
        ]

    def type_of(self, user: Declaration, operand: str) -> Declaration | None:
        """The declared type of `r` or `r.client`, as far as signatures, literals and fields show it."""
        variable, *fields = operand.split(".")
        found = self._type_of_local(user, variable) if variable in user.local_names else None
        for name in fields:
            field = found and self.field(found, name)
            found = field.type if field else None
        return found

    def field(self, of: Declaration, name: str) -> Field | None:
        """The struct's own, or one that it gets from a struct that it embeds."""
        for owner in self.with_embedded(of):
            for label, kind in _fields(owner):
                if name == _label(label, kind) and kind.parent:
                    return Field(owner, kind.parent, self._type(owner, kind))
        return None

    def imported(self, file: GoFile, name: str) -> str | None:
        """The directory of the package that a file knows by this name. Another module's is below `vendor/`."""
        if path := file.imports.get(name):
            return self.directory_of(path)
        # A package need not be named after its directory.
        return _own_imports(self.source, self.revision, tuple(file.imports.values())).get(name)

    def directory_of(self, import_path: str) -> str:
        for module, directory in self._modules:
            if f"{import_path}/".startswith(f"{module}/"):
                return (directory + import_path.removeprefix(module)).strip("/")
        own = not self._modules and _BEFORE_MODULES.fullmatch(import_path)
        return own[1] if own and not self.files(f"vendor/{import_path}") else f"vendor/{import_path}"

    @cached_property
    def _modules(self) -> list[tuple[str, str]]:
        """The path and directory of each module whose source is in the repository, longest path first."""
        manifest = (self.source.history.read(self.revision, "go.mod") or b"").decode(errors="replace")
        found = [(module, "") for module in MODULE_PATH.findall(manifest)]
        found += [(module, normpath(where).strip(".")) for module, where in _REPLACED_BY_DIRECTORY.findall(manifest)]
        return sorted(found, reverse=True)

    def _package(self, directory: str) -> "_Package":
        return _package_at(self.source, self.revision, directory)

    def _type(self, user: Declaration, node: Node | None) -> Declaration | None:
        found = self.resolve_global(user.file, reference) if (reference := reference_in(node)) else None
        return found if found and found.keyword == "type" else None

    def _type_of_local(self, user: Declaration, variable: str) -> Declaration | None:
        types = {self._type_given_by(user, node) for node in definitions_in(user).get(variable, ())}
        return types.pop() if len(types) == 1 else None

    def _type_given_by(self, user: Declaration, node: Node | None) -> Declaration | None:
        """`node` is a type, or the expression that a variable starts with."""
        if node and node.type == "unary_expression":
            node = node.child_by_field_name("operand")
        if node and node.type in ("composite_literal", "type_assertion_expression"):
            return self._type(user, node.child_by_field_name("type"))
        if not node or node.type != "call_expression":
            return self._type(user, node)
        callee = reference_in(node.child_by_field_name("function"))
        if callee == Reference("new"):
            return self._type(user, next(iter(parts(node.child_by_field_name("arguments"))), None))
        if not callee or callee.operand.partition(".")[0] in user.local_names:
            return None
        function = self.resolve(user, callee)
        if not function or function.keyword != "func":
            return function if function and function.keyword == "type" else None
        result = function.node.child_by_field_name("result")
        if result and result.type == "parameter_list":
            result = next((each.child_by_field_name("type") for each in parts(result)), None)
        return self._type(function, result)


class _Package:
    """Reads no more of its files than a question needs."""

    def __init__(self, source: Source, directory: str, tree_id: str | None) -> None:
        self._source = source
        prefix = f"{directory}/".lstrip("/")
        paths = ((prefix + name, blob) for name, blob in source.history.tree(tree_id).items()) if tree_id else ()
        self.files = {path: blob for path, blob in paths if is_go(path)}
        self._unread = dict.fromkeys(self.files)
        self._declared_in: dict[str, str] = {}
        self._last_seen = _last_seen(source, directory)

    @cached_property
    def name(self) -> str:
        with suppress(HistoryError):  # a package that cannot be read goes by its directory's name
            return next((go_blob(self._source, *each).package for each in self.files.items()), "")
        return ""

    @cached_property
    def methods(self) -> dict[str, list[str]]:
        """Each type's name, to those of its methods."""
        found: dict[str, list[str]] = {}
        for path in self.files:
            for name in self._read(path):
                owner, _, method = name.rpartition(".")
                if owner:
                    found.setdefault(owner, []).append(method)
        return found

    def find(self, name: str) -> Declaration | None:
        if name not in self._declared_in and (likely := self._last_seen.get(name, "")) in self._unread:
            self._read(likely)
        while name not in self._declared_in and self._unread:
            self._read(next(iter(self._unread)))
        path = self._declared_in.get(name)
        return go_blob(self._source, path, self.files[path]).named(name) if path else None

    def _read(self, path: str) -> tuple[str, ...]:
        names, conditional = _names_in(self._source, path, self.files[path])
        if conditional:
            # Files for different builds may declare one name. The first in order counts, whatever was asked before.
            for earlier in [each for each in self._unread if each < path]:
                self._read(earlier)
        self._unread.pop(path, None)
        for name in names:
            self._last_seen[name] = self._declared_in.setdefault(name, path)
        return names


def _package_at(source: Source, revision: str, directory: str) -> _Package:
    """Most packages are the same in many revisions."""
    return _package_of(source, directory, source.history.tree_id(revision, directory))


_package_of = cached(20_000, lambda package: len(package.files) + 1, lasting=True)(_Package)


@cached(5_000, lasting=True)
def _blob_at(source: Source, revision: str, path: str) -> str | None:
    return source.history.blob_id(revision, path) if is_go(path) else None


@cached(500)
def _own_imports(source: Source, revision: str, imports: tuple[str, ...]) -> dict[str, str]:
    """The directories of the provider's packages among these, by the names that the packages give themselves."""
    directories = map(module_at(source, revision).directory_of, imports)
    return {_package_at(source, revision, each).name: each for each in directories if not each.startswith("vendor/")}


@cached(500, lasting=True)
def _last_seen(source: Source, directory: str) -> dict[str, str]:
    """The file that declared each name at some revision, which is the one to try first at another."""
    return {}


@cached(60_000, lambda found: len(found[0]) + 1, lasting=True)
def _names_in(source: Source, path: str, blob: str) -> tuple[tuple[str, ...], bool]:
    """What a file declares, and whether only some builds have it. This outlasts the file's content in the cache."""
    file = go_blob(source, path, blob)
    header = file.content[: max(file.content.find(b"\npackage "), 0)]
    return tuple(each.name for each in file.declarations), b"go:build" in header or b"+build" in header


@kept_with_syntax
def definitions_in(user: Declaration) -> dict[str, list[Node]]:
    """For each place that declares a local: its type, else its first value, else the whole statement or clause."""
    found: dict[str, list[Node]] = {}
    for node in sorted(QueryCursor(_DEFINITIONS).captures(user.node).get("it", ()), key=lambda each: each.start_byte):
        if node.type in ("parameter_declaration", "var_spec"):
            names, values = node.children_by_field_name("name"), parts(node.child_by_field_name("value"))
            if kind := node.child_by_field_name("type"):
                values = [kind] * len(names)
        else:
            names = parts(node.child_by_field_name("left"))
            values = parts(node.child_by_field_name("right")) if node.type == "short_var_declaration" else []
        for index, name in enumerate(names):
            found.setdefault(text(name), []).append(values[index] if index < len(values) else node)
    return found


def _fields(of: Declaration) -> Iterator[tuple[str, Node]]:
    """The name and type of each field of a struct. An embedded one has no name."""
    body = of.node.child_by_field_name("type")
    for field in parts(body.children[-1]) if body and body.type == "struct_type" else ():
        if kind := field.child_by_field_name("type"):
            yield from ((name, kind) for name in [*map(text, field.children_by_field_name("name"))] or [""])


def _label(name: str, kind: Node) -> str:
    """An embedded field goes by its type's name."""
    return name or (reference_in(kind) or Reference("")).name
