"""Whether the author of a change says that it is about a crash."""

import re
from functools import lru_cache

from msgspec.structs import replace

from rules.history import Change
from rules.source.source import Source, cached

# Both judgements.
MESSAGE_READ = 400  # characters: a long body mentions nil in passing
LISTED_COMMITS = 4  # and so does the list of a long branch's commits

_CRASH_WORDS = re.compile(
    r"panic|crash|\bnil(?![a-z])|nil ?(?:pointer|ptr|check)|null ?(?:pointer|check|ref)|\bnpe\b|seg ?fault|sigsegv"
    r"|out of (?:range|bounds)|interface conversion|type assertion|deref|concurrent map",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?:#|GH-|/pull/)(\d{1,9})")


@lru_cache(maxsize=1024)  # one verdict asks about each change many times
def speaks_of_crash(change: Change) -> bool:
    is_short = f"\n{change.body}".count("\n* ") <= LISTED_COMMITS and not change.is_release
    return _CRASH_WORDS.search(f"{change.subject}\n{change.body[:MESSAGE_READ] if is_short else ''}") is not None


@cached(20_000)
def described(source: Source, change: Change, path: str) -> Change:
    """The change, with the words about a crash as its body where only the changelog or a merged commit has them."""
    if change.is_release or speaks_of_crash(change):
        return change
    if entry := _changelog_entries(source).get(change.pr or 0):
        return replace(change, body=entry)
    commits = [commit for commit, _ in source.history.merged(change, path)]
    said = next((each.subject for each in commits if _CRASH_WORDS.search(each.subject)), None)
    return replace(change, body=said) if said and len(commits) <= LISTED_COMMITS else change


@cached(1)
def _changelog_entries(source: Source) -> dict[int, str]:
    """A pull request's number, to the words about a crash in its entry."""
    changelog = (source.history.read(source.history.head, "CHANGELOG.md") or b"").decode(errors="replace")
    entries = ((line, _CRASH_WORDS.search(line)) for line in changelog.splitlines())
    return {int(number): words[0] for line, words in entries if words for number in _NUMBER.findall(line)}
