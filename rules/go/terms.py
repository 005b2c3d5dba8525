"""Names for values, so that two expressions that mean the same value compare equal.

A term is a root and its steps: `(*resp.Model).Tags["a"]` is `("resp", ".Model", ".Tags", '["a"]')`.
"""

import re

from tree_sitter import Node

from rules.go.syntax import compact, field, parts, text

Term = tuple[str, ...]

NIL: Term = ("nil",)
_ATTRIBUTE_READERS = {"Get", "GetOk", "GetOkExists"}  # ResourceData's; all three read the same attribute
_ALLOCATING = re.compile(
    r"new|make"
    r"|\w+\.(?:To|ToEnum|Ptr|\w+Ptr|From(?:String|Bool|Int64|Float64))"  # the SDKs' helpers that take an address
    r"|(?:utils|github|aws)\.(?:String|Bool|Int|Int32|Int64|Float|Float64)"
)


def term(node: Node) -> Term:
    match node.type:
        case "parenthesized_expression" | "literal_element" if inner := parts(node):
            return term(inner[0])
        case "type_assertion_expression":
            return term(field(node, "operand"))
        case "selector_expression":
            return extended(term(field(node, "operand")), (f".{text(field(node, 'field'))}",))
        case "index_expression":
            return (*term(field(node, "operand")), f"[{compact(field(node, 'index'))}]")
        case "unary_expression" if operator(node) in "*&":
            return extended(term(field(node, "operand")), (operator(node),))
        case "call_expression":
            *receiver, name = term(field(node, "function"))
            if reads_attribute(node):
                return (*receiver, f"[{compact(arguments(node)[0])}]")
            return (*receiver, name + compact(field(node, "arguments")))
    return (compact(node),)


def extended(base: Term, steps: Term) -> Term:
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
    if node.type != "call_expression" or callee(node) not in _ATTRIBUTE_READERS:
        return False
    return field(node, "function").type == "selector_expression" and [
        text(each) != "ctx" for each in arguments(node)
    ] == [True]


def allocates(node: Node) -> bool:
    """Whether the expression is never nil."""
    if node.type == "call_expression":
        return _ALLOCATING.fullmatch(text(field(node, "function"))) is not None
    return node.type.endswith("_literal") or (node.type == "unary_expression" and operator(node) == "&")


def descend(value: Node, steps: Term) -> tuple[Node | None, Term]:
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
