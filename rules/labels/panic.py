"""The label that gathers the crashes of one function: `panic/<package>.<function>`."""

import hashlib
import re
from posixpath import basename, dirname

from rules.label import MAX_DESCRIPTION, MAX_NAME
from rules.provider.layout import service_of
from rules.reading.report import Frame

# The compiler numbers closures, so the numbers shift between releases: `.func1.2`, `.gowrap1`, `-range1`, `-fm`.
_CLOSURE = re.compile(r"(?:\.(?:func|gowrap|deferwrap)?\d+|-range\d+|-fm)(?!\w)")
_TYPE_ARGUMENTS = re.compile(r"\[.*\]")
_NOT_IN_A_NAME = re.compile(r"[^\w.]")
_GENERIC_TYPE = re.compile(r"(?:resource|data_?source|ephemeral|model|impl)+", re.IGNORECASE)
_REDUNDANT_WORD = re.compile(r"^[rR]esource(?=[A-Z])|(?<=.)Resource$")
_VERSION = re.compile(r"v\d+")
_SHORTEST_OWNER = 12  # characters; a judgement: fewer name nothing
_DIGEST_LENGTH = 6  # 16 million values, among the few functions whose names are shortened alike


def _site_name(frame: Frame) -> str:
    """The declared function, however the compiler printed it: "compute.GalleryResource.Read"."""
    declared = _CLOSURE.split(_TYPE_ARGUMENTS.sub("", frame.function), maxsplit=1)[0]
    return _NOT_IN_A_NAME.sub("", declared).rstrip(".")


def panic_label(frame: Frame, room: int = MAX_NAME) -> str:
    """A name that is too long, or that other functions may share, ends in a digest of all that tells them apart."""
    site, scope = _site_name(frame), site_scope(frame)
    name = f"panic/{site}"
    if len(name) <= room and not scope:
        return name
    owner, method = _owner_and_method(site, scope)
    if owner and not scope and _is_named_after_package(site) and len(f"panic/{owner}.{method}") <= room:
        return f"panic/{owner}.{method}"
    digest = hashlib.sha256(f"{name} {scope}".encode()).hexdigest()[:_DIGEST_LENGTH]
    room -= len(f"-{digest}")
    owner_room = room - len(f"panic/.{method}")
    if owner and owner_room >= _SHORTEST_OWNER and (len(name) > room or _VERSION.fullmatch(site.partition(".")[0])):
        owner = owner if len(owner) <= owner_room else _REDUNDANT_WORD.sub("", owner)
        return f"panic/{_shortened(owner, owner_room)}.{method}-{digest}"
    return f"{_shortened(name, room)}-{digest}"


def _owner_and_method(site: str, scope: str) -> tuple[str, str]:
    """What tells best whose code it is, where the function's own name does not: every resource has a `Read`."""
    package, *types, method = site.split(".") if "." in site else ("", site)
    if _VERSION.fullmatch(package):  # the package of a state upgrader
        return scope, method
    if not types:
        return "", method
    return (scope or package) if _GENERIC_TYPE.fullmatch(types[0]) else types[0], method


def _is_named_after_package(site: str) -> bool:
    """Then the type alone tells the function from all others: `dns_record.DNSRecordResource.Read`."""
    package, kind = site.lower().replace("_", "").split(".")[:2]
    return kind.startswith(package) and _GENERIC_TYPE.fullmatch(kind.removeprefix(package)) is not None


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
