"""Reading a repository's YAML, which must not be able to exhaust memory or the stack."""

from typing import Any

import yaml

# aws's generated labeler files are the largest known, at about a tenth of these.
MAX_BYTES = 512 * 1024
MAX_VALUES = 50_000
MAX_DEPTH = 30


class YamlError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line = line
        self.cause = cause


def compose(content: bytes) -> yaml.Node | None:
    """The document's nodes, which know their lines; None for an empty one."""
    if len(content) > MAX_BYTES:
        raise YamlError(1, f"the file is larger than {MAX_BYTES // 1024} KiB")
    try:
        _refuse_bombs(content)
        node: yaml.Node | None = yaml.compose(content, yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        cause = ", ".join(filter(None, (error.context, error.problem)))
        raise YamlError(line_of(error.problem_mark), cause) from error
    except yaml.reader.ReaderError as error:
        raise YamlError(content.count(b"\n", 0, error.position) + 1, error.reason) from error
    return node


def load_as_text(content: bytes) -> Any:
    """Every scalar stays as it was typed, so that `3.10` is no number. None for what is not YAML."""
    try:
        node = compose(content)
        return node and yaml.BaseLoader("").construct_document(node)
    except (YamlError, yaml.YAMLError):
        return None


def line_of(mark: Any) -> int:
    return int(mark.line) + 1 if mark else 1


def _refuse_bombs(content: bytes) -> None:
    """Counts an alias as all that it stands for, before anything is built."""
    count = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(content, yaml.CSafeLoader):
        if isinstance(event, yaml.AliasEvent):
            count += sizes.get(event.anchor, 0)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // 100  # long text weighs more, or repeating it would be free
            count += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
            sizes[event.anchor] = MAX_VALUES  # an alias inside its own anchor never ends
            count += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = count - start
        if count > MAX_VALUES:
            raise YamlError(line_of(event.start_mark), f"the file expands to more than {MAX_VALUES:,} values")
        if len(opened) > MAX_DEPTH:
            raise YamlError(line_of(event.start_mark), f"values are nested more than {MAX_DEPTH} deep")
