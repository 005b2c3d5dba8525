"""Answers for reports that ask for, or trip over, a resource, an argument or a value."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from rules.fixes.schema.complaints import Complaint, complaints_in, wishes_behind
from rules.fixes.schema.removed import removed
from rules.fixes.schema.requests import Request
from rules.fixes.schema.schemas import Schemas
from rules.fixes.schema.shape import Wishes
from rules.fixes.schema.shipped import shipped
from rules.fixes.schema.timeline import last_turn
from rules.fixes.verdict import Evidence, Question, Verdict
from rules.provider.provider import Provider
from rules.releases import Release
from rules.source.source import Source

MAX_COMPLAINTS = 20  # a judgement: more errors than this are a configuration for some other version
MAX_REMOVALS = 3  # a judgement: the upgrade guide that they link has the rest

_Wishing = Callable[[Release | None], Wishes | None]  # what the report wants, given what its reporter has


def schema_evidence(question: Question, provider: Provider, source: Source) -> Iterable[Evidence]:
    history = source.history
    report = question.report
    if report.provider_crash or not provider.releases:
        return ()
    complaints = complaints_in(report)
    if not (complaints or report.is_request) or len(complaints) > MAX_COMPLAINTS:
        return ()
    schemas = Schemas(provider, history)
    if complaints:
        return _answer_errors(question, complaints, schemas)
    return _answer_request(question, schemas)


def _answer_errors(question: Question, complaints: list[Complaint], schemas: Schemas) -> list[Evidence]:
    def wishes(release: Release | None) -> Wishes | None:
        found = wishes_behind(complaints, question.report, schemas, release)
        if found and release and question.report.is_request and (asked := Request(question, schemas, release).wishes()):
            return Wishes(tuple(dict.fromkeys(found.wants + asked.wants)), found.clear and asked.clear)
        return found

    own = _own_release(question, schemas)
    baseline = own or _release_when_filed(question, schemas) or schemas.provider.releases.newest
    if not baseline:
        return []
    if found := _shipped_after(baseline, wishes, schemas):
        return found
    if not own and (found := _shipped_before(baseline, wishes, schemas, "possibly_fixed")):
        return found  # the error suggests a version from before, but none was given
    removals = (removed(schemas, each, question.report, baseline) for each in complaints[:MAX_REMOVALS])
    return [each for each in removals if each]


def _answer_request(question: Question, schemas: Schemas) -> list[Evidence]:
    def wishes(release: Release | None) -> Wishes | None:
        return Request(question, schemas, release).wishes()

    if baseline := _own_release(question, schemas) or _release_when_filed(question, schemas):
        return _shipped_after(baseline, wishes, schemas)
    if question.issue.created_at or not (newest := schemas.provider.releases.newest):
        return []
    # Nothing tells what the reporter had. Since when a name exists is still a fact, but it decides nothing.
    return _shipped_after(newest, wishes, schemas) or _shipped_before(newest, wishes, schemas, "unknown")


def _own_release(question: Question, schemas: Schemas) -> Release | None:
    version = question.report.certain_version
    return schemas.provider.releases.find(version) if version else None


def _release_when_filed(question: Question, schemas: Schemas) -> Release | None:
    filed = question.issue.created_at
    return schemas.provider.releases.newest_at(filed) if filed else None


def _shipped_after(baseline: Release, wishes: _Wishing, schemas: Schemas) -> list[Evidence]:
    wished = wishes(baseline)
    found = shipped(schemas, wished, baseline) if wished else None
    return [found] if found else []


def _shipped_before(release: Release, wishes: _Wishing, schemas: Schemas, verdict: Verdict) -> list[Evidence]:
    """As if the report came from the last release that lacked any of what it names."""
    wished = wishes(None)
    if not wished or not schemas.guess(release.commit, wished.wants):
        return []
    turn = last_turn(schemas, wished.wants, release, to=True)
    subjects = [replace(want, path=(), value=None) for want in wished.wants if want.path]
    if not turn or not schemas.guess(turn.before.commit, subjects):
        return []  # the resource has had it from the start
    return [replace(found, verdict=verdict) for found in _shipped_after(turn.before, wishes, schemas)]
