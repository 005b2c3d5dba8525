"""Kinds of bug, each with how reporters describe it and what its cure looks like."""

import re

from msgspec import Struct


class Symptom(Struct, frozen=True):
    complaint: str  # in the report, lowercased
    cure: str  # in the change's message, its changelog entry or its edited lines, lowercased


CRASH = "a crash"
DRIFT = "a plan that never comes clean"
REPLACEMENT = "a needless replacement"
WAIT = "a wait that goes wrong"
SYMPTOMS = {
    CRASH: Symptom(
        r"crash|panic|did not respond|unexpected eof|transport is closing",
        r"\bcrash|\bpanic|\bnil (?:check|pointer)",
    ),
    DRIFT: Symptom(
        r"\b(?:each|every|next|second) (?:terraform )?(?:plan|apply|run)|perpetual|drift|idempot|endless"
        r"|perma.?diff|changes? (?:is |are )?detected"
        r"|(?:permanent|persistent|constant) (?:diff|change)|(?:keeps|all?ways) (?:show|want|chang|detect|updat)"
        r"|\b(?:shows?|detects?|marks?|reports?) (?:an? )?(?:change|diff)|\bre-?appl(?:ied|ies)",
        r"\bdiffs?\b|drift|diffsuppress|computed: |\.typeset\b|\bset: |default(?:ing| value)|\bhash",
    ),
    REPLACEMENT: Symptom(
        r"replac|re-?creat|forces? (?:a )?new",
        r"force ?new|re-?creat|replace(?:d|ment)\b|in.place|diffsuppress",
    ),
    "an inconsistent result": Symptom(
        r"inconsisten\w{1,4} (?:result|final|plan|value|state|apply)|invalid (?:plan|result)|unexpected new value",
        r"inconsisten|invalid (?:plan|result)|unexpected new value|but now|after (?:\w{1,20} )?apply"
        r"|usestateforunknown",
    ),
    "a value that cannot be converted": Symptom(
        r"value conversion|cannot handle (?:unknown|null)",
        r"conversion error|value conversion|\bmissing\b|\bunkn?own\b|isunknown\(|types\.(?:list|set|object|map)\b",
    ),
    "an import that goes wrong": Symptom(
        r"\bimport(?:s|ed|ing)?\b(?! it into| into)",
        r"\bimport(?:s|ed|er|ing|state)?\b",
    ),
    "an ID that cannot be parsed": Symptom(
        r"\bpars(?:e|ed|ing)\b|\bsegments?\b|\bcasing\b|(?:letter|upper|lower) ?case|case.(?:in)?sensitiv",
        r"\bcasing\b|insensitiv|case.?diff|\bpars(?:er|ing)\b|state migration|stateupgrade|\bsetid\(",
    ),
    "a rejected value": Symptom(
        r"validat|to be one of|(?:may|must|can) only contain|(?:not|n't) accept|too strict|must be between",
        r"validat(?:ion|or)|validatefunc|regexp\.|stringinslice",
    ),
    WAIT: Symptom(
        r"unexpected state|timed? ?outs?\b|times out|deadline exceeded|\bhangs?\b|inconsistent result after",
        r"\bpoll(?:ing|er)|\bwait|statechangeconf|pending: |\bretry|eventual|propagat",
    ),
    "operations that collide": Symptom(
        r"another ?operation|in parallel|concurrent|race condition|status(?:code)?[ =:]{1,2}409",
        r"\blocks?\.|\block(?:ing|s)\b|mutex|\brace\b",
    ),
    "an attribute that cannot be stored": Symptom(
        r"invalid address to set|source data must be",
        r"d\.set\(|flatten|computed: ",
    ),
    "a retired API version": Symptom(
        r"api.version",
        r"api.version|\b20\d\d-\d\d-\d\d",
    ),
}


def _compiled(pattern: str) -> re.Pattern[str]:
    """`re` skips ahead only when each alternative starts with a letter, so a word's start is tested after it."""
    return re.compile(re.sub(r"(^|\|)\\b(\w)(?![?*{])", r"\1\2(?<!\\w\2)", pattern))


# No pattern has an unbounded repeat, so a search is linear in the text.
_COMPLAINTS = {name: _compiled(symptom.complaint) for name, symptom in SYMPTOMS.items()}
_CURES = {name: _compiled(symptom.cure) for name, symptom in SYMPTOMS.items()}


def symptoms_shown(report: str) -> frozenset[str]:
    return frozenset(_matching(_COMPLAINTS, report.lower()))


def symptoms_cured(change: str) -> tuple[str, ...]:
    return _matching(_CURES, change.lower())


def _matching(patterns: dict[str, re.Pattern[str]], text: str) -> tuple[str, ...]:
    return tuple(name for name, pattern in patterns.items() if pattern.search(text))
