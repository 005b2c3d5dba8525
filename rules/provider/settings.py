"""A repository's settings: `.github/tftriage.yml`, laid over the provider's built-in profile."""

from typing import Annotated

from msgspec import Meta, Struct, field

from rules.label import MAX_NAME

SETTINGS_PATH = ".github/tftriage.yml"

LabelName = Annotated[str, Meta(min_length=1, max_length=MAX_NAME, pattern=r"\S")]


class Behaviours(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Each can be switched on or off."""

    labels: Annotated[bool, Meta(description="Add and remove labels.")] = True
    create_labels: Annotated[bool, Meta(description="Create labels that the repository lacks.")] = True
    kind_labels: Annotated[bool, Meta(description="Label bugs, requests, documentation and questions.")] = True
    service_labels: Annotated[bool, Meta(description="Label the service.")] = True
    resource_labels: Annotated[bool, Meta(description="Label the resource, where the repository does.")] = True
    issue_types: Annotated[bool, Meta(description="Set a missing issue type, where the repository uses types.")] = True
    version_labels: Annotated[bool, Meta(description="Label the provider's major version.")] = True
    panic_labels: Annotated[bool, Meta(description="Label the function that panics.")] = True
    comment: Annotated[bool, Meta(description="Post the triage comment.")] = True
    duplicates: Annotated[bool, Meta(description="Link duplicates and related issues.")] = True
    fixes: Annotated[bool, Meta(description="Say which release fixed a bug.")] = True
    release_notices: Annotated[bool, Meta(description="Tell an issue when its fix is released.")] = True
    ask_for_details: Annotated[bool, Meta(description="Ask for a missing version or panic output.")] = True
    waiting_label: Annotated[bool, Meta(description="Keep the waiting label on until the reporter answers.")] = False
    follow_links: Annotated[bool, Meta(description="Read linked gists and attachments.")] = True
    commands: Annotated[bool, Meta(description="Obey commands in comments.")] = True


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The settings in .github/tftriage.yml."""

    labels: Annotated[
        dict[str, LabelName], Meta(description="A label as tftriage would name it, and the name to use instead.")
    ] = field(default_factory=dict)
    services: Annotated[
        dict[str, LabelName], Meta(description="A service's directory or a package's path, and its label.")
    ] = field(default_factory=dict)
    waiting_labels: Annotated[
        tuple[LabelName, ...], Meta(description="Labels that mean an issue is waiting for its reporter.")
    ] = ("waiting-response",)
    behaviours: Behaviours = Behaviours()
    queries: Annotated[dict[str, str], Meta(description="Saved queries, by name.")] = field(default_factory=dict)
