"""Works out what the Go code that builds a schema returns, as it would with no environment variable set.

Schemas are literals, joined by helpers and patched under feature flags. Following that is the only way to tell what a
release accepts from what merely stands in its source. Whatever cannot be followed comes to UNKNOWN.
"""

from collections.abc import Callable, Iterator, Sequence

from tree_sitter import Node

from rules.source.declarations import Declaration
from rules.source.dialects.schemas import CONVERSIONS, TYPES, VALIDATION
from rules.source.packages import Module
from rules.source.schema.statements import (
    UNKNOWN,
    Closure,
    Composite,
    Deferred,
    Invocation,
    Unreadable,
    Validator,
    Variables,
)
from rules.source.syntax import field, parts, text, walk

MAX_STEPS = 50_000  # expressions for one value; many times what azurerm's largest resource takes
MAX_DEPTH = 60  # nested expressions, which keeps recursive Go within Python's stack

_CONSTANTS = {"true": True, "false": False, "nil": None}
_ZEROES = {"bool": False, "string": "", "int": 0}


class Interpreter:
    def __init__(self, module: Module) -> None:
        self._module = module
        self.consulted: set[str] = set()  # the files whose declarations were used
        self._steps = self._depth = 0

    def evaluate(self, node: Node, variables: Variables) -> object:
        self._steps = self._steps + 1 if self._depth else 0
        if (kind := node.type) in _CONSTANTS:
            return _CONSTANTS[kind]
        if kind not in _FORMS or self._steps > MAX_STEPS or self._depth > MAX_DEPTH:
            return UNKNOWN
        self._depth += 1
        try:
            return _FORMS[kind](self, node, variables)
        except Unreadable:
            return UNKNOWN
        finally:
            self._depth -= 1

    def call(self, function: object, arguments: Sequence[object] = ()) -> object:
        if isinstance(function, Closure):
            self._steps = self._steps if self._depth else 0
            self._depth += 1
            try:
                return Invocation(self.evaluate, function, arguments).run()
            except Unreadable:
                pass
            finally:
                self._depth -= 1
        for argument in arguments:
            if isinstance(argument, Composite):
                argument.complete = False  # the callee may have added to it
        return UNKNOWN

    def value_of(self, declared: Declaration | None) -> object:
        """A function, variable or constant. A type is a function that converts to it."""
        if not declared or declared.syntax.has_error:
            return UNKNOWN
        self.consulted.add(declared.path)
        if declared.keyword == "func":
            return Closure(declared.node, Variables(declared))
        if declared.keyword == "type":
            return _itself
        values = parts(declared.node.child_by_field_name("value"))
        return self.evaluate(values[0], Variables(declared)) if len(values) == 1 else UNKNOWN

    def member(self, owner: Composite, name: str) -> object:
        """A struct's field or method, or one that it gets by embedding."""
        if name in owner.entries or not owner.written_in:
            return owner.get(name)
        declared = self._declaration(owner.type_name, owner.written_in)
        if not declared or declared.keyword != "type":
            return owner.get(name) if name[0].isupper() and not declared else UNKNOWN
        method = self._module.find(declared.file.directory, f"{declared.name}.{name}", declared.file)
        if method and isinstance(function := self.value_of(method), Closure):
            receiver = parts(field(method.node, "receiver"))[0].child_by_field_name("name")
            return Closure(function.node, Variables(method, {text(receiver): owner}))
        embedded = []
        for each in (node for node in walk(declared.node) if node.type == "field_declaration"):
            kind = text(field(each, "type"))
            names = [*map(text, each.children_by_field_name("name"))]
            if name in (names or [_bare(kind)]):
                return self._unset(owner, name, kind, declared)
            if not names:
                embedded.append(_bare(kind))
        inner = (self.member(owner, each) for each in embedded)
        found = (self.member(each, name) for each in inner if isinstance(each, Composite))
        return next((each for each in found if each is not UNKNOWN and each is not None), UNKNOWN)

    def _unset(self, owner: Composite, name: str, kind: str, declared: Declaration) -> object:
        if kind in _ZEROES or kind.startswith(("*", "[", "map[", "func")):
            return _ZEROES.get(kind) if owner.complete else UNKNOWN
        return owner.entries.setdefault(name, Composite(complete=owner.complete, type_name=kind, written_in=declared))

    def _declaration(self, name: str, user: Declaration) -> Declaration | None:
        """What `name` or `package.name` means at the top level of the user's file."""
        package, _, name = name.partition("[")[0].rpartition(".")
        if not package:
            return self._module.find(user.file.directory, name, user.file)
        # The standard library is in no repository, and Terraform's own builds no schemas.
        path = user.file.imports.get(package, "")
        directory = None if "/terraform-plugin-" in path else self._module.imported(user.file, package)
        return None if directory is None else self._module.find(directory, name)

    def _identifier(self, node: Node, variables: Variables) -> object:
        if (name := text(node)) in variables.values:
            return variables.values[name]
        return self.value_of(self._declaration(name, variables.declaration))

    def _selector(self, node: Node, variables: Variables) -> object:
        operand, name = field(node, "operand"), text(field(node, "field"))
        if operand.type == "identifier" and text(operand) not in variables.values:
            if name in VALIDATION:
                return Validator(VALIDATION[name], [])
            if name.startswith("Type") and name in TYPES:
                return name  # `schema.TypeString`, or a provider's alias of it
            if self._module.imported(variables.declaration.file, text(operand)) is not None:
                return self.value_of(self._declaration(text(node), variables.declaration))
        owner = self.evaluate(operand, variables)
        return self.member(owner, name) if isinstance(owner, Composite) else UNKNOWN

    def _index(self, node: Node, variables: Variables) -> object:
        owner = self.evaluate(field(node, "operand"), variables)
        if isinstance(owner, Closure):
            return owner  # the index is a type argument
        key = self.evaluate(field(node, "index"), variables)
        return owner.get(key) if isinstance(owner, Composite) and isinstance(key, str) else UNKNOWN

    def _unary(self, node: Node, variables: Variables) -> object:
        operator, value = text(field(node, "operator")), self.evaluate(field(node, "operand"), variables)
        if operator == "!" and isinstance(value, bool | None):
            return not value
        return value if operator in "&*" else UNKNOWN

    def _binary(self, node: Node, variables: Variables) -> object:
        left, right = (self.evaluate(field(node, side), variables) for side in ("left", "right"))
        match text(field(node, "operator")), left, right:
            case ("&&", False, _) | ("&&", _, False):
                return False
            case ("||", True, _) | ("||", _, True):
                return True
            case ("&&" | "||", bool(), bool()):
                return left
            case ("==" | "!=") as operator, _, _ if left is not UNKNOWN and right is not UNKNOWN:
                return (left == right) == (operator == "==")
            case ">", int(first), int(second):
                return first > second
            case "+", str(start), str(end):
                return start + end
        return UNKNOWN

    def _literal(self, body: Node, type_node: Node | None, variables: Variables) -> object:
        """Inside a map or a slice, a struct's type may be left out."""
        if type_node and type_node.type in ("slice_type", "array_type", "implicit_length_array_type"):
            return [self._element(element, variables) for element in parts(body)]
        is_map = type_node is not None and self._is_map(type_node, variables)
        made = Composite()
        if type_node and not is_map:
            made.type_name, made.written_in = text(type_node), variables.declaration
        as_they_stand, evaluate = variables.used_in(body), self._element
        for element in parts(body):
            key: object = None
            if element.type == "keyed_element":
                written = field(element, "key")
                is_field = not is_map and written.children[0].type == "identifier"
                key = text(written) if is_field else evaluate(written, variables)
            if isinstance(key, str):
                made.entries[key] = Deferred(evaluate, field(element, "value"), as_they_stand)
                made.sources[key] = variables.declaration, element
            else:
                made.complete = False
        return made

    def _is_map(self, kind: Node, variables: Variables) -> bool:
        """Providers often give `map[string]*schema.Schema` a name of their own."""
        if kind.type == "map_type" or text(kind).endswith((".Schema", ".Resource")):
            return kind.type == "map_type"
        declared = self._declaration(text(kind), variables.declaration)
        return declared is not None and declared.keyword == "type" and declared.node.children[-1].type == "map_type"

    def _element(self, element: Node, variables: Variables) -> object:
        node = element.named_children[0] if element.type == "literal_element" else element
        return self._literal(node, None, variables) if node.type == "literal_value" else self.evaluate(node, variables)

    def _call(self, node: Node, variables: Variables) -> object:
        callee, given = field(node, "function"), parts(field(node, "arguments"))
        name = text(callee) if callee.type != "func_literal" else ""
        if name == "make" and given:
            size = self.evaluate(given[1], variables) if given[1:] else 0
            is_slice = not self._is_map(given[0], variables)
            return (
                Composite() if not is_slice else [UNKNOWN] * size if isinstance(size, int) and size < 999 else UNKNOWN
            )
        if name == "new" and given:
            return Composite(type_name=text(given[0]), written_in=variables.declaration)
        arguments = list(self._arguments(given, variables))
        if meaning := VALIDATION.get(name.rpartition(".")[2]):
            return Validator(meaning, arguments)
        function = _LIBRARY.get(name) or self.evaluate(callee, variables)
        return function(arguments) if callable(function) else self.call(function, arguments)

    def _arguments(self, given: list[Node], variables: Variables) -> Iterator[object]:
        for node in given:
            value = self.evaluate(node, variables)
            if node.type == "variadic_argument" and isinstance(value, list):
                yield from value
            else:
                yield value


_FORMS: dict[str, Callable[[Interpreter, Node, Variables], object]] = {
    "interpreted_string_literal": lambda _, node, __: text(node)[1:-1].replace('\\"', '"').replace("\\\\", "\\"),
    "raw_string_literal": lambda _, node, __: text(node)[1:-1],
    "int_literal": lambda _, node, __: int(text(node)) if text(node).isdigit() else UNKNOWN,
    "func_literal": lambda _, node, variables: Closure(node, variables),
    "identifier": Interpreter._identifier,
    "parenthesized_expression": lambda go, node, variables: go.evaluate(parts(node)[0], variables),
    "variadic_argument": lambda go, node, variables: go.evaluate(parts(node)[0], variables),
    "unary_expression": Interpreter._unary,
    "binary_expression": Interpreter._binary,
    "selector_expression": Interpreter._selector,
    "index_expression": Interpreter._index,
    "type_assertion_expression": lambda go, node, variables: go.evaluate(field(node, "operand"), variables),
    "composite_literal": lambda go, node, variables: go._literal(field(node, "body"), field(node, "type"), variables),
    "call_expression": Interpreter._call,
}


def _bare(kind: str) -> str:
    return kind.partition("[")[0].rpartition(".")[2].lstrip("*")


def _itself(arguments: list[object]) -> object:
    return arguments[0] if len(arguments) == 1 else UNKNOWN


def _append(arguments: list[object]) -> object:
    match arguments:
        case [list() | None as start, *rest]:
            return [*(start or ()), *rest]
    return UNKNOWN


def _length(arguments: list[object]) -> object:
    match arguments:
        case [list() | str() | None as sized]:
            return len(sized or ())
        case [Composite(complete=True) as table]:
            return len(table.entries)
    return UNKNOWN


def _delete(arguments: list[object]) -> object:
    match arguments:
        case [Composite() as table, str() as key]:
            table.entries.pop(key, None)
    return None


def _copy(arguments: list[object]) -> object:
    match arguments:
        case [Composite() as target, Composite() as origin]:
            target.entries |= origin.entries
            target.sources |= origin.sources
            target.complete &= origin.complete
        case [Composite() as target, _]:
            target.complete = False
    return None


def _merged(arguments: list[object]) -> object:
    made = Composite()
    for each in arguments:
        _copy([made, each])
    return made


def _contains(arguments: list[object]) -> object:
    match arguments:
        case [list() | None as members, str() as sought] if all(isinstance(each, str) for each in members or ()):
            return sought in (members or ())
    return UNKNOWN


def _equal_fold(arguments: list[object]) -> object:
    match arguments:
        case [str() as left, str() as right]:
            return left.lower() == right.lower()
    return UNKNOWN


def _format(arguments: list[object]) -> object:
    match arguments:
        case [str() as form, *rest] if all(isinstance(each, str) for each in rest):
            if form.count("%") == form.count("%s") == len(rest):
                return form % tuple(rest)
    return UNKNOWN


_LIBRARY: dict[str, Callable[[list[object]], object]] = {
    **dict.fromkeys(CONVERSIONS, _itself),
    "append": _append,
    "len": _length,
    "delete": _delete,
    "maps.Copy": _copy,
    "maps.Clone": _merged,
    "lo.Assign": _merged,
    "slices.Contains": _contains,
    "fmt.Sprintf": _format,
    "strings.EqualFold": _equal_fold,
    "os.Getenv": lambda _: "",  # a next major's features are switched on by a variable that users do not set
}
