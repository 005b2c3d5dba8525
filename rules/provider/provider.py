"""What is known of a provider at one commit of its default branch."""

from msgspec import Struct, field

from rules.provider.announcements import Announced
from rules.provider.settings import Settings
from rules.releases import Releases
from rules.source.resources import Resource


class TemplateField(Struct, frozen=True, kw_only=True, omit_defaults=True):
    heading: str
    placeholder: str = ""  # the text that the form suggests or fills in


class Template(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    labels: tuple[str, ...] = ()
    fields: tuple[TemplateField, ...] = ()
    boilerplate: tuple[str, ...] = ()  # the lines that the template itself puts into an issue


class PathLabel(Struct, frozen=True):
    """The label that the repository's path-to-label file gives to files of one service's directory."""

    files: str  # a glob for the file's name; "*" for the whole service
    label: str


class Provider(Struct, frozen=True, kw_only=True, eq=False, weakref=True):
    """Compared and hashed by identity, so that what is derived from one can be cached by it."""

    repository: str  # "hashicorp/terraform-provider-azurerm"
    name: str  # "azurerm"
    prefix: str  # "azurerm_"
    commit: str | None = None  # None without a source
    is_provider: bool = True  # false for a website, a module or a library; without a source, the name decides
    releases: Releases = field(default_factory=Releases)
    resources: dict[str, Resource] = field(default_factory=dict)
    data_sources: dict[str, Resource] = field(default_factory=dict)
    templates: tuple[Template, ...] = ()
    former_templates: tuple[Template, ...] = ()  # as old issues were filed on them, newest first
    aliases: tuple[str, ...] = ()  # other plugins whose crashes belong here: "google-beta"
    file_prefix: str = ""  # what stands for `prefix` in file names: "arm_" in resource_arm_subnet.go
    common_attributes: tuple[str, ...] = ()  # on nearly every resource, and quoted by errors in passing
    common_words: tuple[str, ...] = ()  # what its SDK wraps round every error
    label_names: tuple[str, ...] = ()  # those that the repository's labeler files and templates use
    path_labels: dict[str, tuple[PathLabel, ...]] = field(default_factory=dict)  # by service, narrowest first
    announces_releases: Announced | None = None  # which issues its own workflows tell of a release
    settings: Settings = field(default_factory=Settings)
    settings_read: bool = False  # else they are only the profile's
    settings_problem: str | None = None  # the file is broken, so only part of it is in force
    problem: str | None = None  # why part of the source could not be read, so a triage with this is degraded

    @property
    def current(self) -> list[Resource]:
        """The resources and data sources that are not removed."""
        return [each for each in (*self.resources.values(), *self.data_sources.values()) if not each.last_release]

    @property
    def all_templates(self) -> tuple[Template, ...]:
        return *self.templates, *self.former_templates
