"""The changes to some code, through renames, and the commit and pull request to name for one."""

import re
from collections.abc import Callable, Iterable, Mapping

from msgspec.structs import replace

from rules.history import Change, FileChange
from rules.releases import Release
from rules.source.source import Source, cached

Revision = tuple[Change, FileChange]

_SQUASHED = re.compile(r"^\* (.+)\n?((?:(?!\* ).*\n?)*)", re.MULTILINE)  # as GitHub lists the commits that it squashes
_PULL = re.compile(r"\(#(\d{1,9})\)\s*$")
_WORD = re.compile(r"[a-z0-9]+")


@cached(8_000, lambda revisions: len(revisions) + 1)
def file_history(source: Source, path: str, release: Release | None = None) -> list[Revision]:
    """The successive contents of the file that a release, or the default branch, has at a path; oldest first."""
    history = source.history
    revisions = history.revisions(path, release)
    held = sum(not release or history.holds(release, change) for change, _ in revisions)
    before, after = revisions[:held], revisions[held:]
    return [*_back_to_creation(source, before, release), *_on_to_deletion(source, after, release)]


def path_at(source: Source, path: str, known_at: Release | None, wanted_at: Release | None) -> str | None:
    """Where one release has the file that another has at a path. No release means the default branch."""
    revisions = file_history(source, path, known_at)
    held = [file for change, file in revisions if not wanted_at or source.history.holds(wanted_at, change)]
    return held[-1].path if held and held[-1].new_blob else None


def changes_to(source: Source, paths: Iterable[str], known_at: Release | None = None) -> dict[Change, list[FileChange]]:
    """Every branch's changes to some files under each of their names, oldest first, each with its own edits."""
    names = {name for path in paths for name in _names(source, path, known_at)}
    return dict(source.history.edits(sorted(names)))


def commit_within(source: Source, change: Change, path: str, has: Callable[[bytes], bool]) -> Change:
    """The commit inside a merge from which on a file has something; the change itself if no one commit shows it."""
    history = source.history
    while steps := history.merged(change, path):
        found = None
        for step, file in steps:
            found = (found or step) if file.new_blob and has(history.blob(file.new_blob)) else None
        if not found:
            break
        change = found
    return change


def squashed_commits(change: Change) -> list[Change]:
    """The commits that a squashed release's message lists, each with its own pull request or else the release's."""
    listed = _SQUASHED.findall(change.body) if change.is_release else ()
    return [
        replace(
            change,
            subject=subject,
            body=body.strip(),
            pr=int(pull[1]) if (pull := _PULL.search(subject)) else change.pr,
        )
        for subject, body in listed
    ]


def line_for(change: Change, names: Iterable[str]) -> Change | None:
    """The one commit of a squashed release whose subject has the most of these names."""
    wanted = {_spelled(name) for name in names}
    scored = [(sum(name in _spelled(each.subject) for name in wanted), each) for each in squashed_commits(change)]
    best = max((score for score, _ in scored), default=0)
    found = [each for score, each in scored if score == best]
    return found[0] if best and len({each.pr for each in found}) == 1 else None


def _spelled(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.lower()))} "


@cached(5_000)
def _names(source: Source, path: str, release: Release | None) -> frozenset[str]:
    return frozenset({path, *(file.path for _, file in file_history(source, path, release))})


def _back_to_creation(source: Source, revisions: list[Revision], release: Release | None) -> list[Revision]:
    created = next((index for index, (_, file) in reversed(list(enumerate(revisions))) if not file.old_blob), None)
    if created is None:
        return revisions
    (change, file), rest = revisions[created], revisions[created + 1 :]
    if not (old_path := _renames(source, change)[1].get(file.path)):
        return revisions  # a file that was deleted and restored is the same file
    earlier = [each for each in source.history.revisions(old_path, release) if each[0].position < change.position]
    moved = replace(file, old_blob=earlier[-1][1].new_blob if earlier else None)
    return [*_back_to_creation(source, earlier, release), (change, moved), *rest]


def _on_to_deletion(source: Source, revisions: list[Revision], release: Release | None) -> list[Revision]:
    for index, (change, file) in enumerate(revisions):
        if not file.new_blob and (new_path := _renames(source, change)[0].get(file.path)):
            arrived = next(each for each in source.history.touched(change) if each.path == new_path)
            later = [each for each in source.history.revisions(new_path, release) if each[0].position > change.position]
            moved = replace(arrived, old_blob=file.old_blob)
            return [*revisions[:index], (change, moved), *_on_to_deletion(source, later, release)]
    return revisions


@cached(30_000, lambda both: len(both[0]) + 1, lasting=True)
def _renames(source: Source, change: Change) -> tuple[Mapping[str, str], Mapping[str, str]]:
    """Old path to new, and new to old."""
    files = source.history.touched(change)
    can_rename = any(not file.old_blob for file in files) and any(not file.new_blob for file in files)
    renames = source.history.renames(change) if can_rename else {}
    return renames, {new: old for old, new in renames.items()}
