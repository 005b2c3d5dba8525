"""Finding the Go crashes in a text. Literal searches find where to look; all else works on a small window there."""

import re
from collections.abc import Iterator
from itertools import islice

from rules.provider.provider import Provider
from rules.reading.frames import (
    PrintedCall,
    builder_of,
    frame_of,
    is_ours,
    may_be_lost_site,
    module_version,
    plugin_of,
    read_calls,
)
from rules.reading.panics import GO_PANIC, Panic, plugins_beside, read_panic
from rules.reading.report import Crash, Frame, Origin
from rules.reading.unwrapping import unwrap, without_gaps

MAX_TRACES = 20  # in one text; a judgement: past a handful they are repeats
_HEAD = 3_000  # characters from a panic's line to its first frame, with room for interleaved log lines
_GAP = 6_000  # between two frames of one trace
_TAIL = 600  # from the last frame to "The plugin crashed!"
_WINDOW = 40_000  # Go prints at most 100 frames of a goroutine

_OFFSET = re.compile(r"\+\n?0\n?x")
_GOROUTINE = re.compile(r"goroutine\s{0,3}\d{1,12}\s{0,3}(?:gp=[^\[\n]{0,80})?\[([a-zA-Z]{2,20})")
_PANIC_FUNCTIONS = ("panic", "runtime.gopanic", "runtime.panic")


def read_crashes(text: str, provider: Provider, where: str) -> list[Crash]:
    """In the order in which they were pasted."""
    found = (crash for window in trace_windows(text) for crash in _crashes(unwrap(window), provider, where))
    crashes = list(islice(found, MAX_TRACES))
    return crashes or [_crash(read_panic(head), [], head, "", provider, where) for head in panic_windows(text)]


def panic_windows(text: str) -> list[str]:
    """The stretch round a panic's line, if there is one, for a trace that was cut short of its frames."""
    found = GO_PANIC.search(text)
    return [text[max(0, found.start() - _TAIL) : found.end() + _TAIL]] if found else []


def trace_windows(text: str) -> Iterator[str]:
    """A stretch for each trace, since each may be wrapped its own way. Of a dump of goroutines, only the start."""
    start = 0
    offset, running = _OFFSET.search(text), _find_running(text, 0)
    for _ in range(MAX_TRACES):
        anchor = min(offset.start() if offset else len(text), running)
        if anchor == len(text):
            break
        if running < anchor + _HEAD:  # this trace's own, which the runtime's stack may precede
            running = _find_running(text, running + 1)
        last = _last_frame(text, anchor, min(running, anchor + _WINDOW))
        yield text[max(start, anchor - _HEAD) : min(last + (_TAIL if last > anchor else _HEAD), running)]
        start = _last_frame(text, last, running) + 1
        if offset and offset.start() < start:
            offset = _OFFSET.search(text, start)


def _find_running(text: str, start: int) -> int:
    position = text.find("[running", start)
    return position if position >= 0 else len(text)


def _last_frame(text: str, position: int, end: int) -> int:
    while (further := text.rfind("+0x", position + 1, min(position + _GAP, end))) >= 0:
        position = further
    return position


def _crashes(window: str, provider: Provider, where: str) -> Iterator[Crash]:
    head, *goroutines = _GOROUTINE.split(window)
    panic = read_panic(head)
    if not goroutines or not panic:
        # Frames with no goroutine's line above them: only their offsets show that they are a trace.
        calls = _calls(head, provider, follows_its_heading=False) if "+0x" in head else []
        if any(call.function and call.has_offset and "/" in call.function for call in calls):
            yield _crash(panic, calls, head, head, provider, where)
    for index, (state, stack) in enumerate(zip(goroutines[::2], goroutines[1::2], strict=True)):
        if panic or state == "running":
            calls = _calls(stack, provider, follows_its_heading=True)
            if state == "idle" and 2 * index + 2 < len(goroutines):
                continue  # the signal handler's own stack; the next goroutine is the one that failed
            if _is_crash(panic, calls):
                yield _crash(panic, calls, head, stack, provider, where)
        head = stack
        panic = read_panic(head[head.rfind("+0x") + 1 :])


def _calls(stack: str, provider: Provider, *, follows_its_heading: bool) -> list[PrintedCall]:
    stack = stack.partition("created by ")[0]
    calls = read_calls(stack, follows_its_heading=follows_its_heading)
    if _starts_well(calls, provider) or "terraform-provider-" not in stack.replace(" ", ""):
        return calls
    rejoined = read_calls(without_gaps(stack), follows_its_heading=follows_its_heading)
    return rejoined if _starts_well(rejoined, provider) else calls


def _starts_well(calls: list[PrintedCall], provider: Provider) -> bool:
    """Whether they lead to a provider's frame with no sign of damage on the way."""
    for call in calls:
        frame = frame_of(call, provider, plugin_of(call))
        if may_be_lost_site(call, frame):
            return False
        if frame.owner in ("provider", "other"):
            return True
    return False


def _is_crash(panic: Panic | None, calls: list[PrintedCall]) -> bool:
    """A program that logs its own stack and carries on has not crashed."""
    if panic or any(call.function in _PANIC_FUNCTIONS for call in calls):
        return True
    return any(call.path for call in calls) and not calls[0].function.startswith(("runtime/debug.", "runtime/pprof."))


def _crash(
    panic: Panic | None, calls: list[PrintedCall], head: str, stack: str, provider: Provider, where: str
) -> Crash:
    # The outermost provider is the one that ran; any above it is its library.
    in_frames = next(filter(None, map(plugin_of, reversed(calls))), None)
    beside = plugins_beside(head, stack)
    frames = [frame_of(call, provider, in_frames) for call in calls]
    is_core = any(frame.owner == "core" for frame in frames)
    plugin = in_frames
    if not plugin and not is_core:
        plugin = beside[0].name if beside else builder_of(stack)
    # Today's banner stands above core's own panics. The old one followed any panic, so there it proves nothing.
    is_core |= (
        "TERRAFORM CRASH" in head and head is not stack and "+0x" not in head and "terraform-plugin-" not in stack
    )
    origin: Origin | None = "core" if is_core else None
    if plugin:
        origin = "provider" if is_ours(plugin, provider) else "other"
    in_paths = next(filter(None, (module_version(call) for call in calls if plugin_of(call) == plugin)), None)
    in_name = next((each.version for each in beside if each.name == plugin and each.version), None)
    return Crash(
        message=panic.message if panic else None,
        kind=panic.kind if panic else "unknown",
        origin=origin,
        frames=_from_the_fault(calls, frames),
        where=where,
        plugin=plugin,
        plugin_version=in_paths or in_name,
        version_in_frames=in_paths is not None,
    )


def _from_the_fault(calls: list[PrintedCall], frames: list[Frame]) -> tuple[Frame, ...]:
    """Without the handlers that ran after the first panic, and only as far as the site can be trusted."""
    handlers = max((index + 1 for index, frame in enumerate(frames) if frame.function in _PANIC_FUNCTIONS), default=0)
    kept: list[Frame] = []
    has_site = False
    for call, frame in zip(calls[handlers:], frames[handlers:], strict=True):
        if not has_site and may_be_lost_site(call, frame):
            break  # its caller must not pass for it
        if frame.function and frame.line:
            kept.append(frame)
            has_site |= frame.owner == "provider"
    return tuple(kept)
