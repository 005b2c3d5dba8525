"""The schema that a provider writes out at release time. It is quick to ask, but can lag behind the code or lead it."""

import sys
from functools import lru_cache

import msgspec
from cachetools import LRUCache
from msgspec import Raw, Struct

from rules.fixes.schema.shape import ABSENT, ARGUMENT, ATTRIBUTE, Shape
from rules.history import History, HistoryError
from rules.provider.provider import Subject

LISTING = ".release/provider-schema.json"


class _Entry(Struct):
    """A resource, an argument, or an argument's element."""

    schema: dict[str, "_Entry"] = {}
    elem: "_Entry | None" = None
    optional: bool = False
    required: bool = False
    computed: bool = False


class _Types(Struct, rename="camel"):
    resources: dict[str, Raw]
    data_sources: dict[str, Raw] = {}


class _Listing(Struct, rename="camel"):
    provider_schema: _Types


_Index = tuple[dict[str, str], dict[str, str]]  # each resource's JSON, then each data source's
# Releases share the text of the resources that did not change, so one costs some 100 KB, not the file's 2 MB.
_INDEXES: LRUCache[str, _Index | None] = LRUCache(256)


def listed_shape(history: History, revision: str, subject: Subject) -> Shape | None:
    """None where the revision has no listing that can be read."""
    if revision not in _INDEXES:
        _INDEXES[revision] = _index(history, revision)
    if (index := _INDEXES[revision]) is None:
        return None
    entry = index[subject.data_source].get(subject.name)
    return _decoded(entry) if entry else ABSENT


def _index(history: History, revision: str) -> _Index | None:
    try:
        types = msgspec.json.decode(history.read(revision, LISTING) or b"", type=_Listing).provider_schema
    except (msgspec.DecodeError, HistoryError):  # a clone may leave out large files, and the source can still answer
        return None
    return _shared(types.resources), _shared(types.data_sources)


def _shared(entries: dict[str, Raw]) -> dict[str, str]:
    return {sys.intern(name): sys.intern(str(raw, errors="replace")) for name, raw in entries.items()}


@lru_cache(maxsize=512)
def _decoded(entry: str) -> Shape | None:
    try:
        return _shape(msgspec.json.decode(entry, type=_Entry))
    except msgspec.DecodeError:
        return None


def _shape(entry: _Entry) -> Shape:
    read_only = entry.computed and not (entry.optional or entry.required)
    if children := (entry.elem or entry).schema:
        return Shape({name: _shape(child) for name, child in children.items()}, read_only=read_only)
    return ATTRIBUTE if read_only else ARGUMENT
