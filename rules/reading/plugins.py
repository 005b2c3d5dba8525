"""The names of providers' binaries, such as `terraform-provider-azurerm_v4.14.0_x5.exe`."""

import re

from msgspec import Struct

from rules.reading.text import line_before

BINARY = re.compile(
    r"terraform-provider-([a-zA-Z0-9-]{1,60}+)"
    r"(?:_v?(\d{1,6}\.\d{1,6}\.\d{1,6}(?:-(?:pre|alpha|beta|rc)[.-]?\d{0,8})?)(?=[_\s:\"]|\.exe)|(?=\.exe|:| plugin))"
)
_REACH = 300


class Plugin(Struct, frozen=True):
    name: str
    version: str | None


def plugins_beside(head: str, stack: str) -> list[Plugin]:
    """Those that a trace is attributed to, surest first. Others in the same log are only running at the time."""
    announced = head.rfind("Stack trace from")
    crashed = stack.find("plugin crashed")
    places = (
        line_before(head, len(head), _REACH).rpartition("+0x")[2],  # the log's prefix on the goroutine's line
        stack[:_REACH].partition("\n")[0].partition("(")[0],  # and its suffix
        head[announced : announced + _REACH] if announced > head.rfind("+0x") or head is stack else "",
        line_before(head, max(0, head.rfind("panic:")), _REACH).rpartition("+0x")[2],
        stack[max(0, crashed - _REACH // 3) : crashed + len("plugin")] if crashed >= 0 else "",
    )
    return [Plugin(found[1], found[2]) for place in places if (found := BINARY.search(place))]
