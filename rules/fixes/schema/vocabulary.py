"""The names, values and descriptions that a provider has had, as words that a request can be compared with."""

import re
from collections import Counter
from functools import lru_cache
from posixpath import dirname
from typing import NamedTuple

from rules.fixes.schema.availability import Availability
from rules.fixes.schema.items import SchemaItem
from rules.language.names import Wording, Words, keys_of, letters, name_words, same_words, split_words
from rules.provider.provider import Provider
from rules.source.dialects.schemas import IMPLICIT
from rules.source.resources import Resource, Subject, implementation_of
from rules.source.schema.attribute import Attribute, AttributePath
from rules.source.schema.schemas import schema_at
from rules.source.source import Source, cached

# Maintainers add these to a name by convention, and reporters add others or none.
CONVENTIONAL = frozenset(
    """a allow an and by config configuration configs configurations definition enable enabled features for id ids in is
    of on option options profile setting settings spec the to type uid use""".split()  # noqa: SIM905
)
# Characters. A longer page has thousands of attributes, which are read once, from it alone, to answer in time.
LONGEST_PAGE = 200_000
SMALLEST_FAMILY = 5  # types; a resource and its data sources are three
NAMESPACE_SHARE = 0.2  # a judgement: words that begin this share of a provider's types tell none of them apart


class TypeName(NamedTuple):
    subject: Subject
    words: Words  # without the provider's prefix
    namespace: int  # how many of the first words many other types start with too


@lru_cache(maxsize=4096)
def own_words(words: Words, context: Words = ()) -> Words:
    """Those that tell a name from others: not the conventional ones, nor those that its resource's name has."""
    telling = tuple(word for word in words if word not in CONVENTIONAL) or words
    return tuple(word for word in telling if word not in context) or telling


def is_alike(item: SchemaItem, other: SchemaItem) -> bool:
    """The same name or value, give or take what convention adds."""
    names = (each.value or (each.path[-1] if each.path else each.subject.name) for each in (item, other))
    return same_words(*(own_words(name_words(each)) for each in names))


@cached(4)
def type_names(source: Source, provider: Provider) -> list[TypeName]:
    subjects = [*map(Subject, provider.resources), *(Subject(name, True) for name in provider.data_sources)]
    names = {each: split_words(each.name.removeprefix(provider.prefix)) for each in subjects}
    starts = Counter(words[:length] for words in names.values() for length in range(1, len(words)))
    common = {start for start, count in starts.items() if count >= max(NAMESPACE_SHARE * len(names), SMALLEST_FAMILY)}
    return [
        TypeName(subject, words, sum(words[:length] in common for length in range(1, len(words))))
        for subject, words in names.items()
    ]


def types_with(availability: Availability, text: Wording, words: frozenset[str]) -> list[TypeName]:
    """Those whose names have one of these words of a text, in the provider's order."""
    names, index = (
        type_names(availability.source, availability.provider),
        _type_index(availability.source, availability.provider),
    )
    return [names[each] for each in sorted({each for key in text.keys_for(words) for each in index.get(key, ())})]


@cached(4)
def _type_index(source: Source, provider: Provider) -> dict[str, list[int]]:
    index: dict[str, list[int]] = {}
    for position, name in enumerate(type_names(source, provider)):
        for key in keys_of(name.words):
            index.setdefault(key, []).append(position)
    return index


@cached(4)
def families_of(source: Source, provider: Provider) -> set[str]:
    """The words that begin the names of several types."""
    starts = Counter(each.words[0] for each in type_names(source, provider) if each.words)
    return {word for word, count in starts.items() if count >= SMALLEST_FAMILY}


def attributes_of(availability: Availability, subject: Subject) -> dict[AttributePath, Attribute]:
    """Those of the default branch, and those that the last release of an earlier major version had."""
    if not (resource := availability.resource(subject)):
        return {}
    revisions = (availability.head, *(each.commit for each in reversed(availability.last_of_each_major())))
    return _attributes_in(availability.source, resource, revisions)


# Attributes read from Go keep its syntax trees alive, and one verdict asks about a few resources.
@cached(8)
def _attributes_in(source: Source, resource: Resource, revisions: tuple[str, ...]) -> dict[AttributePath, Attribute]:
    schemas = [schema_at(source, resource, revision) for revision in revisions]
    current = schemas[0]
    if current.page and current.page.generated and len(current.page.text) > LONGEST_PAGE:
        return {path: each for path, each in current.page.root.walk() if path[0] not in IMPLICIT}
    roots = [page.root for page in dict.fromkeys(each.page for each in schemas) if page]
    # A hand-written page leaves things out, and the default branch's may not have been generated yet.
    roots += [current.go.root] if current.go else []
    found: dict[AttributePath, Attribute] = {}
    for path, attribute in (each for root in roots for each in root.walk()):
        if path[0] not in IMPLICIT:
            found.setdefault(path, attribute)
    return found


@cached(100)
def wording_of(source: Source, description: str) -> Wording:
    return Wording(split_words(description))


def summary_of(availability: Availability, subject: Subject) -> str:
    schema = availability.schema(subject, availability.head)
    return schema.page.summary if schema and schema.page else ""


def known_as(availability: Availability, subject: Subject) -> Words:
    """The proper names in its page's summary, such as "AKS". The other words there may tell of what it can do."""
    return split_words(" ".join(word for word in summary_of(availability, subject).split() if not word.islower()))


def subjects_listing(availability: Availability, names: list[Words]) -> list[Subject]:
    """The resources whose pages list an attribute that has one of these runs of words."""
    runs = "|".join("_?".join(map(re.escape, words)) for words in names)
    listed = re.compile(rf"(?:[a-z0-9_]*_)?(?:{runs})s?(?:_|$)")
    listing = _pages_listing(availability.source, availability.provider)
    pages = sorted(page for name in filter(listed.match, listing) for page in listing[name])
    return list(dict.fromkeys(subject for _, subject in pages))


@cached(4)
def _pages_listing(source: Source, provider: Provider) -> dict[str, list[tuple[str, Subject]]]:
    """Each name that starts a bullet on the default branch's pages, to those pages' paths and subjects."""
    pages = {each.page: (each.page, Subject(name)) for name, each in provider.resources.items() if each.page}
    pages |= {each.page: (each.page, Subject(name, True)) for name, each in provider.data_sources.items() if each.page}
    listing: dict[str, list[tuple[str, Subject]]] = {}
    globs = sorted({f"{dirname(path)}/*" for path in pages})
    for line in source.history.grep(source.history.head, "^ *[*-] `", globs):
        if line.path in pages:
            listing.setdefault(line.text.split("`", 2)[1], []).append(pages[line.path])
    return listing


def attributes_beside(availability: Availability, subject: Subject, member: str) -> set[str]:
    """The names, as `letters`, on the lines of a resource's code that set or read a member of the service's API."""
    resource = availability.resource(subject)
    code = resource and implementation_of(availability.source, resource, availability.head)
    used = re.compile(rb"\b" + re.escape(member.encode()) + rb"\b", re.IGNORECASE)
    own = (each.text for each in (code.declarations if code else ()) if used.search(each.text))
    lines = (line.decode(errors="replace") for text in own for line in text.split(b"\n") if used.search(line))
    return {letters(name) for line in lines for name in re.findall(r"\w+", line) if len(name_words(name)) > 1}
