"""The facts read from an issue, each with where it was found."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from rules.reading.attributes import PlannedChange
from rules.reading.framework_errors import FrameworkError
from rules.reading.requests import Request

Kind = Literal["bug", "feature", "documentation", "question"]
Origin = Literal["provider", "core", "other"]
PanicKind = Literal[
    "nil_dereference", "type_assertion", "index", "nil_map", "concurrent_map", "stack_overflow", "other", "unknown"
]
Need = Literal["provider_version", "panic_output"]


class Fact(Struct, frozen=True, omit_defaults=True):
    value: str
    where: str  # completes "found in …", in our own words: "the crashed plugin's name"
    certain: bool = True  # no verdict is stated on a fact that is not


class Frame(Struct, frozen=True, kw_only=True, omit_defaults=True):
    function: str  # with its package's last element: "compute.expandExtensions", "schema.(*Resource).Apply"
    package: str = ""  # the import path, past any vendor/
    file: str  # relative to the repository in the provider's own frames, else as printed
    line: int
    owner: Literal["provider", "core", "other", "library", "runtime"]


class Crash(Struct, frozen=True, kw_only=True, omit_defaults=True):
    message: str | None  # after "panic: "; users' text, so never echoed
    kind: PanicKind
    origin: Origin | None  # None when the trace was cut short of any frame that tells
    frames: tuple[Frame, ...] = ()  # the panicking goroutine's, innermost first
    where: str
    plugin: str | None = None  # the crashed provider's name: "aws"
    plugin_version: str | None = None  # from the frames' own paths, or the binary's name beside this trace
    version_in_frames: bool = False
    commenter_version: str | None = None  # the release that someone else's comment names beside it; no proof
    # Set once the site has been looked up in the provider's source:
    in_source: bool | None = None  # the site exists at the reporter's version; None when there was nothing to ask
    keys: tuple[str, ...] = ()  # two crashes that share a key are the same crash

    @property
    def site(self) -> Frame | None:
        """The top frame in the provider's own source."""
        return next((frame for frame in self.frames if frame.owner == "provider"), None)


class FollowUp(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What one comment says about whether the problem is still there."""

    outcome: Literal["still_happens", "solved"]
    version: str | None = None  # the release that was tried; "latest" is the newest stable one at the comment's time
    upgraded: bool = False  # they say that they upgraded, with or without a version
    by_reporter: bool = True
    at: datetime | None = None


class Report(Struct, frozen=True, kw_only=True, omit_defaults=True):
    kind: Fact | None = None  # its value is a Kind
    terraform_version: Fact | None = None
    provider_version: Fact | None = None
    worked_on: Fact | None = None  # a provider version on which the reporter says it worked
    unknown_version: str | None = None  # a provider version newer than every tag, so the clone may need a fetch
    resources: tuple[Fact, ...] = ()  # what the report is about, best first; data sources go without `data.`
    data_sources: tuple[str, ...] = ()  # those of `resources` that are meant as data sources
    configured: tuple[str, ...] = ()  # resource types in the pasted configuration
    crash: Crash | None = None  # the reporter's
    other_crashes: tuple[Crash, ...] = ()  # indexed for duplicate search; they relabel and prove nothing
    follow_ups: tuple[FollowUp, ...] = ()  # oldest first, at most one a comment
    needs: tuple[Need, ...] = ()  # what a bug report lacks
    notes: tuple[str, ...] = ()  # limits that were passed and logs that could not be read, worded for the reporter
    # The reporter's own text, for the rules that compare it. It holds secrets, so it is never echoed.
    prose: str = ""  # without the title, template boilerplate, versions, configuration, logs and traces
    errors: tuple[str, ...] = ()  # each diagnostic whole, unwrapped, without "Plugin did not respond"
    configuration: str = ""
    framework_errors: tuple[FrameworkError, ...] = ()
    planned_changes: tuple[PlannedChange, ...] = ()
    api_members: tuple[str, ...] = ()  # what the service's errors complain of, in its own spelling
    request: Request = Request()  # read from every report without a crash, since many requests show no kind

    @property
    def certain_version(self) -> str | None:
        """The provider's version, unless it is a guess."""
        return self.provider_version.value if self.provider_version and self.provider_version.certain else None

    @property
    def is_request(self) -> bool:
        return self.kind is not None and self.kind.value == "feature"

    @property
    def provider_crash(self) -> Crash | None:
        return self.crash if self.crash and self.crash.origin == "provider" else None
