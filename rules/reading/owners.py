"""Whose frame a call is. The module's repository name decides, whatever its host, owner or build directory."""

import re
from functools import lru_cache
from posixpath import basename

from rules.provider.provider import Provider
from rules.reading.calls import Call
from rules.reading.plugins import PRINTED_VERSION
from rules.reading.report import Frame

_PROVIDER_MODULE = re.compile(r"terraform-provider-([\w.-]+)(?:@[^/]*)?(?:/v\d+(?:@[^/]*)?)?(?:/|$)")
# A pseudo-version, such as v1.2.1-0.20240101000000-abcdef, is a commit between releases and does not match.
_MODULE_VERSION = re.compile(rf"terraform-provider-[\w.-]+(?:/v\d+)?@v({PRINTED_VERSION})(?:\+incompatible)?/")
_BUILDER = re.compile(r"terraform-provider-([\w-]{1,60}+)/[\w./@-]{1,300}?\.go:\d{1,7} \+0x")
_CORE_PACKAGE = re.compile(r"/(?:hashicorp/terraform|opentofu/opentofu|opentffoundation/opentf)(?:$|/(?!helper/))")
_IN_A_TREE = re.compile(r"(?:\w[\w.-]*+/)*+\w[\w.-]*+")  # no `..`, and nothing that reads as an option
_GO_ITSELF = re.compile(r"/(?:runtime|reflect|sync|go/src|libexec/src)/")  # where others' functions may be defined
_DEPENDENCY_MARKS = ("/vendor/", "/pkg/mod/", "@v", "[email protected]")


def is_ours(plugin: str, provider: Provider) -> bool:
    return plugin.lower() in (provider.name.lower(), *provider.aliases)


def plugin_of(call: Call) -> str | None:
    """The name of the provider whose module holds the call."""
    package = _split(call.function)[0]
    module = _PROVIDER_MODULE.search(package if package not in ("", "main") else _past_vendor(call.path))
    return module[1] if module else None


def module_version(call: Call) -> str | None:
    """A provider that was built with `go install`, or as another program's library, has its version in its paths."""
    found = _MODULE_VERSION.search(call.path)
    return found[1] if found else None


def may_be_lost_site(call: Call, frame: Frame) -> bool:
    """Whether a call that is damaged, or that contradicts itself, could be in a provider's own source."""
    if not (frame.function and frame.line):
        return plugin_of(call) is not None or (call.has_offset and not _is_dependency(call.path))
    if frame.package.count("terraform-provider-") > 1:
        return True  # lines that were cut at the terminal's edge, and so passed for wrapped ones
    if frame.owner in ("provider", "other") or _is_dependency(call.path):
        return False
    folder = call.path.rpartition("/")[0]
    # The tail of a broken name looks like a function of Go's own library.
    if frame.owner == "runtime" and not (folder.endswith(basename(frame.package)) or _GO_ITSELF.search(f"/{folder}/")):
        return True
    return "terraform-provider-" in folder and not folder.endswith(f"/src/{frame.package}")


def builder_of(stack: str) -> str | None:
    """For a goroutine with library frames only: the provider that vendors them, or that started it."""
    found = _BUILDER.search(stack)
    return found[1] if found else None


def frame_of(call: Call, provider: Provider, crashed: str | None) -> Frame:
    """`crashed` names the provider that was running: to it, any other provider's code is a library."""
    package, function = _split(call.function)
    plugin = plugin_of(call)
    file = _repository_path(package, call.path) if plugin and plugin == crashed else None
    if file and crashed and _IN_A_TREE.fullmatch(file):
        ours = is_ours(crashed, provider)
        return Frame(
            function=function,
            package=package,
            file=file if ours else call.path,
            line=call.line,
            owner="provider" if ours else "other",
        )
    is_standard = "." not in package.partition("/")[0] and package != "main" and not plugin
    is_core = not crashed and _CORE_PACKAGE.search(package) and not _is_dependency(call.path)
    return Frame(
        function=function,
        package=package,
        file=call.path,
        line=call.line,
        owner="runtime" if is_standard else "core" if is_core else "library",
    )


@lru_cache(maxsize=4096)  # each frame is split several times, and the SDK's are in every trace
def _split(function: str) -> tuple[str, str]:
    """The import path, and the function named with that path's last element."""
    directory, slash, name = _past_vendor(function).rpartition("/")
    package, dot, _ = name.partition(".")
    return (directory + slash + package if dot else ""), name


def _past_vendor(path: str) -> str:
    return path.rpartition("/vendor/")[2].removeprefix("vendor/")


def _is_dependency(path: str) -> bool:
    return any(mark in path for mark in _DEPENDENCY_MARKS)


def _repository_path(package: str, path: str) -> str | None:
    """None when the function is the provider's in name only: an inlined closure is named after its caller."""
    folder, _, name = path.rpartition("/")
    in_package = _PROVIDER_MODULE.search(package)
    directory = package[in_package.end() :].removesuffix("_test") if in_package else ""
    by_package = f"{directory}/{name}".lstrip("/")
    if directory and f"/{folder}".endswith(f"/{directory}"):
        return by_package
    modules = list(_PROVIDER_MODULE.finditer(_past_vendor(path)))
    if modules and not _is_dependency(inside := _past_vendor(path)[modules[-1].end() :]):
        return inside
    return None if _is_dependency(path) else by_package
