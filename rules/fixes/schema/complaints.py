"""What a report's errors show that it wants."""

from msgspec.structs import replace

from rules.fixes.schema.schemas import Schemas
from rules.fixes.schema.shape import Path, Subject, Want, Wishes
from rules.reading.arguments import RejectedValue, Unsupported, configured_arguments, rejected_values, unsupported
from rules.reading.report import Report

Complaint = Unsupported | RejectedValue


def complaints_in(report: Report) -> list[Complaint]:
    return [*unsupported(report), *rejected_values(report)]


def subject_of(complaint: Complaint) -> Subject:
    return Subject(complaint.resource, complaint.data_source)


def wishes_behind(complaints: list[Complaint], report: Report, schemas: Schemas, baseline: str | None) -> Wishes | None:
    """None unless every complaint can be placed. Another error beside them may be what the report is about."""
    placed = [wants_behind(complaint, report, schemas, baseline, schemas.history.head) for complaint in complaints]
    if not all(placed):
        return None
    alone = all(complaints_in(replace(report, errors=(error,))) for error in report.errors)
    return Wishes(tuple(dict.fromkeys(want for wants in placed for want in wants)), clear=alone)


def wants_behind(
    complaint: Complaint, report: Report, schemas: Schemas, baseline: str | None, other: str
) -> list[Want]:
    """`other` is a revision that may have the name, for when nothing else tells its block."""
    subject = subject_of(complaint)
    known = schemas.outline(baseline or schemas.history.head, subject)
    if isinstance(complaint, RejectedValue):
        # Some validators name the argument without its blocks.
        paths = [path for path in known.paths() if path[-len(complaint.path) :] == complaint.path] if known else []
        path = paths[0] if len(paths) == 1 else complaint.path
        return [Want(subject, path, complaint.value)]
    if complaint.name is None:
        return [Want(subject)]
    if complaint.read:
        return [Want(subject, (complaint.name,))]
    wants = [Want(subject, path, settable=True) for path in _configured(report, subject, complaint.name)]
    if wants:
        return [want for want in wants if not (baseline and schemas.have(baseline, [want]))]
    if baseline and known and any(path[-1] == complaint.name for path in known.paths()):
        return []  # it was probably put in the wrong block
    shape = schemas.latest(subject) if other == schemas.history.head else schemas.outline(other, subject)
    paths = [path for path in shape.paths() if path[-1] == complaint.name] if shape else []
    return [Want(subject, paths[0], settable=True)] if len(paths) == 1 else []


def _configured(report: Report, subject: Subject, name: str) -> list[Path]:
    arguments = (each for each in configured_arguments(report) if Subject(each.resource, each.data_source) == subject)
    return list(dict.fromkeys(each.path for each in arguments if each.path[-1] == name))
