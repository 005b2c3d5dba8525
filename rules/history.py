"""What the rules may ask of a provider's repository. `bot/history` answers from git."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Protocol

from msgspec import Struct

from rules.releases import Release, Releases, is_prerelease


class HistoryError(Exception):
    """The clone cannot answer: it is shallow, damaged or lacks an object. No conclusion may be drawn from it."""


class Change(Struct, frozen=True):
    """A pull request, merged or squashed, or a commit that no pull request brought."""

    position: int  # orders the changes of all branches; a commit's date says nothing about order
    commit: str
    subject: str
    body: str
    pr: int | None
    authored: int = 0  # Unix time
    is_release: bool = False  # a release's merge, or all its commits squashed into one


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

    def blob_id(self, revision: str, path: str) -> str | None: ...

    def tree_id(self, revision: str, directory: str) -> str | None:
        """The same in every revision that has the same content there; None where there is no such directory."""

    def tree(self, tree_id: str) -> Mapping[str, str]:
        """Name to id, in git's order, for what is directly in it. A directory's name ends in `/`."""

    def files(self, revision: str, under: str) -> Mapping[str, str]:
        """Path to blob id, for a file or for every file below a directory."""

    def files_in(self, revision: str, directory: str) -> Mapping[str, str]:
        """`files`, for those directly in the directory. It starts no process."""

    def grep(self, revision: str, pattern: str, globs: Sequence[str]) -> list[Line]:
        """Lines that match a POSIX extended expression, outside `vendor/` unless a glob starts there."""

    def changes(self, paths: Iterable[str], after: Release | None = None, until: Release | None = None) -> list[Change]:
        """The changes to these paths that follow one release and are held by another, oldest first.

        With neither release, those of the default branch.
        """

    def edits(self, paths: Iterable[str]) -> Mapping[Change, list[FileChange]]:
        """Every branch's changes to these paths, oldest first.

        A cherry-pick counts once. A release's merge gives way to the changes inside it. `vendor/` is not followed.
        """

    def revisions(self, path: str, release: Release | None = None) -> list[tuple[Change, FileChange]]:
        """The successive contents of one file on the default branch, or on the line of a release that is not on it.

        Each starts from the one before. So where both sides of a merge edited the file, the merge itself is listed.
        """

    def merged(self, change: Change, path: str) -> list[tuple[Change, FileChange]]:
        """The steps of the branch that a merge brought in, as far as they edit a file; oldest first."""

    def touched(self, change: Change) -> list[FileChange]:
        """Every file outside `vendor/` that the change touches."""

    def renames(self, change: Change) -> Mapping[str, str]:
        """Old path to new for Go files and pages, as git finds them."""

    def change_of_pr(self, number: int) -> Change | None: ...

    def holds(self, release: Release, change: Change) -> bool:
        """Whether the release has the change, cherry-picks included."""

    def follows(self, release: Release, change: Change) -> bool:
        """Whether the release lacks the change, while a later release or the default branch has it."""

    def is_stray(self, release: Release) -> bool:
        """Whether a version tag sits on a commit that is later than the releases that should follow it."""

    def until(self, moment: datetime) -> "History":
        """The history as it stood then."""


def first_release(history: History, change: Change, newer_than: str | None = None) -> Release | None:
    """The earliest release that holds a change and is newer than the reporter's.

    Terraform never selects a pre-release by itself, so one is named only while no stable release has the change.
    """
    releases = history.releases.after(newer_than) if newer_than else history.releases
    prerelease = None
    for release in releases:
        if history.holds(release, change) and not history.is_stray(release):
            if not is_prerelease(release.version):
                return release
            prerelease = prerelease or release
    return prerelease
