"""Cures in the schema: the attribute that the crash reads is declared, given the right type, or made stricter."""

import re
from collections.abc import Iterable, Iterator

from rules.fixes.crashes.cures import Cure, Strength, supported
from rules.fixes.crashes.failures import Failure
from rules.fixes.crashes.hazards import Hazard
from rules.fixes.crashes.lineage import Lineage, is_go
from rules.fixes.crashes.schemas import declarations, key_of
from rules.history import Change, FileChange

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
_STRICTER = {
    "Required",
    "Default",
    "MinItems",
    "AtLeastOneOf",
    "ExactlyOneOf",
    "RequiredWith",
    "ValidateFunc",
    "ValidateDiagFunc",
}
_UPGRADER = re.compile(r"migrat|upgrade", re.IGNORECASE)  # these read old state, which no schema change reaches


def schema_cures(hazard: Hazard, through: Iterable[Hazard], paths: Iterable[str], lineage: Lineage) -> Iterator[Cure]:
    """`through` are the callers' arguments that carry the value; `paths` are files that may declare the attribute."""
    code = hazard.spot.code
    if hazard.failure.kind not in ("type_assertion", "index", "nil_map") or _UPGRADER.search(
        code.path + code.function.name
    ):
        return
    keys = {
        key: origin.steps for each in (*through, hazard) for origin in each.origins if (key := key_of(origin.steps))
    }
    for key, steps in sorted(keys.items()):
        is_operand = key_of(steps[-1:]) == key and key in {key_of(origin.steps[-1:]) for origin in hazard.origins}
        for path in paths:
            for change, file in lineage.revisions(path):
                if cure := _cure(key, hazard.failure if is_operand else None, change, file, lineage):
                    yield cure


def _cure(key: str, failure: Failure | None, change: Change, file: FileChange, lineage: Lineage) -> Cure | None:
    if not file.old_blob or not file.new_blob:
        return None
    old, new = (_declared(blob, key, lineage) for blob in (file.old_blob, file.new_blob))
    if old == new:
        return None
    name = key.strip('"')
    if failure and failure.found == "nil" and len(new) > len(old) and _is_new(key, change, lineage):
        strength = supported(Strength.CONCEIVABLE, change) if old else Strength.PROVEN
        return Cure(change, strength, "schema", f"The schema now declares `{name}`, which the crashing line reads.")
    for was, now in zip(old, new, strict=True) if len(old) == len(new) else ():
        types = [_GO_TYPES.get(each.get("Type", "")) for each in (was, now)]
        if failure and types == [failure.found, failure.member] and failure.found:
            return Cure(change, Strength.PROVEN, "schema", f"`{name}` now has the type that the crashing line expects.")
        if was and _STRICTER.intersection(now).difference(was):
            why = f"The schema now demands more of `{name}`, which the crashing line reads."
            return Cure(change, supported(Strength.CONCEIVABLE, change), "schema", why)
    return None


def _declared(blob: str | None, key: str, lineage: Lineage) -> list[dict[str, str]]:
    return declarations(lineage.history.blob(blob), key) if blob else []


def _is_new(key: str, change: Change, lineage: Lineage) -> bool:
    """Rather than moved here from another file."""
    files = [file for file in lineage.history.touched(change) if is_go(file.path)]
    return (
        sum(len(_declared(file.new_blob, key, lineage)) - len(_declared(file.old_blob, key, lineage)) for file in files)
        > 0
    )
