"""The little of a webhook's payload that the bot uses. Nothing else of it is stored."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct, field

Id = Annotated[int, Meta(ge=0, le=2**63 - 1)]
FullName = Annotated[str, Meta(max_length=200, pattern=r"\A[\w-]+/(?!\.\.?\Z)[\w.-]+\Z")]


class Part(Struct, frozen=True, kw_only=True, omit_defaults=True):
    pass


class Account(Part, frozen=True):
    login: str
    type: str = "User"


class Installation(Part, frozen=True):
    id: Id


class EventRepository(Part, frozen=True):
    full_name: FullName
    id: Id | None = None
    default_branch: str | None = None


class EventIssue(Part, frozen=True):
    number: Id
    user: Account | None = None
    pull_request: Part | None = None


class EventComment(Part, frozen=True):
    id: Id
    body: str | None = None
    user: Account | None = None
    updated_at: datetime | None = None


class Change(Part, frozen=True):
    before: str | None = field(default=None, name="from")


class Changes(Part, frozen=True):
    body: Change | None = None
    # A transferred issue's other place: the new one in `transferred`, the old one in `opened`.
    new_issue: EventIssue | None = None
    new_repository: EventRepository | None = None
    old_issue: EventIssue | None = None
    old_repository: EventRepository | None = None


class Payload(Part, frozen=True):
    action: str | None = None
    sender: Account | None = None
    installation: Installation | None = None
    repository: EventRepository | None = None
    issue: EventIssue | None = None
    comment: EventComment | None = None
    changes: Changes | None = None
    ref: str | None = None
