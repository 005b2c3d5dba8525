"""Cures that only a message points to: a change that says it fixes a crash, in code that the trace runs through."""

import re
from collections.abc import Iterator

from rules.fixes.crashes.cures import Cure, Strength, speaks_of_crash
from rules.fixes.crashes.definitions import defined_in
from rules.fixes.crashes.lineage import Code, Edit, Lineage, Spot, added_rows
from rules.fixes.crashes.scene import Scene
from rules.fixes.crashes.statement import Fate

_CALLED = re.compile(rb"(?<![\w.])(\w+)\(")
_CALL_DEPTH = 2  # a judgement: Create returns Read, which calls a flattener


def mentioned_cures(scene: Scene, fates: list[Fate], lineage: Lineage) -> Iterator[Cure]:
    """Where the line shows no hazard, any such change nearby may be the cure. Otherwise it must name the operand."""
    heaviest = max((fate.weight for fate in fates), default=0)
    names = {fate.hazard.subject[-1].encode() for fate in fates if fate.weight == heaviest}
    codes = [spot.code for spot in scene.stack[: 2 if fates else None] if spot]
    for code in codes if fates else [*codes, *_called_from(scene.site)]:
        for edit in lineage.walk(code):
            if edit.after and speaks_of_crash(edit.change) and (not fates or _names_any(edit, names)):
                why = f"A change to `{code.function.name}`, which the crash runs through, says that it fixes a crash."
                strength = Strength.CONCEIVABLE if fates else Strength.LIKELY
                yield Cure(edit.change, strength, "described", why, Spot(edit.after, 0))


def _names_any(edit: Edit, names: set[bytes]) -> bool:
    function = edit.after.function if edit.after else edit.before.function
    added = b"\n".join(function.rows[row] for row in added_rows(edit.before.function, function))
    return any(re.search(rb"%s(?!\w)" % re.escape(name), added) for name in names)


def _called_from(site: Spot) -> list[Code]:
    found: dict[bytes, Code] = {}
    texts = [site.code.function.text.split(b"\n")[site.row]]
    for _ in range(_CALL_DEPTH):
        names = sorted({name for text in texts for name in _CALLED.findall(text)} - found.keys())
        called = {name: code for name in names if (code := defined_in(site.code.path, site.code.source, name.decode()))}
        found |= called
        texts = [code.function.text for code in called.values()]
    return list(found.values())
