"""An issue reduced to what a search for duplicates needs."""

import re
from datetime import datetime
from itertools import islice
from typing import Literal

from msgspec import Struct

from rules.duplicates.asks import ASKING, asks, subject
from rules.duplicates.errors import cause, is_generic
from rules.fixes.verdict import Candidate
from rules.issue import Case, Corrections, Pull
from rules.language.symptoms import symptoms_shown
from rules.language.words import EVERYDAY, MAX_CHARACTERS, attributes_named, compounds, says, words
from rules.provider.provider import Provider
from rules.reading.arguments import Argument, configured_arguments
from rules.reading.report import Crash, Report

# Judgements, which bound the memory and the time that one issue can take.
MAX_SUBJECTS = 4
MAX_CLUES = 8  # of each sort: errors, attributes, asks
MAX_ARGUMENTS = 200
MAX_WORDS = 150
MAX_FRAMES = 3

_FAILS = re.compile(r"\b(?:error|fail|unable|can'?not|can't)", re.IGNORECASE)


class KnownIssue(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """Words are stemmed, and joined by spaces because one string is a tenth of the size of its words apart."""

    number: int | None = None
    title: str
    status: Literal["open", "fixed", "closed"] = "open"
    locked: bool = False
    created_at: datetime | None = None
    closing_pulls: tuple[Pull, ...] = ()
    corrections: Corrections = Corrections()
    duplicate_of: int | None = None  # a maintainer's mark, by command or on GitHub
    kind: str | None = None
    provider_version: str | None = None  # only when it is certain
    subjects: tuple[str, ...] = ()  # the resources that it is about, best first; data sources with `data.`
    attributes: tuple[str, ...] = ()  # those that the reporter speaks of, not all that are configured
    headline_attributes: tuple[str, ...] = ()  # those of them in the title
    blocks: tuple[str, ...] = ()  # those of them that are configured as blocks
    causes: tuple[str, ...] = ()  # its errors, normalised
    quotes_error: bool = False  # generic ones too, which leave no cause
    fails: bool = False  # it quotes an error, or its title tells of one
    gist: str | None = None  # its title without the resource's name, if that says something specific
    likely_fix: Candidate | None = None
    symptoms: tuple[str, ...] = ()
    asks: tuple[str, ...] = ()
    crashed: bool = False  # with or without a trace
    crash_keys: tuple[str, ...] = ()
    crash_place: str | None = None  # kind and function: all that is known without the source
    other_crash_keys: tuple[str, ...] = ()  # of traces that others posted in its thread
    other_crash_places: tuple[str, ...] = ()
    title_words: str = ""
    text_words: str = ""

    def has_crash_of(self, other: "KnownIssue") -> bool:
        return not set(self.crash_keys).isdisjoint(other.crash_keys)

    def is_only_in_comments_of(self, other: "KnownIssue") -> bool:
        """Someone posted this report's crash in the other's thread, which is about something else."""
        return not self.has_crash_of(other) and not set(self.crash_keys).isdisjoint(other.other_crash_keys)


def describe(case: Case, report: Report, provider: Provider, likely_fix: Candidate | None = None) -> KnownIssue:
    issue, corrections, crash = case.issue, case.corrections, report.crash
    # Where only the configuration names resources, most of them are scaffolding.
    about = [fact.value for fact in report.resources if fact.certain or len(report.resources) == 1]
    subjects = tuple(subject(name, name in report.data_sources) for name in about[:MAX_SUBJECTS])
    resource_words = set(words(" ".join(subjects)))
    arguments = list(
        islice(
            (each for each in configured_arguments(report) if subject(each.resource, each.data_source) in subjects),
            MAX_ARGUMENTS,
        )
    )
    errors = report.errors[:MAX_CLUES]
    causes = (cause(error, resource_words) for error in errors)
    headline = _attributes(issue.title, arguments, resource_words, provider)
    spoken = _attributes("\n".join((report.prose, *errors)), arguments, resource_words, provider)
    attributes = tuple(dict.fromkeys(headline + spoken))[:MAX_CLUES]
    mark = corrections.duplicate_of or issue.duplicate_of
    return KnownIssue(
        number=issue.number,
        title=issue.title,
        status=_status(case),
        locked=issue.locked,
        created_at=issue.created_at,
        closing_pulls=issue.closing_pulls,
        corrections=corrections,
        duplicate_of=None if mark == issue.number else mark,
        kind=report.kind.value if report.kind else None,
        provider_version=report.certain_version,
        subjects=subjects,
        attributes=attributes,
        headline_attributes=tuple(headline[:MAX_CLUES]),
        blocks=tuple(name for name in attributes if any(name in each.path[:-1] for each in arguments)),
        causes=tuple(dict.fromkeys(filter(None, causes))),
        quotes_error=bool(errors) or is_generic(issue.title),
        fails=bool(errors or _FAILS.search(issue.title)),
        gist=_gist(issue.title, report, resource_words),
        likely_fix=None if corrections.not_fixed else likely_fix,
        symptoms=tuple(sorted(symptoms_shown(f"{issue.title}\n{report.prose[:MAX_CHARACTERS]}"))),
        asks=tuple(asks(issue.title, report, subjects, arguments)[:MAX_CLUES]),
        crashed=crash is not None or "panic_output" in report.needs,
        crash_keys=crash.keys if crash else (),
        crash_place=_place(crash) if crash else None,
        other_crash_keys=tuple(dict.fromkeys(key for other in report.other_crashes for key in other.keys)),
        other_crash_places=tuple(dict.fromkeys(filter(None, map(_place, report.other_crashes)))),
        title_words=" ".join((words(issue.title) + compounds(issue.title))[:MAX_WORDS]),
        text_words=_text_words(issue.title, report),
    )


def _status(case: Case) -> Literal["open", "fixed", "closed"]:
    """Old reports are closed in bulk as "completed", so only a merged pull request or a correction means fixed."""
    issue, corrections = case.issue, case.corrections
    if issue.state == "open":
        return "open"
    merged = any(pull.state == "merged" for pull in issue.closing_pulls)
    has_fix = merged or corrections.fixed_by_pr or corrections.fixed_in
    return "fixed" if has_fix and not corrections.not_fixed else "closed"


def _attributes(text: str, arguments: list[Argument], resource_words: set[str], provider: Provider) -> list[str]:
    """Those spelled out, and configured ones put in plain words. One that repeats the resource's name says nothing."""
    sentence = " ".join(words(text))
    configured = dict.fromkeys(each.path[-1] for each in arguments)
    plain = [name for name in configured if "_" in name and says(sentence, name)]
    named = [*attributes_named(text, provider.prefix), *attributes_named(" ".join(plain), provider.prefix)]
    named += [name for name in configured if "_" not in name and f"`{name}`" in text]
    return [name for name in dict.fromkeys(named) if not set(words(name)) <= resource_words]


def _gist(title: str, report: Report, resource_words: set[str]) -> str | None:
    """One word can name a feature. A bug takes as many as an error does to be told from others."""
    if not report.is_request and not cause(title, resource_words | EVERYDAY):
        return None
    return " ".join(sorted(set(words(title)) - resource_words - ASKING)) or None


def _place(crash: Crash) -> str | None:
    frame = crash.site or next((frame for frame in crash.frames if frame.owner != "runtime"), None)
    return f"{crash.kind} {frame.function}" if frame else None


def _text_words(title: str, report: Report) -> str:
    frames = [frame.function for frame in report.crash.frames if frame.owner == "provider"] if report.crash else []
    names = " ".join((*(fact.value for fact in report.resources[:MAX_SUBJECTS]), *frames[:MAX_FRAMES]))
    error = report.errors[0] if report.errors else ""
    found = words(title) + compounds(title) + words(names) + compounds(names)
    for text in (report.prose, error):
        found += words(text)[:MAX_WORDS] + compounds(text)[: MAX_WORDS // 4]
    return " ".join(found)
