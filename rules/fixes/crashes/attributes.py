"""Cures in the schema: the attribute that the crash reads is declared, given the right type, or made stricter."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rules.fixes.crashes.cures import Cure, Strength, supported
from rules.fixes.crashes.failures import Failure
from rules.fixes.crashes.hazards import Hazard
from rules.fixes.crashes.lineage import Lineage
from rules.fixes.crashes.schemas import Declaration, declarations, keys_in
from rules.go.files import is_go
from rules.history import Change, FileChange

FOCUSED_CHANGE = 6  # files; a judgement: a larger change is a sweep, made without any crash in mind

# What `ResourceData` hands out for each schema type.
_GO_TYPES = {
    "TypeString": "string",
    "TypeBool": "bool",
    "TypeInt": "int",
    "TypeFloat": "float64",
    "TypeList": "[]any",
    "TypeSet": "*Set",
    "TypeMap": "map[string]any",
}
# Each can rule out an empty list, an empty block or an empty element.
_STRICTER = {"Required", "Default", "MinItems", "AtLeastOneOf", "ExactlyOneOf", "ValidateFunc", "ValidateDiagFunc"}
_UPGRADER = re.compile(r"migrat|upgrade", re.IGNORECASE)  # these read old state, which no schema change reaches
_TOP_LEVEL = ""
_ACCEPTS_ANY_ID = b"ImportStatePassthrough"


class _Attribute(NamedTuple):
    key: str
    block: str | None  # None where it is not known
    failure: Failure | None  # set when the attribute's own value is asserted, rather than something inside it

    def declared(self, blob: str | None, lineage: Lineage) -> list[Declaration]:
        found = declarations(lineage.history.blob(blob), self.key) if blob else []
        return [each for each in found if self.block is None or each.block in (self.block, None)]


def schema_cures(hazard: Hazard, through: list[Hazard], paths: Iterable[str], lineage: Lineage) -> Iterator[Cure]:
    """`through` are the callers' arguments that carry the value; `paths` are files that may declare the attribute."""
    code = hazard.spot.code
    if hazard.failure.kind == "nil_dereference" and code.function.name.endswith("Read"):
        yield from _stricter_importers(hazard, lineage)
    if hazard.failure.kind not in ("type_assertion", "index") or _UPGRADER.search(code.path + code.function.name):
        return
    attributes: dict[str, _Attribute] = {}
    for origin in (origin for each in (hazard, *through) for origin in sorted(each.origins)):
        if keys := keys_in(origin.steps):
            is_asserted = hazard.failure.kind == "type_assertion" and keys_in(origin.steps[-1:])
            block = (
                keys[-2] if len(keys) > 1 else _TOP_LEVEL if f"Get({keys[0]})".encode() in code.function.text else None
            )
            # A caller comes later, and knows more of the way to the attribute.
            attributes[keys[-1]] = _Attribute(keys[-1], block, hazard.failure if is_asserted else None)
    for attribute in attributes.values():
        for path in paths:
            revisions = lineage.revisions(path)
            last = next((file.new_blob for _, file in reversed(revisions) if file.new_blob), None)
            if revisions and attribute.declared(revisions[0][1].old_blob, lineage) != attribute.declared(last, lineage):
                yield from filter(None, (_cure(attribute, change, file, lineage) for change, file in revisions))


def _cure(attribute: _Attribute, change: Change, file: FileChange, lineage: Lineage) -> Cure | None:
    old, new = attribute.declared(file.old_blob, lineage), attribute.declared(file.new_blob, lineage)
    if old == new or not file.old_blob:
        return None
    failure, name = attribute.failure, attribute.key.strip('"')
    if failure and failure.found == "nil" and new and not old and _is_new(attribute, change, lineage):
        in_place = not attribute.block or any(each.block == attribute.block for each in new)
        strength = Strength.PROVEN if in_place else supported(Strength.CONCEIVABLE, change)
        return Cure(change, strength, "schema", f"The schema now declares `{name}`, which the crashing line reads.")
    for (_, was), (_, now) in zip(old, new, strict=True) if len(old) == len(new) else ():
        types = [_GO_TYPES.get(each.get("Type", "")) for each in (was, now)]
        if failure and failure.found and types == [failure.found, failure.member]:
            return Cure(change, Strength.PROVEN, "schema", f"`{name}` now has the type that the crashing line expects.")
        if not failure and was and _STRICTER.intersection(now).difference(was):
            why = f"The schema now demands more of `{name}`, which the crashing line reads."
            return Cure(change, supported(Strength.CONCEIVABLE, change), "schema", why)
    return None


def _is_new(attribute: _Attribute, change: Change, lineage: Lineage) -> bool:
    """Rather than moved here from another file."""
    files = [file for file in lineage.history.touched(change) if is_go(file.path)]
    before = sum(len(attribute.declared(file.old_blob, lineage)) for file in files)
    return sum(len(attribute.declared(file.new_blob, lineage)) for file in files) > before


def _stricter_importers(hazard: Hazard, lineage: Lineage) -> Iterator[Cure]:
    """Reading an imported ID of the wrong kind gets an answer that lacks the fields expected."""
    history = lineage.history
    if _ACCEPTS_ANY_ID not in hazard.spot.code.source:
        return
    for change, file in lineage.revisions(hazard.spot.code.path):
        if file.new_blob and _ACCEPTS_ANY_ID not in history.blob(file.new_blob):
            if len(history.touched(change)) <= FOCUSED_CHANGE:
                why = "Importing now rejects an ID of the wrong kind, which could have led to the crash."
                yield Cure(change, supported(Strength.CONCEIVABLE, change), "schema", why)
            return
