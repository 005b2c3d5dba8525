"""Works out what the Go code that builds a schema returns, as it would with no environment variable set.

Schemas are literals, joined by helpers and patched under feature flags. Following that is the only way to tell what a
release accepts from what merely stands in its source. Whatever cannot be followed comes to UNKNOWN.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from tree_sitter import Node

from rules.fixes.schema.builtins import BUILTINS, OPERATORS
from rules.fixes.schema.packages import Declaration, File, Packages
from rules.fixes.schema.statements import Body
from rules.fixes.schema.values import UNKNOWN, Deferred, Function, Scope, Table, Unreadable, Validator
from rules.go.syntax import field, parts, text, walk

MAX_STEPS = 200_000  # expressions; a judgement, many times what azurerm's largest resource takes
MAX_DEPTH = 60  # nested expressions, which keeps recursive Go within Python's stack

_CONSTANTS = {"true": True, "false": False, "nil": None}
_ZEROES = {"bool": False, "string": "", "int": 0}


class Interpreter:
    def __init__(self, packages: Packages, validators: Collection[str]) -> None:
        self._packages = packages
        self._validators = validators
        self._steps = self._depth = 0
        self._forms: dict[str, Callable[[Node, Scope], object]] = {
            "interpreted_string_literal": lambda node, _: text(node)[1:-1],
            "raw_string_literal": lambda node, _: text(node)[1:-1],
            "int_literal": lambda node, _: int(text(node)) if text(node).isdigit() else UNKNOWN,
            "func_literal": Function,
            "identifier": self._identifier,
            "parenthesized_expression": lambda node, scope: self.evaluate(parts(node)[0], scope),
            "variadic_argument": lambda node, scope: self.evaluate(parts(node)[0], scope),
            "unary_expression": self._unary,
            "binary_expression": self._binary,
            "selector_expression": self._selector,
            "index_expression": self._index,
            "type_assertion_expression": lambda node, scope: self.evaluate(field(node, "operand"), scope),
            "composite_literal": lambda node, scope: self._literal(field(node, "body"), field(node, "type"), scope),
            "call_expression": self._call,
        }

    def evaluate(self, node: Node, scope: Scope) -> object:
        self._steps += 1
        if node.type in _CONSTANTS:
            return _CONSTANTS[node.type]
        if node.type not in self._forms or self._steps > MAX_STEPS or self._depth > MAX_DEPTH:
            return UNKNOWN
        self._depth += 1
        try:
            return self._forms[node.type](node, scope)
        except Unreadable:
            return UNKNOWN
        finally:
            self._depth -= 1

    def call(self, function: object, arguments: Sequence[object] = ()) -> object:
        if isinstance(function, Function):
            try:
                return Body(self.evaluate, function, arguments).run()
            except Unreadable:
                pass
        for argument in arguments:
            if isinstance(argument, Table):
                argument.complete = False  # the callee may have added to it
        return UNKNOWN

    def named(self, name: str, file: File) -> object:
        """What `name` or `package.name` means at the top level of a file."""
        return self._declared(self._declaration(name, file))

    def member(self, owner: Table, name: str) -> object:
        """A struct's field or method."""
        if name in owner.entries or not owner.file:
            return owner.get(name)
        if not (declared := self._declaration(owner.type_name, owner.file)):
            return UNKNOWN
        for each in walk(declared.node):
            if each.type == "field_declaration" and text(each.child_by_field_name("name")) == name:
                kind = text(field(each, "type"))
                if kind.startswith(("*", "[", "map[", "func")):
                    return None
                return _ZEROES[kind] if kind in _ZEROES else Table(type_name=kind, file=declared.file)
        key = f"{owner.type_name.rpartition('.')[2]}.{name}"
        if not (method := self._packages.find(key, declared.file.directory, declared.file)):
            return UNKNOWN
        receiver = parts(field(method.node, "receiver"))[0].child_by_field_name("name")
        return Function(method.node, Scope(method.file, {text(receiver): owner}))

    def _declaration(self, name: str, file: File) -> Declaration | None:
        package, _, name = name.rpartition(".")
        if not package:
            return self._packages.find(name, file.directory, file)
        path = self._packages.imported(file, package)
        # The standard library is in no repository, and Terraform's own builds no schemas.
        if not path or "." not in path.partition("/")[0] or "/terraform-plugin-" in path:
            return None
        return self._packages.find(name, self._packages.directory_of(path))

    def _declared(self, declared: Declaration | None) -> object:
        if declared and declared.node.type == "function_declaration":
            return Function(declared.node, Scope(declared.file))
        values = declared and declared.node.child_by_field_name("value")
        if declared and values and values.named_child_count == 1:
            return self.evaluate(values.named_children[0], Scope(declared.file))
        return UNKNOWN

    def _identifier(self, node: Node, scope: Scope) -> object:
        name = text(node)
        return scope.variables[name] if name in scope.variables else self.named(name, scope.file)

    def _selector(self, node: Node, scope: Scope) -> object:
        operand = field(node, "operand")
        if text(operand) not in scope.variables and self._packages.imported(scope.file, text(operand)):
            if (name := text(field(node, "field"))) in self._validators:
                return Validator(name, [])
            return self.named(text(node), scope.file)
        owner = self.evaluate(operand, scope)
        return self.member(owner, text(field(node, "field"))) if isinstance(owner, Table) else UNKNOWN

    def _index(self, node: Node, scope: Scope) -> object:
        table, key = (self.evaluate(field(node, part), scope) for part in ("operand", "index"))
        return table.get(key) if isinstance(table, Table) and isinstance(key, str) else UNKNOWN

    def _unary(self, node: Node, scope: Scope) -> object:
        operator, value = text(field(node, "operator")), self.evaluate(field(node, "operand"), scope)
        if operator == "!" and isinstance(value, bool | None):
            return not value
        return value if operator in "&*" else UNKNOWN

    def _binary(self, node: Node, scope: Scope) -> object:
        operation = OPERATORS.get(text(field(node, "operator")))
        sides = (self.evaluate(field(node, side), scope) for side in ("left", "right"))
        return operation(*sides) if operation else UNKNOWN

    def _literal(self, body: Node, type_node: Node | None, scope: Scope) -> object:
        """Inside a map or a slice, a struct's type may be left out."""
        if type_node and type_node.type in ("slice_type", "array_type", "implicit_length_array_type"):
            return [self._element(element, scope) for element in parts(body)]
        is_map = type_node is not None and type_node.type == "map_type"
        table = Table() if is_map or not type_node else Table(type_name=text(type_node), file=scope.file)
        as_it_stands = Scope(scope.file, scope.variables.copy())
        for element in parts(body):
            pair = parts(element)
            keyed = element.type == "keyed_element"
            key = keyed and (self._element(pair[0], scope) if is_map else text(pair[0]))
            if isinstance(key, str):
                table.entries[key] = Deferred(partial(self._element, pair[1], as_it_stands))
            else:
                table.complete = False
        return table

    def _element(self, element: Node, scope: Scope) -> object:
        node = element.named_children[0] if element.type == "literal_element" else element
        return self._literal(node, None, scope) if node.type == "literal_value" else self.evaluate(node, scope)

    def _call(self, node: Node, scope: Scope) -> object:
        callee, given = field(node, "function"), parts(field(node, "arguments"))
        name = text(callee) if callee.type != "func_literal" else ""
        if name == "make":
            return Table() if given and given[0].type == "map_type" else []
        arguments = list(self._arguments(given, scope))
        if (last := name.rpartition(".")[2]) in self._validators:
            return Validator(last, arguments)
        if name in BUILTINS:
            return BUILTINS[name](arguments)
        return self.call(self.evaluate(callee, scope), arguments)

    def _arguments(self, given: list[Node], scope: Scope) -> Iterator[object]:
        for node in given:
            value = self.evaluate(node, scope)
            if node.type == "variadic_argument" and isinstance(value, list):
                yield from value
            else:
                yield value
