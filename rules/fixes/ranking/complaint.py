"""A report reduced to what changes are compared with."""

import re

from msgspec import Struct

from rules.fixes.verdict import Question
from rules.language.symptoms import symptoms_shown
from rules.language.terms import is_compound, is_part_of, terms_of
from rules.language.words import attributes_named
from rules.provider.provider import Provider, Resource
from rules.reading.arguments import configured_arguments
from rules.reading.report import Report

MAX_RESOURCES = 3  # a judgement: a longer list is the reporter's whole configuration
TEXT_LENGTH = 3000  # characters of the prose, and of the errors; what follows is mostly pasted output

# What a term weighs, by where it stands.
TITLE = 1.0
TEXT = 0.5
TELLING_TERMS = 20  # each term of a longer text counts for less, or it would match some change by chance
TELLING_ARGUMENTS = 3  # a configuration cut down to this many arguments counts like prose, a longer one for less

_DATA_SOURCE = re.compile(r"\bdata[ -]?(?:source|block|lookup)", re.IGNORECASE)


class Complaint(Struct, frozen=True):
    resources: tuple[Resource, ...]
    is_vague: bool  # it names no resource for certain, so it may be about the provider as a whole
    weights: dict[str, float]  # of its terms, by where they stand
    symptoms: frozenset[str]
    attributes: frozenset[str]  # those that it names


def complaint_of(question: Question, provider: Provider) -> Complaint:
    report, title = question.report, question.issue.title
    names = [fact.value for fact in report.resources]
    text = f"{report.prose[:TEXT_LENGTH]}\n{' '.join(report.errors)[:TEXT_LENGTH]}"
    may_be_data_source = _DATA_SOURCE.search(f"{title}\n{text}") is not None
    known = [each for name in names for each in _look_up(name, report, may_be_data_source, provider) if each]
    resources = known[:MAX_RESOURCES]
    arguments = {each.path[-1] for each in configured_arguments(report) if each.resource in names}
    share = TEXT * TELLING_ARGUMENTS / max(len(arguments), TELLING_ARGUMENTS)
    written = terms_of(text)
    weights = (
        {term: share for term in terms_of(" ".join(arguments)) if is_compound(term) or share == TEXT}
        | dict.fromkeys(written, TEXT * TELLING_TERMS / max(len(written), TELLING_TERMS))
        | dict.fromkeys(terms_of(title), TITLE)
    )
    # Every change to a resource could be said to match its name.
    own_names = "_".join([provider.name, *(each.name for each in resources)])
    telling = {term: weight for term, weight in weights.items() if not is_part_of(term, own_names)}
    is_vague = not resources or not any(fact.certain for fact in report.resources)
    said = f"{title}\n{text}"
    attributes = frozenset(attributes_named(said, provider.prefix))
    return Complaint(tuple(resources), is_vague, telling, symptoms_shown(said), attributes)


def _look_up(name: str, report: Report, may_be_data_source: bool, provider: Provider) -> list[Resource | None]:
    resource, data_source = provider.resources.get(name), provider.data_sources.get(name)
    if name in report.data_sources:
        return [data_source or resource]
    return [resource, data_source] if may_be_data_source else [resource or data_source]
