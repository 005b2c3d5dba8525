"""The values that Go code which builds a schema works with, and the running of one function's statements.

Besides the classes here, a value can be one of Python's own strings, numbers, booleans and lists, or None for nil.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tree_sitter import Node

from rules.source import syntax
from rules.source.declarations import Declaration
from rules.source.syntax import parts, text

UNKNOWN = object()
_NO_RETURN = object()  # what a statement gives when the function goes on
_CONTINUE = object()


class Unreadable(Exception):
    """The code does something that cannot be followed without running it."""


@dataclass(slots=True)
class Variables:
    declaration: Declaration  # whose code is being run
    values: dict[str, object] = field(default_factory=dict)

    def copy(self) -> "Variables":
        return Variables(self.declaration, self.values.copy())

    def used_in(self, code: Node) -> "Variables":
        """A copy without the others, which may hold the value that the code makes, and so form a cycle."""
        written = (code.text or b"") if self.values else b""
        return Variables(self.declaration, {name: it for name, it in self.values.items() if name.encode() in written})


@dataclass(slots=True)
class Closure:
    node: Node
    variables: Variables


@dataclass(slots=True)
class Validator:
    """A call to one of the validation functions that the dialect knows by name."""

    meaning: str
    arguments: list[object]


@dataclass(slots=True)
class Deferred:
    evaluate: Callable[[Node, Variables], object]
    node: Node
    variables: Variables


@dataclass(slots=True)
class Composite:
    """A map or a struct. An entry is worked out when it is first read, since most never are."""

    entries: dict[str, object] = field(default_factory=dict)
    complete: bool = True  # False once it may hold entries that could not be read
    type_name: str = ""  # of a struct, as `written_in` spells it
    written_in: Declaration | None = None
    sources: dict[str, tuple[Declaration, Node]] = field(default_factory=dict)  # where each entry of a map is written

    def get(self, key: str) -> object:
        value = self.entries.get(key, None if self.complete else UNKNOWN)
        if isinstance(value, Deferred):
            value = self.entries[key] = value.evaluate(value.node, value.variables)
        return value


class Invocation:
    """One call of a function."""

    def __init__(
        self, evaluate: Callable[[Node, Variables], object], function: Closure, arguments: Sequence[object]
    ) -> None:
        self._node = function.node
        self._evaluate = evaluate
        self._variables = function.variables.copy()
        self._values = self._variables.values
        self._shadowed: dict[str, object] = {}
        self._ranging: dict[str, tuple[Declaration, Node]] = {}  # where the map entry in a loop's variable is written
        given = list(arguments)
        for parameter in parts(syntax.field(function.node, "parameters")):
            names: list[Node | None] = [*parameter.children_by_field_name("name")]
            for name in names or [None]:
                rest = parameter.type == "variadic_parameter_declaration"
                self._values[text(name)] = given if rest else given.pop(0) if given else UNKNOWN

    def run(self) -> object:
        """The call's first result."""
        result = self._execute(syntax.field(self._node, "body"))
        return UNKNOWN if result is _NO_RETURN else result

    def _value(self, node: Node) -> object:
        return self._evaluate(node, self._variables)

    def _execute(self, node: Node) -> object:
        match node.type:
            case "block":
                return self._in_own_scope(self._in_turn, node)
            case "if_statement":
                return self._in_own_scope(self._branch, node)
            case "for_statement":
                return self._in_own_scope(self._loop, node)
            case "expression_switch_statement":
                return self._in_own_scope(self._switch, node)
            case "statement_list" | "var_declaration" | "const_declaration" | "var_spec_list":
                return self._in_turn(node)
            case "return_statement":
                return self._value(parts(parts(node)[0])[0]) if parts(node) else UNKNOWN
            case "short_var_declaration" | "assignment_statement":
                self._assign(node)
            case "var_spec" | "const_spec":
                self._specify(node)
            case "expression_statement":
                self._value(parts(node)[0])
            case "continue_statement" if not parts(node):
                return _CONTINUE
            case "defer_statement" | "fallthrough_statement":
                pass
            case _:
                raise Unreadable
        return _NO_RETURN

    def _in_turn(self, node: Node) -> object:
        results = map(self._execute, parts(node))
        return next((result for result in results if result is not _NO_RETURN), _NO_RETURN)

    def _in_own_scope(self, run: Callable[[Node], object], node: Node) -> object:
        outer, self._shadowed = self._shadowed, {}
        result = run(node)
        for name, value in self._shadowed.items():
            if value is _NO_RETURN:
                del self._values[name]
            else:
                self._values[name] = value
        self._shadowed = outer
        return result

    def _branch(self, node: Node) -> object:
        if first := node.child_by_field_name("initializer"):
            self._execute(first)
        written = syntax.field(node, "condition")
        # A provider whose schema fails to build is never released.
        failed = text(written) == "err != nil" or text(written).endswith(".HasError()")
        condition = False if failed else self._value(written)
        if not isinstance(condition, bool | None):  # None is a field that a literal left out
            raise Unreadable
        taken = node.child_by_field_name("consequence" if condition else "alternative")
        return self._execute(taken) if taken else _NO_RETURN

    def _switch(self, node: Node) -> object:
        if first := node.child_by_field_name("initializer"):
            self._execute(first)
        written = node.child_by_field_name("value")
        sought = self._value(written) if written else True
        cases = [each for each in parts(node) if each.type in ("expression_case", "default_case")]
        taken = next((each for each in cases if self._is_case(each, sought)), None)
        taken = taken or next((each for each in cases if each.type == "default_case"), None)
        for case in cases[cases.index(taken) :] if taken else ():
            body = next((each for each in parts(case) if each.type == "statement_list"), None)
            result = self._execute(body) if body else _NO_RETURN
            if result is not _NO_RETURN or not body or parts(body)[-1].type != "fallthrough_statement":
                return result
        return _NO_RETURN

    def _is_case(self, case: Node, sought: object) -> bool:
        values = [self._value(each) for each in parts(case.child_by_field_name("value"))]
        if not all(isinstance(each, str | int) for each in (sought, *values)):
            raise Unreadable
        return sought in values

    def _loop(self, node: Node) -> object:
        clause = parts(node)[0]
        if clause.type != "range_clause":
            raise Unreadable
        over = self._value(syntax.field(clause, "right"))
        rounds: list[tuple[object, object]]
        if isinstance(over, Composite):
            rounds = [(key, over.get(key)) for key in over.entries]
            self._ranging |= over.sources
        elif isinstance(over, list | None):
            rounds = list(enumerate(over or ()))
        else:
            raise Unreadable
        for values in rounds:
            for name, value in zip(parts(clause.child_by_field_name("left")), values, strict=False):
                self._declare(text(name), value)
            result = self._execute(syntax.field(node, "body"))
            if result is not _NO_RETURN and result is not _CONTINUE:
                return result
        if isinstance(over, Composite) and not over.complete:
            raise Unreadable  # what the known entries added to a map stays there
        return _NO_RETURN

    def _declare(self, name: str, value: object) -> None:
        self._shadowed.setdefault(name, self._values.get(name, _NO_RETURN))
        self._values[name] = value

    def _specify(self, node: Node) -> None:
        given, declared = node.child_by_field_name("value"), node.child_by_field_name("type")
        values = [self._value(each) for each in parts(given)]
        for name in node.children_by_field_name("name"):
            empty = [] if declared and declared.type == "slice_type" else UNKNOWN
            self._declare(text(name), values.pop(0) if values else empty)

    def _assign(self, node: Node) -> None:
        targets, sources = parts(syntax.field(node, "left")), parts(syntax.field(node, "right"))
        values = [self._value(source) for source in sources]
        if len(targets) == 2 and sources[0].type == "index_expression" and values[0] is not UNKNOWN:
            values.append(values[0] is not None)  # value, found := table[key]
        if len(targets) == 2 and sources[0].type == "type_assertion_expression":
            values.append(_is_of_type(values[0], text(syntax.field(sources[0], "type"))))
        plain = text(node.child_by_field_name("operator")) in ("", "=")
        for target in targets:
            value = values.pop(0) if values and plain else UNKNOWN
            if node.type == "short_var_declaration":
                self._declare(text(target), value)
            else:
                self._store(target, value, node)

    def _store(self, target: Node, value: object, statement: Node) -> None:
        if target.type == "identifier":
            self._values[text(target)] = value
            return
        owner = self._value(syntax.field(target, "operand"))
        member = target.child_by_field_name("field")
        key = text(member) if member else self._value(syntax.field(target, "index"))
        if isinstance(owner, Composite) and isinstance(key, str):
            owner.entries[key] = value
            owner.sources[key] = self._ranging.get(key) or (self._variables.declaration, statement)
        elif isinstance(owner, Composite):
            owner.complete = False
        elif isinstance(owner, list) and isinstance(key, int) and key < len(owner):
            owner[key] = value
        elif owner is not UNKNOWN:
            raise Unreadable


def _is_of_type(value: object, name: str) -> object:
    if isinstance(value, Composite) and value.type_name:
        return value.type_name.rpartition(".")[2] == name.rpartition(".")[2].lstrip("*")
    return False if value is None else UNKNOWN
