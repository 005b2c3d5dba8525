"""What a change says of itself, in its message and in the changelog."""

import re
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from rules.fixes.ranking.changelog import Changelog, types_named
from rules.history import Change
from rules.language.symptoms import symptoms_cured
from rules.language.terms import terms_of
from rules.language.words import attributes_named
from rules.provider.provider import Provider

Purpose = Literal["fix", "feature", "chore", "other"]

BODY_LENGTH = 400  # characters; past its first lines a squashed body is a list of review rounds

# The first that matches the subject decides.
_PURPOSES: dict[Purpose, re.Pattern[str]] = {
    "chore": re.compile(r"\blint|\btypos?\b|spelling|\b(?:acc)?tests?\b|\btestacc|^chore|^docs?\b|gofmt|gofumpt"),
    "fix": re.compile(r"\b(?:bug|hot)?fix|\bbug\b|\bcorrect|\bprevent|no longer|\bhandl(?:e|ing)\b|\bavoid|/b[/-]"),
    "feature": re.compile(r"\bsupport|\bnew (?:resource|data)|^feat|\badd(?:s|ed|ing)?\b|/f[/-]"),
}
_CLOSES = re.compile(
    r"\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?):? {1,3}(?:issue )?(?:#|https://\S{1,120}?/issues/)(\d{1,9})\b"
)
_NOISE = re.compile(r"^(?:co-authored|signed-off)-by:.*|^merge pull request.*|https?://\S+", re.I | re.M)


class Summary(Struct, frozen=True, kw_only=True, gc=False):
    change: Change  # without its body
    title: str
    purpose: Purpose
    terms: tuple[str, ...]
    cures: tuple[str, ...]
    types: tuple[str, ...]  # the resources and data sources that it names
    attributes: tuple[str, ...]  # those that it names
    closes: tuple[int, ...]  # the issues that it claims to fix
    files: int  # of Go code


def summarise(change: Change, files: int, provider: Provider, changelog: Changelog) -> Summary:
    is_merge = change.subject.startswith("Merge pull request") and change.body
    title = change.body.partition("\n")[0] if is_merge else change.subject
    closes = tuple(map(int, _CLOSES.findall(f"{change.subject}\n{change.body}".lower())))
    entries = [entry for number in (change.pr or 0, *closes) for entry in changelog.entries.get(number, ())]
    headline = "\n".join([title, *(entry.text for entry in entries)])
    text = f"{headline}\n{_NOISE.sub('', change.body[:BODY_LENGTH])}"
    types = types_named(headline, provider)
    text = re.sub(rf"\b{re.escape(provider.prefix)}\w+", " ", text)  # its words would match any report on it
    subject = f"{change.subject} {title}".lower()
    stated: Purpose = next((purpose for purpose, pattern in _PURPOSES.items() if pattern.search(subject)), "other")
    return Summary(
        change=replace(change, body=""),
        title=title,
        purpose="fix" if any(entry.is_fix for entry in entries) else stated,
        terms=tuple(terms_of(text)),
        cures=symptoms_cured(text),
        types=tuple(types),
        attributes=attributes_named(headline, provider.prefix),
        closes=closes,
        files=files,
    )
