"""Panics at real statements of real releases, printed as Terraform and the tools around it print them."""

import re
from collections.abc import Callable, Iterator
from random import Random

from msgspec import Struct

from bench.tracker.material import Material
from rules.releases import Release
from rules.source.declarations import GoFile

_HAZARDS = {
    re.compile(rb":= \w+(?:\[0\])?\.\(map\[string\](?:interface\{\}|any)\)$"): (
        "interface conversion: interface {} is nil, not map[string]interface {}"
    ),
    re.compile(rb"(?:[=,] |\()\*\w+\.\w+|\w\.\w*Properties\.\w+|= r\.client\.\w+"): (
        "runtime error: invalid memory address or nil pointer dereference\n"
        "[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x4f1c2a7]"
    ),
    re.compile(rb":= \w+\[[01]\]$"): "runtime error: index out of range [0] with length 0",
}
_SDK = "github.com/hashicorp/terraform-plugin-sdk/v2"
_CALLERS = (
    (f"{_SDK}/helper/schema.(*Resource).create", f"{_SDK}@v2.29.0/helper/schema/resource.go:766"),
    (f"{_SDK}/helper/schema.(*Resource).Apply", f"{_SDK}@v2.29.0/helper/schema/resource.go:909"),
    (f"{_SDK}/helper/schema.(*GRPCProviderServer).ApplyResourceChange", f"{_SDK}@v2.29.0/helper/schema/grpc.go:1060"),
    ("google.golang.org/grpc.(*Server).processUnaryRPC", "google.golang.org/grpc@v1.58.3/server.go:1374"),
    ("google.golang.org/grpc.(*Server).handleStream", "google.golang.org/grpc@v1.58.3/server.go:1751"),
)
_BUILD_FOLDERS = ("", "", "/opt/teamcity-agent/work/5d79fe75d4460a2f/src/")
_WRAPPINGS: tuple[Callable[[str, str], str], ...] = (
    lambda line, plugin: line,
    lambda line, plugin: line,
    lambda line, plugin: f"│ {line}",
    lambda line, plugin: f"2023-04-11T09:21:07.4412190Z {line}",
    lambda line, plugin: f"2021-03-02T14:05:11.120Z [DEBUG] plugin.{plugin}: {line}",
    lambda line, plugin: f"2024-08-19T07:44:02.913Z [DEBUG] provider.{plugin}: {line}",
    lambda line, plugin: f"10:12:44.031 STDERR [network] terraform: {line}",
    lambda line, plugin: f"\x1b[31m{line}\x1b[0m",
)


class Site(Struct, frozen=True):
    release: Release
    resource: str
    path: str
    line: int
    function: str
    statement: bytes
    message: str


def pick_site(material: Material, release: Release, random: Random) -> Site:
    for _ in range(1000):
        if sites := list(_sites(material, release, material.popular_page(release).resource)):
            return random.choice(sites)
    raise LookupError(f"nothing in {release.tag} looks as if it could panic")


def same_site(material: Material, site: Site, release: Release) -> Site:
    """The statement where another release has it, or the site as it is if that release does not."""
    sites = _sites(material, release, site.resource)
    return next((each for each in sites if (each.function, each.statement) == (site.function, site.statement)), site)


def panic_output(material: Material, site: Site, random: Random) -> str:
    module, folder = material.module(site.release), random.choice(_BUILD_FOLDERS)
    plugin = f"terraform-provider-{material.provider.name}_v{site.release.version}_x5"
    own = (f"{module}/{site.path.rpartition('/')[0]}.{site.function}", f"{folder}{module}/{site.path}:{site.line}")
    lines = [*f"panic: {site.message}".split("\n"), "", f"goroutine {random.randrange(20, 4000)} [running]:"]
    for function, place in (own, *_CALLERS):
        arguments = ", ".join(f"0xc00{random.getrandbits(28):07x}" for _ in range(random.randint(1, 5)))
        lines += f"{function}({arguments})", f"\t{place} +{random.getrandbits(12):#x}"
    wrap = random.choice(_WRAPPINGS)
    trace = "\n".join(wrap(line, plugin) for line in lines)
    return f"Stack trace from the {plugin} plugin:\n\n{trace}\n\nError: The {plugin} plugin crashed!"


def _sites(material: Material, release: Release, resource: str) -> Iterator[Site]:
    if not (path := material.sources(release.commit).get(resource)):
        return
    for function in GoFile(path, material.history.read(release.commit, path) or b"").functions:
        for row, statement in enumerate(function.text.split(b"\n")):
            for hazard, message in _HAZARDS.items():
                if b"!= nil" not in statement and hazard.search(statement):
                    yield Site(release, resource, path, function.line + row, function.name, statement.strip(), message)
