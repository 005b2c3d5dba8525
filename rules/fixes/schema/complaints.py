"""What a report's errors show that it wants."""

from msgspec.structs import replace

from rules.fixes.schema.schemas import Schemas
from rules.fixes.schema.shape import Path, Want, Wishes
from rules.fixes.schema.timeline import later_revisions
from rules.provider.provider import Subject
from rules.reading.arguments import RejectedValue, Unsupported, configured_arguments, rejected_values, unsupported
from rules.reading.report import Report
from rules.releases import Release

Complaint = Unsupported | RejectedValue


def complaints_in(report: Report) -> list[Complaint]:
    return [*unsupported(report), *rejected_values(report)]


def wishes_behind(
    complaints: list[Complaint], report: Report, schemas: Schemas, baseline: Release | None
) -> Wishes | None:
    """None unless every complaint can be placed. Another error beside them may be what the report is about."""
    later = later_revisions(schemas, baseline)
    placed = [wants_behind(complaint, report, schemas, baseline, later) for complaint in complaints]
    if not all(placed):
        return None
    alone = all(complaints_in(replace(report, errors=(error,))) for error in report.errors)
    return Wishes(tuple(dict.fromkeys(want for wants in placed for want in wants)), clear=alone)


def wants_behind(
    complaint: Complaint, report: Report, schemas: Schemas, baseline: Release | None, others: list[str]
) -> list[Want]:
    """`others` are revisions that may have the name, for when nothing else tells its block."""
    subject = Subject(complaint.resource, complaint.data_source)
    if isinstance(complaint, RejectedValue):
        # Some validators name the argument without its blocks.
        named = complaint.path
        paths = schemas.paths(
            [baseline.commit] if baseline else others, subject, lambda path: path[-len(named) :] == named
        )
        return [Want(subject, paths[0] if len(paths) == 1 else named, complaint.value)]
    if (name := complaint.name) is None:
        return [Want(subject)]
    if complaint.read:
        return [Want(subject, (name,))]
    if wants := [Want(subject, path, settable=True) for path in _configured(report, subject, name)]:
        return [want for want in wants if not (baseline and schemas.have(baseline.commit, [want]))]
    if baseline and schemas.paths([baseline.commit], subject, lambda path: path[-1] == name):
        return []  # it was probably put in the wrong block
    paths = schemas.paths(others, subject, lambda path: path[-1] == name)
    return [Want(subject, paths[0], settable=True)] if len(paths) == 1 else []


def _configured(report: Report, subject: Subject, name: str) -> list[Path]:
    arguments = (each for each in configured_arguments(report) if Subject(each.resource, each.data_source) == subject)
    return list(dict.fromkeys(each.path for each in arguments if each.path[-1] == name))
