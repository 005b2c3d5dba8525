"""A repository's list of labels."""

from msgspec import Struct


class LabelStock(Struct, frozen=True, kw_only=True):
    existing: tuple[str, ...] = ()  # those that can be added to an issue
    archived: tuple[str, ...] = ()
    created: tuple[str, ...] = ()  # by us; one that is gone was deleted by a person
    created_today: int = 0
