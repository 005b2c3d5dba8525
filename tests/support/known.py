"""Issues as the duplicate search knows them, built from facts rather than from text."""

from datetime import UTC, datetime, timedelta

from bot.triage.search.index import IssueIndex
from rules.duplicates.known import describe
from rules.issue import Case, Corrections, Issue
from rules.provider.provider import Provider
from rules.reading.report import Crash, Fact, Frame, Report
from rules.reading.requests import read_request
from rules.releases import Release, Releases

START = datetime(2020, 1, 1, tzinfo=UTC)
# One release a week, from 2.0.0 to 4.99.0.
_VERSIONS = [f"{major}.{minor}.0" for major in (2, 3, 4) for minor in range(100)]
RELEASES = Releases(Release(each, each, each, START + timedelta(weeks=week)) for week, each in enumerate(_VERSIONS))
PROVIDER = Provider(repository="acme/terraform-provider-cloud", name="cloud", prefix="cloud_", releases=RELEASES)


def crash(*keys, function="disk.readDisk", kind="nil_dereference"):
    frame = Frame(function=function, file="internal/disk/disk.go", line=10, owner="provider")
    return Crash(message="boom", kind=kind, origin="provider", frames=(frame,), where="the body", keys=keys)


def known(number, title="Off", *, on=None, version=None, kind="bug", said=None, issue=None, **report):
    """`on` names the resource, `said` holds corrections, `issue` holds more of the issue's fields."""
    facts = Report(
        kind=Fact(kind, "the form"),
        resources=(Fact(on, "the form"),) if on else (),
        provider_version=Fact(version, "the form") if version else None,
        request=read_request(title, "", PROVIDER.prefix),
        **report,
    )
    case = Case(
        Issue(number=number, title=title, **{"body": facts.prose, **(issue or {})}),
        corrections=Corrections(**said or {}),
    )
    return describe(case, facts, PROVIDER)


def index_of(*issues):
    index = IssueIndex()
    for each in issues:
        index.add(each)
    return index


def numbers(matches):
    return [match.number for match in matches]


def stated(report, *issues):
    return numbers(index_of(*issues).duplicates(report).stated)
