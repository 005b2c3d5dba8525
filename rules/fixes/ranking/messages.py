"""What a change says of itself, in its commit message and in the changelog. That supports a hint and proves nothing."""

import re
from collections import defaultdict
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from rules.fixes.ranking.terms import terms_of
from rules.history import Change
from rules.language.symptoms import symptoms_cured
from rules.language.words import attributes_named
from rules.provider.provider import Provider
from rules.source.changes import squashed_commits
from rules.source.source import Source, cached

Purpose = Literal["fix", "feature", "chore", "documentation", "revert", "other"]

BODY_LENGTH = 400  # characters; past its first lines a squashed body is a list of review rounds

# The first that matches the subject decides, so a conventional commit's prefix outranks the words after it.
_PURPOSES: tuple[tuple[Purpose, re.Pattern[str]], ...] = (
    ("revert", re.compile(r'^revert:? "')),
    ("fix", re.compile(r"^(?:bug)?fix(?:\(.*?\))?!?:")),
    ("feature", re.compile(r"^feat(?:\(.*?\))?!?:")),
    ("documentation", re.compile(r"^docs?(?:\(.*?\))?:")),
    ("chore", re.compile(r"^(?:chore|docs?|ci|build|style|refactor)\b|\blint|\btypos?\b|spelling|gofu?mp?t")),
    ("chore", re.compile(r"(?<!add )(?<!and )\b(?:acc)?tests?\b|\btestacc")),
    ("fix", re.compile(r"\b(?:bug|hot)?fix|\bbug\b|\bcorrect|\bprevent|no longer|\bhandl(?:e|ing)\b|\bavoid|/b[/-]")),
    ("feature", re.compile(r"\bsupport|\bnew (?:resource|data)|^feat|\badd(?:s|ed|ing)?\b|/f[/-]")),
)
_CLOSES = re.compile(
    r"\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?):? {1,3}(?:issue )?(?:#|https://\S{1,120}?/issues/)(\d{1,9})\b"
)
_NOISE = re.compile(r"^(?:co-authored|signed-off)-by:.*|^merge pull request.*|https?://\S+", re.I | re.M)
_UNDONE = re.compile(r'[Rr]evert:? ".*"')  # what it quotes is what the undone change claimed
_TYPE = re.compile(r"\b(?:([rd])/)?([a-z][a-z0-9_]++)")
_SCOPE = re.compile(r"(?:\w+\(|[*-] +\*\*)([\w-]+)(?:\)|:\*\*)")  # in a commit, and as release-please lists it

_CHANGELOG = re.compile(r"CHANGELOG[^/]*\.md")
_HEADING = re.compile(r"#|\W{0,4}[A-Z][A-Z /&]{4,40}:?\W{0,4}$")
_LINK_TARGET = re.compile(r"\(https?://[^\s)]*+\)")
_NUMBER = re.compile(r"(?:#|GH-)(\d{1,9})\b")


class Message(Struct, frozen=True, kw_only=True, gc=False):
    change: Change  # without its body
    title: str
    purpose: Purpose
    terms: tuple[str, ...]
    cures: tuple[str, ...]  # the symptoms that it says it cures
    types: tuple[str, ...]  # the resources and data sources that it names
    attributes: tuple[str, ...]  # those that it names
    closes: tuple[int, ...]  # the issues that it claims to fix


class _ChangelogLine(Struct, frozen=True, gc=False):
    text: str
    is_fix: bool  # listed among the bug fixes


class _Changelog(Struct, frozen=True):
    lines: dict[int, list[_ChangelogLine]]  # by the number cited, which is at times an issue's
    numbers: dict[str | None, list[int]]  # by resource type; None for the fixes that name none


@cached(12_000)  # about the changes of azurerm's resources; a smaller cache slowed a sweep by half
def message_of(source: Source, provider: Provider, change: Change) -> Message:
    is_merge = change.subject.startswith("Merge pull request") and change.body
    title = change.body.partition("\n")[0] if is_merge else change.subject
    body = "" if squashed_commits(change) else change.body  # a release's list of commits speaks of everything
    closes = tuple(map(int, _CLOSES.findall(_UNDONE.sub("", f"{change.subject}\n{body}").lower())))
    cited = (change.pr or 0, *closes)
    listed = [line for log in _changelogs(source, provider) for each in cited for line in log.lines.get(each, ())]
    headline = "\n".join([title, *(line.text for line in listed)])
    text = f"{headline}\n{_NOISE.sub('', body[:BODY_LENGTH])}"
    text = re.sub(rf"\b{re.escape(provider.prefix)}\w+", " ", text)  # a type's words would match any report on it
    subject = f"{title} {change.subject if is_merge else ''}".lower()
    stated: Purpose = next((purpose for purpose, pattern in _PURPOSES if pattern.search(subject)), "other")
    return Message(
        change=replace(change, body=""),
        title=title,
        purpose="fix" if any(line.is_fix for line in listed) else stated,
        terms=tuple(terms_of(text)),
        cures=symptoms_cured(_UNDONE.sub("", text)),
        types=tuple(_types_named(headline, provider)),
        attributes=tuple(
            name
            for name in attributes_named(headline, provider.prefix, provider.common_attributes)
            if provider.prefix not in name
        ),
        closes=closes,
    )


def listed_in_changelog(source: Source, provider: Provider, name: str | None) -> list[Change]:
    """The changes that the changelog ties to a resource type; without one, the fixes that it ties to none."""
    numbers = (number for log in _changelogs(source, provider) for number in log.numbers.get(name, ()))
    return [change for number in numbers if (change := source.history.change_of_pr(number))]


def _types_named(text: str, provider: Provider) -> frozenset[str]:
    """By their full names, as `r/subnet` and `d/subnet`, or as the scope in `fix(subnet): …`."""
    names = [
        provider.prefix + name.removeprefix(provider.prefix) if kind else name for kind, name in _TYPE.findall(text)
    ]
    if scope := _SCOPE.match(text):
        names.append(provider.prefix + scope[1].replace("-", "_"))
    return frozenset(name for name in names if name in provider.resources or name in provider.data_sources)


@cached(2)
def _changelogs(source: Source, provider: Provider) -> list[_Changelog]:
    files = source.history.files_in(source.history.head, "")
    return [_read_changelog(source, provider, blob) for path, blob in files.items() if _CHANGELOG.fullmatch(path)]


@cached(12, lasting=True)
def _read_changelog(source: Source, provider: Provider, blob: str) -> _Changelog:
    changelog = _Changelog(defaultdict(list), defaultdict(list))
    among_fixes = False
    for row in source.history.blob(blob).decode(errors="replace").splitlines():
        if _HEADING.match(row):
            among_fixes = "FIX" in row.upper() or "BUG" in row.upper()
        elif numbers := _NUMBER.findall(text := _LINK_TARGET.sub("", row)):
            types = _types_named(text, provider)
            for number in map(int, numbers):
                changelog.lines[number].append(_ChangelogLine(text, among_fixes))
                for name in types or ([None] if among_fixes and provider.prefix not in text else []):
                    changelog.numbers[name].append(number)
    return changelog
