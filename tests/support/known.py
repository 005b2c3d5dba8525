"""Issues as the duplicate search knows them, built from facts rather than from text."""

from bot.search.index import IssueIndex
from rules.duplicates.known import describe
from rules.fixes.verdict import Candidate
from rules.issue import Case, Corrections, Issue
from rules.provider.provider import Provider
from rules.reading.report import Crash, Fact, Frame, Report

PROVIDER = Provider(repository="acme/terraform-provider-cloud", name="cloud", prefix="cloud_")


def crash(*keys, function="disk.readDisk", kind="nil_dereference"):
    frame = Frame(function=function, file="internal/disk/disk.go", line=10, owner="provider")
    return Crash(message="boom", kind=kind, origin="provider", frames=(frame,), where="the body", keys=keys)


def known(number, title="Off", *, on=None, version=None, kind="bug", said=None, issue=None, fix=None, **report):
    """`on` names the resource, `said` holds corrections, `issue` holds more of the issue's fields.

    `fix` is the release of the change that likely fixes it.
    """
    facts = Report(
        kind=Fact(kind, "the form"),
        resources=(Fact(on, "the form"),) if on else (),
        provider_version=Fact(version, "the form") if version else None,
        **report,
    )
    case = Case(Issue(number=number, title=title, **issue or {}), corrections=Corrections(**said or {}))
    return describe(case, facts, PROVIDER, fix and Candidate(commit=f"in {fix}", release=fix))


def index_of(*issues):
    index = IssueIndex()
    for each in issues:
        index.add(each)
    return index


def numbers(matches):
    return [match.number for match in matches]


def stated(report, *issues):
    return numbers(index_of(*issues).duplicates(report).stated)
