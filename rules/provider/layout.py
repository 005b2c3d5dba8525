"""What a path says about the service and the resource that it belongs to, in today's layout and in earlier ones."""

import re
from posixpath import basename

from rules.provider.provider import Provider, Resource

_SERVICE = re.compile(r"(?:^|/)services?/([\w-]+)/")
_RESOURCE_FILE = re.compile(r"(?:resource_|data_source_)?(.+?)(?:_resource|_data_source)?(?:_gen)?\.go")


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
    """The resource that a file is named after, wherever the file was kept at the time."""
    match = _RESOURCE_FILE.fullmatch(basename(path))
    if not match:
        return None
    name = provider.prefix + match[1].removeprefix(provider.file_prefix or provider.prefix)
    return resource_named(provider, name, data_source="data_source" in basename(path))
