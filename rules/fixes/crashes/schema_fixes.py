"""Fixes in the schema or the model: the attribute that the crash reads is declared, retyped or made stricter."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rules.fixes.crashes.flow.access_paths import keys_in
from rules.fixes.crashes.flow.slices import slice_of
from rules.fixes.crashes.function_history import CodeLine, FunctionHistory
from rules.fixes.crashes.hazards import Hazard
from rules.fixes.crashes.messages import described
from rules.fixes.crashes.operations import Failure
from rules.fixes.crashes.possible_fixes import Certainty, PossibleFix, is_focused, supported
from rules.history import Change, FileChange
from rules.source.changes import Revision
from rules.source.declarations import Declaration, go_blob, is_go
from rules.source.dialects import panics, schemas
from rules.source.packages import module_at
from rules.source.resources import Resource, implementation_of
from rules.source.schema.declared import DeclaredAttribute, declared_by
from rules.source.syntax import text

_STRICTER = panics.in_any("stricter_settings")
_UPGRADER = panics.in_any("state_upgraders")
_LAX_IMPORTER = re.compile(panics.in_any("lax_importers").pattern.encode())
_CHECKS_CONFIG = re.compile(panics.in_any("config_checks").pattern.encode())
_WRITES_ID = re.compile(panics.in_any("id_writes").pattern.encode())
_BOUND_TO = re.compile(rf'(?:{panics.in_any("attribute_tags").pattern}):("\w+")')
_TOP_LEVEL = ""


class _ReadAttribute(NamedTuple):
    key: str  # as the source spells it
    block: str | None  # None where it is not known
    failure: Failure | None = None  # set when the attribute's own value is asserted, rather than something inside it

    @property
    def spelled(self) -> re.Pattern[bytes]:
        """Its key where a schema may declare it."""
        return re.compile(rb"%s(?::|\] = &?\w*[sS]chema|\] = &?\w+\.Schema)" % re.escape(self.key.encode()))


class _AttributeSettings(NamedTuple):
    """One declaration of an attribute, without what cannot matter to a crash."""

    block: str | None
    settings: dict[str, str]
    nested: frozenset[tuple[str, str]]  # the stricter settings of the attributes in it


def schema_fixes(
    hazard: Hazard, through: list[Hazard], paths: list[str], resources: tuple[Resource, ...], later: FunctionHistory
) -> Iterator[PossibleFix]:
    """`through` are the callers' arguments that carry the value; `paths` are the files on the stack."""
    function = hazard.place.function
    if function.name.endswith("Read") and hazard.failure.kind in ("nil_dereference", "index"):
        yield from _stricter_importers(function, later)
    if hazard.failure.kind == "index" and b".Id()" in function.text and not keys_in(min(hazard.origins).steps):
        yield from _other_ids(function, later)
    attributes = {each.key: each for each in _attributes_read(hazard, through)}  # a caller knows more of the way
    for owner, name, key in _model_fields(hazard, later):
        attributes |= {key: _ReadAttribute(key, None)} if key else {}
        yield from _retyped(hazard, owner, name, later)
    if not attributes and (likely := _likely_key(hazard)):
        attributes[likely] = _ReadAttribute(likely, None)
    if _UPGRADER.search(function.path + function.name):
        return
    for path in _files_of_checks(function, later) if attributes else ():
        yield from _new_checks(path, later)
    for attribute in attributes.values():
        for path in _files_to_read(attribute, paths, resources, later):
            yield from _new_checks(path, later)
            for change, file in _altering(attribute, later.revisions(path), later):
                yield _fix(attribute, described(later.source, change, file.path), file, later)


def _files_to_read(
    attribute: _ReadAttribute, paths: list[str], resources: tuple[Resource, ...], later: FunctionHistory
) -> list[str]:
    """Those on the stack and, unless one of them declares the attribute, all that hold the resources' schemas."""
    files = filter(None, map(later.module().file, paths))
    if any(attribute.spelled.search(file.content) for file in files):
        return paths
    found = filter(None, (implementation_of(later.source, each, later.release.commit) for each in resources))
    for implementation in found:
        declaring = [each.path for each in implementation.declarations if attribute.spelled.search(each.text)]
        home = implementation.start.file.directory
        near = (each for each in implementation.declarations if each.file.directory == home)
        paths = paths + (declaring or [each.path for each in near if declared_by(later.source, each)])
    return list(dict.fromkeys(paths))


def _attributes_read(hazard: Hazard, through: list[Hazard]) -> Iterator[_ReadAttribute]:
    for origin in (origin for each in (hazard, *through) for origin in sorted(each.origins)):
        if keys := keys_in(origin.steps):
            is_asserted = hazard.failure.kind == "type_assertion" and keys_in(origin.steps[-1:])
            is_top_level = f"Get({keys[0]})".encode() in hazard.place.function.text
            block = keys[-2] if len(keys) > 1 else _TOP_LEVEL if is_top_level else None
            yield _ReadAttribute(keys[-1], block, hazard.failure if is_asserted else None)


def _model_fields(hazard: Hazard, later: FunctionHistory) -> Iterator[tuple[Declaration, str, str | None]]:
    """The struct, name and attribute of the last field in the operand that the provider declares."""
    module, last = later.module(), None
    owner = module.type_of(hazard.place.function, hazard.subject[0]) if len(hazard.subject) > 1 else None
    for step in hazard.subject[1:]:
        if owner and step[0] == "." and (found := module.field(owner, step[1:])):
            bound = _BOUND_TO.search(text(found.node.child_by_field_name("tag")))
            last = found.owner, step[1:], bound[1] if bound else None
            owner = found.type
    yield from [last] if last else ()


def _likely_key(hazard: Hazard) -> str | None:
    """Where types do not tell, a field of what a framework resource read from its plan is named after its attribute."""
    function, last = hazard.place.function, hazard.subject[-1]
    is_planned = any(re.search(rb"&%s\b" % re.escape(name.encode()), function.text) for name in _roots(hazard))
    if (
        not is_planned
        or not last.startswith(".")
        or not re.search(panics.FRAMEWORK.module.encode(), function.file.content)
    ):
        return None
    return '"' + "_".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z][a-z0-9]*", last)).lower() + '"'


def _roots(hazard: Hazard) -> frozenset[str]:
    return slice_of(hazard.place.function, hazard.place.row, hazard.expression).words


def _retyped(hazard: Hazard, owner: Declaration, name: str, later: FunctionHistory) -> Iterator[PossibleFix]:
    def field_in(struct: Declaration | None) -> tuple[int, bytes] | None:
        rows = enumerate(struct.text.split(b"\n")) if struct else ()
        return next(
            (
                (row, b" ".join(line.partition(b"//")[0].split()[1:]))
                for row, line in rows
                if line.split()[:-1][:1] == [name.encode()]
            ),
            None,
        )

    for edit in later.walk(owner):
        was, now = field_in(edit.before), field_in(edit.after)
        if not was or not edit.after or not now or was[1] == now[1]:
            continue
        is_operand = hazard.failure.kind == "nil_dereference" and hazard.subject[-1] == f".{name}"
        place = CodeLine(edit.after, now[0])
        if is_operand and was[1].startswith(b"*") and not now[1].startswith(b"*"):
            yield PossibleFix(edit.change, Certainty.PROVEN, "schema", f"`{name}` is no longer a pointer.", place)
        else:
            is_retyped = was[1].split()[:1] != now[1].split()[:1]
            certainty = supported(
                Certainty.CONCEIVABLE if is_retyped and is_operand else Certainty.RELATED, edit.change
            )
            yield PossibleFix(edit.change, certainty, "schema", f"`{name}` is now declared in another way.", place)


def _declarations(
    attribute: _ReadAttribute, path: str, blob: str | None, later: FunctionHistory
) -> Iterator[tuple[CodeLine, _AttributeSettings]]:
    for declaration in go_blob(later.source, path, blob).declarations if blob else ():
        declared = declared_by(later.source, declaration) if attribute.spelled.search(declaration.text) else []
        for each in (each for each in declared if each.keys[-1] == attribute.key):
            block = each.keys[-2] if len(each.keys) > 1 else None
            if attribute.block is None or block in (attribute.block, None):
                inner = (other for other in declared if other.keys[:-1] == each.keys)
                nested = frozenset((other.name, name) for other in inner for name in _stricter(other.settings))
                place = CodeLine(declaration, each.first_line - declaration.line)
                yield place, _AttributeSettings(block, _settings(each), nested)


def _declared(
    attribute: _ReadAttribute, path: str, blob: str | None, later: FunctionHistory
) -> list[_AttributeSettings]:
    return [each for _, each in _declarations(attribute, path, blob, later)]


def _settings(attribute: DeclaredAttribute) -> dict[str, str]:
    unimportant = (*schemas.DESCRIPTIONS, *schemas.DEPRECATIONS, "Sensitive", "ForceNew")
    kept = {name: value for name, value in attribute.settings.items() if name not in unimportant}
    # What a validator allows is often widened, and rules nothing out that its presence does not.
    return {name: "" if name in schemas.VALIDATORS else value for name, value in kept.items()} | {"": attribute.type}


def _stricter(settings: dict[str, str]) -> set[str]:
    return {name for name, value in settings.items() if _STRICTER.fullmatch(name) and value != "false"}


def _altering(attribute: _ReadAttribute, revisions: list[Revision], later: FunctionHistory) -> Iterator[Revision]:
    """The revisions that change the attribute's declaration, found by halving, since each costs a parse."""
    revisions = [each for each in revisions if each[1].new_blob]
    if not revisions:
        return
    first, last = revisions[0][1], revisions[-1][1]
    if _declared(attribute, first.path, first.old_blob, later) == _declared(attribute, last.path, last.new_blob, later):
        return
    if len(revisions) > 1:
        yield from _altering(attribute, revisions[: len(revisions) // 2], later)
        yield from _altering(attribute, revisions[len(revisions) // 2 :], later)
    elif first.old_blob:
        yield revisions[0]


def _fix(attribute: _ReadAttribute, change: Change, file: FileChange, later: FunctionHistory) -> PossibleFix:
    old = _declared(attribute, file.path, file.old_blob, later)
    new = list(_declarations(attribute, file.path, file.new_blob, later))
    failure, name = attribute.failure, attribute.key.strip('"')
    if failure and failure.found == "nil" and new and not old and _is_new(attribute, change, later):
        in_place = not attribute.block or any(each.block == attribute.block for _, each in new)
        certainty = Certainty.PROVEN if in_place else supported(Certainty.CONCEIVABLE, change)
        why = f"The schema now declares `{name}`, which the crashing line reads."
        return PossibleFix(change, certainty, "schema", why, new[0][0])
    for was, (place, now) in zip(old, new, strict=True) if len(old) == len(new) else ():
        types = [panics.SDKV2_GO_TYPES.get(each.settings.get("Type", "")) for each in (was, now)]
        if failure and failure.found and types == [failure.found, failure.member]:
            why = f"`{name}` now has the type that the crashing line expects."
            return PossibleFix(change, Certainty.PROVEN, "schema", why, place)
        is_stricter = _stricter(now.settings) - _stricter(was.settings) or (
            {setting for _, setting in now.nested} - {setting for _, setting in was.nested}
        )
        if not failure and is_stricter:
            why = f"The schema now demands more of `{name}`, which the crashing line reads."
            return PossibleFix(change, supported(Certainty.CONCEIVABLE, change), "schema", why, place)
    return PossibleFix(change, supported(Certainty.RELATED, change), "schema")


def _is_new(attribute: _ReadAttribute, change: Change, later: FunctionHistory) -> bool:
    """Rather than moved here from another file."""
    files = [file for file in later.history.touched(change) if is_go(file.path)]
    before = sum(len(_declared(attribute, file.path, file.old_blob, later)) for file in files)
    return sum(len(_declared(attribute, file.path, file.new_blob, later)) for file in files) > before


def _other_ids(function: Declaration, later: FunctionHistory) -> Iterator[PossibleFix]:
    """An ID that is written in another way may now have the part that was missing."""
    written = set(_WRITES_ID.findall(function.file.content))
    for change, file in later.revisions(function.path):
        if file.new_blob and set(_WRITES_ID.findall(later.history.blob(file.new_blob))) - written:
            yield PossibleFix(change, supported(Certainty.RELATED, change), "source")
            return


def _files_of_checks(method: Declaration, later: FunctionHistory) -> list[str]:
    """The files in which a resource's type checks its configuration today, which may be new ones."""
    head = module_at(later.source, later.history.head, vendored=False)
    owner = head.find(method.file.directory, method.receiver) if method.receiver else None
    return sorted({each.path for each in head.methods(owner) if _CHECKS_CONFIG.search(each.text)}) if owner else []


def _new_checks(path: str, later: FunctionHistory) -> Iterator[PossibleFix]:
    """A check of the whole configuration may now reject the one that crashed."""

    def count(blob: str | None) -> int:
        return len(_CHECKS_CONFIG.findall(later.history.blob(blob))) if blob else 0

    revisions = [each for each in later.revisions(path) if each[1].new_blob]
    if revisions and count(revisions[-1][1].new_blob) > (had := count(revisions[0][1].old_blob)):
        change = next(change for change, file in revisions if count(file.new_blob) > had)
        yield PossibleFix(change, supported(Certainty.RELATED, change), "schema")


def _stricter_importers(read: Declaration, later: FunctionHistory) -> Iterator[PossibleFix]:
    """Reading an imported ID of the wrong kind gets an answer that lacks the fields expected."""
    for change, file in later.revisions(read.path) if _LAX_IMPORTER.search(read.file.content) else ():
        if file.new_blob and not _LAX_IMPORTER.search(later.history.blob(file.new_blob)):
            if is_focused(change, later):
                why = "Importing now rejects an ID of the wrong kind, which could have led to the crash."
                yield PossibleFix(change, supported(Certainty.CONCEIVABLE, change), "schema", why)
            return
