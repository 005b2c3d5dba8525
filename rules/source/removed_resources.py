"""Resources that were removed or renamed.

Not being found is not being removed. A resource is removed only if a release both documents and registers it, and the
default branch does neither.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from posixpath import basename

from msgspec.structs import replace

from rules.history import HistoryError
from rules.releases import Release, is_prerelease, major_of, version_key
from rules.source.pages import Name, page_text, pages_at
from rules.source.resources import (
    Resource,
    go_paths,
    own_module,
    paths_named_after,
    registered_in,
    registry_at,
    resource_at,
    resource_of,
    start_of,
)
from rules.source.source import Source, cached

# Pages are listed at this many releases, and at the end of each major. Listing all of azurerm's takes a second.
_SAMPLED_RELEASES = 60
# A major may switch resources off with a flag, and their code and pages follow: azurerm 4.0.0's went by 4.2.0.
_TIDYING_RELEASES = 4

_SUPERSEDED = re.compile(r"^.*(?:deprecat|supersed|renamed|replaced by|in favou?r of).*$", re.IGNORECASE | re.MULTILINE)
# What precedes a statement that is inside a function's `if`, or after one that returns.
_UNDER_A_CONDITION = re.compile(rb"\n\tif .*(?:\n\t\t.*|\n)*\Z|\n\t\treturn\b")
# The end of a function that returns its list only under a condition.
_RETURNS_NOTHING = re.compile(rb"\n\treturn (?:nil|\S+\{\})\n\}\Z")
# The rest of a sentence, from words that point to something else.
_POINTS_ON = re.compile(
    r"\b(?:in favou?r of|renamed|super[sc]eded|replaced|moved to|us(?:e|ing)|(?:migrate|switch) to)\b.*?(?:\. |$)",
    re.IGNORECASE,
)
_FIRST_SECTION = re.compile(r"^#+ *(?:Example|Argument|Schema)", re.IGNORECASE | re.MULTILINE)


def removed_resources(source: Source, prefix: str, current: Mapping[Name, Resource]) -> dict[Name, Resource]:
    releases = _without_previews(source)
    by_release: dict[int, dict[Name, str]] = defaultdict(dict)
    for name, (position, page) in _last_pages(source, prefix, releases, current).items():
        if not registry_at(source, source.history.head, prefix).may_compute(name):
            by_release[position][name] = page
    found = {}
    for position in sorted(by_release):
        for name, resource in _registered(source, releases[position], by_release[position]).items():
            if not _is_still_named(source, resource, current.values()):
                successors = _successors(source, resource, releases[position], current)
                found[name] = replace(_dated(source, resource, releases, position), successors=successors)
    return found


def _without_previews(source: Source) -> list[Release]:
    """Release candidates count only where no final release followed them."""
    releases = [each for each in source.history.releases if not source.history.is_stray(each)]
    finals = {version_key(each.version)[:3] for each in releases if not is_prerelease(each.version)}
    return [each for each in releases if not is_prerelease(each.version) or version_key(each.version)[:3] not in finals]


def _last_pages(
    source: Source, prefix: str, releases: list[Release], current: Collection[Name]
) -> dict[Name, tuple[int, str]]:
    """For each name that is gone, the position of the last release with its page, and that page."""
    gone: dict[int, dict[Name, str]] = {}

    def pages(position: int) -> dict[Name, str]:
        if position not in gone:
            gone[position] = {}
            with suppress(HistoryError):
                listed = pages_at(source, releases[position].commit, prefix)
                gone[position] = {name: listed[name] for name in listed.keys() - current if name.kind != "function"}
        return gone[position]

    stride = len(releases) // _SAMPLED_RELEASES + 1
    samples = sorted({*range(len(releases) - 1, -1, -stride), *_ends_of_majors(releases)})
    last_seen = {name: position for position in samples for name in pages(position)}
    for name, position in last_seen.items():
        while position + 1 < len(releases) and name in pages(position + 1):
            position += 1
        last_seen[name] = position
    return {name: (position, pages(position)[name]) for name, position in sorted(last_seen.items())}


def _registered(source: Source, release: Release, pages: dict[Name, str]) -> dict[Name, Resource]:
    # Many pages only had a misspelt file name, which was never a resource's.
    names = [
        name for name, page in pages.items() if re.search(rf"\b{name.name}\b", page_text(source, release.commit, page))
    ]
    module = own_module(source, release.commit)
    found: dict[Name, Resource] = {}
    for words in (10, 2):  # a file is mostly named after the whole resource, and fewer words fit many files
        if missing := [name for name in names if name not in found]:
            paths = paths_named_after(go_paths(source, release.commit), [name for name, _ in missing], words)
            found |= {
                name: resource_of(name, each, pages[name])
                for name, each in registered_in(module, paths, missing).items()
            }
    return found


def _found_at(source: Source, resource: Resource, revision: str) -> Resource | None:
    """Also where its page is gone and its file has moved. A name that many files have shows no move."""
    if (found := resource_at(source, resource, revision)) or not resource.file:
        return found
    if resource.file in own_module(source, revision).files(resource.package):
        return None
    has_moved = _file_names(source, revision)[basename(resource.file)] == 1
    return resource_at(source, replace(resource, page=None), revision) if has_moved else None


@cached(8)
def _file_names(source: Source, revision: str) -> Counter[str]:
    return Counter(path.rpartition("/")[2] for path in go_paths(source, revision))


def _is_still_named(source: Source, resource: Resource, current: Collection[Resource]) -> bool:
    """Whether only its page is gone, and its code either gives the name still or serves no other."""
    if _found_at(source, resource, source.history.head):
        return True
    if resource.named_in != (resource.file,) or not start_of(own_module(source, source.history.head), resource):
        return False
    return not any(each.file == resource.file for each in current)


def _dated(source: Source, resource: Resource, releases: list[Release], last_page: int) -> Resource:
    """A page may go before the code does."""

    def is_gone(release: Release) -> bool:
        return not _found_at(source, resource, release.commit)

    gone, end = last_page + 1, len(releases)  # it went between these
    is_flagged = False
    for major in (each + 1 for each in _ends_of_majors(releases) if each >= last_page - _TIDYING_RELEASES):
        if major > gone and (is_gone(releases[gone]) or is_gone(releases[major - 1])):
            end = major - 1
            break
        gone = max(gone, major)
        if is_flagged := _is_under_a_flag(source, resource, releases[major]):
            gone = end = major
            break
    if gone < end and not is_gone(releases[gone]):
        gone = bisect_left(releases, True, gone, end, key=is_gone)
    last = releases[gone - 1]
    resource = _found_at(source, resource, last.commit) or resource
    # A file that has moved twice can be found only from where the first move left it.
    if not is_flagged and releases[gone:] and (moved := _found_at(source, resource, releases[gone].commit)):
        return _dated(source, moved, releases, gone)
    return replace(resource, last_release=last.version, removed_in=releases[gone].version if releases[gone:] else None)


def _is_under_a_flag(source: Source, resource: Resource, release: Release) -> bool:
    """Whether its constructor or type is registered only under an `if`, or not at all."""
    module, then = own_module(source, release.commit), _found_at(source, resource, release.commit)
    if not then or not then.start:
        return False
    registries = {*then.named_in, *(path for path in module.files(then.package) if "regist" in path)} - {then.file}
    use = re.compile(rb"\b%s[({,]" % re.escape(then.start.encode()))
    files = filter(None, map(module.file, sorted(filter(None, registries))))
    uses = [(each.text, used.start()) for file in files for each in file.functions if (used := use.search(each.text))]
    return bool(registries) and all(
        _UNDER_A_CONDITION.search(text, 0, start) or (_RETURNS_NOTHING.search(text) and b"\n\t\treturn " in text)
        for text, start in uses
    )


def _successors(
    source: Source, resource: Resource, release: Release, current: Mapping[Name, Resource]
) -> tuple[str, ...]:
    """Those that its page or its deprecation message pointed to, or else the one that its code now serves."""
    introduction = _FIRST_SECTION.split(page_text(source, release.commit, resource.page or ""))[0]
    start = start_of(own_module(source, release.commit), resource)
    message = re.search(rb"\n\t\tDeprecationMessage: .*", start.text) if start else None
    for notes in (_SUPERSEDED.findall(introduction), [message[0].decode(errors="replace")] if message else []):
        named = dict.fromkeys(word for note in notes for word in re.findall(r"\w+", " ".join(_POINTS_ON.findall(note))))
        if found := tuple(word for word in named if Name(word, resource.kind) in current):
            return found
    same_code = (resource.kind, resource.file, resource.start)
    return tuple(each.name for each in current.values() if (each.kind, each.file, each.start) == same_code)


def _ends_of_majors(releases: list[Release]) -> Iterator[int]:
    for position in range(len(releases) - 1):
        if major_of(releases[position].version) != major_of(releases[position + 1].version):
            yield position
