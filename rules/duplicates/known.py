"""An issue reduced to what a search for duplicates needs."""

import re
from datetime import datetime
from itertools import islice
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from rules.duplicates.keys import asked_for, asks, cause, is_generic, subject
from rules.duplicates.terms import hashed, report_terms, weighted_terms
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

_API_MEMBER = re.compile(r"\b[A-Za-z][a-z]++(?:[A-Z][a-z]++){2,}+\b")  # with fewer words, most are names of products
_FAILS = re.compile(r"\b(?:error|fail|invalid|unable|can'?not|can't)", re.IGNORECASE)


class KnownIssue(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """Of the reporter's text it holds only the title and resources' names. All the rest is hashed."""

    number: int | None = None
    title: str
    status: Literal["open", "fixed", "closed"] = "open"
    locked: bool = False
    created_at: datetime | None = None
    closed_at: datetime | None = None
    closing_pulls: tuple[Pull, ...] = ()
    corrections: Corrections = Corrections()
    duplicate_of: int | None = None  # a maintainer's mark, by command or on GitHub
    kind: str | None = None
    provider_version: str | None = None  # only when it is certain
    released_at: datetime | None = None  # that version's date
    subjects: tuple[str, ...] = ()  # the resources that it is about, best first; data sources with `data.`
    attributes: tuple[str, ...] = ()  # those that the reporter speaks of, not all that are configured
    headline_attributes: tuple[str, ...] = ()  # those of them in the title, not hashed
    blocks: tuple[str, ...] = ()  # those of them that are configured as blocks
    causes: tuple[str, ...] = ()  # its errors, normalised
    quotes_error: bool = False  # generic ones too, which leave no cause
    fails: bool = False  # it quotes an error, or its title tells of one
    gist: str | None = None  # its title without the resource's name, if that says something specific
    fingerprints: tuple[str, ...] = ()  # of its framework errors
    symptoms: tuple[str, ...] = ()
    asks: tuple[str, ...] = ()
    crashed: bool = False  # with or without a trace
    crash_keys: tuple[str, ...] = ()
    crash_place: str | None = None  # kind and function: all that is known without the source
    other_crash_keys: tuple[str, ...] = ()  # of traces that others posted in its thread
    other_crash_places: tuple[str, ...] = ()
    title_words: str = ""  # stemmed; one string is a tenth of the size of its words apart
    terms: bytes = b""
    text_words: str = ""  # only in what version 0.1 stored

    def has_crash_of(self, other: "KnownIssue") -> bool:
        return not set(self.crash_keys).isdisjoint(other.crash_keys)

    def is_only_in_comments_of(self, other: "KnownIssue") -> bool:
        """Someone posted this report's crash in the other's thread, which is about something else."""
        return not self.has_crash_of(other) and not set(self.crash_keys).isdisjoint(other.other_crash_keys)


def describe(case: Case, report: Report, provider: Provider) -> KnownIssue:
    issue, corrections, crash = case.issue, case.corrections, report.crash
    # Where only the configuration names resources, most of them are scaffolding.
    resources = report.resources if provider.is_provider else ()
    about = [fact.value for fact in resources if fact.certain or len(resources) == 1]
    subjects = tuple(subject(name, name in report.data_sources) for name in about[:MAX_SUBJECTS])
    resource_words = set(words(" ".join(subjects)))
    arguments = list(
        islice(
            (each for each in configured_arguments(report) if subject(each.resource, each.data_source) in subjects),
            MAX_ARGUMENTS,
        )
    )
    errors = report.errors[:MAX_CLUES]
    causes = (cause(error, resource_words | set(words(" ".join(provider.common_words)))) for error in errors)
    headline = _attributes(issue.title, arguments, resource_words, provider)
    paths = [each.path for each in report.framework_errors] + [each.path for each in report.planned_changes]
    pointed_at = [path[-1] for path in paths if path and path[-1] not in ("id", *provider.common_attributes)]
    spoken = _attributes("\n".join((report.prose, *errors)), arguments, resource_words, provider) + pointed_at
    attributes = tuple(dict.fromkeys(headline + spoken))[:MAX_CLUES]
    mark = corrections.duplicate_of or issue.duplicate_of
    release = provider.releases.find(report.certain_version or "")
    return KnownIssue(
        number=issue.number,
        title=issue.title,
        status=_status(case),
        locked=issue.locked,
        created_at=issue.created_at,
        closed_at=issue.closed_at,
        closing_pulls=issue.closing_pulls,
        corrections=corrections,
        duplicate_of=None if mark == issue.number else mark,
        kind=report.kind.value if report.kind else None,
        provider_version=report.certain_version,
        released_at=release.date if release else None,
        subjects=subjects,
        attributes=hashed(attributes),
        headline_attributes=tuple(headline[:MAX_CLUES]),
        blocks=hashed(name for name in attributes if any(name in each.path[:-1] for each in arguments)),
        causes=hashed(dict.fromkeys(filter(None, causes))),
        quotes_error=bool(errors) or is_generic(issue.title),
        fails=bool(errors or _FAILS.search(issue.title)),
        gist=_gist(issue.title, report, resource_words),
        fingerprints=hashed(each.fingerprint for each in report.framework_errors),
        symptoms=tuple(sorted(symptoms_shown(f"{issue.title}\n{report.prose[:MAX_CHARACTERS]}"))),
        asks=hashed(asks(issue.title, report, subjects, arguments, provider)[:MAX_CLUES]),
        crashed=crash is not None or "panic_output" in report.needs,
        crash_keys=crash.keys if crash else (),
        crash_place=_place(crash) if crash else None,
        other_crash_keys=tuple(dict.fromkeys(key for other in report.other_crashes for key in other.keys)),
        other_crash_places=tuple(dict.fromkeys(filter(None, map(_place, report.other_crashes)))),
        title_words=" ".join(words(issue.title)),
        terms=report_terms(issue.title, issue.body, report, provider),
    )


def upgraded(known: KnownIssue) -> KnownIssue:
    """Version 0.1 stored plain words. They stay searchable until the issue is read again."""
    if not known.text_words:
        return known
    return replace(
        known,
        attributes=hashed(known.attributes),
        blocks=hashed(known.blocks),
        causes=hashed(known.causes),
        asks=hashed(known.asks),
        terms=weighted_terms(known.title, prose=known.text_words),
        text_words="",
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
    named = [
        name
        for each in (text, " ".join(plain))
        for name in attributes_named(each, provider.prefix, provider.common_attributes)
    ]
    named += compounds(" ".join(_API_MEMBER.findall(text, 0, MAX_CHARACTERS)))
    named += [name for name in configured if "_" not in name and f"`{name}`" in text]
    return [name for name in dict.fromkeys(named) if not set(words(name)) <= resource_words]


def _gist(title: str, report: Report, resource_words: set[str]) -> str | None:
    """One word can name a feature. A bug takes as many as an error does to be told from others."""
    if not report.is_request and not cause(title, resource_words | EVERYDAY):
        return None
    return " ".join(sorted((asked_for(title) if report.is_request else set(words(title))) - resource_words)) or None


def _place(crash: Crash) -> str | None:
    frame = crash.site or next((frame for frame in crash.frames if frame.owner != "runtime"), None)
    return f"{crash.kind} {frame.function}" if frame else None
