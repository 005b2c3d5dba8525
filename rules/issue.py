"""An issue as people left it, and everything else that one triage starts from."""

from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace


class Comment(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: int = 0
    author: str | None = None
    body: str
    by_bot: bool = False
    created_at: datetime | None = None
    edited_at: datetime | None = None
    editor: str | None = None  # who edited it last; None with `edited_at` is a deleted account or an unknown one
    our_reactions: tuple[str, ...] = ()  # by the account that read it, as REST spells them: "+1", "confused"


class DeletedComment(Struct, frozen=True, kw_only=True, omit_defaults=True):
    author: str | None = None
    actor: str | None = None  # who deleted it


class LabelChange(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The last time that a label was put on an issue or taken off it."""

    name: str
    added: bool
    actor: str | None = None
    by_bot: bool = False
    at: datetime | None = None


class Pull(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A pull request in the issue's own repository."""

    number: int
    state: Literal["open", "merged", "closed"]
    title: str = ""


class Issue(Struct, frozen=True, kw_only=True, omit_defaults=True):
    number: int | None = None  # None for a report that was never filed
    id: int | None = None  # GitHub's database id, which closing as a duplicate takes
    title: str
    body: str = ""
    author: str | None = None
    state: Literal["open", "closed"] = "open"
    state_reason: str | None = None  # completed, not_planned, duplicate or reopened
    state_changed_by: str | None = None  # who last closed or reopened it
    locked: bool = False
    type: str | None = None  # the name of its issue type
    type_removed: bool = False  # someone has taken a type off it, at any time
    assignees: tuple[str, ...] = ()
    milestone: str | None = None  # its title
    labels: tuple[str, ...] = ()
    label_changes: tuple[LabelChange, ...] = ()  # known only for an issue read over GraphQL
    reactions: int = 0  # thumbs up, which is how maintainers set priority
    created_at: datetime | None = None
    updated_at: datetime | None = None
    edited_at: datetime | None = None  # when its body was last edited
    retitled_at: datetime | None = None
    closed_at: datetime | None = None
    reopened_at: datetime | None = None  # the last time
    transferred_at: datetime | None = None  # when it last came from another repository
    comments: tuple[Comment, ...] = ()
    unread_comments: int = 0  # those that a file counts and does not hold
    deleted_comments: tuple[DeletedComment, ...] = ()
    closing_pulls: tuple[Pull, ...] = ()  # those that say they close it
    duplicate_of: int | None = None  # as a maintainer marked it on GitHub
    redacted: bool = False  # its body and comments were blanked for a cache that others can read; never triage it

    def without_text(self) -> "Issue":
        comments = tuple(replace(comment, body="") for comment in self.comments)
        return replace(self, body="", comments=comments, redacted=True)


class LinkedLog(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A gist or attachment that the thread links to."""

    url: str
    by_reporter: bool = True
    text: str = ""
    problem: str | None = None  # why it was not read, or not read whole, worded for the reporter


class Corrections(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What people have told the bot about one issue. It outranks whatever the bot concludes."""

    paused: bool = False
    provider_version: str | None = None
    version_by_triager: bool = False  # so the author cannot change it
    service_label: str | None = None
    duplicate_of: int | None = None
    not_duplicates: tuple[int, ...] = ()
    fixed_by_pr: int | None = None
    fixed_in: str | None = None
    fixed_at: datetime | None = None  # when a maintainer named that pull request or release
    not_fixed: bool = False

    @property
    def speak_of_fix(self) -> bool:
        return bool(self.fixed_by_pr or self.fixed_in or self.not_fixed)


class Case(Struct, frozen=True):
    issue: Issue
    logs: tuple[LinkedLog, ...] = ()
    corrections: Corrections = Corrections()
