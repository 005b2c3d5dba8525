"""Spelling a label as the repository does."""

import re
from collections.abc import Iterable
from functools import lru_cache

from rules.label import Conventions
from rules.provider.provider import Provider

_KIND_PREFIX = re.compile(r"(?:type|kind)\s*[:/-]\s*")
_VERSION_LABEL = re.compile(r"((?:v|version)[/: -]{0,2}v?)(\d{1,6})\.x(?: \([\w ]+\))?", re.IGNORECASE)
_SEPARATORS = str.maketrans("", "", "-_ ")
_SYNONYMS = {"feature": "enhancement", "featurerequest": "enhancement", "docs": "documentation"}


def _version_name(major: int) -> str:
    """Our own name for a major version's label, which the settings can rename."""
    return f"v/{major}.x"


def meaning(name: str) -> str:
    """Equal for names that differ only in style: `Type: Bug` and `bug`, `service/keyvault` and `service/key-vault`."""
    if version := _VERSION_LABEL.fullmatch(name):
        return _version_name(int(version[2]))
    lower = name.casefold()
    kind = _KIND_PREFIX.match(lower)
    plain = lower[kind.end() if kind else 0 :].translate(_SEPARATORS)
    return _SYNONYMS.get(plain, plain)


class Spelling:
    def __init__(self, provider: Provider, conventions: Conventions) -> None:
        self._renames = {ours.casefold(): theirs for ours, theirs in provider.settings.labels.items()}
        self._existing = {name.casefold(): name for name in conventions.existing}
        # A name that the repository's own automation applies beats one that merely lingers in its list of labels.
        in_use = [name for name in provider.label_names if name.casefold() in self._existing]
        self._by_meaning = _by_meaning([*in_use, *conventions.existing, *provider.label_names])
        versions = filter(None, map(_VERSION_LABEL.fullmatch, self._by_meaning.values()))
        self._newest_version = max(((int(version[2]), version[1]) for version in versions), default=None)

    def spell(self, name: str) -> str:
        """The name to apply, whether or not the repository has it yet."""
        return self.known(name) or self._renamed_family(name)

    def known(self, name: str) -> str | None:
        """The name to apply, if the repository has such a label or its settings ask for one."""
        if renamed := self._renames.get(name.casefold()):
            return self.in_existing_case(renamed)
        name = self._renamed_family(name)
        # Go tells functions apart by case and underscores, so a panic label's neighbour is another function's.
        found = self._by_meaning.get(meaning(name)) if not name.startswith("panic/") else None
        if found:
            return self.in_existing_case(self._renames.get(found.casefold(), found))
        return self._existing.get(name.casefold())

    def in_existing_case(self, name: str) -> str:
        return self._existing.get(name.casefold(), name)

    def major_version(self, major: int) -> str | None:
        """None where the repository does not label versions. A new major is spelt like the one before it."""
        if known := self.known(_version_name(major)):
            return known
        if self._newest_version and major == self._newest_version[0] + 1:
            return f"{self._newest_version[1]}{major}.x"
        return None

    def _renamed_family(self, name: str) -> str:
        """Applies a rename such as `service/*: area/*`."""
        family, slash, member = name.partition("/")
        renamed = self._renames.get(f"{family.casefold()}/*") if slash else None
        return renamed.replace("*", member) if renamed else name


@lru_cache(maxsize=32)
def spelling_of(provider: Provider, conventions: Conventions) -> Spelling:
    return Spelling(provider, conventions)


def _by_meaning(names: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in names:
        found.setdefault(meaning(name), name)
    return found
