"""The values that a Go expression of type string can have, as far as its source shows them."""

import re
from collections.abc import Mapping
from itertools import islice, product

from tree_sitter import Node

from rules.source.declarations import Declaration, Reference, reference_in
from rules.source.packages import Module, definitions_in
from rules.source.syntax import parts, text, walk

UNKNOWN = "\0"  # stands for each part of a value that is known only at run time
PROVIDER = "\1"  # stands for `req.ProviderTypeName`

# Judgements, which bound the work on any source.
_MAX_STEPS = 8
_MAX_VALUES = 200
_MAX_FUNCTION_ROWS = 6

_VERB = re.compile("%[svd]")

Values = list[str]


def string_values(module: Module, user: Declaration, node: Node | None) -> Values:
    """It follows constants, variables, loops over lists, `+`, `Sprintf` and short functions."""
    return _Scope(module, user, {}, _MAX_STEPS).values(node)


def stated_name(function: Declaration) -> Node | None:
    """The expression that a function assigns as a name, or returns."""
    for node in walk(function.node):
        is_naming = node.type == "assignment_statement" and text(node.children[0]).endswith((".TypeName", ".Name"))
        if is_naming or (node.type == "return_statement" and parts(node)):
            return parts(node)[-1]
    return None


class _Scope:
    def __init__(self, module: Module, user: Declaration, arguments: Mapping[str, Values], steps: int) -> None:
        self._module = module
        self._user = user
        self._arguments = arguments
        self._steps = steps

    def values(self, node: Node | None) -> Values:
        inner = parts(node)
        match node.type if node and self._steps else None:
            case "interpreted_string_literal" | "raw_string_literal":
                return [text(node)[1:-1]]
            case "literal_element" | "parenthesized_expression" | "expression_list" if len(inner) == 1:
                return self.values(inner[0])
            case "binary_expression" if node and text(node.child_by_field_name("operator")) == "+":
                return _formatted("%s%s", [self._within(self._user).values(each) for each in inner])
            case "call_expression":
                return self._returned(inner[0], parts(inner[-1]))
            case "identifier" | "selector_expression" if node and (reference := reference_in(node)):
                return self._named(reference, node)
        return [UNKNOWN]

    def _within(self, user: Declaration, arguments: Mapping[str, Values] | None = None) -> "_Scope":
        return _Scope(self._module, user, arguments or (self._arguments if user == self._user else {}), self._steps - 1)

    def _named(self, reference: Reference, use: Node) -> Values:
        name, operand = reference
        if name == "ProviderTypeName":
            return [PROVIDER]
        if not operand and name in self._arguments:
            return self._arguments[name]
        if (operand.partition(".")[0] or name) in self._user.local_names:
            return [UNKNOWN] if operand else self._local(name, use)
        declared = self._module.resolve_global(self._user.file, reference)
        if declared and declared.keyword in ("const", "var") and declared.text.count(b"\n") <= 1:
            return self._within(declared).values(declared.node.child_by_field_name("value"))
        return [UNKNOWN]

    def _local(self, name: str, use: Node) -> Values:
        """By the nearest place above that declares it."""
        above = [each for each in definitions_in(self._user).get(name, ()) if each.end_byte <= use.start_byte]
        if not above or above[-1].type != "range_clause":
            return self._within(self._user).values(above[-1] if above else None)
        user, listed = self._user, above[-1].child_by_field_name("right")
        if (reference := reference_in(listed)) and (declared := self._module.resolve(user, reference)):
            user, listed = declared, next(iter(parts(declared.node.child_by_field_name("value"))), None)
        elements = parts(listed.child_by_field_name("body")) if listed and listed.type == "composite_literal" else []
        return [value for each in elements for value in self._within(user).values(each)][:_MAX_VALUES] or [UNKNOWN]

    def _returned(self, callee: Node, arguments: list[Node]) -> Values:
        name, operand = reference = reference_in(callee) or Reference("")
        inside = self._within(self._user)
        if name == "Sprintf" and arguments:
            return _formatted(inside.values(arguments[0])[0], [inside.values(each) for each in arguments[1:]])
        if name == "string" and arguments:
            return inside.values(arguments[0])
        if name == "String" and operand:
            return inside.values(callee.children[0])
        if on_literal := re.fullmatch(r"(\w+)\{\}(\.\w+)", text(callee)):
            reference = Reference("".join(on_literal.groups()))
        function = self._module.resolve(self._user, reference) if name else None
        if (
            not function
            or len(function.rows) > _MAX_FUNCTION_ROWS
            or not function.rows[0].endswith((b")string{", b"}"))
        ):
            return [UNKNOWN]
        declared = parts(function.node.child_by_field_name("parameters"))
        parameters = [text(each) for parameter in declared for each in parameter.children_by_field_name("name")]
        given = dict(zip(parameters, map(inside.values, arguments), strict=False))
        return self._within(function, given).values(stated_name(function))


def _formatted(template: str, arguments: list[Values]) -> Values:
    pieces = _VERB.split(template)
    if len(pieces) != len(arguments) + 1:
        return [UNKNOWN]
    combinations = islice(product(*arguments, [""]), _MAX_VALUES)
    return ["".join(piece + value for piece, value in zip(pieces, each, strict=True)) for each in combinations]
