"""Finding a Go trace's frames by their shape: a function with its arguments, then a file with its line."""

import re

from msgspec import Struct

_LONGEST_NAME = 500
_LOCATION = re.compile(r"\.go:(\d{1,7})(?![\d:]|\Z)(\s{0,8}\+0x)?")  # at the very end, digits may be missing
_ARGUMENTS = re.compile(r"\((?=0x|\{|\.\.\.|…|\)|_|\*\*\*)")
# These two read backwards, from where a name is known to end. A forward search would try every start.
_REVERSED_FUNCTION = re.compile(r"(?:[\w./%·~-]++|\](?:\.\.\.|…)\[|\)(?:\](?:\.\.\.|…)\[)?\w++\*?\((?=\.))++")
_REVERSED_PATH = re.compile(r"(?:[\w./\\@+~!%$-]++|\]detcetorp liame\[|:[A-Za-z](?!\w))++")
_VALUE_RECEIVER = re.compile(r"\.\((?!\*)")
_LOGGED_FIELD = ("caller=", 'caller":"', 'caller="', "source=")  # structured logs say where they were written


class Call(Struct, frozen=True):
    """A frame as it was printed. A half that was lost or cut off is empty."""

    function: str
    path: str = ""
    line: int = 0
    has_offset: bool = False


def read_calls(stack: str) -> list[Call]:
    """The calls of one goroutine, innermost first."""
    stack = stack.partition("created by ")[0]
    calls: list[Call] = []
    has_offsets = "+0x" in stack
    start, is_inlined = 0, False
    for location in _LOCATION.finditer(stack):
        path = _ending_at(stack, location.start(), _REVERSED_PATH)
        path_start = location.start() - len(path)
        is_whole = "/" in path or "\\" in path
        if not (is_whole or location[2]) or stack.endswith(_LOGGED_FIELD, 0, path_start):
            continue
        *unplaced, function = _functions(stack, start, path_start) or [""]
        calls += [Call(each) for each in unplaced if each != function]
        if not function and location[2] and calls and calls[-1].path and not (calls[-1].has_offset or is_inlined):
            function = calls.pop().function  # a log line had come between it and its own location
        if function or location[2]:
            is_inlined = "(...)" in stack[start:path_start] or "(…)" in stack[start:path_start]
            # Only an inlined call has no offset, so any other lost the end of its line, and maybe digits with it.
            line = int(location[1]) if is_whole and (location[2] or is_inlined or not has_offsets) else 0
            calls.append(Call(function, path.replace("\\", "/") + ".go", line, bool(location[2])))
        start = location.end()
    return calls + [Call(each) for each in _functions(stack, start, len(stack))]


def _functions(stack: str, start: int, end: int) -> list[str]:
    names = []
    for arguments in _ARGUMENTS.finditer(stack, start, end):
        name = _ending_at(stack, arguments.start(), _REVERSED_FUNCTION).lstrip("./-")
        if name == "panic" or "." in name.rpartition("/")[2].strip("."):
            # Go brackets pointer receivers only, so Markdown has eaten the asterisk of any that lacks one.
            names.append(_VALUE_RECEIVER.sub(".(*", name).replace("…", "..."))
    return names


def _ending_at(text: str, end: int, reversed_pattern: re.Pattern[str]) -> str:
    found = reversed_pattern.match(text[max(0, end - _LONGEST_NAME) : end][::-1])
    return text[end - found.end() : end] if found else ""
