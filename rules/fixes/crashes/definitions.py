"""Finding one of the provider's own functions by the name that a call uses."""

import re

from rules.fixes.crashes.lineage import Code
from rules.go.files import is_go
from rules.go.functions import functions
from rules.history import History

_BUILT_IN = {"append", "make", "new", "len", "string", "int", "int32", "int64", "float64", "bool"}
_NAME = re.compile(r"\w{1,200}", re.ASCII)


def defined_in(path: str, source: bytes, name: str) -> Code | None:
    if b" %s(" % name.encode() not in source:
        return None
    found = [function for function in functions(source) if function.short_name == name]
    return Code(path, source, found[0]) if len(found) == 1 else None


def definition(name: str, caller: Code, revision: str, history: History) -> Code | None:
    """In the caller's file, its directory and below, or a package that it imports. Two of one name give None."""
    if not _NAME.fullmatch(name) or name in _BUILT_IN:
        return None
    if found := defined_in(caller.path, caller.source, name):
        return found
    directory = _imported_directory(name, caller) or caller.path.rpartition("/")[0]
    files = "**/*.go" if name[0].isupper() else "*.go"
    lines = history.grep(revision, rf"^func (\([^)]*\) )?{name}[[(]", [f"{directory}/{files}".lstrip("/")])
    paths = [line.path for line in lines if is_go(line.path)]
    return defined_in(paths[0], history.read(revision, paths[0]) or b"", name) if len(paths) == 1 else None


def is_called_plainly(name: str, caller: Code) -> bool:
    """As a function of this or another of the provider's packages, rather than as some value's method."""
    return bool(_NAME.fullmatch(name)) and (name[0].islower() or _imported_directory(name, caller) is not None)


def _imported_directory(name: str, caller: Code) -> str | None:
    call = re.search(rb"\b(\w+)\.%s\(" % name.encode(), caller.function.text)
    for alias, directory in re.findall(
        rb'\n\t(?:(\w+) )?"[^"\n]*/terraform-provider-[\w-]+/(?:v\d+/)?([\w/-]+)"', caller.source
    ):
        if call and call[1] == (alias or directory.rpartition(b"/")[2]):
            return str(directory.decode())
    return None
