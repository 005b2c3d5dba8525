"""A provider's resources and data sources at any revision, each with its page and the code that implements it."""

import re
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from posixpath import basename, dirname

from msgspec import Struct

from rules.history import HistoryError
from rules.source.declarations import Declaration, is_go
from rules.source.packages import Module, module_at
from rules.source.pages import Kind, Name, page_text, pages_at, titled_names
from rules.source.registrations import Registration, Registry
from rules.source.source import Source, cached

_NOT_THE_PROVIDER = re.compile(
    r"(?:^|/)(?:vendor|tools|testdata|examples?|skaff|acctest|acceptance)/|^scripts/|sweep(?:er)?s?\.go"
)
_INSTANTIATED = re.compile(rb"\b(\w++)(?:\[[\w.*, ]*\])?\{|(?:new\(|\w\[\*?)(\w+)")  # or a generic's argument

# Calls to follow once the code has left the resource's directory. A judgement: a shared helper and what it calls
# still do the resource's work, and anything deeper is the provider's plumbing.
STEPS_OUTSIDE = 2
_PLACES_REMEMBERED = 4  # it changes only how long a search takes


class Subject(Struct, frozen=True):
    """Tells a resource from the data source of the same name."""

    name: str
    data_source: bool = False


class Resource(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A resource, data source or the like. Its paths are of one revision: `last_release`, once it is removed."""

    name: str
    kind: Kind = "resource"
    package: str  # the directory of its code; "" if that was not found
    file: str | None = None  # the Go file that declares it
    start: str | None = None  # its constructor or type in that file
    named_in: tuple[str, ...] = ()  # the files that register it under its name
    page: str | None = None
    last_release: str | None = None
    removed_in: str | None = None
    successors: tuple[str, ...] = ()  # what to use now that it is removed


class Implementation(Struct, frozen=True):
    start: Declaration  # the constructor or type
    declarations: tuple[Declaration, ...]  # all that it reaches in the provider's packages, nearest first

    @property
    def files(self) -> list[str]:
        """The declaring file first. Helpers that other resources use too are among them."""
        return list(dict.fromkeys(each.path for each in self.declarations if each == self.start or _is_code(each)))


@cached(4, lasting=True)
def resources_at(source: Source, revision: str, prefix: str) -> dict[Name, Resource]:
    """All that are registered or documented. It reads the whole tree: a second for the largest providers."""
    registry = registry_at(source, revision, prefix)
    pages = dict(pages_at(source, revision, prefix))
    titles = {}
    for name in [name for name in pages if name not in registry.found]:
        # A page's file may be misnamed, or the page may be about several resources.
        titled, shown = _named_on_page(source, revision, name, pages[name], prefix)
        if others := [each for each in titled + shown if each in registry.found and each not in pages]:
            pages |= dict.fromkeys(others, pages.pop(name))
        elif titled and name not in titled and titled[0] not in pages:
            titles[name] = titled[0]
    registry.match(pages)
    pages = {name if name in registry.found else titles.get(name, name): page for name, page in pages.items()}
    registry.match(name for name in titles.values() if name in pages)
    return {name: resource_of(name, registry.found.get(name), pages.get(name)) for name in registry.found | pages}


@cached(1)
def registry_at(source: Source, revision: str, prefix: str) -> Registry:
    return Registry(own_module(source, revision), prefix, go_paths(source, revision))


@cached(2000, lasting=True)
def resource_at(source: Source, resource: Resource, revision: str) -> Resource | None:
    """Where another revision has it. None means not found, which does not prove that it is absent."""
    name, prefix = Name(resource.name, resource.kind), prefix_of(resource.name)
    module, page = own_module(source, revision), _page_of(source, resource, revision)
    seen_at = _seen_at(source, name)
    for place in (resource, *seen_at) if page else ():
        if (start := start_of(module, place)) and all(map(module.blob_id, place.named_in)):
            return resource_of(name, Registration((start.path, start.name), place.named_in), page)
    for paths in _likely_paths(module, resource):
        if registration := registered_in(module, paths, [name]).get(name):
            seen_at[:] = [found := resource_of(name, registration, page), *seen_at[:_PLACES_REMEMBERED]]
            _former_packages(source, resource.package).update((found.package, *map(dirname, found.named_in)))
            return found
        if resource.page and not page and pages_at(source, revision, prefix, resource.kind):
            return None
    anywhere = resources_at(source, revision, prefix).get(name) if page else None
    return anywhere if anywhere and anywhere.file else None


@cached(8, lasting=True)  # few, since each holds its files
def implementation_of(source: Source, resource: Resource, revision: str) -> Implementation | None:
    """None where `resource_at` does not find it."""
    module, then = own_module(source, revision), resource_at(source, resource, revision)
    start = then and start_of(module, then)
    return Implementation(start, tuple(reached_from(module, start))) if start else None


def start_of(module: Module, resource: Resource) -> Declaration | None:
    """Its constructor or type, if the module has that where the resource says."""
    return module.declaration(resource.file, resource.start) if resource.file and resource.start else None


def reached_from(module: Module, start: Declaration) -> Iterator[Declaration]:
    """Freely in and below its directory, and a few steps beyond."""
    home = f"{start.file.directory}/".lstrip("/")
    pending, seen = deque([(start, True, 0)]), {(start.path, start.name, True)}
    yielded = set()
    while pending:
        current, with_methods, steps = pending.popleft()
        if (current.path, current.name) not in yielded:
            yielded.add((current.path, current.name))
            yield current
        for path, name, made in _used_by(module.source, module.revision, current.path, current.name, with_methods):
            is_method = current.keyword == "type" and name.startswith(f"{current.name}.")
            further = 0 if path.startswith(home) else steps + (not is_method)
            if further <= STEPS_OUTSIDE and (path, name, made) not in seen:
                seen.add((path, name, made))
                if used := module.declaration(path, name):
                    pending.append((used, made, further))


def registered_in(module: Module, paths: Collection[str], names: Collection[Name]) -> Mapping[Name, Registration]:
    """Those of the names that these files place."""
    registry = Registry(module, prefix_of(next(iter(names)).name), paths, only={name for name, _ in names})
    registry.match(names)
    return {name: each for name in names if (each := registry.found.get(name)) and each.start}


def paths_named_after(paths: Collection[str], names: Collection[str], words: int) -> list[str]:
    """The files whose paths have so many last words of one of these names, and those that could be their registries."""
    stems = re.compile("|".join(re.escape("".join(name.split("_")[1:][-words:]) or name) for name in names))
    named = {path for path in paths if stems.search(path.replace("_", "").replace("/", ""))}
    packages = set(map(dirname, named))
    is_registry = re.compile(r"regist|^(?:resources|service_package\w*)\.go").search
    return [
        path
        for path in paths
        if path in named or "provider" in basename(path) or (dirname(path) in packages and is_registry(basename(path)))
    ]


@cached(4, lasting=True)
def go_paths(source: Source, revision: str) -> list[str]:
    """The files that could be compiled into the provider."""
    return _go_paths_below(source, "", root) if (root := source.history.tree_id(revision, "")) else []


@cached(120_000, lambda paths: len(paths) + 5, lasting=True)  # most directories are the same in many revisions
def _go_paths_below(source: Source, directory: str, tree_id: str) -> list[str]:
    found = []
    for name, entry in source.history.tree(tree_id).items():
        is_directory = name.endswith("/")
        if (is_directory or is_go(name)) and not _NOT_THE_PROVIDER.search(path := directory + name):
            found += _go_paths_below(source, path, entry) if is_directory else [path]
    return found


def own_module(source: Source, revision: str) -> Module:
    return module_at(source, revision, vendored=False)


def prefix_of(name: str) -> str:
    return name.partition("_")[0] + "_"


def resource_of(name: Name, registration: Registration | None, page: str | None) -> Resource:
    start, named_in = registration or (None, ())
    return Resource(
        name=name.name,
        kind=name.kind,
        package=dirname(start[0] if start else next(iter(named_in), "")),
        file=start[0] if start else None,
        start=start[1] if start else None,
        named_in=named_in,
        page=page,
    )


def _named_on_page(source: Source, revision: str, name: Name, path: str, prefix: str) -> tuple[list[Name], list[Name]]:
    """In its title, and in those of its examples that could be of its subject."""
    page = ""
    with suppress(HistoryError):
        page = page_text(source, revision, path)
    titled = [Name(each, name.kind) for each in titled_names(page, prefix)]
    declared = re.findall(r'\b(?:resource|data|ephemeral|action|list) +"(\w+)"', page)
    return titled, [Name(each, name.kind) for each in declared if not titled or each.startswith(name.name)]


def _page_of(source: Source, resource: Resource, revision: str) -> str | None:
    with suppress(HistoryError):  # listing the pages is slow, and mostly the page is where it is today
        if resource.page and source.history.read(revision, resource.page) is not None:
            return resource.page
    return pages_at(source, revision, prefix_of(resource.name), resource.kind).get(Name(resource.name, resource.kind))


@cached(500, lasting=True)
def _seen_at(source: Source, name: Name) -> list[Resource]:
    """Where other revisions had a resource, which is where to look first."""
    return []


@cached(500, lasting=True)
def _former_packages(source: Source, package: str) -> set[str]:
    """Where other revisions had the resources of a package, and their registries."""
    return set()


def _likely_paths(module: Module, resource: Resource) -> Iterator[Collection[str]]:
    """Ever wider, and ever slower to read."""
    known = [*filter(None, [resource.file]), *resource.named_in]
    yield dict.fromkeys(known) if resource.named_in else [*known, *module.files(resource.package)]
    nearby = sorted({resource.package, *_former_packages(module.source, resource.package)})
    yield paths_named_after([path for each in nearby for path in module.files(each)], [resource.name], words=2)
    yield paths_named_after(go_paths(module.source, module.revision), [resource.name], words=2)
    yield dict.fromkeys([*known, *module.files(resource.package)])


@cached(8_000, lasting=True)
def _used_by(source: Source, revision: str, path: str, name: str, with_methods: bool) -> list[tuple[str, str, bool]]:
    """The path and name of each declaration that one uses, and whether that is a type whose methods count too.

    They count where the type is instantiated or embedded, since Terraform's libraries call them through an interface.
    """
    module = own_module(source, revision)
    if not (user := module.declaration(path, name)):
        return []
    used: list[tuple[Declaration, bool]] = []
    if user.keyword == "type" and with_methods:
        with suppress(HistoryError):
            used += [(each, False) for each in module.methods(user)]
            used += [(each, True) for each in module.with_embedded(user)]
    instantiated = {(first or second).decode() for first, second in _INSTANTIATED.findall(user.text)}
    for reference in user.references:
        with suppress(HistoryError):  # a file that the clone lacks ends the path
            found = module.resolve(user, reference)
            # The types of a struct's fields count only in its own package, or a client would bring in every API.
            if found and (user.keyword != "type" or found.file.directory == user.file.directory):
                used.append((found, found.keyword == "type" and found.name in instantiated))
    return [(each.path, each.name, made) for each, made in used]


def _is_code(declaration: Declaration) -> bool:
    """A constant, such as another resource's name, does not make its file part of a resource."""
    return declaration.keyword in ("func", "type") or b"\n" in declaration.text
