"""Every label that an issue should carry, and the issue type that goes with each kind of report."""

from collections import Counter
from collections.abc import Iterator
from itertools import product

from msgspec.structs import replace

from rules.fixes.verdict import Fix
from rules.issue import Case
from rules.label import MAX_NAME, Conventions, Label
from rules.labels.panic import panic_description, panic_label
from rules.labels.services import service_labels
from rules.labels.spelling import Spelling, meaning, spelling_of
from rules.provider.provider import Provider
from rules.reading.report import Crash, Report
from rules.releases import is_version, major_of

_LOOKS = {  # description and colour, for a repository that lacks the label
    "bug": ("Something isn't working", "d73a4a"),
    "crash": ("The provider panics", "b60205"),
    "regression": ("It came back after being fixed", "d93f0b"),
}
_KIND_LABELS = {"bug": "bug", "feature": "enhancement", "documentation": "documentation", "question": "question"}
_RESOURCE_FAMILIES = ("resource", "r")
_DATA_SOURCE_FAMILIES = ("data-source", "data", "d")
MAX_RESOURCE_LABELS = 3  # a judgement: an issue that names more is about the provider, and not about each of them
MIN_TYPED_ISSUES = 3  # a judgement: every organisation has types, and one typed issue may be a slip
_VERSION_COLOUR = "c5def5"
_PANIC_COLOUR = "f9d0c4"


def choose_labels(
    case: Case, report: Report, fix: Fix, provider: Provider, conventions: Conventions
) -> tuple[Label, ...]:
    if not provider.settings.behaviours.labels:
        return ()
    chosen: dict[str, Label] = {}
    for label in _labels(case, report, fix, provider, conventions):
        if len(label.name) <= MAX_NAME:  # renaming a family can lengthen its members
            chosen.setdefault(label.name.casefold(), label)
    if provider.settings.behaviours.create_labels:
        return tuple(chosen.values())
    return tuple(replace(label, may_create=False) for label in chosen.values())


def types_by_kind(used: Counter[str]) -> dict[str, str]:
    """The repository's issue type for each kind of report, from how many of its issues have each type."""
    if used.total() < MIN_TYPED_ISSUES:
        return {}
    by_meaning = {meaning(name): name for name, _ in reversed(used.most_common())}
    return {kind: by_meaning[label] for kind, label in _KIND_LABELS.items() if label in by_meaning}


def _labels(case: Case, report: Report, fix: Fix, provider: Provider, conventions: Conventions) -> Iterator[Label]:
    behaviours = provider.settings.behaviours
    spelling = spelling_of(provider, conventions)
    crash = report.provider_crash
    if crash:
        if behaviours.kind_labels:
            yield _standard("bug", "the provider panics", spelling)
        yield _standard("crash", f"a trace in {crash.where}", spelling)
    elif behaviours.kind_labels and not report.crash:
        yield from _kind(case, report, spelling)

    if corrected := case.corrections.service_label:
        yield Label(
            name=spelling.in_existing_case(corrected), why="set by a maintainer", may_create=False, is_service=True
        )
    elif behaviours.service_labels:
        yield from service_labels(report, provider, conventions)

    if behaviours.resource_labels:
        yield from _resources(report, provider, spelling)
    if behaviours.version_labels:
        yield from _version(case, report, provider, spelling)
    if crash and behaviours.panic_labels:
        yield from _panic(crash, spelling)
    if fix.verdict == "regression":
        yield _standard("regression", "the reporter's version already has the fix", spelling)


def _standard(name: str, why: str, spelling: Spelling) -> Label:
    description, colour = _LOOKS[name]
    return Label(name=spelling.spell(name), why=why, description=description, colour=colour)


def _kind(case: Case, report: Report, spelling: Spelling) -> Iterator[Label]:
    """Only with a label that the repository has, and never against a kind that the issue was already given."""
    if not (report.kind and report.kind.certain):
        return
    name = _KIND_LABELS[report.kind.value]
    rivals = {meaning(spelling.spell(other)) for other in _KIND_LABELS.values() if other != name}
    if (known := spelling.known(name)) and rivals.isdisjoint(map(meaning, case.issue.labels)):
        yield Label(name=known, why=f"found in {report.kind.where}", may_create=False)


def _resources(report: Report, provider: Provider, spelling: Spelling) -> Iterator[Label]:
    """Only labels that the repository has: `resource/nimbus_server`, `r/server`, `data-source/server`."""
    certain = [fact for fact in report.resources if fact.certain]
    for fact in certain if len(certain) <= MAX_RESOURCE_LABELS else ():
        is_data_source = fact.value in report.data_sources
        if fact.value not in (provider.data_sources if is_data_source else provider.resources):
            continue
        families = _DATA_SOURCE_FAMILIES if is_data_source else _RESOURCE_FAMILIES
        names = product(families, _short_names(fact.value, provider))
        labels = ((spelling.known(f"{family}/{name}"), name) for family, name in names)
        if known := next((it for it, name in labels if it and _stands_for(name, fact.value, provider)), None):
            yield Label(name=known, why=f"found in {fact.where}", may_create=False)


def _short_names(resource: str, provider: Provider) -> list[str]:
    """Longest first."""
    words = resource.removeprefix(provider.prefix).split("_")
    return [resource, *("_".join(words[start:]) for start in range(len(words)))]


def _stands_for(short_name: str, resource: str, provider: Provider) -> bool:
    """An ending stands for a resource only when no other has it: `qemu` for `proxmox_vm_qemu`."""
    if short_name in (resource, resource.removeprefix(provider.prefix)):
        return True
    return not any(name.endswith(f"_{short_name}") for name in provider.resources if name != resource)


def _version(case: Case, report: Report, provider: Provider, spelling: Spelling) -> Iterator[Label]:
    found = report.provider_version
    if version := case.corrections.provider_version:
        why = "set by a maintainer"
    elif found and found.certain:
        version, why = found.value, f"found in {found.where}"
    else:
        return
    if is_version(version) and (name := spelling.major_version(major := major_of(version))):
        yield Label(
            name=name,
            why=why,
            description=f"Reported on version {major}.x of the provider",
            colour=_VERSION_COLOUR,
            may_create=provider.releases.find(version) is not None,
        )


def _panic(crash: Crash, spelling: Spelling) -> Iterator[Label]:
    if (site := crash.site) and crash.in_source is not False:
        growth = len(spelling.spell("panic/")) - len("panic/")
        yield Label(
            name=spelling.spell(panic_label(site, room=MAX_NAME - max(growth, 0))),
            why="the top frame in the provider's source",
            description=panic_description(site),
            colour=_PANIC_COLOUR,
            may_create=crash.in_source is True,  # anyone can paste a trace, so an unchecked one creates nothing
        )
