"""A label that an issue should carry, and what the repository's own labels teach."""

from msgspec import Struct, field

# GitHub's limits, in characters.
MAX_NAME = 50
MAX_DESCRIPTION = 100


class Label(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str  # in the repository's spelling
    why: str  # one short phrase of evidence
    description: str = ""  # with `colour`, for creating it
    colour: str = "ededed"
    may_create: bool = True  # False when it may be applied only if the repository already has it
    is_service: bool = False  # its name does not tell, since settings can rename it to anything


class Conventions(Struct, frozen=True, kw_only=True, eq=False):
    existing: tuple[str, ...] = ()  # the repository's label names, where they are known
    services: dict[str, str] = field(default_factory=dict)  # resource, to the service label its maintainers give it


class RepositoryLabels(Struct, frozen=True, kw_only=True):
    existing: tuple[str, ...] = ()  # those that can be added to an issue
    archived: tuple[str, ...] = ()
    created: tuple[str, ...] = ()  # by us; one that is gone was deleted by a person
    created_today: int = 0
