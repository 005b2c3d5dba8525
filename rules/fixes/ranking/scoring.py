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

from rules.fixes.ranking.edits import EditedLine
from rules.fixes.ranking.messages import Message, message_of
from rules.fixes.ranking.resource_changes import (
    SWEEP_FILES,
    ResourceChange,
    ResourceCode,
    breadth,
    changes_of,
    code_of,
    edits_to,
    go_names_of,
)
from rules.fixes.ranking.terms import ReportTerms, is_compound, terms_of
from rules.language.symptoms import CRASH, symptoms_cured
from rules.language.words import says, words
from rules.provider.provider import Provider
from rules.releases import Release
from rules.source.source import Source

SHORT_LIST = 12  # the changes whose edits are read, chosen by their messages
REWRITE_LINES = 300  # a longer edit mentions everything, so its words tell nothing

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

_WORD = re.compile(r'"\w++"|\w++')
# Code is full of these words, so only a string or an assigned field stands for such an attribute.
_COMMON_NAMES = frozenset({"id", "name", "type", "value", "key", "data", "config", "state", "path", "timeouts"})


class RankedChange(Struct, frozen=True, kw_only=True):
    message: Message
    code: ResourceCode
    lines: list[EditedLine]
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


Prior = Callable[[Message], float | None]  # a change's starting points, or None to leave it out


def rank(
    report: ReportTerms, release: Release | None, prior: Prior, provider: Provider, source: Source
) -> list[RankedChange]:
    """The best few, best first. `release` is the one whose code the report is about."""
    codes = [code_of(source, each, release, report.culprits if report.is_exact else ()) for each in report.resources]
    if report.may_be_provider_wide:
        codes.append(ResourceCode(name=None))
    unread = [each for code in codes for each in _by_message(report, code, prior, provider, source)]
    matches: dict[tuple[str, int], RankedChange] = {}
    seen = set()
    for each in sorted(unread, key=lambda each: -each.hope):
        if len(matches) == SHORT_LIST:
            break
        commit = each.message.change.commit
        if commit not in seen and (lines := edits_to(source, each.code, each.change)) is not None:
            seen.add(commit)
            if (same := (each.message.title, len(lines))) not in matches:  # a change may be applied twice
                matches[same] = _match(report, release, each, lines, source)
    return sorted(matches.values(), key=lambda match: -match.score)


def _by_message(
    report: ReportTerms, code: ResourceCode, prior: Prior, provider: Provider, source: Source
) -> Iterator[_Unread]:
    changes = changes_of(source, provider, code)
    terms = frozenset(report.weights)
    mentions = Counter(chain.from_iterable(terms.intersection(change.message.terms) for change in changes))
    worth = {
        term: weight * (COMPOUND if is_compound(term) else 1) / mentions.get(term, 1) ** RARITY
        for term, weight in report.weights.items()
    }
    for change in changes:
        message = change.message
        if message.purpose == "documentation" or prior(message) is None:
            continue
        if change.squashed:
            message = _matching_line(report, change, code, provider, source)
        is_named = code.name in message.types
        files = len(change.files) if message.change.is_release else breadth(source, message.change)
        points = (prior(message) or 0) - (
            BREADTH * math.log(files or 1)
            + ELSEWHERE * (bool(message.types) and not is_named)
            + OTHER_CRASH * (CRASH in message.cures and CRASH not in report.symptoms)
        )
        cures = not report.symptoms.isdisjoint(message.cures)
        agreement = MESSAGE * _total(terms.intersection(message.terms), worth)
        if code.paths or code.name or agreement:  # else nothing at all ties it to the report
            yield _Unread(points + agreement + SYMPTOM * cures, points, message, change, code, worth)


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


def _match(
    report: ReportTerms, release: Release | None, unread: _Unread, lines: list[EditedLine], source: Source
) -> RankedChange:
    message, code, worth = unread.message, unread.code, unread.worth
    is_named = code.name in message.types
    is_sweep = not is_named and not message.change.is_release and breadth(source, message.change) > SWEEP_FILES
    is_legible = not is_sweep and len(lines) <= REWRITE_LINES
    rows = [" ".join([*line.keys[-1:], line.text]) for line in lines] if is_legible else []
    text = "\n".join(dict.fromkeys(rows))
    said, edited = frozenset(worth).intersection(message.terms), frozenset(worth).intersection(terms_of(text))
    stated = report.symptoms.intersection(message.cures)
    symptoms = stated or report.symptoms.intersection(symptoms_cured(text))
    culprits = (_edited_name(name, lines, code, release, source) for name in report.culprits)
    culprit = None if is_sweep else next(filter(None, culprits), None)
    focus = 1 / max(1, math.log10(len(lines) + 1))  # a long edit mentions more by chance
    agreement = (
        MESSAGE * _total(said, worth)
        + focus * (CODE * _total(edited, worth) + CULPRIT * bool(culprit and message.purpose != "feature"))
        + SYMPTOM * (1 if stated else bool(symptoms) / 2)
    )
    return RankedChange(
        message=message,
        code=code,
        lines=lines,
        is_sweep=is_sweep,
        prior=unread.prior,
        agreement=agreement,
        said=said,
        edited=edited,
        culprit=culprit,
        symptoms=symptoms,
        says_so=bool(stated),
    )


def _edited_name(
    culprit: str, lines: list[EditedLine], code: ResourceCode, release: Release | None, source: Source
) -> str | None:
    """The culprit as the source spells it, if an edited line names it, or the block or helper that the line is in."""
    aliases = go_names_of(source, code, release, culprit)
    spellings = {_plain(name) for name in (culprit, *(aliases or ()))}
    for row in dict.fromkeys(" ".join([*line.keys, line.block, line.text]) for line in lines):
        for word in _WORD.findall(row):
            if _plain(word) in spellings and (
                culprit not in _COMMON_NAMES or word[0] == '"' or _is_assigned(word, row)
            ):
                return word.strip('"') if aliases is None else culprit
    if aliases is not None and culprit not in _COMMON_NAMES and culprit not in (code.name or ""):
        helpers = {line.declaration for line in lines if "." not in line.declaration}  # `flattenLabels`, `LabelsSchema`
        own = words(culprit)
        return culprit if own and any(own in (name[1:], name[:-1]) for name in map(words, helpers)) else None
    return None


def _is_assigned(field: str, row: str) -> bool:
    return f".{field} = " in row or f" {field}: " in row


def _plain(name: str) -> str:
    return name.strip('"').replace("_", "").lower()


def _total(terms: Iterable[str], worth: dict[str, float]) -> float:
    """With diminishing returns, since a name and the words in it are one clue."""
    return math.sqrt(math.fsum(worth[term] ** 2 for term in terms))
