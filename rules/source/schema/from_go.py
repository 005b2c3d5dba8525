"""A resource's attributes as its Go source declares them, for SDKv2 and the plugin framework alike."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

import re2
from tree_sitter import Node

from rules.source.declarations import Declaration
from rules.source.dialects import schemas as dialect
from rules.source.packages import Module
from rules.source.schema.attribute import Attribute, LazyChildren, Lines, all_hold
from rules.source.schema.interpreter import Interpreter
from rules.source.schema.statements import UNKNOWN, Closure, Composite, Validator, Variables
from rules.source.syntax import parts, text, walk

MAX_WRAPPERS = 3  # structs around a resource; grafana's has one

_RETURNS = re.compile(r"^\t\treturn\b", re.MULTILINE)  # directly inside a function's own `if`
_QUIET = re2.Options()
_QUIET.log_errors = False


class GoResource:
    """`start` is the function that builds the resource, or its type."""

    def __init__(self, module: Module, start: Declaration) -> None:
        self._module = module
        self._start = start
        self._go = Interpreter(module)
        self.file_size = len(start.file.content)

    @property
    def consulted(self) -> set[str]:
        """The files that the answers so far came from."""
        return {self._start.path, *self._go.consulted}

    @cached_property
    def root(self) -> Attribute:
        return _Declared(self._go, self._schema_of(self._resource), None)

    @cached_property
    def importable(self) -> bool | None:
        if (resource := self._resource) is None:
            return None
        if any(name in resource.entries for name in dialect.CHILDREN):
            return resource.entries.get(dialect.IMPORTERS[0]) is not None
        return any(isinstance(self._go.member(resource, name), Closure) for name in dialect.IMPORTERS)

    @cached_property
    def switched_off(self) -> bool:
        """Whether its package lists its resources, and this one not at all or only under a flag that is off."""
        files = (
            self._module.file(path)
            for path in self._module.files(self._start.file.directory)
            if dialect.REGISTRATION_FILE in path
        )
        listings = [each for file in files if file for each in file.declarations]
        self._go.consulted.update(each.path for each in listings)
        name = self._start.short_name
        uses = [
            (node, listing)
            for listing in listings
            if name.encode() in listing.text
            for node in walk(listing.node)
            if node.type in ("identifier", "type_identifier") and text(node) == name
        ]
        lists_types = any(each.short_name in dialect.TYPE_LISTS for each in listings)
        if not uses:
            return lists_types and isinstance(
                self._go.member(self._resource or Composite(), dialect.ATTRIBUTE_METHODS[0]), Closure
            )
        return all(self._is_skipped(*use) for use in uses)

    @cached_property
    def _resource(self) -> Composite | None:
        if self._start.keyword == "type":
            return Composite(complete=False, type_name=self._start.name, written_in=self._start)
        made = self._go.value_of(self._start)
        level = [self._go.call(made) if isinstance(made, Closure) else made]
        for _ in range(MAX_WRAPPERS):
            structs = [each for each in level if isinstance(each, Composite)]
            if found := next(filter(self._is_resource, structs), None):
                return found
            level = [each.get(name) for each in structs for name in each.entries]
        return None

    def _is_resource(self, struct: Composite) -> bool:
        if isinstance(held := struct.entries.get("Schema") and struct.get("Schema"), Composite):
            return not held.type_name
        methods = (self._go.member(struct, name) for name in (dialect.SCHEMA_METHOD, *dialect.ATTRIBUTE_METHODS))
        return bool(held) or "SchemaFunc" in struct.entries or any(isinstance(each, Closure) for each in methods)

    def _schema_of(self, resource: Composite | None) -> object:
        if resource is None:
            return UNKNOWN
        if any(name in resource.entries for name in dialect.CHILDREN):
            return resource
        methods = [self._go.member(resource, name) for name in dialect.ATTRIBUTE_METHODS]
        if isinstance(methods[0], Closure):
            return Composite(dict(zip(dialect.CHILDREN, map(self._go.call, methods), strict=False)))
        response = Composite({"Schema": Composite()})
        self._go.call(self._go.member(resource, dialect.SCHEMA_METHOD), [UNKNOWN, UNKNOWN, response])
        schema = response.get("Schema")
        return schema if response.complete and isinstance(schema, Composite) and schema.entries else UNKNOWN

    def _is_skipped(self, node: Node, declared: Declaration) -> bool:
        """Whether it stands in a branch that is not taken, or after one that returns."""
        inner = node
        while outer := inner.parent:
            if outer.type == "if_statement":
                if inner == self._branches(outer, declared)[1]:
                    return True
            elif outer.type in ("block", "statement_list"):
                earlier = [each for each in parts(outer) if each.end_byte <= inner.start_byte]
                taken = (self._branches(each, declared)[0] for each in earlier if each.type == "if_statement")
                if any(branch and _RETURNS.search(text(branch)) for branch in taken):
                    return True
            inner = outer
        return False

    def _branches(self, statement: Node, declared: Declaration) -> tuple[Node | None, Node | None]:
        """The branch that is taken and the one that is not, if that can be told."""
        condition, then, otherwise = map(statement.child_by_field_name, ("condition", "consequence", "alternative"))
        holds = condition and self._go.evaluate(condition, Variables(declared))
        return (then, otherwise) if holds is True else (otherwise, then) if holds is False else (None, None)


class _Declared(Attribute):
    """Each property is worked out when it is first read, since allowed values can lead far into vendored code."""

    def __init__(self, go: Interpreter, struct: object, written: tuple[Declaration, Node] | None) -> None:
        self._go = go
        self._struct = struct if isinstance(struct, Composite) else Composite(complete=False)
        self._written = written

    @cached_property
    def type(self) -> str:
        name = self._struct.get("Type") or self._struct.type_name.rpartition(".")[2]
        return dialect.TYPES.get(name, "") if isinstance(name, str) else ""

    @cached_property
    def required(self) -> bool:
        return self._struct.get("Required") is True

    @cached_property
    def read_only(self) -> bool:
        return self._struct.get("Computed") is True and not (
            self._struct.get("Optional") or self._struct.get("Required")
        )

    @cached_property
    def description(self) -> str:
        return next((each for each in map(self._struct.get, dialect.DESCRIPTIONS) if isinstance(each, str)), "")

    @cached_property
    def deprecation(self) -> str | None:
        messages = (self._struct.get(name) for name in dialect.DEPRECATIONS if name in self._struct.entries)
        return next((each if isinstance(each, str) else "" for each in messages if each), None)

    @cached_property
    def declared_at(self) -> Lines | None:
        if not self._written:
            return None
        declaration, node = self._written
        return Lines(declaration.path, declaration.line + node.start_point.row, declaration.line + node.end_point.row)

    @cached_property
    def children(self) -> Mapping[str, Attribute]:
        holders = {name: each for each in self._maps if isinstance(each, Composite) for name in each.entries}
        go = self._go  # through `self`, a cycle would keep every syntax tree until the next full collection
        return LazyChildren(
            holders, lambda name: _Declared(go, holders[name].get(name), holders[name].sources.get(name))
        )

    @cached_property
    def complete(self) -> bool:
        holds_objects = any(self._struct.entries.get(name) for name in dialect.OBJECT_TYPES)
        return not holds_objects and all(isinstance(each, Composite) and each.complete for each in self._maps)

    @cached_property
    def values(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(_spelled(self._checks)))

    def accepts(self, value: str) -> bool | None:
        return _all_pass(self._checks, value)

    @cached_property
    def _checks(self) -> list[object]:
        return list(self._fields(dialect.VALIDATORS))

    @cached_property
    def _maps(self) -> list[object]:
        return [self._go.call(each) if isinstance(each, Closure) else each for each in self._fields(dialect.CHILDREN)]

    def _fields(self, names: tuple[str, ...]) -> Iterator[object]:
        """Those that are set, in it or in its element."""
        elements = (self._struct.get(name) for name in dialect.ELEMENTS if self._struct.entries.get(name))
        for struct in (self._struct, *elements):
            found = map(struct.get, names) if isinstance(struct, Composite) else [UNKNOWN]
            yield from (each for each in found if each is not None)


def _spelled(checks: Iterable[object]) -> Iterator[str]:
    for check in checks:
        match check:
            case Validator("in list", [list() as allowed, *_]) | Validator("one of" | "one of, in any case", allowed):
                yield from (str(each) for each in allowed if isinstance(each, str | int))
            case Validator("any" | "all", inner) | (list() as inner):
                yield from _spelled(inner)


def _all_pass(checks: Iterable[object], value: str) -> bool | None:
    return all_hold(_passes(check, value) for check in checks)


def _passes(check: object, value: str) -> bool | None:
    match check:
        case None:
            return True
        case Validator("all", inner) | (list() as inner):
            return _all_pass(inner, value)
        case Validator("any", inner):
            answers = {_passes(each, value) for each in inner}
            return True if True in answers else None if None in answers else False
        case Validator("in list", [list() as allowed, bool() as any_case]):
            return _is_among(value, allowed, any_case=any_case)
        case Validator("in list", [list() as allowed]) | Validator("one of", allowed):
            return _is_among(value, allowed, any_case=False)
        case Validator("one of, in any case", allowed):
            return _is_among(value, allowed, any_case=True)
        case Validator("matches", [str() as pattern, *_]):
            try:
                return re2.search(pattern, value, _QUIET) is not None  # Go's expressions are RE2's
            except re2.error:
                return None
        case Validator("not empty", _):
            return bool(value)
    return None


def _is_among(value: str, allowed: list[object], *, any_case: bool) -> bool | None:
    spelled = str.lower if any_case else str
    if spelled(value) in (spelled(str(each)) for each in allowed if isinstance(each, str | int)):
        return True
    return False if all(isinstance(each, str | int) for each in allowed) else None
