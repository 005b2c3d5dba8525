"""Parsing a query in the style of GitHub's search."""

import re
from collections.abc import Callable, Iterator, Mapping

from msgspec import Struct, field

from rules.queries.matching import Test, one_of
from rules.queries.qualifiers import QUALIFIERS, SORT_KEYS, Qualifier
from rules.suggestions import nearest

MAX_LENGTH = 1000  # characters; GitHub's own search takes 256

_TERM = re.compile(r'(-?)(?:([A-Za-z][\w-]*):)?((?:"[^"]*"|[^\s"])*)')
_VALUE = re.compile(r'(?:"[^"]*"|[^,"])+')
_NOT_SPACE = re.compile(r"\S")
_CURLY_QUOTES = str.maketrans("“”„", '"""')
_DIRECTIVES = ("no", "has", "sort", "group", "saved")
_SORT_ORDERS = [name + direction for name in SORT_KEYS for direction in ("", "-asc", "-desc")]


class QueryError(Exception):
    """A sentence in which `backticks` mark code, and where in the query the fault starts."""

    def __init__(self, message: str, position: int) -> None:
        super().__init__(f"At character {position + 1}: {message}")
        self.message = message
        self.position = position


class Filter(Struct, frozen=True):
    qualifier: Qualifier
    tests: tuple[Test, ...]  # any may pass
    negated: bool


class Phrase(Struct, frozen=True):
    text: str  # case-folded
    negated: bool


class Query(Struct):
    filters: list[Filter] = field(default_factory=list)
    phrases: list[Phrase] = field(default_factory=list)
    sort: str = "created"
    ascending: bool = False
    group: Qualifier | None = None


class _Term(Struct, frozen=True):
    negated: bool
    name: str | None
    text: str
    start: int
    text_start: int


def parse_query(text: str, saved: Mapping[str, str] | None = None) -> Query:
    """`saved` are the repository's named queries."""
    query = Query()
    _parse_into(query, text, saved or {})
    return query


def _parse_into(query: Query, text: str, saved: Mapping[str, str] | None) -> None:
    for term in _terms(text):
        if term.name is None:
            _add_phrase(query, term)
            continue
        if term.name not in QUALIFIERS and term.name not in _DIRECTIVES:
            guess = nearest(term.name, (*QUALIFIERS, *_DIRECTIVES))
            advice = f"Did you mean `{guess}:`?" if guess else "Put it in double quotes to search for that text."
            raise QueryError(f"`{term.name}:` is not a qualifier. {advice}", term.start)
        values = [(term.text_start + value.start(), value[0].replace('"', "")) for value in _VALUE.finditer(term.text)]
        if not values:
            raise QueryError(f"`{term.name}:` needs a value, with no space before it.", term.text_start)
        if term.text.endswith(","):
            raise QueryError("Leave out the space after the comma.", term.text_start + len(term.text))
        if qualifier := QUALIFIERS.get(term.name):
            tests = tuple(_test(qualifier.matcher, term, *value) for value in values)
            query.filters.append(Filter(qualifier, tests, term.negated))
        elif len(values) > 1 or (term.negated and term.name not in ("no", "has")):
            raise QueryError(f"`{term.name}:` takes one plain value.", term.start)
        else:
            _add_directive(query, term, values[0][1], saved)


def _terms(text: str) -> Iterator[_Term]:
    if len(text) > MAX_LENGTH:
        raise QueryError(f"A query has at most {MAX_LENGTH} characters.", MAX_LENGTH)
    text, end = text.translate(_CURLY_QUOTES), 0
    while (start := _NOT_SPACE.search(text, end)) and (term := _TERM.match(text, start.start())):
        end = term.end()
        if text.startswith('"', end):
            raise QueryError("This quote is never closed.", end)
        yield _Term(bool(term[1]), term[2] and term[2].lower(), term[3], term.start(), term.start(3))


def _add_phrase(query: Query, term: _Term) -> None:
    if term.text in ("OR", "NOT") or term.text.startswith("("):
        advice = "Write `label:a,b` for “or” and `-label:a` for “not”, or put text in double quotes."
        raise QueryError(f"There are no operators or brackets. {advice}", term.start)
    if term.text != "AND" and (words := term.text.replace('"', "").casefold().split()):
        query.phrases.append(Phrase(" ".join(words), term.negated))


def _add_directive(query: Query, term: _Term, value: str, saved: Mapping[str, str] | None) -> None:
    if term.name == "sort":
        order = _choose(_SORT_ORDERS, term, value)
        query.sort, query.ascending = order.removesuffix("-asc").removesuffix("-desc"), order.endswith("-asc")
    elif term.name == "group":
        query.group = QUALIFIERS[_choose(list(QUALIFIERS), term, value)]
    elif term.name != "saved":
        qualifier = QUALIFIERS[_choose(list(QUALIFIERS), term, value)]
        query.filters.append(Filter(qualifier, (bool,), negated=term.negated != (term.name == "no")))
    elif saved is None:
        raise QueryError("A saved query cannot use another.", term.start)
    elif not saved:
        raise QueryError("No queries are saved under `queries` in `.github/tftriage.yml`.", term.start)
    else:
        name = _choose(list(saved), term, value)
        try:
            _parse_into(query, saved[name], None)
        except QueryError as error:
            raise QueryError(f"The saved query `{name}` is broken. {error.message}", term.start) from error


def _choose(choices: list[str], term: _Term, value: str) -> str:
    return next(filter(_test(one_of(*choices), term, term.text_start, value), choices))


def _test(matcher: Callable[[str], Test], term: _Term, position: int, value: str) -> Test:
    try:
        return matcher(value)
    except ValueError as advice:
        raise QueryError(f"`{term.name}:` does not take `{value.replace('`', '')}`. {advice}", position) from None
