"""What the rules may ask of a provider's repository. `bot/history` answers from git."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from rules.releases import Release, Releases, is_prerelease, version_key


class HistoryError(Exception):
    """The clone cannot answer: it is shallow, damaged or lacks an object. No conclusion may be drawn from it."""


class Change(Struct, frozen=True):
    """One step of the default branch's first-parent line: a merge counts as all that it brought in."""

    position: int  # counts from the root; a commit's date says nothing about order
    commit: str
    subject: str
    body: str
    pr: int | None
    authored: int = 0  # Unix time


class FileChange(Struct, frozen=True):
    """A move shows as one file deleted and another added."""

    path: str
    old_blob: str | None
    new_blob: str | None


class Line(Struct, frozen=True):
    path: str
    number: int
    text: str


class History(Protocol):
    """A revision is a full commit id. A path that ends in `/` means everything below it."""

    @property
    def head(self) -> str:
        """The default branch's commit."""

    @property
    def releases(self) -> Releases: ...

    def read(self, revision: str, path: str) -> bytes | None:
        """A file's content, or None where the revision has no such file."""

    def blob(self, blob_id: str) -> bytes: ...

    def files(self, revision: str, under: str = "") -> Mapping[str, str]:
        """Path to blob id, for every file below a directory."""

    def files_in(self, revision: str, directory: str) -> Mapping[str, str]:
        """`files`, for those directly in the directory. It starts no process."""

    def grep(self, revision: str, pattern: str, globs: Sequence[str]) -> list[Line]:
        """Lines that match a POSIX extended expression, outside `vendor/` unless a glob starts there."""

    def changes(self, paths: Iterable[str], after: Release | None = None) -> list[Change]:
        """The changes to these paths that the release does not hold, oldest first. `vendor/` is not followed."""

    def revisions(self, path: str) -> list[tuple[Change, FileChange]]:
        """Every change to one file, oldest first."""

    def merged(self, change: Change) -> list[tuple[Change, list[FileChange]]]:
        """The steps of the branch that a merge brought in, oldest first, each with the merge's position."""

    def touched(self, change: Change) -> list[FileChange]:
        """Every file outside `vendor/` that the change touches."""

    def change_of_pr(self, number: int) -> Change | None: ...

    def holds(self, release: Release, change: Change) -> bool:
        """Whether the release has the change, cherry-picks included."""

    def is_stray(self, release: Release) -> bool:
        """Whether a version tag sits on a commit that is later than the releases that should follow it."""


def first_release(history: History, change: Change, newer_than: str | None = None) -> Release | None:
    """The earliest release that holds a change and is newer than the reporter's.

    Terraform never selects a pre-release by itself, so one is named only until its version is released.
    """
    releases = history.releases.after(newer_than) if newer_than else history.releases
    holding = (release for release in releases if history.holds(release, change) and not history.is_stray(release))
    first = next(holding, None)
    final = first and is_prerelease(first.version) and history.releases.find(_final_version(first))
    return final if final and history.holds(final, change) else first


def _final_version(release: Release) -> str:
    return ".".join(map(str, version_key(release.version)[:3]))
