"""What is printed round a trace: Go's message, and the name of the plugin, as in `terraform-provider-aws_v5.1.0`."""

import re
from collections.abc import Iterable
from itertools import islice

from msgspec import Struct

from rules.reading.report import PanicKind
from rules.reading.text import line_after, line_before

_LONGEST_MESSAGE = 500
# The runtime's own wording, without spaces, which wrapping adds and loses.
_KINDS: dict[str, PanicKind] = {
    "nilpointerdereference": "nil_dereference",
    "invalidmemoryaddress": "nil_dereference",
    "interfaceconversion": "type_assertion",
    "indexoutofrange": "index",
    "sliceboundsoutofrange": "index",
    "entryinnilmap": "nil_map",
    "concurrentmap": "concurrent_map",
    "stackoverflow": "stack_overflow",
}
_OPENINGS = ("panic:", "fatal error:")
_MESSAGE_END = re.compile(r'\[recovered|\[signal |goroutine \d|panic: |", ?"@?\w+": ?|" \w+=|: timestamp=|\\n|`')
_BOX = re.compile(r"\n[│> ]*")
_WHOLE_MESSAGE = re.compile(
    r"runtime error: ?(?:invalid ?memory ?address ?or ?nil ?pointer ?dereference"
    r"|(?:index|slice ?bounds) ?out ?of ?range(?: ?\[[-\d:]+\](?: ?with ?[a-z]+ ?\d+)?)?)"
    r"|assignment ?to ?entry ?in ?nil ?map|interface ?conversion: ?\S+(?: \{\})? is \S+(?: \{\})?, not \S+(?: \{\})?"
)
_ADDRESS = re.compile(r"addr=0x[0-9a-f]{1,16}(?:\s|pc)")

# Without frames, only the runtime's own words tell a crash from the word "panic" in a sentence.
GO_PANIC = re.compile(r"panic: (?:runtime error: |interface conversion: |assignment to entry in nil map|reflect[:.])")

PRINTED_VERSION = r"[0-9]{1,6}\.[0-9]{1,6}\.[0-9]{1,6}(?:-(?:pre|alpha|beta|rc)[.-]?[0-9]{0,8})?"
BINARY = re.compile(
    r"terraform-provider-([a-zA-Z0-9-]{1,60}+)"
    rf"(?:_v?({PRINTED_VERSION})"
    r"(?=[_\s:\"]|\.exe)|(?=\.exe|:| plugin))"
)
_CRASHED = re.compile(" plugin crashed")
_MAX_CRASHED = 20
_REACH = 300


class Panic(Struct, frozen=True):
    message: str
    kind: PanicKind


def read_panic(head: str) -> Panic | None:
    """The panic that `head` ends with. Of a chain of recovered ones that is the first, which caused the rest."""
    start, opening = max((head.rfind(opening), opening) for opening in _OPENINGS)
    if start < 0:
        return None
    while (earlier := head.rfind("panic:", max(0, start - _LONGEST_MESSAGE), start)) >= 0:
        if "[recovered" not in head[earlier:start]:
            break
        start, opening = earlier, "panic:"
    line = line_after(head, start + len(opening), _LONGEST_MESSAGE)
    message = " ".join(_MESSAGE_END.split(line, maxsplit=1)[0].split())
    following = " ".join(_BOX.sub(" ", head[start + len(opening) :][:_LONGEST_MESSAGE]).split())
    if (whole := _WHOLE_MESSAGE.match(_MESSAGE_END.split(following, maxsplit=1)[0])) and whole.end() > len(message):
        message = whole[0]  # it was wrapped between words
    squeezed = message.replace(" ", "")
    kind = next((kind for words, kind in _KINDS.items() if words in squeezed), None)
    if not kind and message.startswith("runtime") and _ADDRESS.search(head, start):
        kind = "nil_dereference"  # wrapped before its telling words
    return Panic(message, kind or "other")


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
