"""Reading `git log`: commits, the files that they touch, and the pull requests that they merge."""

import re
from collections.abc import Iterator

from bot.history.git import Git
from rules.history import Change, FileChange

_FORMAT = "--format=%x00%H%x00%at%x00%ce%x00%s%x00%b%x00"
_FIELDS = _FORMAT.count("%x00")
_OPTIONS = ("--reverse", "--raw", "--no-renames", "--no-abbrev", "--sparse", "--full-history")

_MERGED_BY_GITHUB = "noreply@github.com"
_USUAL_FORMS = re.compile(r"^Merge (?:pull request|PR) #(\d{1,9})|\((?:#|GH-)(\d{1,9})\)[\s.]{0,3}$")
# Maintainers retype the subject when they squash. A number after these words is an issue's, or another change's.
_CITING = re.compile(r"(?:fix|close|resolve|revert|includ|address)\w*|for|of|in|to|from|and|see|issue|refs?|#\d+")
_LEADING = re.compile(r"(?:including|adding|merging) #(\d{1,9})\b", re.IGNORECASE)
_TRAILING = re.compile(r"#(\d{1,9})")


def read_log(git: Git, *selection: str) -> Iterator[tuple[Change, list[FileChange]]]:
    """Oldest first, numbered from 0, without `vendor/`."""
    log = git.run("log", *_OPTIONS, _FORMAT, *selection, "--", ".", ":!vendor").split("\0")
    for position, offset in enumerate(range(1, len(log), _FIELDS)):
        commit, authored, committer, subject, body, raw = log[offset : offset + _FIELDS]
        files = [_file_change(entry) for entry in raw.split("\n") if entry]
        squashed = committer == _MERGED_BY_GITHUB and any(file.path.endswith(".go") for file in files)
        yield (
            Change(position, commit, subject, body.strip(), _pull_request(subject, squashed), int(authored or 0)),
            files,
        )


def _pull_request(subject: str, squashed: bool) -> int | None:
    if usual := _USUAL_FORMS.search(subject):
        return int(usual[1] or usual[2])
    if not squashed:
        return None
    before, last = ["", "", *subject.lower().split()][-2:]
    retyped = _LEADING.match(subject) or (not _CITING.fullmatch(before.strip(":,")) and _TRAILING.fullmatch(last))
    return int(retyped[1]) if retyped else None


def _file_change(entry: str) -> FileChange:
    fields, _, path = entry.partition("\t")
    _, _, old, new, status = fields.split()
    return FileChange(path, None if status == "A" else old, None if status == "D" else new)
