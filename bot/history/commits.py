"""Reading commits from git: their messages, the pull requests that they merge, and the files that they touch."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from bot.history.git import Git
from rules.history import FileChange

_FORMAT = "--format=%x00%H%x00%at%x00%ct%x00%ce%x00%s%x00%b"
_DIFF = ("diff-tree", "--stdin", "-r", "--root", "--raw", "--no-abbrev")
_OUTSIDE_VENDOR = ("--", ".", ":!vendor")
_CODE_AND_PAGES = ("--", "*.go", "*.md", "*.markdown", ":!vendor")  # recorded API traffic is large, and of no use
# Under git's 50%, since a provider that moves a file into a package also rewrites its imports and names.
_RENAMES = ("-M40%", "-l5000", "--diff-filter=R")

_MERGED_BY_GITHUB = "noreply@github.com"
_USUAL_FORMS = re.compile(r"^Merge (?:pull request|PR) #(\d{1,9})|\((?:#|GH-)(\d{1,9})\)[\s.]{0,3}$")
# Maintainers retype the subject when they squash. A number after these words is an issue's, or another change's.
_CITING = re.compile(r"(?:fix|close|resolve|revert|includ|address)\w*|for|of|in|to|from|and|see|issue|refs?|#\d+")
_LEADING = re.compile(r"(?:including|adding|merging) #(\d{1,9})\b", re.IGNORECASE)
_TRAILING = re.compile(r"#(\d{1,9})")


class Commit(Struct, gc=False):
    id: str
    subject: str
    body: str
    pr: int | None
    pr_is_retyped: bool  # the number is not where GitHub puts it, so it counts only if the commit edits Go
    authored: int
    committed: int


def read_parents(git: Git, tips: Iterable[str]) -> dict[str, list[str]]:
    """Every commit that the tips reach, children before their parents."""
    listing = git.run("rev-list", "--parents", "--topo-order", "--stdin", given="\n".join(tips))
    return {ids[0]: ids[1:] for ids in map(str.split, listing.splitlines())}


def read_commits(git: Git, ids: Iterable[str]) -> Iterator[Commit]:
    fields = iter(git.run("log", "--no-walk=unsorted", "--stdin", _FORMAT, given="\n".join(ids)).split("\0")[1:])
    for commit, authored, committed, committer, subject, body in zip(*[fields] * _FORMAT.count("%x00"), strict=True):
        usual = _USUAL_FORMS.search(subject)
        pr = int(usual[1] or usual[2]) if usual else _retyped(subject) if committer == _MERGED_BY_GITHUB else None
        yield Commit(commit, subject, body.strip(), pr, bool(pr and not usual), int(authored or 0), int(committed or 0))


def read_diffs(git: Git, commits: Iterable[str]) -> Iterator[tuple[str, FileChange]]:
    """Each commit's files outside `vendor/`. A commit is given as its id and then its first parent's, if it has one."""
    commit = ""
    diffs = git.run(*_DIFF, "--no-renames", *_OUTSIDE_VENDOR, given="".join(f"{each}\n" for each in commits))
    for line in diffs.split("\n"):
        if line.startswith(":"):
            fields, _, path = line.partition("\t")
            _, _, old, new, status = fields.split()
            yield commit, FileChange(path, None if status == "A" else old, None if status == "D" else new)
        else:
            commit = line


def read_renames(git: Git, commit: str) -> dict[str, str]:
    """Old path to new, for a commit given as to `read_diffs`."""
    lines = git.run(*_DIFF, *_RENAMES, *_CODE_AND_PAGES, given=f"{commit}\n").split("\n")
    return {fields[1]: fields[2] for line in lines if len(fields := line.split("\t")) == 3}


def _retyped(subject: str) -> int | None:
    before, last = ["", "", *subject.lower().split()][-2:]
    number = _LEADING.match(subject) or (not _CITING.fullmatch(before.strip(":,")) and _TRAILING.fullmatch(last))
    return int(number[1]) if number else None
