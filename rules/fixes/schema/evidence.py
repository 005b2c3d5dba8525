"""Answers for reports that ask for, or trip over, a resource, an argument or a value."""

from collections.abc import Iterable

from msgspec.structs import replace

from rules.fixes.schema.availability import Availability
from rules.fixes.schema.from_errors import Rejection, rejections_in, wanted_by_errors
from rules.fixes.schema.from_request import wanted_by_request
from rules.fixes.schema.items import SchemaItem, Wanted
from rules.fixes.schema.removed import removed
from rules.fixes.schema.shipped import shipped
from rules.fixes.verdict import Evidence, Question
from rules.provider.provider import Provider
from rules.reading.report import Report
from rules.releases import Release
from rules.source.source import Source

MAX_REJECTIONS = 20  # a judgement: more errors than this are a configuration for some other version
MAX_REMOVALS = 3  # a judgement: the upgrade guide that they link has the rest


def schema_evidence(question: Question, provider: Provider, source: Source) -> Iterable[Evidence]:
    report = question.report
    if report.crash or not provider.releases:
        return ()
    rejections = rejections_in(report)
    if not (rejections or _may_be_request(report)) or len(rejections) > MAX_REJECTIONS:
        return ()
    availability = Availability(provider, source)
    own = provider.releases.find(report.certain_version) if report.certain_version else None
    filed = question.issue.created_at
    existing = (each for each in reversed(availability.releases) if not filed or each.date <= filed)
    baseline = own or next(existing, None)
    if not baseline:
        return ()
    if rejections:
        return _answer_errors(report, rejections, availability, baseline, is_own=own is not None)
    wanted = wanted_by_request(report, availability, baseline)
    if not wanted or (_is_bug(report) and not (wanted.whole and _all_lacking(wanted, availability, baseline))):
        return ()
    return filter(None, [shipped(availability, wanted, baseline)])


def _may_be_request(report: Report) -> bool:
    """Many requests come on no form or on the one for bugs, and say only what is missing."""
    if not report.kind or report.is_request:
        return True
    if report.errors or report.planned_changes:
        return False
    if report.kind.value == "question":  # "Is there a way to …" asks for something, and "How does …" does not
        return {"how", "what", "why", "when", "which"}.isdisjoint(report.request.words[:1])
    return _is_bug(report) and report.request.asks


def _is_bug(report: Report) -> bool:
    return report.kind is not None and report.kind.value == "bug"


def _all_lacking(wanted: Wanted, availability: Availability, baseline: Release) -> bool:
    return not any(availability.has(baseline.commit, each) for each in wanted.items)


def _answer_errors(
    report: Report, rejections: list[Rejection], availability: Availability, baseline: Release, *, is_own: bool
) -> list[Evidence]:
    wanted = wanted_by_errors(report, availability, baseline)
    lacking = wanted and _all_lacking(wanted, availability, baseline)
    # A release that has the item cannot have given the error. So the version was misread, or an older one was run.
    if not lacking and not is_own:
        wanted = wanted_by_errors(report, availability, None)
        wanted = wanted and replace(wanted, certain=wanted.certain and report.is_request)
    elif not lacking:
        wanted = None
    if wanted and _can_all_be_had(wanted, availability, baseline):
        asked = wanted_by_request(report, availability, baseline) if report.is_request else None
        more = tuple(each for each in asked.items if not _among(each[0], wanted)) if asked and asked.certain else ()
        wanted = replace(wanted, items=wanted.items + more, whole=not asked or asked.whole)
        if found := shipped(availability, wanted, baseline):
            return [found]
    removals = (removed(availability, each, report, baseline) for each in rejections[:MAX_REMOVALS])
    return list(filter(None, removals))


def _among(item: SchemaItem, wanted: Wanted) -> bool:
    return any(
        (each.subject, each.path, each.value) == (item.subject, item.path, item.value) for (each,) in wanted.items
    )


def _can_all_be_had(wanted: Wanted, availability: Availability, baseline: Release) -> bool:
    """An upgrade that leaves one of the errors cures nothing, and no upgrade cures what a resource has always had."""
    for (item,) in wanted.items:
        readable = (replace(item, settable=False),)
        if availability.has(baseline.commit, [item]):
            before = availability.since((item,), baseline).before
            if not before or (item.path and not availability.has(before.commit, [SchemaItem(item.subject)])):
                return False
        elif not any(availability.has(each, readable) for each in availability.later_revisions(baseline)):
            return False
    return True
