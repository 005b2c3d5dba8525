"""A clone's default branch and tags. With the objects, which never change, they are all that an answer rests on."""

import hashlib
from collections.abc import Iterator
from datetime import UTC, datetime

from msgspec import Struct

from bot.history.git import Git
from rules.releases import Release, is_version

_TAG_FIELDS = "%(refname:strip=2) %(creatordate:unix) %(objecttype) %(objectname) %(*objecttype) %(*objectname)"
_REMOTE_DEFAULT = "refs/remotes/origin/HEAD"


class Refs(Struct, frozen=True):
    head: str
    is_shallow: bool
    tags: str  # as git lists them, which is cheap to send to a worker with every issue
    state: str  # changes whenever an answer could: a key for caches

    def releases(self) -> Iterator[Release]:
        return _releases(self.tags)


def read_refs(git: Git) -> Refs:
    # A working clone may have any branch checked out, but remembers its remote's default.
    has_remote = git.directory.name == ".git" and git.run("for-each-ref", _REMOTE_DEFAULT)
    shallow, head = git.run("rev-parse", "--is-shallow-repository", _REMOTE_DEFAULT if has_remote else "HEAD").split()
    tags = git.run("for-each-ref", f"--format={_TAG_FIELDS}", "refs/tags")
    released = " ".join(f"{release.tag}={release.commit}" for release in _releases(tags))
    return Refs(head, shallow == "true", tags, hashlib.sha256(f"{head} {shallow} {released}".encode()).hexdigest()[:20])


def _releases(tags: str) -> Iterator[Release]:
    for tag, date, *objects in map(str.split, tags.splitlines()):
        if is_version(tag) and date.isdigit() and objects[-2] == "commit":
            yield Release(tag.removeprefix("v"), tag, objects[-1], datetime.fromtimestamp(int(date), UTC))
