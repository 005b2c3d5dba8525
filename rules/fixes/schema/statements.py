"""Running the statements of one Go function call."""

from collections.abc import Callable, Sequence

from tree_sitter import Node

from rules.fixes.schema.values import UNKNOWN, Function, Scope, Table, Unreadable
from rules.go.syntax import field, parts, text

_CARRY_ON = object()  # what a statement gives when it does not return


class Body:
    def __init__(
        self, evaluate: Callable[[Node, Scope], object], function: Function, arguments: Sequence[object]
    ) -> None:
        self._node = function.node
        self._evaluate = evaluate
        self._scope = Scope(function.scope.file, function.scope.variables.copy())
        self._variables = self._scope.variables
        self._shadowed: dict[str, object] = {}
        given = list(arguments)
        for parameter in parts(field(function.node, "parameters")):
            for name in parameter.children_by_field_name("name"):
                rest = parameter.type == "variadic_parameter_declaration"
                self._variables[text(name)] = given if rest else given.pop(0) if given else UNKNOWN

    def run(self) -> object:
        """The call's first result."""
        result = self._execute(field(self._node, "body"))
        return UNKNOWN if result is _CARRY_ON else result

    def _value(self, node: Node) -> object:
        return self._evaluate(node, self._scope)

    def _execute(self, node: Node) -> object:
        match node.type:
            case "block" | "if_statement" | "for_statement":
                return self._in_own_scope(node)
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
            case _:
                raise Unreadable
        return _CARRY_ON

    def _in_turn(self, node: Node) -> object:
        results = map(self._execute, parts(node))
        return next((result for result in results if result is not _CARRY_ON), _CARRY_ON)

    def _in_own_scope(self, node: Node) -> object:
        outer, self._shadowed = self._shadowed, {}
        result = {"block": self._in_turn, "if_statement": self._branch, "for_statement": self._loop}[node.type](node)
        for name, value in self._shadowed.items():
            if value is _CARRY_ON:
                del self._variables[name]
            else:
                self._variables[name] = value
        self._shadowed = outer
        return result

    def _branch(self, node: Node) -> object:
        if first := node.child_by_field_name("initializer"):
            self._execute(first)
        condition = self._value(field(node, "condition"))
        if not isinstance(condition, bool | None):  # None is a field that a literal left out
            raise Unreadable
        taken = node.child_by_field_name("consequence" if condition else "alternative")
        return self._execute(taken) if taken else _CARRY_ON

    def _loop(self, node: Node) -> object:
        clause = parts(node)[0]
        if clause.type != "range_clause":
            raise Unreadable
        over = self._value(field(clause, "right"))
        rounds: list[tuple[object, object]]
        if isinstance(over, Table) and over.complete:
            rounds = [(key, over.get(key)) for key in over.entries]
        elif isinstance(over, list):
            rounds = list(enumerate(over))
        else:
            raise Unreadable
        for values in rounds:
            for name, value in zip(parts(field(clause, "left")), values, strict=False):
                self._declare(text(name), value)
            if (result := self._execute(field(node, "body"))) is not _CARRY_ON:
                return result
        return _CARRY_ON

    def _declare(self, name: str, value: object) -> None:
        self._shadowed.setdefault(name, self._variables.get(name, _CARRY_ON))
        self._variables[name] = value

    def _specify(self, node: Node) -> None:
        given, declared = node.child_by_field_name("value"), node.child_by_field_name("type")
        values = [self._value(each) for each in parts(given)] if given else []
        for name in node.children_by_field_name("name"):
            empty = [] if declared and declared.type == "slice_type" else UNKNOWN
            self._declare(text(name), values.pop(0) if values else empty)

    def _assign(self, node: Node) -> None:
        targets, sources = parts(field(node, "left")), parts(field(node, "right"))
        values = [self._value(source) for source in sources]
        if len(targets) == 2 and sources[0].type == "index_expression" and values[0] is not UNKNOWN:
            values.append(values[0] is not None)  # value, found := table[key]
        plain = text(node.child_by_field_name("operator")) in ("", "=")
        for target in targets:
            value = values.pop(0) if values and plain else UNKNOWN
            if node.type == "short_var_declaration":
                self._declare(text(target), value)
            else:
                self._store(target, value)

    def _store(self, target: Node, value: object) -> None:
        if target.type == "identifier":
            self._variables[text(target)] = value
            return
        table = self._value(field(target, "operand"))
        member = target.child_by_field_name("field")
        key = text(member) if member else self._value(field(target, "index"))
        if isinstance(table, Table) and isinstance(key, str):
            table.entries[key] = value
        elif isinstance(table, Table):
            table.complete = False
        elif table is not UNKNOWN:
            raise Unreadable
