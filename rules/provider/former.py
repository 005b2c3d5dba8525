"""Resources that were removed or renamed. Deleted documentation pages suggest them; the source at a tag confirms."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from posixpath import basename, dirname

from msgspec.structs import replace

from rules.go.files import is_go
from rules.history import Change, History
from rules.provider.pages import PAGES, documented_by, table_of
from rules.provider.provider import Resource, Subject
from rules.provider.registrations import Registrations, find_registrations
from rules.releases import Release, is_prerelease, major_of, version_key

# A major switches resources off with a flag, and their code and pages follow: azurerm 4.0.0's went by 4.2.0.
_TIDYING_RELEASES = 4


def with_former(history: History, prefix: str, current: Registrations) -> Registrations:
    if not current.resources and not current.data_sources:
        return current
    releases = _without_previews(list(history.releases))
    ends = list(_ends_of_majors(releases))
    wanted: dict[int, list[Subject]] = defaultdict(list)
    for name, deletion in _deleted_pages(history, prefix, current).items():
        for position in _likely_last_releases(history, releases, ends, deletion):
            wanted[position].append(name)
    found = Registrations(dict(current.resources), dict(current.data_sources), current.registries)
    for position in sorted(wanted, reverse=True):
        if names := [name for name in wanted[position] if name.name not in table_of(found, name)]:
            then = _registered_at(history, releases[position], prefix, names, current)
            for name in names:
                if resource := table_of(then, name).get(name.name):
                    table_of(found, name)[name.name] = _removed(history, resource, releases[position:])
    return found


def _registered_at(
    history: History, release: Release, prefix: str, names: list[Subject], current: Registrations
) -> Registrations:
    """Searches only the files named after these and their registries, since the whole tree takes half a second."""
    word = prefix.removesuffix("_")
    roots = {word, *(resource.package.partition("/")[0] for resource in current.resources.values())}
    registries = {basename(path) for path in (*current.registries, "provider.go")}
    stems = re.compile("|".join(name.name.removeprefix(prefix) for name in names))
    paths = [
        path
        for root in sorted(roots)
        for path in history.files(release.commit, root and f"{root}/")
        if is_go(path)
        if (file := path.rpartition("/")[2]) in registries or stems.search(file)
    ]
    packages = {dirname(path) for path in paths if basename(path) not in registries}
    paths = [path for path in paths if dirname(path) in packages or basename(path) == "provider.go"]
    return find_registrations(history, release.commit, word, paths) if paths else Registrations({}, {})


def _deleted_pages(history: History, prefix: str, current: Registrations) -> dict[Subject, Change]:
    deleted = {}
    for change in history.changes(PAGES):
        for file in history.touched(change):
            if file.new_blob or not file.old_blob:
                continue
            name = documented_by(file.path, prefix)
            if not name or name.name in table_of(current, name):
                continue
            # Many pages were only renamed to mend their file's name, which was then never a resource's.
            if name.name.encode() in re.findall(rb"\w+", history.blob(file.old_blob)):
                deleted[name] = change
    return deleted


def _without_previews(releases: list[Release]) -> list[Release]:
    """Release candidates count only where no final release followed them."""
    finals = {version_key(release.version)[:3] for release in releases if not is_prerelease(release.version)}
    return [each for each in releases if not is_prerelease(each.version) or version_key(each.version)[:3] not in finals]


def _likely_last_releases(history: History, releases: list[Release], ends: list[int], deletion: Change) -> set[int]:
    """Just before the page went, or where a major ends: a page often goes a while before or after the code."""
    gone = bisect_left(releases, True, key=lambda release: history.holds(release, deletion))
    nearest = [end for end in ends if end < gone][-1:] + [end for end in ends if end >= gone][:1]
    tidying_up = bool(nearest) and 0 <= gone - 1 - nearest[0] <= _TIDYING_RELEASES
    return set(nearest) if tidying_up else {gone - 1, *nearest} - {-1}


def _ends_of_majors(releases: list[Release]) -> Iterator[int]:
    for position in range(len(releases) - 1):
        if major_of(releases[position].version) != major_of(releases[position + 1].version):
            yield position


def _removed(history: History, resource: Resource, releases: list[Release]) -> Resource:
    """Given the releases from one that has the resource. Within a major, it lasts as long as its file."""
    last = releases[0]
    for release in releases[1:]:
        same_major = major_of(release.version) == major_of(last.version)
        if not (same_major and resource.file and history.read(release.commit, resource.file)):
            return replace(resource, last_release=last.version, removed_in=release.version)
        last = release
    return replace(resource, last_release=last.version)
