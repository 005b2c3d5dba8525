"""Cures for a write to a nil map that lie outside the function: the map is now made where its owner is."""

import re
from collections.abc import Iterable, Iterator

from rules.fixes.crashes.cures import Cure, Strength, supported
from rules.fixes.crashes.hazards import Hazard
from rules.fixes.crashes.lineage import Lineage


def allocation_cures(hazard: Hazard, paths: Iterable[str], lineage: Lineage) -> Iterator[Cure]:
    if hazard.failure.kind != "nil_map":
        return
    name = hazard.subject[-1].lstrip(".")
    is_global = len(hazard.subject) == 1 and all(origin == ("other", name, ()) for origin in hazard.origins)
    target = rb"\nvar %s(?: \S+)? =" if is_global else rb"\b%s(?::| +=)"
    made = re.compile(target % re.escape(name.encode()) + rb" +(?:make\(|map\[)")

    def count(blob: str | None) -> int:
        return len(made.findall(lineage.history.blob(blob))) if blob else 0

    for path in paths:
        revisions = [(change, file) for change, file in lineage.revisions(path) if file.old_blob and file.new_blob]
        for change, file in revisions:
            if count(file.old_blob) < min(count(file.new_blob), count(revisions[-1][1].new_blob)):
                # Without types, a field of that name may be another struct's.
                strength = Strength.PROVEN if is_global else supported(Strength.CONCEIVABLE, change)
                yield Cure(change, strength, "allocated", f"The map `{name}` is now made before it is written to.")
