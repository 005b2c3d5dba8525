"""What the rules may ask of a provider's repository. `bot/history` answers from git."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from rules.releases import Release, Releases


class HistoryError(Exception):
    """The clone cannot answer: it is shallow, damaged or lacks an object. No conclusion may be drawn from it."""


class Change(Struct, frozen=True):
    """One step of the default branch's first-parent line: a merge counts as all that it brought in."""

    position: int  # counts from the root; a commit's date says nothing about order
    commit: str
    subject: str
    body: str
    pr: int | None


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

    def grep(self, revision: str, pattern: str, globs: Sequence[str]) -> list[Line]:
        """Lines that match a POSIX extended expression, outside `vendor/` unless a glob starts there."""

    def changes(self, paths: Iterable[str], after: Release | None = None) -> list[Change]:
        """The changes to these paths that the release does not hold, oldest first. `vendor/` is not followed."""

    def touched(self, change: Change) -> list[FileChange]:
        """Every file outside `vendor/` that the change touches."""

    def diff(self, change: Change, paths: Sequence[str]) -> str:
        """The change's unified diff for these paths, without context lines."""

    def change_of_pr(self, number: int) -> Change | None: ...

    def holds(self, release: Release, change: Change) -> bool:
        """Whether the release has the change, cherry-picks included."""


def first_release(history: History, change: Change, newer_than: str | None = None) -> Release | None:
    """The earliest release that holds a change and is newer than the reporter's."""
    releases = history.releases.after(newer_than) if newer_than else history.releases
    return next((release for release in releases if history.holds(release, change)), None)
