"""Names for values, so that two expressions that mean the same value compare equal.

An access path is a root and its steps: `(*resp.Model).Tags["a"]` is `("resp", ".Model", ".Tags", '["a"]')`.
"""

import re

from tree_sitter import Node

from rules.source.dialects import panics
from rules.source.syntax import compact, field, parts, text

AccessPath = tuple[str, ...]

NIL: AccessPath = ("nil",)

_ATTRIBUTE_READER = panics.in_any("attribute_readers")
_ALLOCATING = panics.in_any("allocators")
_KEY = re.compile(r'\[(?:\w+\.)?("\w+"|[A-Za-z]\w{3,})\]')  # a string, or a constant; short names are loop indexes
_DECLARED_LENGTH = re.compile(rb":= [\w.\s]*+(?<=len)\(")
_CONSTANT = re.compile(r"(?:^|[+-])\d{1,9}$")


def access_path(node: Node) -> AccessPath:
    match node.type:
        case "parenthesized_expression" | "literal_element" if inner := parts(node):
            return access_path(inner[0])
        case "type_assertion_expression":
            return access_path(field(node, "operand"))
        case "selector_expression":
            return extended(access_path(field(node, "operand")), (f".{text(field(node, 'field'))}",))
        case "index_expression":
            return (*access_path(field(node, "operand")), f"[{compact(field(node, 'index'))}]")
        case "unary_expression" if operator(node) in "*&":
            return extended(access_path(field(node, "operand")), (operator(node),))
        case "call_expression":
            *receiver, name = access_path(field(node, "function"))
            if reads_attribute(node):
                return (*receiver, f"[{compact(arguments(node)[0])}]")
            return (*receiver, name + compact(field(node, "arguments")))
    return (compact(node),)


def extended(base: AccessPath, steps: AccessPath) -> AccessPath:
    """Go follows a pointer to reach a field, so `*` and `&` before a field make no difference."""
    if steps and base[-1] == "&" and steps[0] == "*":
        return base[:-1] + steps[1:]
    if steps and base[-1] in ("*", "&") and steps[0].startswith("."):
        return base[:-1] + steps
    return base + steps


def operator(node: Node) -> str:
    return field(node, "operator").type


def arguments(call: Node) -> list[Node]:
    return parts(call.child_by_field_name("arguments"))


def callee(call: Node) -> str:
    """The called function's own name, without its package or receiver."""
    function = field(call, "function")
    return text(function.child_by_field_name("field") or function)


def reads_attribute(node: Node) -> bool:
    if node.type != "call_expression" or not _ATTRIBUTE_READER.fullmatch(callee(node)):
        return False
    return field(node, "function").type == "selector_expression" and [
        text(each) != "ctx" for each in arguments(node)
    ] == [True]


def allocates(node: Node) -> bool:
    """Whether the expression is never nil."""
    if node.type == "call_expression":
        return _ALLOCATING.fullmatch(text(field(node, "function"))) is not None
    return node.type.endswith("_literal") or (node.type == "unary_expression" and operator(node) == "&")


def descend(value: Node, steps: AccessPath) -> tuple[Node | None, AccessPath]:
    """Follows steps into composite literals as far as they go. None is a field that the literal leaves out."""
    while True:
        if value.type == "literal_element" or (steps and value.type == "unary_expression" and operator(value) == "&"):
            value = parts(value)[0]
        body = value.child_by_field_name("body") if value.type == "composite_literal" else value
        if not steps or body is None or body.type != "literal_value":
            return value, steps
        elements = parts(body)
        keyed = {compact(parts(each)[0]): parts(each)[-1] for each in elements if each.type == "keyed_element"}
        key = steps[0].strip(".[]")
        if key in keyed:
            value = keyed[key]
        elif not keyed and key.isdigit() and int(key) < len(elements):
            value = elements[int(key)]
        elif steps[0].startswith(".") and not steps[0].endswith(")") and len(keyed) == len(elements):
            return None, steps[1:]
        else:
            return value, steps
        steps = steps[1:]


def keys_in(steps: AccessPath) -> list[str]:
    """The attributes that some steps name, as the source spells them."""
    return [match[1] for step in steps if (match := _KEY.fullmatch(step))]


def shifted(bound: str, by: int) -> str:
    """A bound of a length is an expression's text, with any constant last: `2`, `i`, `len(x)-1`."""
    base, constant = _split(bound)
    constant += by
    return str(constant) if not base else f"{base}{constant:+}" if constant else base


def is_at_least(bound: str, other: str) -> bool:
    (base, constant), (other_base, other_constant) = _split(bound), _split(other)
    return base == other_base and constant >= other_constant


def measured(node: Node) -> tuple[AccessPath, int] | None:
    """The `x` and the `1` of `len(x)-1`, or of a variable declared as that."""
    if node.type == "identifier":
        node = _declared_value(node) or node
    less = 0
    if node.type == "binary_expression" and operator(node) == "-" and compact(field(node, "right")).isdecimal():
        node, less = field(node, "left"), _split(compact(field(node, "right")))[1]
    is_length = node.type == "call_expression" and callee(node) == "len" and arguments(node)
    return (access_path(arguments(node)[0]), less) if is_length else None


def declares_length(function: Node) -> bool:
    """Whether `measured` may take one of its variables for a length. A statement's meaning then depends on others."""
    return _DECLARED_LENGTH.search(function.text or b"") is not None


def length_of(sequence: AccessPath) -> str:
    return f"len({''.join(sequence)})"


def _split(bound: str) -> tuple[str, int]:
    constant = _CONSTANT.search(bound)
    return (bound[: constant.start()], int(constant[0])) if constant else (bound, 0)


def _declared_value(variable: Node) -> Node | None:
    """From the nearest `variable := value`, unless it is assigned again in between."""
    name, node = variable.text or b"", variable
    while parent := node.parent:
        while earlier := node.prev_named_sibling:
            node, written = earlier, earlier.text or b""
            if written.startswith(name + b" := "):
                values = parts(earlier.child_by_field_name("right"))
                return values[0] if values else None
            if re.search(rb"\b%s(?: ?[-+:]?=[^=]|\+\+|--)" % re.escape(name), written):
                return None
        node = parent
    return None
