"""The label that gathers the crashes of one function: `panic/<package>.<function>`."""

import hashlib
import re

from rules.labels.label import MAX_DESCRIPTION, MAX_NAME
from rules.reading.report import Frame

# The compiler numbers closures, so the numbers shift between releases: `.func1.2`, `.gowrap1`, `-range1`, `-fm`.
_CLOSURE = re.compile(r"(?:\.(?:func|gowrap|deferwrap)?\d+|-range\d+|-fm)(?!\w)")
_TYPE_ARGUMENTS = re.compile(r"\[.*\]")
_NOT_IN_A_NAME = re.compile(r"[^\w.]")
_DIGEST_LENGTH = 6  # 16 million values, among the few functions whose names are shortened alike


def site_name(frame: Frame) -> str:
    """The declared function, however the compiler printed it: "compute.GalleryResource.Read"."""
    declared = _CLOSURE.split(_TYPE_ARGUMENTS.sub("", frame.function), maxsplit=1)[0]
    return _NOT_IN_A_NAME.sub("", declared).rstrip(".")


def panic_label(frame: Frame, room: int = MAX_NAME) -> str:
    """A long name keeps both ends, since siblings differ at the end, and gains a digest of the whole."""
    name = f"panic/{site_name(frame)}"
    if len(name) <= room:
        return name
    digest = hashlib.sha256(name.encode()).hexdigest()[:_DIGEST_LENGTH]
    return f"{_shortened(name, room - _DIGEST_LENGTH - 1)}-{digest}"


def panic_description(frame: Frame) -> str:
    """Without a line, which is another one in each release."""
    name = site_name(frame)
    wordings = (f"Panics in {name} ({frame.file})", f"Panics in {name}", name)
    return next((text for text in wordings if len(text) <= MAX_DESCRIPTION), _shortened(name, MAX_DESCRIPTION))


def _shortened(text: str, length: int) -> str:
    tail = length // 4
    return f"{text[: length - tail - 2]}..{text[-tail:]}"
