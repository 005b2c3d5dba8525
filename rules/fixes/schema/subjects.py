"""Which resources a request is about: those that it spells, or else those that its words say."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from rules.fixes.schema.availability import Availability
from rules.fixes.schema.matching import Matcher
from rules.fixes.schema.vocabulary import TypeName, own_words, subjects_listing, types_with
from rules.language.names import Wording, Words, name_words
from rules.reading.requests import FRAMING, Request
from rules.source.resources import Subject

MAX_GUESSES = 3  # a judgement: a word that ends more names than this points to none of them


class Subjects(NamedTuple):
    existing: list[Subject]  # the reporter's release has them
    later: list[Subject]  # spelled out, and shipped since
    unknown: list[Subject]  # spelled out, and never shipped under that name
    spelled: bool = True  # False when `existing` was worked out from words
    guessed: bool = False  # `existing` holds candidates, of which one may be meant


def subjects_of(matcher: Matcher, availability: Availability, exists: Callable[[Subject], bool]) -> Subjects:
    """`exists` tells whether the reporter's release has a resource."""
    report, sought = matcher.report, matcher.request.sought

    def meant_by(name: str) -> list[Subject]:
        if "data_source" in sought:
            return [Subject(name, data_source=True), *([Subject(name)] if "resource" in sought else [])]
        return [Subject(name, data_source=name in report.data_sources and "resource" not in sought)]

    in_field = [each.value for each in report.resources if "field" in each.where]
    # The rest of a sketch is there to make it whole.
    sketched = [name for name in report.configured if not any(map(exists, (Subject(name), Subject(name, True))))]
    named = [each for name in dict.fromkeys(matcher.request.types or in_field or sketched) for each in meant_by(name)]
    if matcher.request.types:
        named += (each for name in in_field for each in meant_by(name) if not exists(each) and each not in named)
    unknown = [each for each in named if not availability.resource(each)]
    later = [each for each in named if each not in unknown and not exists(each)]
    if existing := list(filter(exists, named)):
        return Subjects(existing, later, unknown)

    mentioned = [each for fact in report.resources for each in meant_by(fact.value) if exists(each)]
    names = [each for each in _named_in(matcher.title, availability) if matcher.seeks(each.subject)]
    said = _best([each for each in names if matcher.says_type(each)], matcher, exists)
    if found := [each for each in said if each in mentioned] or (mentioned if len(mentioned) == 1 else said):
        # "A folder for SLOs" says two resources, and asks for an argument of one of them.
        return Subjects(found, later, unknown, spelled=False, guessed=len({each.name for each in found}) > 1)
    # "Rulesets" may be `repository_ruleset`, and a title that names nothing leaves that to the prose.
    ending = [each for each in names if matcher.title.shares(own_words(each.words)[-1:]).of_text - FRAMING]
    in_prose = _named_in(matcher.prose, availability)
    in_prose = [
        each for each in in_prose if matcher.seeks(each.subject) and matcher.prose.says(each.words[each.namespace :])
    ]
    longest = max((len(each.words) for each in in_prose), default=0)
    guesses = (
        [each for each in mentioned if any(name.subject == each for name in ending)],
        _best(ending, matcher, exists, shortest=False),
        [each.subject for each in in_prose if len(each.words) == longest and exists(each.subject)],
        mentioned,
    )
    found = next((each for each in guesses if 0 < len(each) <= MAX_GUESSES), [])
    if not found and not unknown and (runs := _runs_in(matcher.request)):
        listing = [each for each in subjects_listing(availability, runs) if matcher.seeks(each)]
        found = list(filter(exists, listing)) if len(listing) <= MAX_GUESSES else []
    return Subjects(found, later, unknown, spelled=False, guessed=True)


def _named_in(text: Wording, availability: Availability) -> list[TypeName]:
    return types_with(availability, text, frozenset(text.words) - FRAMING)


def _runs_in(request: Request) -> list[Words]:
    """What could be part of an attribute's name and of few others: a name written as code, or two words in a row."""
    names = [name_words(name) for item in request.items for name in item.names]
    return list(filter(None, names)) or [pair for item in request.items[:1] for pair in pairwise(item.words)]


def _best(
    names: list[TypeName], matcher: Matcher, exists: Callable[[Subject], bool], *, shortest: bool = True
) -> list[Subject]:
    """Those that exist and take up most of the title."""

    def rank(name: TypeName) -> tuple[int, int, bool]:
        taken = len(matcher.title.shares(name.words).of_text - FRAMING)
        # Of two data sources that differ in an s, the one that is spelled is meant.
        is_spelled = name.subject.name in matcher.request.other_types
        is_said = is_spelled or (name.words[-1] in matcher.request.words and not matcher.request.other_types)
        return -taken, (len(name.words) - name.namespace) * shortest, name.subject.data_source and not is_said

    for each in sorted(set(map(rank, names))):
        tied = [name.subject for name in names if rank(name) == each]
        if len(tied) > 4 * MAX_GUESSES or (tied := list(filter(exists, tied))):
            return tied if len(tied) <= MAX_GUESSES else []
    return []
