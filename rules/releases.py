"""Version order, and a provider's releases. Versions are plain strings without a `v`: "4.14.0", "3.0.2-rc01"."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache

from msgspec import Struct

VersionKey = tuple[int, int, int, int, int]

_STAGES = {"pre": 0, "alpha": 1, "beta": 2, "rc": 3, None: 4}
_VERSION = re.compile(
    r"v?(\d{1,6})\.(\d{1,6})(?:\.(\d{1,6}))?(?:-?(pre|alpha|beta|rc)[.-]?(\d{0,8}))?", re.IGNORECASE | re.ASCII
)


def is_version(text: str) -> bool:
    return _VERSION.fullmatch(text) is not None


@lru_cache(maxsize=8192)
def version_key(version: str) -> VersionKey:
    """Orders versions: `3.20` equals `3.20.0`, `rc01` equals `rc1`, and `rc10` follows `rc9`."""
    match = _VERSION.fullmatch(version)
    if not match:
        raise ValueError(f"not a version: {version!r}")
    major, minor, patch, stage, serial = match.groups()
    return int(major), int(minor), int(patch or 0), _STAGES[stage and stage.lower()], int(serial or 0)


def major_of(version: str) -> int:
    return version_key(version)[0]


def is_prerelease(version: str) -> bool:
    return version_key(version)[3] != _STAGES[None]


class Release(Struct, frozen=True):
    version: str
    tag: str
    commit: str
    date: datetime


class Releases:
    """A provider's version tags, in version order."""

    def __init__(self, releases: Iterable[Release] = ()) -> None:
        self._by_key = {version_key(release.version): release for release in releases}
        self._keys = sorted(self._by_key)
        self._ordered = [self._by_key[key] for key in self._keys]

    def __iter__(self) -> Iterator[Release]:
        return iter(self._ordered)

    def __len__(self) -> int:
        return len(self._ordered)

    @property
    def newest(self) -> Release | None:
        return self._ordered[-1] if self._ordered else None

    def find(self, version: str) -> Release | None:
        return self._by_key.get(version_key(version)) if is_version(version) else None

    def after(self, version: str) -> list[Release]:
        return self._ordered[bisect_right(self._keys, version_key(version)) :]

    def up_to(self, version: str) -> list[Release]:
        return self._ordered[: bisect_right(self._keys, version_key(version))]

    def newest_at(self, moment: datetime) -> Release | None:
        """The highest version that existed then, which an old major's late patch is not."""
        return next((release for release in reversed(self._ordered) if release.date <= moment), None)
