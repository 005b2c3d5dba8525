"""How well a change answers a report, in points. A point stands for roughly e times the odds.

The weights are round numbers, chosen on model-labelled public reports of fixed and never-fixed bugs.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from rules.fixes.ranking.edits import Edit, plain_name
from rules.fixes.ranking.messages import Message, message_of
from rules.fixes.ranking.resource_changes import (
    SWEEP_FILES,
    ResourceChange,
    ResourceCode,
    breadth,
    changes_of,
    code_of,
    edit_of,
    go_names_of,
)
from rules.fixes.ranking.terms import ReportTerms, is_compound
from rules.language.symptoms import CRASH
from rules.language.words import says, words
from rules.provider.provider import Provider
from rules.releases import Release
from rules.source.source import Source

SHORT_LIST = 12  # the changes whose edits are read, chosen by their messages

# For what the report and the change have in common:
MESSAGE = 2.0  # terms in its message or changelog entry
CODE = 1.0  # terms in its edited lines
CULPRIT = 1.5  # its edited lines name what the report's error or plan blames
SYMPTOM = 1.0  # it says that it cures the kind of bug that the report shows; half where only its edits look so
COMPOUND = 2.0  # a whole name counts this many times a word
RARITY = 0.5  # a term's worth falls with this power of the number of the resource's changes that use it
MAX_AGREEMENT = 3.0  # more counts a quarter: a troublesome attribute is mended many times, in much the same words
# Against a change:
BREADTH = 0.5  # for each e-fold of Go files: fixes are small, sweeps are not
ELSEWHERE = 1.0  # it names other resources only
OTHER_CRASH = 1.0  # it cures a crash, and the report has none
UNRELATED = 2.0  # in full with nothing in common, and not at all from one point of agreement

_WORD = re.compile(r"\w++")
# Code is full of these words, so only a string or an assigned field stands for such an attribute.
_COMMON_NAMES = frozenset({"id", "name", "type", "value", "key", "data", "config", "state", "path", "timeouts"})


class RankedChange(Struct, frozen=True, kw_only=True):
    message: Message
    code: ResourceCode
    change: ResourceChange
    is_sweep: bool
    prior: float  # from what the change is
    agreement: float  # from what it has in common with the report
    said: frozenset[str]  # the report's terms in its message
    edited: frozenset[str]  # and in its edited lines
    culprit: str | None  # one of the report's that it edits, as the source spells it
    symptoms: frozenset[str]  # those of the report that it seems to cure
    says_so: bool  # its message, not only its edits, shows that

    @property
    def score(self) -> float:
        excess, lack = max(0, self.agreement - MAX_AGREEMENT), max(0, 1 - self.agreement)
        return self.prior + self.agreement - 0.75 * excess - UNRELATED * lack


class _Unread(Struct, frozen=True):
    """A change as far as its message tells."""

    hope: float
    prior: float
    message: Message
    change: ResourceChange
    code: ResourceCode
    worth: dict[str, float]
    said: frozenset[str]
    is_sweep: bool


Prior = Callable[[Message], float | None]  # a change's starting points, or None to leave it out


def rank(
    report: ReportTerms, release: Release | None, prior: Prior, provider: Provider, source: Source
) -> list[RankedChange]:
    """The best few, best first. `release` is the one whose code the report is about."""
    codes = [code_of(source, each, release, report.culprits if report.is_exact else ()) for each in report.resources]
    if report.may_be_provider_wide:
        codes.append(ResourceCode(name=None))
    unread = [each for code in codes for each in _by_message(report, code, prior, provider, source)]
    ranked: dict[tuple[str, int], RankedChange] = {}
    read = set[str]()
    for each in sorted(unread, key=lambda each: -each.hope):
        commit = each.message.change.commit
        if len(read) == SHORT_LIST:
            break
        if commit in read:
            continue
        if each.is_sweep and not each.said and not each.message.closes:  # nothing in its edits would count
            read.add(commit)
        elif edit := edit_of(source, each.code, each.change):
            read.add(commit)
            if (same := (each.message.title, edit.size)) not in ranked:  # a change may be applied twice
                ranked[same] = _ranked(report, each, Edit(size=edit.size) if each.is_sweep else edit, source)
    return sorted(ranked.values(), key=lambda each: -each.score)


def _by_message(
    report: ReportTerms, code: ResourceCode, prior: Prior, provider: Provider, source: Source
) -> Iterator[_Unread]:
    changes = changes_of(source, provider, code)
    terms = frozenset(report.weights)
    shared = [terms.intersection(change.message.terms) for change in changes]
    mentions = Counter(chain.from_iterable(shared))
    worth = {
        term: weight * (COMPOUND if is_compound(term) else 1) / mentions.get(term, 1) ** RARITY
        for term, weight in report.weights.items()
    }
    for change, said in zip(changes, shared, strict=True):
        message = change.message
        if message.purpose == "documentation" or (points := prior(message)) is None:
            continue
        if change.squashed:
            message = _matching_line(report, change, code, provider, source)
            said, points = terms.intersection(message.terms), prior(message) or 0
        if not (code.paths or said):  # nothing at all ties it to the report
            continue
        is_named = code.name in message.types
        files = len(change.files) if message.change.is_release else breadth(source, message.change)
        points -= (
            BREADTH * math.log(files or 1)
            + ELSEWHERE * (bool(message.types) and not is_named)
            + OTHER_CRASH * (CRASH in message.cures and CRASH not in report.symptoms)
        )
        cures = not report.symptoms.isdisjoint(message.cures)
        hope = points + (MESSAGE * _total(said, worth) if said else 0) + SYMPTOM * cures
        yield _Unread(hope, points, message, change, code, worth, said, not is_named and files > SWEEP_FILES)


def _matching_line(
    report: ReportTerms, change: ResourceChange, code: ResourceCode, provider: Provider, source: Source
) -> Message:
    """Of the commits that a squashed release lists, the one about this report; failing that, the release itself.

    A long list shares some word with any report, so a line must name the resource, or else a culprit or the very error.
    """
    short_name = (code.name or "").removeprefix(provider.prefix)

    def fit(line: Message) -> tuple[int, bool, bool, int]:
        names_resource = code.name in line.types or (not line.types and says(" ".join(words(line.title)), short_name))
        names_culprit = not set(report.culprits).isdisjoint(_WORD.findall(line.title))
        cures = not report.symptoms.isdisjoint(line.cures)
        is_about = names_resource or (not line.types and (names_culprit or (cures and report.is_exact)))
        clues = (
            1 + names_resource + 2 * names_culprit + 2 * cures
            if is_about and line.purpose not in ("chore", "documentation")
            else 0
        )
        has_pull = line.change.pr != change.message.change.pr
        return clues, line.purpose == "fix", has_pull, len(report.weights.keys() & line.terms)

    best = max((message_of(source, provider, replace(line, body="")) for line in change.squashed), key=fit)
    return best if fit(best)[0] and change.files else change.message


def _ranked(report: ReportTerms, unread: _Unread, edit: Edit, source: Source) -> RankedChange:
    message, worth = unread.message, unread.worth
    edited = frozenset(worth.keys() & edit.terms)
    stated = report.symptoms.intersection(message.cures)
    symptoms = stated or report.symptoms.intersection(edit.cures)
    culprit = next(filter(None, (_edited_name(name, edit, unread.code, source) for name in report.culprits)), None)
    focus = 1 / max(1, math.log10(edit.size + 1))  # a long edit mentions more by chance
    agreement = (
        MESSAGE * _total(unread.said, worth)
        + focus * (CODE * _total(edited, worth) + CULPRIT * bool(culprit and message.purpose != "feature"))
        + SYMPTOM * (1 if stated else bool(symptoms) / 2)
    )
    return RankedChange(
        message=message,
        code=unread.code,
        change=unread.change,
        is_sweep=unread.is_sweep,
        prior=unread.prior,
        agreement=agreement,
        said=unread.said,
        edited=edited,
        culprit=culprit,
        symptoms=symptoms,
        says_so=bool(stated),
    )


def _edited_name(culprit: str, edit: Edit, code: ResourceCode, source: Source) -> str | None:
    """The culprit as the source spells it, if an edited line names it, or the block or helper that the line is in."""
    aliases = go_names_of(source, code, culprit)
    for name in map(plain_name, (culprit, *sorted(aliases or ()))):
        if name in edit.names and (culprit not in _COMMON_NAMES or name in edit.written):
            return edit.names[name] if aliases is None else culprit
    if aliases is None or culprit in _COMMON_NAMES or culprit in (code.name or ""):
        return None
    helpers = (words(name) for name in edit.functions if plain_name(culprit) in plain_name(name))
    # One more word makes `flattenLabels` and `LabelsSchema`.
    return culprit if any(words(culprit) in (name[1:], name[:-1]) for name in helpers) else None


def _total(terms: Iterable[str], worth: dict[str, float]) -> float:
    """With diminishing returns, since a name and the words in it are one clue."""
    return math.sqrt(math.fsum(worth[term] ** 2 for term in terms))
