"""What a path says about the service and the resource that it belongs to, in today's layout and in earlier ones."""

import re
from posixpath import basename, dirname, split
from weakref import WeakKeyDictionary

from cachetools import cached

from rules.provider.provider import Provider
from rules.source.resources import Resource

_SERVICE = re.compile(r"(?:^|/)services?/([\w-]+)/")
_RESOURCE_FILE = re.compile(r"(?:resource_|data_source_|schema_)?(.+?)(?:_resource|_data_source)?(?:_gen)?\.go")
_DATA_SOURCE_FILE = re.compile(r"data_?source")
_GENERIC_FILE = re.compile(r"(?:(?:framework|resource|data_?source|list|plural)_?)+\.go")

_Owners = dict[str, list[Resource]]


def service_of(path: str) -> str | None:
    """The service's directory: "compute" for any file below internal/services/compute/."""
    match = _SERVICE.search(path)
    return match[1] if match else None


def path_of(resource: Resource) -> str:
    return resource.file or f"{resource.package}/"


def resource_named(provider: Provider, name: str, *, data_source: bool = False) -> Resource | None:
    resource, source = provider.resources.get(name), provider.data_sources.get(name)
    return (source or resource) if data_source else (resource or source)


def resource_of_file(provider: Provider, path: str) -> Resource | None:
    """The resource whose own file this is or was. None for one that several share."""
    files, directories = _owners(provider)
    directory, name = split(path)
    is_data_source = bool(_DATA_SOURCE_FILE.search(name))
    owners = files.get(path) or files.get(name, [])
    if not owners and (match := _RESOURCE_FILE.fullmatch(name)):
        named = provider.prefix + match[1].removeprefix(provider.file_prefix or provider.prefix)
        owners = list(filter(None, [resource_named(provider, named, data_source=is_data_source)]))
    if not owners and "provider" not in name:
        while directory.strip("/") and directory not in directories:
            directory = dirname(directory)
        owners = directories.get(directory, [])
        owners = [each for each in owners if (each.kind == "data_source") == is_data_source] or owners
    # One constructor may be registered under an old name and a new one.
    return owners[0] if len({(each.file, each.start) for each in owners}) == 1 else None


@cached(WeakKeyDictionary(), key=lambda provider: provider)
def _owners(provider: Provider) -> tuple[_Owners, _Owners]:
    """The resources that each file declares, by its path and by a name that says which, and those of each directory."""
    files: _Owners = {}
    directories: _Owners = {}
    for each in provider.current:
        if each.file:
            files.setdefault(each.file, []).append(each)
            directories.setdefault(each.package, []).append(each)
            if not _GENERIC_FILE.fullmatch(name := basename(each.file)):
                files.setdefault(name, []).append(each)
    # Beside a registry, and above other resources' packages, lies code for more resources than are declared there.
    parents = {directory[: slash.start()] for directory in directories for slash in re.finditer("/", directory)}
    registries = {dirname(path) for each in provider.current for path in each.named_in if path not in files}
    return files, directories | {directory: [] for directory in registries | parents}
