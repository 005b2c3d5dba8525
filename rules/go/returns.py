"""What a function can return."""

from rules.go.facts import Fact
from rules.go.flow import origins_of_value
from rules.go.functions import Function
from rules.go.syntax import parts, text, walk


def may_return(function: Function, fact: Fact) -> bool:
    """Whether, with no error, its first result can be left unset so that a fact holds. The fact's term is the steps."""
    for statement in (node for node in walk(function.syntax) if node.type == "return_statement"):
        values = [value for listed in parts(statement) for value in parts(listed)]
        succeeds = len(values) == 1 or (len(values) > 1 and text(values[-1]) == "nil")
        if succeeds and any(origin.source == "unset" for origin in origins_of_value(values[0], fact)):
            return True
    return False
