"""What a repository's labeler files show: the names of its labels, and the label of each service's directory."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from rules.label import MAX_NAME
from rules.provider.bounded_yaml import load_as_text
from rules.provider.provider import PathLabel

_LABELER_PATH = re.compile(r"\.github/[^/]*label[^/]*\.ya?ml", re.IGNORECASE)
_SERVICE_GLOB = re.compile(r"(?:[\w*.-]+/)*?services?/([\w-]+)/(?:\*\*/)?([\w*.-]+)")

Labeler = dict[str, list[str]]  # a label, to every glob or pattern that gives it


def is_labeler(path: str) -> bool:
    return _LABELER_PATH.fullmatch(path) is not None


def parse_labeler(content: bytes) -> Labeler:
    """actions/labeler has nested its globs in three ways over the years, so the nesting is ignored."""
    document = load_as_text(content)
    if not isinstance(document, dict):
        return {}
    return {label: list(_texts(rules)) for label, rules in document.items() if 0 < len(label) <= MAX_NAME}


def path_labels(labelers: Iterable[Labeler]) -> dict[str, tuple[PathLabel, ...]]:
    found = defaultdict(list)
    for labeler in labelers:
        for label, globs in labeler.items():
            for match in filter(None, map(_SERVICE_GLOB.fullmatch, globs)):
                found[match[1]].append(PathLabel("*" if match[2] in ("**", "*.go") else match[2], label))
    return {service: tuple(sorted(each, key=lambda entry: -len(entry.files))) for service, each in found.items()}


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)
