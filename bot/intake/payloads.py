"""The little of a webhook's payload that the bot uses. Nothing else of it is stored."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct, field

Id = Annotated[int, Meta(ge=0, le=2**63 - 1)]
FullName = Annotated[str, Meta(max_length=200, pattern=r"\A[\w-]+/(?!\.\.?\Z)[\w.-]+\Z")]


class _Object(Struct, frozen=True, kw_only=True, omit_defaults=True):
    pass


class EventAccount(_Object, frozen=True):
    login: str
    type: str = "User"


class EventInstallation(_Object, frozen=True):
    id: Id


class EventRepository(_Object, frozen=True):
    full_name: FullName
    id: Id | None = None
    default_branch: str | None = None


class EventIssue(_Object, frozen=True):
    number: Id
    user: EventAccount | None = None
    locked: bool = False
    pull_request: _Object | None = None


class EventComment(_Object, frozen=True):
    id: Id
    body: str | None = None
    user: EventAccount | None = None
    updated_at: datetime | None = None


class EventChange(_Object, frozen=True):
    before: str | None = field(default=None, name="from")


class Changes(_Object, frozen=True):
    body: EventChange | None = None
    # A transferred issue's other place: the new one in `transferred`, the old one in `opened`.
    new_issue: EventIssue | None = None
    new_repository: EventRepository | None = None
    old_issue: EventIssue | None = None
    old_repository: EventRepository | None = None


class Payload(_Object, frozen=True):
    action: str | None = None
    sender: EventAccount | None = None
    installation: EventInstallation | None = None
    repository: EventRepository | None = None
    issue: EventIssue | None = None
    comment: EventComment | None = None
    changes: Changes | None = None
    ref: str | None = None
