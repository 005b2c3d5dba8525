"""A repository's settings: `.github/tftriage.yml`, laid over the provider's built-in profile."""

from msgspec import Struct, field


class Behaviours(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Each can be switched off."""

    labels: bool = True
    create_labels: bool = True
    kind_labels: bool = True
    service_labels: bool = True
    version_labels: bool = True
    panic_labels: bool = True
    comment: bool = True
    duplicates: bool = True
    fixes: bool = True
    release_notices: bool = True
    ask_for_details: bool = True
    follow_links: bool = True
    commands: bool = True


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    labels: dict[str, str] = field(default_factory=dict)  # our name for a label, to the repository's
    services: dict[str, str] = field(default_factory=dict)  # a package's directory, to its label
    waiting_labels: tuple[str, ...] = ("waiting-response",)
    behaviours: Behaviours = Behaviours()
    queries: dict[str, str] = field(default_factory=dict)
