"""The names of providers' binaries, such as `terraform-provider-azurerm_v4.14.0_x5.exe`."""

import re
from collections.abc import Iterable
from itertools import islice

from msgspec import Struct

from rules.reading.text import line_before

PRINTED_VERSION = r"[0-9]{1,6}\.[0-9]{1,6}\.[0-9]{1,6}(?:-(?:pre|alpha|beta|rc)[.-]?[0-9]{0,8})?"
BINARY = re.compile(
    r"terraform-provider-([a-zA-Z0-9-]{1,60}+)"
    rf"(?:_v?({PRINTED_VERSION})"
    r"(?=[_\s:\"]|\.exe)|(?=\.exe|:| plugin))"
)
_CRASHED = re.compile(" plugin crashed")
_MAX_CRASHED = 20
_REACH = 300


class Plugin(Struct, frozen=True):
    name: str
    version: str | None


def plugins_beside(head: str, stack: str) -> list[Plugin]:
    """Those that a trace is attributed to, surest first. Others in the same log are only running at the time."""
    announced = head.rfind("Stack trace from")
    places = (
        line_before(head, len(head), _REACH).rpartition("+0x")[2],  # the log's prefix on the goroutine's line
        stack[:_REACH].partition("\n")[0].partition("(")[0],  # and its suffix
        head[announced : announced + _REACH] if announced > head.rfind("+0x") or head is stack else "",
        line_before(head, max(0, head.rfind("panic:")), _REACH).rpartition("+0x")[2],
    )
    return _named_in(places) + crashed_plugins(stack)[:1]


def crashed_plugins(text: str) -> list[Plugin]:
    """Those of which Terraform says "The … plugin crashed!"."""
    places = (line_before(text, found.end(), _REACH // 3) for found in islice(_CRASHED.finditer(text), _MAX_CRASHED))
    return _named_in(places)


def _named_in(places: Iterable[str]) -> list[Plugin]:
    return [Plugin(found[1], found[2]) for place in places if (found := BINARY.search(place))]
