"""The folded part of the comment, and the longer answer to `/triage explain`."""

from collections.abc import Iterable, Iterator

from rules.comment.links import RepositoryPages
from rules.fixes.verdict import PROVEN_FIXES, Candidate, Evidence
from rules.markup import code, sentence
from rules.provider.provider import Provider
from rules.reading.report import Fact, Report
from rules.triage import Triage

MAX_RESOURCES = 5
DETAILS_START = "<details><summary>What was read, and how to correct it</summary>"

_WHOSE: dict[str | None, str] = {"core": " of Terraform itself", "other": " of another provider"}
_HOW_TO_CORRECT = (
    "Wrong? Edit the issue, or comment `/version X.Y.Z`. Maintainers can also use `/not-fixed` and `/not-duplicate`;"
    " `/triage help` lists all commands."
)


def folded_details(report: Report, provider: Provider) -> str:
    with_commands = provider.settings.behaviours.commands
    how = _HOW_TO_CORRECT if with_commands else "Wrong? Edit the issue, and it is read again."
    parts = (DETAILS_START, _list(_read(report, provider)), how, "</details>")
    return "\n\n".join(filter(None, parts))


def explanation(triage: Triage, pages: RepositoryPages, provider: Provider) -> str:
    """All the evidence, the weak included."""
    fix, duplicates = triage.fix, triage.duplicates
    sections = {
        "Read": _read(triage.report, provider),
        "Labels": (f"{code(label.name)}: {sentence(label.why)}" for label in triage.labels),
        f"Verdict: {code(fix.verdict)}": (
            *(describe_evidence(evidence, pages) for evidence in fix.evidence),
            *(["The provider's history could not be read."] if triage.degraded else []),
        ),
        "Possible fixes": () if fix.verdict in PROVEN_FIXES else (_candidate(each, pages) for each in fix.candidates),
        "Possible causes": (_candidate(suspect, pages) for suspect in fix.suspects),
        "Duplicates": (f"#{match.number}: {sentence(match.why)}" for match in duplicates.stated),
        "Possibly related": (f"#{match.number}: {sentence(match.why)}" for match in duplicates.hinted),
    }
    shown = (f"**{title}**\n{lines}" for title, items in sections.items() if (lines := _list(items)))
    return "\n\n".join(shown) or "Nothing could be read from this issue."


def describe_evidence(evidence: Evidence, pages: RepositoryPages) -> str:
    change = pages.change(evidence)
    links = ", ".join(pages.markdown(link) for link in evidence.links)
    why = sentence(evidence.why.removesuffix("."))
    text = ": ".join(filter(None, (f"See {change}", why[:1].lower() + why[1:]))) if change else why
    return f"{text} ({links})." if text and links else f"{text or links}."


def _read(report: Report, provider: Provider) -> Iterator[str]:
    if report.terraform_version:
        yield f"Terraform {_fact(report.terraform_version)}"
    if report.provider_version:
        yield f"Provider {_fact(report.provider_version)}"
    confirmed = [each for each in report.resources if _is_known(each.value, provider)]
    for resource in confirmed[:MAX_RESOURCES]:
        yield f"Resource {_fact(resource)}"
    if report.crash:
        yield f"A stack trace{_WHOSE.get(report.crash.origin, '')}, found in {sentence(report.crash.where)}"


def _is_known(name: str, provider: Provider) -> bool:
    return name in provider.resources or name in provider.data_sources


def _fact(fact: Fact) -> str:
    return f"{code(fact.value)}, {'found in' if fact.certain else 'a guess from'} {sentence(fact.where)}"


def _candidate(candidate: Candidate, pages: RepositoryPages) -> str:
    release = f"v{candidate.release}" if candidate.release else "unreleased"
    return f"{pages.change(candidate)} ({release}) {code(candidate.subject)}".rstrip()


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
