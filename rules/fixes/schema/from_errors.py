"""What a report's "Unsupported argument" and "expected … to be one of" errors show that it wants."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from rules.fixes.schema.availability import Availability
from rules.fixes.schema.items import SchemaItem, Wanted
from rules.reading.arguments import RejectedValue, Unsupported, configured_arguments, rejected_values, unsupported
from rules.reading.report import Report
from rules.releases import Release
from rules.source.resources import Subject
from rules.source.schema.attribute import AttributePath

Rejection = Unsupported | RejectedValue


def rejections_in(report: Report) -> list[Rejection]:
    return [*unsupported(report), *rejected_values(report)]


def error_with(report: Report, rejection: Rejection) -> int | None:
    return next((index for index, each in enumerate(_by_error(report)) if rejection in each), None)


def wanted_by_errors(report: Report, availability: Availability, baseline: Release | None) -> Wanted | None:
    """None unless every rejection can be placed. Another error beside them may be what the report is about.

    Without a baseline, the reporter is taken to be on any release that gives those errors.
    """
    later = availability.later_revisions(baseline) if baseline else [availability.head]
    placed = [items_behind(each, report, availability, baseline, later) for each in rejections_in(report)]
    if not all(placed):
        return None
    matched = [index for index, each in enumerate(_by_error(report)) if each]
    items = dict.fromkeys((item,) for items in placed for item in items)
    return Wanted(tuple(items), certain=len(matched) == len(report.errors), error=matched[0])


def items_behind(
    rejection: Rejection, report: Report, availability: Availability, baseline: Release | None, others: list[str]
) -> list[SchemaItem]:
    """`others` are revisions that may have the name, for when nothing else tells its block."""
    subject = Subject(rejection.resource, rejection.data_source)
    own = [baseline.commit] if baseline else []
    if isinstance(rejection, RejectedValue):
        # Some validators name the argument without its blocks.
        named = rejection.path
        paths = _paths(availability, own or others, subject, named)
        return [SchemaItem(subject, paths[0] if len(paths) == 1 else named, rejection.value)]
    if (name := rejection.name) is None:
        return [SchemaItem(subject)]
    if rejection.read:
        return [SchemaItem(subject, (name,))]
    if items := [SchemaItem(subject, path, settable=True) for path in _configured(report, subject, name)]:
        return [item for item in items if not (baseline and availability.has(baseline.commit, [item]))]
    if _paths(availability, own, subject, (name,)):
        return []  # it was probably put in the wrong block
    paths = _paths(availability, others, subject, (name,))
    return [SchemaItem(subject, paths[0], settable=True)] if len(paths) == 1 else []


def _by_error(report: Report) -> Iterator[list[Rejection]]:
    return (rejections_in(replace(report, errors=(error,))) for error in report.errors)


def _paths(
    availability: Availability, revisions: Iterable[str], subject: Subject, ending: AttributePath
) -> list[AttributePath]:
    """Those that end so, in the first revision that has any."""
    schemas = filter(None, (availability.schema(subject, revision) for revision in revisions))
    return next(filter(None, (schema.paths(ending) for schema in schemas)), [])


def _configured(report: Report, subject: Subject, name: str) -> list[AttributePath]:
    arguments = (each for each in configured_arguments(report) if Subject(each.resource, each.data_source) == subject)
    return list(dict.fromkeys(each.path for each in arguments if each.path[-1] == name))
