"""Every write that the bot can make to an issue. Each holds what is needed to take it back."""

from typing import Literal

from msgspec import Struct

Part = Literal["labels", "comments", "close"]  # an issue's type goes with its labels
# Those that the bot keeps up to date once it has begun.
MANAGED_PARTS: frozenset[Part] = frozenset(("labels", "comments"))


class Awaited(Struct, frozen=True, omit_defaults=True):
    """Our comment said that no release had a fix. Only in older action logs: a comment's footer now holds it."""

    newest: str | None  # the newest release at that time
    commit: str | None  # the fix, if it was merged


class _Action(Struct, frozen=True, tag=True, omit_defaults=True):
    pass


class CreateLabel(_Action, frozen=True):
    name: str
    colour: str
    description: str


class DeleteLabel(_Action, frozen=True):
    """From the repository, and so from every issue."""

    name: str


class AddLabels(_Action, frozen=True):
    names: tuple[str, ...]


class RemoveLabel(_Action, frozen=True):
    name: str


class PostComment(_Action, frozen=True):
    body: str  # starts with a marker, by which a post whose answer was lost is found
    awaited: Awaited | None = None


class EditComment(_Action, frozen=True):
    comment_id: int
    body: str
    before: str
    awaited: Awaited | None = None


class DeleteComment(_Action, frozen=True):
    comment_id: int
    before: str


class React(_Action, frozen=True):
    comment_id: int
    content: Literal["+1", "-1", "confused", "eyes"] = "+1"


class CloseAsDuplicate(_Action, frozen=True):
    canonical: int  # its number
    canonical_id: int


class CloseAsFixed(_Action, frozen=True):
    pass


class SetType(_Action, frozen=True):
    name: str | None  # None takes the type off


class Reopen(_Action, frozen=True):
    pass


Action = (
    CreateLabel
    | DeleteLabel
    | AddLabels
    | RemoveLabel
    | PostComment
    | EditComment
    | DeleteComment
    | React
    | CloseAsDuplicate
    | CloseAsFixed
    | SetType
    | Reopen
)


class Done(Struct, frozen=True, kw_only=True):
    """An action that took effect."""

    action: Action
    login: str  # ours, at the time
    at: float = 0
    asked_by: str | None = None  # whose command it was, which makes it their decision and not ours
    comment_id: int | None = None  # of the comment that it posted
