"""A bug report reduced to what changes are compared with, in terms that also fit a commit message and Go code."""

import re
import sys
from functools import lru_cache

from msgspec import Struct

from rules.fixes.verdict import Question
from rules.language.symptoms import REPLACEMENT, WAIT, symptoms_shown
from rules.language.words import EVERYDAY, attributes_named, compounds, words
from rules.provider.provider import Provider
from rules.reading.arguments import configured_arguments
from rules.reading.framework_errors import PROVIDER_BLOCK
from rules.reading.report import Report
from rules.source.resources import Resource

MAX_RESOURCES = 3  # a judgement: a longer list is the reporter's whole configuration
TEXT_LENGTH = 3000  # characters of the prose, and of the errors; what follows is mostly pasted output

# What a term weighs, by where it stands.
TITLE = 1.0
TEXT = 0.5
TELLING_TERMS = 20  # each term of a longer text counts for less, or it would match some change by chance
TELLING_NAMES = 3  # a configuration, plan or error that names more than this points at none of them

_DATA_SOURCE = re.compile(r"\bdata[ -]?(?:source|block|lookup)", re.IGNORECASE)
_BLAMES_THE_PROVIDER = re.compile(r"Provider (?:produced|returned) in|Value Conversion Error")
# Every report of these errors has the words, and so has many a fix for another attribute. They count as a symptom.
_TERRAFORMS_WORDS = frozenset(words("produced inconsistent returned invalid object unexpected final conversion"))
_READING = frozenset(words("read refresh"))  # unlike creating or destroying, every plan and apply does it

_NAME = re.compile(r"\b[A-Za-z]\w{2,80}+\b", re.ASCII)
_HYPHENATED = re.compile(r"(?<![\w-])([a-z]{2,12}+)-([a-z]{2,12}+)(?![\w-])")
_COMPOUND_MARK = "="


class ReportTerms(Struct, frozen=True, kw_only=True):
    resources: tuple[Resource | None, ...]  # None stands for the provider block
    may_be_provider_wide: bool  # it names no resource for certain
    weights: dict[str, float]  # of its terms
    incidental: frozenset[str]  # the terms that only its pasted configuration has, and words for reading
    symptoms: frozenset[str]
    attributes: frozenset[str]  # all that it names, in its prose too
    culprits: tuple[str, ...]  # the attributes, Go types or API members that an error, a plan or the title blames
    is_pinned: bool  # Terraform named the culprits, in an error or a plan
    is_exact: bool  # a framework error named the culprits


def report_terms(question: Question, provider: Provider) -> ReportTerms:
    report, title = question.report, question.issue.title
    errors = " ".join(error for error in report.errors if not _BLAMES_THE_PROVIDER.search(error))
    text = f"{report.prose[:TEXT_LENGTH]}\n{errors[:TEXT_LENGTH]}"
    said = f"{title}\n{text}"
    resources = resources_of(report, said, provider)
    names = [each.name for each in resources if each]

    culprits = _culprits(report, title, names, provider)
    paths = [error.path for error in report.framework_errors] or [change.path for change in report.planned_changes]
    steps = {step for path in paths for step in path}
    arguments = {each.path[-1] for each in configured_arguments(report) if each.resource in names}
    configured, weights = _spread(arguments), _spread(steps)
    written = terms_of(text)
    weights |= dict.fromkeys(written, TEXT * TELLING_TERMS / max(len(written), TELLING_TERMS))
    weights |= dict.fromkeys(terms_of(" ".join([title, *culprits])), TITLE)
    incidental = _READING | (configured.keys() - weights.keys())
    weights = configured | weights
    # Every change to a resource could be said to match its name.
    own_names = "_".join([provider.name, *names])
    symptoms = symptoms_shown(f"{said}\n{' '.join(report.errors)[:TEXT_LENGTH]}")
    if any(change.replaces for change in report.planned_changes):
        symptoms |= {REPLACEMENT}
    if report.framework_errors:  # an inconsistent result suggests a slow service only when the whole object vanished
        symptoms -= {WAIT}
    is_certain = bool(report.framework_errors) or any(each.certain for each in report.resources)
    return ReportTerms(
        resources=resources,
        may_be_provider_wide=not (resources and is_certain),
        weights={t: w for t, w in weights.items() if t not in _TERRAFORMS_WORDS and not is_part_of(t, own_names)},
        incidental=incidental,
        symptoms=symptoms,
        attributes=frozenset({*attributes_named(said, provider.prefix, provider.common_attributes), *steps}),
        culprits=culprits,
        is_pinned=bool(report.framework_errors) or not steps.isdisjoint(culprits),
        is_exact=bool(report.framework_errors),
    )


def resources_of(report: Report, said: str, provider: Provider) -> tuple[Resource | None, ...]:
    if report.framework_errors:
        error = report.framework_errors[0]
        if error.resource == PROVIDER_BLOCK:
            return (None,)
        if found := (provider.data_sources if error.data_source else provider.resources).get(error.resource):
            return (found,)
    may_be_data_source = _DATA_SOURCE.search(said) is not None
    known: list[Resource | None] = []
    planned = (change.resource for change in report.planned_changes if change.resource)
    for name in [fact.value for fact in report.resources] or dict.fromkeys(planned):
        resource, data_source = provider.resources.get(name), provider.data_sources.get(name)
        if name in report.data_sources:
            known.append(data_source or resource)
        else:
            known += [resource, data_source] if may_be_data_source else [resource or data_source]
    return tuple(filter(None, known))[:MAX_RESOURCES]


def _culprits(report: Report, title: str, resources: list[str], provider: Provider) -> tuple[str, ...]:
    """From the most exact source that names few enough."""
    if errors := [error for error in report.framework_errors if error.resource == report.framework_errors[0].resource]:
        return tuple(dict.fromkeys(error.path[-1] if error.path else error.place for error in errors))
    planned = [change.path[-1] for change in report.planned_changes if change.resource in (None, *resources)]
    for names in (planned, report.api_members, attributes_named(title, provider.prefix, provider.common_attributes)):
        if 0 < len(set(names)) <= TELLING_NAMES:
            return tuple(dict.fromkeys(names))
    return ()


def _spread(names: set[str]) -> dict[str, float]:
    """A few names count like prose. Of many, only whole names count, and each for less."""
    share = TEXT * TELLING_NAMES / max(len(names), TELLING_NAMES)
    return {term: share for term in terms_of(" ".join(sorted(names))) if is_compound(term) or share == TEXT}


def terms_of(text: str) -> set[str]:
    """The stems of its words, and each name of several words whole, however it is cased."""
    joined = (first + second for first, second in _HYPHENATED.findall(text))  # "fail-over" is also "failover"
    return {term for name in {*_NAME.findall(text), *joined} for term in _terms_of_name(name)}


def is_compound(term: str) -> bool:
    return term.startswith(_COMPOUND_MARK)


def is_part_of(term: str, name: str) -> bool:
    """By spelling too, since people write "front door" for `frontdoor`."""
    return term.removeprefix(_COMPOUND_MARK) in name.replace("_", "") or term in _terms_of_name(name)


@lru_cache(maxsize=20_000)
def _terms_of_name(name: str) -> tuple[str, ...]:
    stems = [stem for stem in words(name) if len(stem) > 2 and stem not in EVERYDAY]
    return tuple(map(sys.intern, [*stems, *(_COMPOUND_MARK + whole.replace("_", "") for whole in compounds(name))]))
