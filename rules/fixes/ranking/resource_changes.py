"""The changes to a resource's code, and what each of them edited there."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct

from rules.fixes.ranking.edits import Edit, EditedLine, compact, edited_lines, plain_name, summarise
from rules.fixes.ranking.messages import Message, listed_in_changelog, message_of
from rules.history import Change, FileChange, HistoryError
from rules.provider.provider import Provider
from rules.releases import Release
from rules.source.changes import changes_to, path_at, squashed_commits
from rules.source.declarations import Declaration, GoFile, is_go
from rules.source.packages import module_at
from rules.source.resources import Resource, implementation_of
from rules.source.source import Source, cached

SWEEP_FILES = 30  # a judgement: a change to more files of Go is not about any one resource, unless it says so
OWN_SHARE = 0.6  # a judgement: a file is the resource's own when the resource uses most of what it declares

_ALIAS = re.compile(rb"\s*(?:const )?(\w++)(?: ++= | .*\btf\w++:)$")  # what stands before the attribute's name
_VALIDATORS = frozenset({"Validators", "ValidateFunc", "ValidateDiagFunc"})
_PROVIDER_BLOCK = r"provider\.(Schema|Configure)Request|schema\.Provider\{"


class ResourceCode(Struct, frozen=True, kw_only=True):
    """The files and declarations that implement a resource."""

    name: str | None  # None for the provider as a whole
    paths: tuple[tuple[Release | None, tuple[str, ...]], ...] = ()  # as some releases, or the default branch, name them
    own_paths: frozenset[str] = frozenset()  # the others are shared with other resources
    declarations: frozenset[str] = frozenset()


class ResourceChange(Struct, frozen=True, gc=False):
    """A change, as it bears on one resource."""

    message: Message
    files: tuple[FileChange, ...]  # its edits to the resource's own files
    shared_files: tuple[FileChange, ...]  # both are empty when only the changelog ties it to the resource
    squashed: tuple[Change, ...]  # the commits that a squashed release lists


class _Reached(Struct, frozen=True):
    paths: tuple[str, ...]  # the declaring file first
    own_paths: frozenset[str]
    declarations: frozenset[str]


def code_of(
    source: Source, resource: Resource | None, release: Release | None, culprits: Iterable[str]
) -> ResourceCode:
    """Following calls is slow. So the release's own code is read only where git cannot trace the latest back to it."""
    last = source.history.releases.find(resource.last_release) if resource and resource.last_release else None
    revisions = [last]
    if release and not resource:
        revisions = [release]
    elif release and resource and not (resource.file and path_at(source, resource.file, last, release)):
        revisions.append(release)
    name = resource.name if resource else None
    words = [word for each in ((name or "").partition("_")[2], *culprits) for word in each.split("_") if len(word) > 2]
    paths, own, names = [], set[str](), set[str]()
    for at in revisions:
        reached = _reached(source, resource, at.commit if at else source.history.head)
        paths.append((at, tuple(each for each in reached.paths if not name or _is_near(each, reached.paths[0], words))))
        own |= reached.own_paths
        names |= reached.declarations
    return ResourceCode(name=name, paths=tuple(paths), own_paths=frozenset(own), declarations=frozenset(names))


def files_at(source: Source, code: ResourceCode, release: Release | None) -> list[GoFile]:
    """The code's files as a release, or the default branch, has them."""
    module = module_at(source, release.commit if release else source.history.head)
    paths = (
        path if at == release else path_at(source, path, at, release) for at, paths in code.paths for path in paths
    )
    return [file for path in dict.fromkeys(paths) if path and (file := module.file(path))]


@cached(20_000, lambda changes: len(changes) + 1)
def changes_of(source: Source, provider: Provider, code: ResourceCode) -> list[ResourceChange]:
    """Those of every branch and time, oldest first."""
    own: dict[Change, dict[FileChange, None]] = {}
    shared: dict[Change, dict[FileChange, None]] = {}
    for release, paths in code.paths:
        for edits, is_own in ((own, True), (shared, False)):
            wanted = [path for path in paths if (path in code.own_paths) == is_own]
            for change, files in changes_to(source, wanted, release).items():
                edits.setdefault(change, {}).update(dict.fromkeys(files))
    listed = (change for change in listed_in_changelog(source, provider, code.name) if not change.is_release)
    return [
        ResourceChange(
            message_of(source, provider, change),
            tuple(own.get(change, ())),
            tuple(file for file in shared.get(change, ()) if file not in own.get(change, ())),
            tuple(squashed_commits(change)),
        )
        for change in sorted({*own, *shared, *listed}, key=lambda change: change.position)
    ]


@cached(30_000, lasting=True)
def breadth(source: Source, change: Change) -> int:
    """How many files of Go code it touches."""
    return sum(is_go(file.path) for file in source.history.touched(change))


@cached(60_000, lambda edit: 10 + (len(edit.names) if edit else 0), lasting=True)
def edit_of(source: Source, code: ResourceCode, change: ResourceChange) -> Edit | None:
    """None when it changed nothing that the resource does: it is a reformat, documentation, or another's code."""
    lines = _edited_lines(source, code, change)
    return None if lines is None else summarise(lines)


def edits_only_later_code(source: Source, code: ResourceCode, change: ResourceChange, release: Release) -> bool:
    """Whether the release has none of the lines that a change replaces, and so never had that fault."""
    removed = [compact(line.text) for line in _edited_lines(source, code, change) or () if not line.is_added]
    text = compact(b"".join(file.content for file in files_at(source, code, release)).decode(errors="replace"))
    return bool(removed) and not any(line in text for line in removed)


def edits_only_validators(source: Source, code: ResourceCode, change: ResourceChange) -> bool:
    lines = _edited_lines(source, code, change) or []
    return bool(lines) and all(_VALIDATORS.intersection((*line.keys, line.text.partition(":")[0])) for line in lines)


def text_around(source: Source, code: ResourceCode, change: ResourceChange, attribute: str) -> str:
    """The edited lines that name an attribute, with the declarations and blocks that they are in, as plain names."""
    names = [plain_name(name) for name in (attribute, *(go_names_of(source, code, attribute) or ()))]
    lines = _edited_lines(source, code, change) or ()
    rows = (f"{each.declaration} {' '.join(each.keys)} {each.block} {each.text}" for each in lines)
    return "\n".join(row for row in map(plain_name, rows) if any(name in row for name in names))


@cached(200)
def go_names_of(source: Source, code: ResourceCode, attribute: str) -> set[str] | None:
    """The constants and model fields that stand for an attribute. None if the code never spells the attribute."""
    files = [file for release, _ in code.paths for file in files_at(source, code, release)]
    befores = (before for file in files for before in file.content.split(f'"{attribute}"'.encode())[:-1])
    aliases = [_ALIAS.match(before.rpartition(b"\n")[2]) for before in befores]
    return {alias[1].decode() for alias in aliases if alias} if aliases else None


def _edited_lines(source: Source, code: ResourceCode, change: ResourceChange) -> list[EditedLine] | None:
    if change.files or change.shared_files:
        lines = edited_lines(source, change.files)
        with suppress(HistoryError):  # clones often leave out huge files, which a generated API client is
            lines += edited_lines(source, change.shared_files, only=code.declarations)
        if lines or code.name not in change.message.types:
            return lines or None
    # Only its message or the changelog ties it to the resource. It may upgrade a library, and edit no Go.
    if breadth(source, change.message.change) > SWEEP_FILES:
        return []
    touched = source.history.touched(change.message.change)
    try:
        lines = edited_lines(source, [file for file in touched if is_go(file.path)])
    except HistoryError:
        return []
    return lines if lines or any(file.path == "go.mod" for file in touched) else None


@cached(500, lasting=True)
def _reached(source: Source, resource: Resource | None, commit: str) -> _Reached:
    declarations = _declarations(source, resource, commit)
    files = list({each.path: each.file for each in declarations}.values())
    used = Counter(each.path for each in declarations)
    beside = (file for file in files if file.directory == files[0].directory)
    own = (file.path for file in beside if file is files[0] or used[file.path] >= OWN_SHARE * len(file.declarations))
    return _Reached(tuple(file.path for file in files), frozenset(own), frozenset(each.name for each in declarations))


def _declarations(source: Source, resource: Resource | None, commit: str) -> list[Declaration]:
    """Without a resource, those of the files that declare and configure the provider block."""
    if not resource:
        module = module_at(source, commit)
        paths = dict.fromkeys(line.path for line in source.history.grep(commit, _PROVIDER_BLOCK, ["**/*.go"]))
        return [each for path in paths if (file := module.file(path)) for each in file.declarations]
    if not (implementation := implementation_of(source, resource, commit)):
        return []
    # Generic code calls a model's methods through an interface, which leaves no reference to follow.
    reached, directory = implementation.declarations, implementation.start.file.directory
    types = {(each.path, each.name) for each in reached}
    files = {each.path: each.file for each in reached if each.file.directory == directory}
    methods = (each for file in files.values() for each in file.declarations if (each.path, each.receiver) in types)
    return list({(each.path, each.name): each for each in (*reached, *methods)}.values())


def _is_near(path: str, home: str, words: list[str]) -> bool:
    """Below the resource's directory, or named after it or a culprit. The rest is plumbing that all resources use."""
    return path.startswith(home[: home.rfind("/") + 1]) or any(word in path.partition("/")[2] for word in words)
