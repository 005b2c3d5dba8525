"""A triage for people at a terminal."""

from collections.abc import Iterator

from rich.console import Console
from rich.markdown import Markdown
from rich.panel import Panel
from rich.table import Table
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
    rows = Table.grid(padding=(0, 2))
    rows.add_column(style="dim")
    rows.add_column(overflow="fold")
    for name, value in _rows(triage, pages):
        colour = _VERDICT_COLOURS.get(triage.fix.verdict, "") if name == "Verdict" else ""
        rows.add_row(name, Text(one_line(value), style=colour))
    console.print(rows)
    show_comment(console, triage.comment)


def show_title(console: Console, number: int | None, title: str) -> None:
    console.print(Text(one_line(f"#{number} {title}" if number else title), style="bold"))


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
    yield from (("Resource", _fact(resource)) for resource in report.resources)
    if crash := report.crash:
        yield "Crash", f"{crash.message or 'no panic message'} (origin: {crash.origin or 'unknown'}; in {crash.where})"
        if site := crash.site:
            yield "Site", f"{site.function} at {site.file}:{site.line}"
    yield "Labels", ", ".join(label.name for label in triage.labels) or "none"
    yield from (("Duplicate", f"#{match.number} {match.title} ({match.why})") for match in triage.duplicates.stated)
    yield from (("Related", f"#{match.number} {match.title}") for match in triage.duplicates.hinted)
    yield "Verdict", fix.verdict + (f", v{fix.release}" if fix.release else "") + (f", #{fix.pr}" if fix.pr else "")
    for evidence in fix.evidence:
        yield "Evidence", evidence.why
        yield from (("", pages.url(link)) for link in evidence.links)
    if fix.verdict in ("unknown", "possibly_fixed"):
        yield from (("Possible fix", _candidate(candidate)) for candidate in fix.candidates)
    yield from (("Possible cause", _candidate(suspect)) for suspect in fix.suspects)


def _fact(fact: Fact | None) -> str:
    return f"{fact.value} ({'from' if fact.certain else 'a guess from'} {fact.where})" if fact else "unknown"


def _candidate(candidate: Candidate) -> str:
    release = f"v{candidate.release}" if candidate.release else "unreleased"
    return f"{f'#{candidate.pr}' if candidate.pr else candidate.commit[:10]} ({release}) {candidate.subject}"
