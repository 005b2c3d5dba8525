"""Answers a query by picking its fields from `nodes`. graphql-core's own executor is too slow for 20,000 issues."""

from functools import cache

from graphql import FieldNode, FragmentDefinitionNode, FragmentSpreadNode, Undefined, parse, value_from_ast_untyped

from tests.support.fake_github import nodes
from tests.support.fake_github.routing import route

MOST_NODES = 500_000


@route("POST", "/graphql")
def graphql(call):
    for name in (name for name in call.github.missing_fields if name in call.json["query"]):
        message = f"Field '{name}' doesn't exist on type 'Issue'"
        return {
            "errors": [{"message": message, "path": ["fragment issue", name], "extensions": {"code": "undefinedField"}}]
        }
    query = _Query(call.json["query"], call.json.get("variables") or {})
    fetches, size = _measure(query.fields)
    call.cost = max(round(fetches / 100), 1)
    if size > MOST_NODES:
        return {"errors": [{"type": "MAX_NODE_LIMIT_EXCEEDED", "message": f"This query requests {size} nodes."}]}
    errors = []
    data = _pick(nodes.root(call), query.fields, errors, ())
    return {"data": data, "errors": errors} if errors else {"data": data}


_parse = cache(parse)


class _Query:
    """`fields` are (the type that it applies to, alias, name, arguments, fields), with fragments spread."""

    def __init__(self, text, variables):
        definitions = _parse(text).definitions
        self._variables = variables
        self._fragments = {each.name.value: each for each in definitions if isinstance(each, FragmentDefinitionNode)}
        [operation] = [each for each in definitions if not isinstance(each, FragmentDefinitionNode)]
        self.fields = list(self._fields(operation))

    def _fields(self, parent, on=None):
        for node in parent.selection_set.selections:
            if isinstance(node, FieldNode):
                inner = list(self._fields(node)) if node.selection_set else None
                given = {
                    it.name.value: value_from_ast_untyped(it.value, self._variables) for it in node.arguments or ()
                }
                arguments = {name: value for name, value in given.items() if value not in (None, Undefined)}
                yield on, (node.alias or node.name).value, node.name.value, arguments, inner
            else:
                fragment = self._fragments[node.name.value] if isinstance(node, FragmentSpreadNode) else node
                yield from self._fields(fragment, fragment.type_condition.name.value)


def _measure(fields, parents=1):
    """GitHub's formula: each connection is fetched once for every parent that could exist."""
    fetches = size = 0
    for _, _, _, arguments, inner in fields:
        page = arguments.get("first") or arguments.get("last")
        assert page is None or 1 <= page <= 100
        below = _measure(inner or (), parents * (page or 1))
        fetches += below[0] + (parents if page else 0)
        size += below[1] + parents * (page or 0)
    return fetches, size


def _pick(value, fields, errors, path):
    if isinstance(value, nodes.Failure):
        errors.append({"type": value.type, "path": path, "message": value.message})
        return None
    if value is None:
        return value
    if isinstance(value, list):
        return [_pick(each, fields, errors, (*path, index)) for index, each in enumerate(value)]
    picked = {}
    for on, alias, name, arguments, inner in fields:
        if on is None or on == value.get("__typename", on):
            try:
                found = value[name](**arguments) if callable(value[name]) else value[name]
            except nodes.Failure as failure:
                return _pick(failure, None, errors, (*path, alias))
            picked[alias] = found if inner is None else _pick(found, inner, errors, (*path, alias))
    return picked
