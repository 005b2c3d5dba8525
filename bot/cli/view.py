"""A triage for people at a terminal."""

from collections.abc import Iterator
from itertools import groupby

from msgspec.structs import replace
from rich.console import Console
from rich.markdown import Markdown
from rich.panel import Panel
from rich.text import Text

from rules.comment.details import DETAILS_START
from rules.comment.links import RepositoryPages
from rules.fixes.verdict import Candidate
from rules.issue import Issue
from rules.markup import one_line
from rules.reading.report import Fact
from rules.triage import Triage

_VERDICT_COLOURS = {"fixed": "green", "fixed_unreleased": "green", "possibly_fixed": "yellow", "regression": "red"}


def show_triage(console: Console, issue: Issue, triage: Triage, pages: RepositoryPages) -> None:
    show_title(console, issue.number, issue.title)
    rows = list(_rows(triage, pages))
    width = max(len(name) for name, _ in rows) + 2
    for name, value in rows:
        colour = _VERDICT_COLOURS.get(triage.fix.verdict, "") if name == "Verdict" else ""
        # The terminal wraps them, so that paths and addresses can still be clicked, copied and searched for.
        console.print(Text.assemble((name.ljust(width), "dim"), (one_line(value), colour)), soft_wrap=True)
    show_comment(console, triage.comment)


def show_title(console: Console, number: int | None, title: str) -> None:
    console.print(Text(one_line(f"#{number} {title}" if number else title), style="bold"), soft_wrap=True)


def show_comment(console: Console, comment: str | None) -> None:
    if comment:
        shown = comment.partition(DETAILS_START)[0].rpartition("-->")[2]  # without the hidden marker
        console.print(Panel(Markdown(shown), title="Comment", title_align="left"))
    else:
        console.print("No comment: there is nothing to act on.", style="dim")
    console.print()


def _rows(triage: Triage, pages: RepositoryPages) -> Iterator[tuple[str, str]]:
    report, fix = triage.report, triage.fix
    facts = {"Kind": report.kind, "Terraform": report.terraform_version, "Provider": report.provider_version}
    yield from ((name, _fact(fact)) for name, fact in facts.items())
    for _, alike in groupby(report.resources, key=lambda resource: resource.where):
        first, *others = alike
        yield "Resources", _fact(replace(first, value=", ".join(each.value for each in (first, *others))))
    if crash := report.crash:
        yield "Crash", f"{crash.message or 'no panic message'} (origin: {crash.origin or 'unknown'}; in {crash.where})"
        if site := crash.site:
            yield "Site", f"{site.function} at {site.file}:{site.line}"
    yield from (("Error", f"{error.kind}, {error.fingerprint}") for error in report.framework_errors)
    yield "Labels", ", ".join(label.name for label in triage.labels) or "none"
    yield from (("Duplicate", f"#{match.number} {match.title} ({match.why})") for match in triage.duplicates.stated)
    yield from (("Related", f"#{match.number} {match.title}") for match in triage.duplicates.hinted)
    yield "Verdict", fix.verdict + (f", v{fix.release}" if fix.release else "") + (f", #{fix.pr}" if fix.pr else "")
    for evidence in fix.evidence:
        yield "Evidence", evidence.why or evidence.kind
        yield from (("", pages.url(link)) for link in evidence.links)
    if fix.verdict in ("unknown", "possibly_fixed"):
        yield from (("Possible fix", _candidate(candidate)) for candidate in fix.candidates)
    yield from (("Possible cause", _candidate(suspect)) for suspect in fix.suspects)


def _fact(fact: Fact | None) -> str:
    return f"{fact.value} ({'from' if fact.certain else 'a guess from'} {fact.where})" if fact else "unknown"


def _candidate(candidate: Candidate) -> str:
    release = f"v{candidate.release}" if candidate.release else "unreleased"
    return f"{f'#{candidate.pr}' if candidate.pr else candidate.commit[:10]} ({release}) {candidate.subject}"
