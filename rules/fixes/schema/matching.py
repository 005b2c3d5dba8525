"""How well each name in a provider fits one of the things that a request's title lists.

A fit goes both ways: the request should say the name's words, and the name, its blocks and its description should
account for the words of the request. The shares and weights were set on public requests to a dozen providers.
"""

from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from rules.fixes.schema.availability import Availability
from rules.fixes.schema.items import SchemaItem
from rules.fixes.schema.vocabulary import (
    CONVENTIONAL,
    TypeName,
    attributes_beside,
    attributes_of,
    known_as,
    own_words,
    summary_of,
    types_with,
    wording_of,
)
from rules.language.names import Wording, Words, letters, name_words, same_words, split_words, stem_of
from rules.provider.provider import Provider
from rules.reading.arguments import configured_arguments
from rules.reading.report import Report
from rules.reading.requests import FRAMING, LONGEST_PROSE, READING, Request, RequestItem
from rules.source.dialects.schemas import HABITUAL, IMPLICIT
from rules.source.resources import Subject
from rules.source.schema.attribute import Attribute, AttributePath

DESCRIBED = 0.65  # what a word of the title counts for when only the description has it
IN_PROSE = 0.5  # what a word of a name counts for when only the prose has it
ENOUGH = 0.5  # the share of the title that any match must account for
MAX_SKETCHED = 200  # arguments, each of which is looked up; a longer configuration is no sketch
LONGEST_DESCRIPTION = 400  # characters; notes and caveats follow, which speak of other things

_LISTING = frozenset({"all", "list", "listing", "multiple"})  # said of a data source, these ask for a plural one
_LOOKING_UP = frozenset({"fetch", "fetching", "look", "looking", "lookup", "query", "read", "reading", "retrieve"})


class Fit(IntEnum):
    LOOSE = 1  # they share a word that tells something, or the description has the title's words
    CLOSE = 2  # the request says the name, among other things
    EXACT = 3  # it spells the name or says its words, and asks for nothing else


class NameMatch(NamedTuple):
    item: SchemaItem
    fit: Fit
    score: float
    words: Words  # those that tell its name from others
    coverage: float  # the share of the title's words that it accounts for
    unexplained: frozenset[str]  # the title's words that none of its names has
    spelled: bool = False  # written as code in the title, or in the sketched configuration
    placed: bool = True  # the request leaves no doubt about the block that it is in
    partly: frozenset[str] = frozenset()  # where the request says only some of its words, those in the title


class Matcher:
    def __init__(self, report: Report, availability: Availability) -> None:
        self.report = report
        self.request = _with_made_up_types(report.request, availability.provider)
        self.title = Wording(self.request.words)
        self.source = availability.source
        self._availability = availability
        provider = availability.provider
        # People call azurerm "Azure" and elasticstack "Elastic".
        short = {word for word in self.request.words if len(word) > 3 and provider.name.startswith(word)}
        self._of_provider = self.title.shares(name_words(provider.name)).of_text | short
        self._names_in_prose = {letters(name) for name in self.request.names}

    @cached_property
    def prose(self) -> Wording:
        return Wording(split_words(self.report.prose[:LONGEST_PROSE]))

    @cached_property
    def sketch(self) -> dict[SchemaItem, bool]:
        """The arguments and values in the configuration, and whether each may be only the key of a map."""
        return {
            SchemaItem(Subject(each.resource, each.data_source), each.path, value): each.in_object
            for each in configured_arguments(self.report)[:MAX_SKETCHED]
            if each.path[0] not in IMPLICIT and ".".join(each.path) not in HABITUAL
            for value in (None, *each.values[:MAX_SKETCHED])
            if value not in ("true", "false")
        }

    def seeks(self, subject: Subject) -> bool:
        """Whether it is of the kind that the title asks for."""
        sought = self.request.sought
        if subject.data_source:
            return "data_source" in sought and (subject.name.endswith(("s", "_list")) or not self._wants_a_list)
        return "resource" in sought or "data_source" not in sought

    @cached_property
    def _wants_a_list(self) -> bool:
        """A plural in the title may still mean one at a time, but not if the data source should fetch them all."""
        plurals = [word for item in self.request.items for word in item.words[-1:] if word.endswith("s")]
        said = self.request.words + (self.prose.words if plurals else ())
        return "argument" not in self.request.sought and not _LISTING.isdisjoint(said)

    def says_type(self, name: TypeName) -> bool:
        """The title must have its last word, and may leave the others to the prose."""
        last = self.title.shares(name.words)
        return (
            own_words(name.words)[-1] in last.of_name
            and bool(last.of_text - FRAMING)
            and not self._unsaid(name, self.prose)
        )

    def names_in_prose(self, name: str) -> bool:
        return letters(name) in self._names_in_prose

    def beyond(self, asked: RequestItem, subjects: list[Subject]) -> frozenset[str]:
        """An item's words that do more than name the provider and these resources."""
        return self._without_types(asked, subjects) - self._of_provider

    def types(self, asked: RequestItem, proposed: Words, beside: list[Subject]) -> Iterator[NameMatch]:
        """`proposed` are the words of the names that the reporter made up.

        What is asked of the resources `beside` may ship as a resource of its own, whose name then holds one of theirs.
        """
        given = [word for each in beside for word in self._type_words(each)]
        wanted, body = self.beyond(asked, []), Wording((*given, *proposed, *self.prose.words))
        spelled = {*self.request.types, *self.request.other_types, *(each.value for each in self.report.resources)}
        for name in types_with(self._availability, self.title, self.beyond(asked, beside)):
            if beside and not any(self._is_beside(name, each) for each in beside):
                continue
            shared = self.title.shares(name.words)
            if not self.seeks(name.subject) or not (hit := shared.of_text & wanted):
                continue
            unsaid, left = self._unsaid(name, body), wanted - hit - (_LISTING if name.subject.data_source else set())
            described: frozenset[str] = frozenset()
            if left and not unsaid:
                left -= self.title.shares(known_as(self._availability, name.subject)).of_text
                described = left & self.title.shares(split_words(summary_of(self._availability, name.subject))).of_text
            coverage = (len(hit) + DESCRIBED * len(described)) / len(hit | left)
            missing = set(name.words[name.namespace :]).difference(shared.of_name, given)
            is_said_among_others = not unsaid and coverage > ENOUGH and not any(map(_is_number, left))
            if not left and not missing:
                fit = Fit.EXACT
            elif is_said_among_others or (not left and len(hit) > 2 * unsaid):
                fit = Fit.CLOSE
            elif not left and unsaid <= 2 and name.words[name.namespace] in shared.of_name:
                fit = Fit.LOOSE  # one of a family, as in "Support on-call"
            else:
                continue
            is_spelled = name.subject.name in spelled
            score = 1.25 + coverage - 0.15 * (unsaid + len(missing)) + 0.2 * is_spelled
            # Of two data sources that differ in an s, the one that the title spells is meant.
            score += 0.12 * (name.subject.data_source and name.words[-1] in self.request.words)
            yield NameMatch(SchemaItem(name.subject), fit, score, name.words, coverage, left, is_spelled)

    def attributes(self, asked: RequestItem, subject: Subject, others: list[Subject]) -> Iterator[NameMatch]:
        """`others` are the resources that the request names besides."""
        wanted = self._without_types(asked, [subject, *others])
        summary = self.title.shares(known_as(self._availability, subject)).of_text
        comparison = _Comparison(self, asked, wanted, wanted - self._of_provider - summary, self._type_words(subject))
        attributes = attributes_of(self._availability, subject)
        known = {letters(path[-1]) for path in attributes}
        members = [name for name in asked.names if name.isalnum() and not name.islower() and letters(name) not in known]
        beside = {each: name for name in members for each in attributes_beside(self._availability, subject, name)}
        # People who ask for a resource's argument want to set it, unless they say otherwise.
        to_set = not subject.data_source and READING.isdisjoint(self.request.words)
        for path, attribute in attributes.items():
            item = SchemaItem(subject, path)
            if match := comparison.of(item, attribute, beside.get(letters(path[-1]))):
                settable = not subject.data_source and (item in self.sketch or (to_set and not attribute.read_only))
                yield match._replace(item=SchemaItem(subject, path, settable=settable))
            for value in self._values(item, attribute, comparison.needed):
                if match := comparison.of(SchemaItem(subject, path, value), attribute, None):
                    yield match

    def _values(self, item: SchemaItem, attribute: Attribute, needed: frozenset[str]) -> list[str]:
        """Following a validator is slow, so that is done only where something points to the attribute."""
        if attribute.children or attribute.read_only or attribute.type == "bool":
            return []
        values, description = [*attribute.values], attribute.description.lower()
        is_pointed_to = (
            item in self.sketch
            or bool(self.title.shares(own_words(name_words(item.path[-1]))).of_text & needed)
            or self.names_in_prose(item.path[-1])
            or (bool(needed) and all(word in description for word in needed))
        )
        if is_pointed_to and (schema := self._availability.schema(item.subject, self._availability.head)):
            values += schema.values(item.path)
        return list(dict.fromkeys(values))

    def _without_types(self, asked: RequestItem, subjects: list[Subject]) -> frozenset[str]:
        names = [self._type_words(each) for each in subjects]
        naming = (self.title.shares(each).of_text | self.title.abbreviates(each) for each in names)
        return frozenset(asked.words).difference(_LOOKING_UP if "data_source" in self.request.sought else (), *naming)

    def _is_beside(self, name: TypeName, subject: Subject) -> bool:
        return name.subject != subject and set(map(stem_of, self._type_words(subject))) <= set(map(stem_of, name.words))

    def _unsaid(self, name: TypeName, body: Wording) -> int:
        """How many of a type's telling words are in neither the title nor the body."""
        said = (text.shares(name.words).of_name for text in (self.title, body))
        return len(set(own_words(name.words[name.namespace :])).difference(*said))

    def _type_words(self, subject: Subject) -> Words:
        return name_words(subject.name.removeprefix(self._availability.provider.prefix))


class _Comparison:
    """One item of the title, against the attributes and values of one resource."""

    def __init__(
        self, matcher: Matcher, asked: RequestItem, wanted: frozenset[str], needed: frozenset[str], context: Words
    ) -> None:
        self._matcher = matcher
        self._title = matcher.title
        self._names = asked.names
        self._wanted = wanted  # the words by which a name can be hit
        self.needed = needed  # those of them that a match must account for
        self._context = context  # the words of the resource's own name

    def of(self, item: SchemaItem, attribute: Attribute, member: str | None) -> NameMatch | None:
        """`member` is a name in the title that the resource's code uses on one line with this attribute."""
        matcher, name = self._matcher, item.path[-1] if item.value is None else item.value
        words = name_words(name)
        own, shared = own_words(words, self._context), self._title.shares(words)
        hit = self._wanted & shared.of_text if shared.of_name.intersection(own) else frozenset()
        sketched = item in matcher.sketch
        # A title that names only the resource leaves the wish to the prose.
        in_body = (
            sketched or matcher.names_in_prose(name) or (not self.needed and len(own) > 1 and matcher.prose.says(own))
        )
        is_described = not hit and item.value is None and self._is_described(attribute)
        spelled_as = [each for each in self._names if self._spells(each, item, own)] if shared.of_name else []
        if not own or not (hit or spelled_as or in_body or member or is_described):
            return None

        above = item.path[:-1] if item.value is None else item.path
        around = frozenset().union(*(self._title.shares(name_words(each)).of_text for each in above))
        written = {word for each in (*spelled_as, member or "") for word in name_words(each)}
        left = self.needed - hit - around - written
        coverage = 1 - (len(left) - DESCRIBED * len(self._described(left, attribute))) / (len(self.needed | hit) or 1)
        in_title = len(shared.of_name.intersection(own)) / len(set(own))
        anywhere = (
            1 if in_body else len((shared.of_name | matcher.prose.shares(words).of_name) & set(own)) / len(set(own))
        )
        is_version = item.value is not None and any(map(_is_number, hit)) and bool(around & self.needed)

        if self._names_something_else(left, hit) and not spelled_as:
            return None
        if not left and (spelled_as or (hit and (in_title == 1 or sketched or is_version))):
            fit = Fit.EXACT
        elif (
            spelled_as
            or member
            or (hit & self.needed and coverage >= (ENOUGH if anywhere == 1 else 0.8) and anywhere >= 0.5)
        ):
            fit = Fit.CLOSE
        elif in_body or is_described or (hit & self.needed and anywhere >= 1 / 3 and coverage >= ENOUGH):
            fit = Fit.LOOSE
        else:
            return None
        block = self._block_said(item.path[:-1])
        said = 1 if spelled_as or member or is_version else in_title + IN_PROSE * (anywhere - in_title)
        score = coverage + said + 0.3 * bool(spelled_as) + 0.2 * in_body + 0.25 * block - 0.02 * len(above)
        is_placed = block > IN_PROSE or sketched or len(own) > 1
        if item.value is not None:
            is_placed = (
                bool(spelled_as or (around & self.needed and not left)) or len(own) > 1 or (sketched and len(hit) > 1)
            )
            score += 0.1 if around & self.needed else -0.04  # a value is meant sooner where its argument is named too
        partly = hit if said < 1 and anywhere < 1 else frozenset()
        return NameMatch(item, fit, score, own, coverage, left, bool(spelled_as) or sketched, is_placed, partly)

    def _names_something_else(self, left: frozenset[str], hit: frozenset[str]) -> bool:
        """A number that a match does not account for is another version, and a name is another argument."""
        names = [self.needed.intersection(name_words(each)) for each in self._names]
        numbers = [word for word in left.difference(*names) if _is_number(word)]
        # Unless the match has several words of its own in the title, and the name is only what an API calls it.
        return bool(numbers) or (len(hit) < 2 and any(each and each <= left for each in names))

    def _spells(self, written: str, item: SchemaItem, own: Words) -> bool:
        if item.value is not None:
            return letters(written).lstrip("v") == letters(item.value).lstrip("v")
        *blocks, last = [step for step in written.split(".") if not step.isdigit()] or [""]
        is_in_block = not blocks or tuple(blocks) == item.path[-1 - len(blocks) : -1]
        return is_in_block and (
            letters(last) == letters(item.path[-1]) or same_words(own_words(name_words(last), self._context), own)
        )

    def _is_described(self, attribute: Attribute) -> bool:
        """Whether the description has all the title's words, of which there must be several."""
        if len(self.needed) < 2:
            return False
        description = attribute.description[:LONGEST_DESCRIPTION].lower()
        may_be = all(word[:4] in description for word in self.needed)  # the quick way out, for nearly every one
        return may_be and self._described(self.needed, attribute) == self.needed

    def _described(self, words: frozenset[str], attribute: Attribute) -> frozenset[str]:
        if not words:
            return words
        description = wording_of(self._matcher.source, attribute.description[:LONGEST_DESCRIPTION])
        return frozenset(word for word in words if not _is_number(word) and description.shares((word,)).of_name)

    def _block_said(self, blocks: AttributePath) -> float:
        """From 0 to 1, how much the request says of the innermost block. The top and `settings` need no saying."""
        telling = [block for block in blocks if not CONVENTIONAL.issuperset(name_words(block))]
        if (
            not telling
            or telling[-1] in self._matcher.report.configuration
            or self._matcher.names_in_prose(telling[-1])
        ):
            return 1
        own = own_words(name_words(telling[-1]), self._context)
        in_title = len(self._title.shares(own).of_name) / len(set(own))
        return 0.9 * max(in_title, IN_PROSE * self._matcher.prose.says(own))


def _with_made_up_types(request: Request, provider: Provider) -> Request:
    """Where a title only proposes a name that the provider never had, that name's words are what it asks for."""
    made_up = [name for name in request.types if name not in provider.resources and name not in provider.data_sources]
    if request.items or not made_up:
        return request
    items = tuple(RequestItem(name_words(name.removeprefix(provider.prefix))) for name in made_up)
    return replace(request, words=(*request.words, *(word for each in items for word in each.words)), items=items)


def _is_number(word: str) -> bool:
    return word[-1].isdigit()
