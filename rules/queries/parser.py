"""Parsing a query in the style of GitHub's search, and changing one term of it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from rules.queries.listing import searchable
from rules.queries.matching import VERSIONS, Ordered, Test, any_of, choose
from rules.queries.qualifiers import QUALIFIERS, SORT_KEYS, Qualifier
from rules.suggestions import meant

MAX_LENGTH = 1000  # characters; GitHub's own search takes 256

_NAMES = (*QUALIFIERS, "no", "has", "title", "in", "sort", "group", "saved")
# What other trackers and tools call our qualifiers.
_SYNONYMS = {
    "order": "sort",
    "order-by": "sort",
    "sort-by": "sort",
    "group-by": "group",
    "status": "state",
    "version": "provider",
    "ver": "provider",
    "tf": "terraform",
    "tag": "label",
    "user": "author",
    "reporter": "author",
    "fixed": "fixed-in",
    "release": "fixed-in",
    "function": "panic",
}
# For a better message, where no qualifier has the name.
_ONLY_ON_GITHUB = ("repo", "org", "milestone", "project", "mentions", "commenter", "involves", "linked", "reason")
_SORT_ORDERS = [name + direction for name in SORT_KEYS for direction in ("", "-asc", "-desc")]
_SORT_SYNONYMS = {"newest": "created", "oldest": "created-asc", "date": "created", "version": "provider"}

_NAME = re.compile(r"(-?)(?:([A-Za-z][\w-]*):(?!//))?")
# A single quote opens a phrase or a value, and anywhere else it is an apostrophe.
_WORD = re.compile(r"""'[^']*'(?!\S)|(?:"[^"]*"|(?<=[:,])'[^']*'|[^\s"])*""")
_VALUE = re.compile(r"""'[^']*'(?=,|$)|(?:"[^"]*"|[^,"])+""")
# Comparisons may have spaces, as in Terraform's `>= 3.0, < 4.0`.
_COMPARISONS = re.compile(r"""(?:"[^"]*"|'[^']*'|(?<=[<>=,])\s+(?=v?\d)|\s+(?=(?:[<>]|[!=]=|~>))|[^\s"])*""")
_COMPARISON = re.compile(r"""(?:[<>=!~]+\s*)?[^\s,"']+""")
# Only in lower case, since Go prints a struct as `{Type:a State:b}`.
_NEXT_QUALIFIER = re.compile(rf"\s+-?(?:{'|'.join(_NAMES)}):(?=\S)|\s*$")
_QUALIFIER_WITH_EQUALS = re.compile(rf"({'|'.join(_NAMES)})=(.+)", re.IGNORECASE)
_NOT_SPACE = re.compile(r"[^\s│╷╵]")  # Terraform draws a box around its errors
_CURLY_QUOTES = str.maketrans("“”„", '"""')
# Go and Terraform print these around a message, and they are not stored with it.
_AROUND_MESSAGE = re.compile(r"^(?:(?:panic|fatal error|error): ?)+| (?:\[recovered|\[signal |goroutine \d).*")
# Text matches as part of a word anyway, so these add nothing: wildcards, punctuation, and a frame's arguments.
_AROUND_WORD = re.compile(r"^[*`]+|(?:\(\.\.\.\)|[*`,.:;?])+$")
_PANIC_MESSAGE = re.compile(r'\s+\S|"[^"]* |runtime error|\w+ \w+: ')  # a function's name has no space

T = TypeVar("T")


class QueryError(Exception):
    """A sentence in which `backticks` mark code, and where in the query the fault starts."""

    def __init__(self, message: str, position: int) -> None:
        super().__init__(f"At character {position + 1}: {message}")
        self.message = message
        self.position = position


class TypedValue(Struct, frozen=True):
    text: str  # without quotes
    start: int
    end: int


class Filter(Struct, frozen=True):
    qualifier: Qualifier
    test: Test
    negated: bool
    typed: Sequence[TypedValue] = ()


class Phrase(Struct, frozen=True):
    texts: tuple[str, ...]  # case-folded; any of them will do
    negated: bool
    within: str | None = None  # "title" or "body"; None for both
    of_panic: bool = False  # typed after `panic: `, so only crashes match
    typed: TypedValue | None = None  # None for `title:`, and for what a saved query holds


class Query(Struct):
    text: str = ""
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
    is_message: bool = False  # a pasted error, in which quotes, brackets and colons are only text

    @property
    def end(self) -> int:
        return self.text_start + len(self.text)


def parse_query(text: str, saved: Mapping[str, str] | None = None) -> Query:
    """`saved` are the repository's named queries."""
    query = Query(text)
    _parse_into(query, text, saved or {})
    return query


def rewritten(text: str, directive: str, value: str | None, saved: Mapping[str, str]) -> str:
    """A valid query with another `sort:` or `group:`, or with None for no `group:`, whatever its saved queries say."""
    # A pasted message runs to the next qualifier, so it goes last, where it cannot take in another word.
    terms = sorted((term for term in _terms(text) if term.name != directive), key=lambda term: term.is_message)
    kept = " ".join(text[term.start : term.end] for term in terms)
    if value is None and parse_query(kept, saved).group:
        value = "none"
    return f"{kept} {directive}:{value}".strip() if value else kept


def term_for(qualifier: Qualifier, value: str | None) -> str:
    """The term that finds the issues with this value, or with none."""
    if value is None:
        return f"no:{qualifier.name}"
    is_series = qualifier.matcher == VERSIONS and value.count(".") == 1
    return f"{qualifier.name}:{'=' if is_series else ''}{quoted(value)}"


def quoted(value: str) -> str:
    """A quote cannot be typed inside quotes, so `*` stands in for it."""
    return value if re.fullmatch(r"[\w./-]+", value) else '"' + re.sub('["“”„]', "*", value) + '"'


def _parse_into(query: Query, text: str, saved: Mapping[str, str] | None) -> None:
    terms = list(_terms(text))
    within = _searched_part(terms)
    for term, following in zip(terms, [*terms[1:], None], strict=False):
        if term.name:
            _add_qualified(query, term, saved)
        elif not _is_and(term, following):
            _add_phrase(query, term, within)


def _searched_part(terms: Sequence[_Term]) -> str | None:
    """What `in:` limits the words to. A saved query's `in:` limits only its own."""
    limits = (term for term in terms if term.name == "in")
    parts = {_chosen(("title", "body"), term, value) for term in limits for value in _values(term, None)}
    return parts.pop() if len(parts) == 1 else None


def _terms(text: str) -> Iterator[_Term]:
    if len(text) > MAX_LENGTH:
        raise QueryError(f"A query has at most {MAX_LENGTH} characters.", MAX_LENGTH)
    text, end = text.translate(_CURLY_QUOTES), 0
    while (start := _NOT_SPACE.search(text, end)) and (head := _NAME.match(text, start.start())):
        negated, name = bool(head[1]), head[2] and head[2].lower()
        if name and _starts_message(name, text[head.end() :]) and (last := _NEXT_QUALIFIER.search(text, head.end())):
            term = _Term(negated, None, text[head.start(2) : last.start()], head.start(), head.start(2), True)
        else:
            is_ordered = name in QUALIFIERS and isinstance(QUALIFIERS[name].matcher, Ordered)
            rest = (_COMPARISONS if is_ordered else _WORD).match(text, head.end())
            term = _Term(negated, name, rest[0] if rest else "", head.start(), head.end())
            if text.startswith('"', term.end):
                raise QueryError("This quote is never closed.", term.end)
        end = term.end
        yield term


def _starts_message(word: str, rest: str) -> bool:
    """A word with a colon and then a space starts a pasted message, unless it is a qualifier or a typo of one."""
    if word == "panic":
        return _PANIC_MESSAGE.match(rest) is not None
    return not (rest[:1].strip() or word in _NAMES or meant(word, _NAMES))


def _is_and(term: _Term, following: _Term | None) -> bool:
    """Refuses the other operators. In lower case they are ordinary words, except before a qualifier."""
    word = term.text.upper() if following and following.name else term.text
    if not term.is_message and (word in ("OR", "NOT", "|", "||") or word.startswith(("(", "!"))):
        advice = "Write `label:a,b` for “or” and `-label:a` for “not”, or put text in double quotes."
        raise QueryError(f"There are no operators or brackets. {advice}", term.start)
    return word in ("AND", "&", "&&")


def _add_phrase(query: Query, term: _Term, within: str | None) -> None:
    if mistyped := _QUALIFIER_WITH_EQUALS.fullmatch(term.text):
        advice = f"Did you mean `{mistyped[1]}:{mistyped[2].replace('`', '')}`? Put text in double quotes."
        raise QueryError(f"A qualifier takes a colon. {advice}", term.start)
    typed = searchable(term.text.replace("│", " ") if term.is_message else _unquoted(term.text))
    text = _AROUND_MESSAGE.sub("", typed)
    if term.is_message and text[:1] == text[-1:] == '"':
        text = _AROUND_MESSAGE.sub("", text[1:-1])
    text = text or typed  # `"panic:"` is searched for as it is
    if not term.text.startswith(('"', "'")):
        text = _AROUND_WORD.sub("", text)
    if text:
        place = TypedValue(typed, term.text_start, term.end)
        query.phrases.append(Phrase((text,), term.negated, within, typed.startswith("panic:"), place))


def _add_qualified(query: Query, term: _Term, saved: Mapping[str, str] | None) -> None:
    assert term.name
    if term.name not in _NAMES:
        if term.name in _ONLY_ON_GITHUB:
            raise QueryError(f"`{term.name}:` works only in GitHub's own search.", term.start)
        name = term.name.replace("_", "-").removesuffix("-version")
        guess = _SYNONYMS.get(name) or meant(name, _NAMES)
        advice = f"Did you mean `{guess}:`?" if guess else "Put text in double quotes to search for it."
        raise QueryError(f"`{term.name}:` is not a qualifier. {advice}", term.start)
    qualifier = QUALIFIERS.get(term.name)
    values = _values(term, qualifier)
    if term.name in ("is", "type") and term.text.lower() == "issue" and not term.negated:
        return  # GitHub starts every search with one of these
    if qualifier:
        test = any_of(_checked(qualifier.matcher, term, value) for value in values)
        query.filters.append(Filter(qualifier, test, term.negated, values))
    elif term.name == "title":
        query.phrases.append(Phrase(tuple(searchable(it.text.strip("*")) for it in values), term.negated, "title"))
    elif term.name == "in" and not term.negated:
        return  # `_searched_part` has read it
    elif len(values) > 1 or (term.negated and term.name not in ("no", "has")):
        raise QueryError(f"`{term.name}:` takes one plain value.", term.start)
    else:
        _add_directive(query, term, values[0], saved)


def _values(term: _Term, qualifier: Qualifier | None) -> list[TypedValue]:
    pattern = _COMPARISON if qualifier and isinstance(qualifier.matcher, Ordered) else _VALUE
    values = [
        TypedValue(_unquoted(found[0]), term.text_start + found.start(), term.text_start + found.end())
        for found in pattern.finditer(term.text)
    ]
    if not values or not all(value.text for value in values):
        raise QueryError(f"`{term.name}:` needs a value, with no space before it.", term.text_start)
    if term.text.endswith(","):
        raise QueryError("Leave out the space after the comma.", term.end)
    return values


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] == "'" else value.replace('"', "")


def _add_directive(query: Query, term: _Term, value: TypedValue, saved: Mapping[str, str] | None) -> None:
    if term.name == "sort":
        # GitHub's name for sorting by thumbs up is `reactions-+1`.
        typed = TypedValue(value.text.replace("-+1", ""), value.start, value.end)
        order = _chosen(_SORT_ORDERS, term, typed, _SORT_SYNONYMS)
        query.sort, query.ascending = order.removesuffix("-asc").removesuffix("-desc"), order.endswith("-asc")
    elif term.name == "group":
        query.group = QUALIFIERS.get(_chosen([*QUALIFIERS, "none"], term, value, _SYNONYMS))
    elif term.name != "saved":
        qualifier = QUALIFIERS[_chosen(list(QUALIFIERS), term, value, _SYNONYMS)]
        query.filters.append(Filter(qualifier, lambda it: it != qualifier.empty, term.negated != (term.name == "no")))
    elif saved is None:
        raise QueryError("A saved query cannot use another.", term.start)
    elif not saved:
        raise QueryError("No queries are saved under `queries` in `.github/tftriage.yml`.", term.start)
    else:
        _add_saved(query, term, _chosen(list(saved), term, value), saved)


def _add_saved(query: Query, term: _Term, name: str, saved: Mapping[str, str]) -> None:
    filters, phrases = len(query.filters), len(query.phrases)
    try:
        _parse_into(query, saved[name], None)
    except QueryError as error:
        raise QueryError(f"The saved query `{name}` is broken. {error.message}", term.start) from error
    # Their values were not typed in this query, so no correction of it can be offered.
    query.filters[filters:] = [replace(each, typed=()) for each in query.filters[filters:]]
    query.phrases[phrases:] = [replace(each, typed=None) for each in query.phrases[phrases:]]


def _chosen(choices: Sequence[str], term: _Term, value: TypedValue, synonyms: Mapping[str, str] | None = None) -> str:
    usable = {word: choice for word, choice in (synonyms or {}).items() if choice in choices}
    return _checked(lambda typed: choose(typed, choices, usable), term, value)


def _checked(read: Callable[[str], T], term: _Term, value: TypedValue) -> T:
    try:
        return read(value.text)
    except ValueError as advice:
        message = f"`{term.name}:` does not take `{value.text.replace('`', '')}`. {advice}"
        raise QueryError(message, value.start) from None
