"""The label that gathers the crashes of one function: `panic/<package>.<function>`."""

import hashlib
import re
from posixpath import basename, dirname

from rules.labels.label import MAX_DESCRIPTION, MAX_NAME
from rules.provider.layout import service_of
from rules.reading.report import Frame

# The compiler numbers closures, so the numbers shift between releases: `.func1.2`, `.gowrap1`, `-range1`, `-fm`.
_CLOSURE = re.compile(r"(?:\.(?:func|gowrap|deferwrap)?\d+|-range\d+|-fm)(?!\w)")
_TYPE_ARGUMENTS = re.compile(r"\[.*\]")
_NOT_IN_A_NAME = re.compile(r"[^\w.]")
_DIGEST_LENGTH = 6  # 16 million values, among the few functions whose names are shortened alike


def _site_name(frame: Frame) -> str:
    """The declared function, however the compiler printed it: "compute.GalleryResource.Read"."""
    declared = _CLOSURE.split(_TYPE_ARGUMENTS.sub("", frame.function), maxsplit=1)[0]
    return _NOT_IN_A_NAME.sub("", declared).rstrip(".")


def panic_label(frame: Frame, room: int = MAX_NAME) -> str:
    """A name that is too long, or that other functions may share, ends in a digest of all that tells them apart."""
    name = f"panic/{_site_name(frame)}"
    scope = site_scope(frame)
    if len(name) <= room and not scope:
        return name
    digest = hashlib.sha256(f"{name} {scope}".encode()).hexdigest()[:_DIGEST_LENGTH]
    return f"{_shortened(name, room - _DIGEST_LENGTH - 1)}-{digest}"


def panic_description(frame: Frame) -> str:
    """Without a line, which is another one in each release."""
    name = _site_name(frame)
    wordings = (f"Panics in {name} ({frame.file})", f"Panics in {name} ({basename(frame.file)})", f"Panics in {name}")
    return next((text for text in wordings if len(text) <= MAX_DESCRIPTION), _shortened(name, MAX_DESCRIPTION))


def site_scope(frame: Frame) -> str:
    """What the name leaves out. Never the whole path, which changes when a provider is laid out anew."""
    if _site_name(frame).endswith((".init", ".glob")):  # how the compiler names every closure outside a function
        return basename(frame.file)
    service = service_of(frame.file)
    # Every service has its own `client`, `parse` and `migration`.
    return service if service and service != basename(dirname(frame.file)) else ""


def _shortened(text: str, length: int) -> str:
    """Keeps both ends, since sibling functions differ at the end."""
    if len(text) <= length:
        return text
    tail = length // 4
    return f"{text[: length - tail - 2]}..{text[-tail:]}"
