"""Fixes where a bad value was made: in a function that supplies it, or in how the provider is set up."""

import re
from collections import Counter
from collections.abc import Iterator

from rules.fixes.crashes.flow.slices import handed_to, own_returns, slice_of, words_in
from rules.fixes.crashes.flow.state import Origin
from rules.fixes.crashes.function_history import CodeLine, FunctionEdit, FunctionHistory, added_rows
from rules.fixes.crashes.hazard_history import functions_near
from rules.fixes.crashes.hazards import Hazard, goal_of, parameter_name
from rules.fixes.crashes.local_fixes import HazardOutcome
from rules.fixes.crashes.messages import speaks_of_crash
from rules.fixes.crashes.possible_fixes import Certainty, PossibleFix, is_soon, supported
from rules.fixes.crashes.suppliers import (
    REPORTS_ERROR,
    Supplier,
    Supply,
    all_conditions,
    provider_setup,
    stored_by,
    suppliers_of,
    variables_read,
    writers_of,
)
from rules.source.declarations import Declaration, go_blob, kept_with_syntax
from rules.source.dialects import panics
from rules.source.packages import Module, module_at
from rules.source.syntax import text, word_pattern

SOURCE_DEPTH = 3  # a judgement: a setter, the function that calls it, and the client's constructor
ROWS_BEFORE_STORE = 12  # a judgement: a call, and the checks of its error and its result

_PROVIDER_DATA = panics.in_any("provider_data")
_UPGRADER = panics.in_any("upgrader_entries")
_PRIOR_STATE = panics.in_any("prior_states")
_PRIOR_SCHEMA = panics.in_any("prior_schemas")


def source_fixes(hazard: Hazard, later: FunctionHistory) -> Iterator[PossibleFix]:
    """Changes to the functions that made the value, however many lie between them and the hazard."""
    if not (goal := goal_of(hazard)):
        return
    level = [(hazard.place.function, hazard.origins, [(hazard.place.row, hazard.expression)], True)]
    seen = {hazard.place.function}
    for depth in range(SOURCE_DEPTH):
        found = []
        for function, origins, uses, is_sole in level:
            suppliers = [
                each
                for origin in sorted(origins)
                for each in suppliers_of(function, origin, goal, later.module(), uses, with_callers=depth > 0)
                if each.function not in seen
            ]
            unsafe = Counter(each.name for each in suppliers if each.origins(each.function))
            found += [(each, is_sole and len(origins) == 1 and unsafe[each.name] <= 1) for each in suppliers]
        seen.update(each.function for each, _ in found)
        for supplier, is_sole in found:
            for fix in _supplier_fixes(supplier, later, is_direct=depth == 0):
                yield fix if is_sole else fix.at_most(supported(Certainty.CONCEIVABLE, fix.change))
        level = [(each.function, each.origins(each.function), each.uses(), is_sole) for each, is_sole in found]
    for origin in sorted(hazard.origins):
        yield from _new_stores(hazard, origin, later)


def helper_fixes(hazard: Hazard, later: FunctionHistory) -> Iterator[PossibleFix]:
    """Changes to the constants that the value is made with, and to the functions that are handed it above the line."""
    function, row, module = hazard.place.function, hazard.place.row, later.module()
    if any(origin.is_whole_result for origin in hazard.origins):
        code = " ".join(map(text, slice_of(function, row, hazard.expression).statements))
        names = {each.name for each in function.references if not each.operand} & set(
            re.findall(r"\b\w+\b(?![(.])", code)
        )
        for named in filter(
            None, (module.find(function.file.directory, name, function.file) for name in sorted(names))
        ):
            edits = later.walk(named) if named.keyword in ("const", "var") else ()
            yield from (
                PossibleFix(each.change, Certainty.RELATED, "source")
                for each in edits
                if each.after and each.after.rows != each.before.rows
            )
    root, last = hazard.subject[0], hazard.subject[-1].encode()
    for name in sorted(handed_to(function, row, root)) if words_in(function, root) and hazard.subject[1:] else ():
        for edit in (edit for helper in functions_near(function, name, module) for edit in later.walk(helper)):
            if edit.after and edit.after.text.count(last) > edit.before.text.count(last):
                yield PossibleFix(edit.change, supported(Certainty.CONCEIVABLE, edit.change), "source", "", edit.place)


def swapped_callee_fixes(outcome: HazardOutcome, later: FunctionHistory) -> Iterator[PossibleFix]:
    """A function that could leave the value unset gave way to one that cannot."""
    hazard, last = outcome.hazard, outcome.last
    if not (goal := goal_of(hazard)) or (last and last.origins == hazard.origins):
        return

    def callee(of: Hazard | None, module: Module) -> Supplier | None:
        if not of or len(of.origins) != 1:
            return None
        found = suppliers_of(of.place.function, min(of.origins), goal, module, [(of.place.row, of.expression)])
        return found[0] if len(found) == 1 and found[0].way == "returns" else None

    former = callee(hazard, later.module())
    for step, _ in outcome.shifts if former and _leaves_unset(former) else ():
        new = callee(step.hazard, later.module(step.edit.change))
        if former and step.hazard and new and new.predicate == former.predicate and not _leaves_unset(new):
            why = (
                f"`{step.hazard.expression}` now comes from `{new.function.short_name}`, "
                f"which never leaves it empty, unlike `{former.function.short_name}`."
            )
            yield PossibleFix(step.edit.change, Certainty.PROVEN, "source", why, step.place)
            return


def _leaves_unset(callee: Supplier) -> bool:
    return Origin("unset") in callee.origins(callee.function)


def setup_fixes(hazard: Hazard, later: FunctionHistory) -> Iterator[PossibleFix]:
    """Changes to the resource's Configure or the provider's own, for a value that they hand on."""
    function, module = hazard.place.function, later.module()
    fields = [each for each in hazard.origins if each.source == "parameter" and "".join(each.steps).startswith(".")]
    is_own = any(each.name == "receiver" for each in fields)
    owner = module.find(function.file.directory, function.receiver, function.file) if is_own else None
    if owner and owner.keyword == "type":  # what it embeds may bring a Configure
        embedding = (edit for edit in later.walk(owner) if _embedded(edit.before) != _embedded(edit.after))
        yield from (PossibleFix(each.change, supported(Certainty.RELATED, each.change), "source") for each in embedding)
    own = module.method(owner, panics.CONFIGURE) if owner else None
    if not own and not any(_is_asserted(function, parameter_name(function, each)) for each in fields):
        return
    for setup in filter(None, (own, *provider_setup(later.source, later.release.commit))):
        for edit in later.walk(setup):
            if edit.after and _count(_PROVIDER_DATA, edit.after) > _count(_PROVIDER_DATA, edit.before):
                certainty = Certainty.LIKELY if speaks_of_crash(edit.change) else Certainty.CONCEIVABLE
                yield PossibleFix(edit.change, certainty, "source", "", edit.place)
            elif not edit.after or _control_of(edit.after) != _control_of(edit.before):
                yield PossibleFix(edit.change, supported(Certainty.RELATED, edit.change), "source", "", edit.place)


@kept_with_syntax
def _control_of(setup: Declaration) -> tuple[object, ...]:
    """What decides whether a Configure is called, keeps what it stores, gets to its end, and fails."""
    return setup.rows[0], all_conditions(setup), len(own_returns(setup)), _count(REPORTS_ERROR, setup)


def _embedded(struct: Declaration | None) -> list[bytes]:
    return re.findall(rb"(?m)^\t\*?[\w.]+$", struct.text) if struct else []


def _count(pattern: re.Pattern[str], function: Declaration | None) -> int:
    return len(pattern.findall(function.text.decode(errors="replace"))) if function else 0


def upgrader_fixes(hazard: Hazard, later: FunctionHistory) -> Iterator[PossibleFix]:
    """A state upgrader is given no prior state unless the code that registers it names the prior schema."""
    function = hazard.place.function
    if not _PRIOR_STATE.fullmatch(hazard.subject[-1]) or b"UpgradeStateRequest" not in function.text:
        return
    module, packages = later.module(), function.file.directory.split("/")
    # The registering code is in the upgrader's own package, or in the resource's above it.
    above = ["/".join(packages[:depth]) for depth in range(len(packages), 1, -1)] or [function.file.directory]
    registrars = (each for directory in above for each in module.find_all(directory, panics.UPGRADE_STATE))
    for registrar in (each for each in registrars if each == function or function.short_name.encode() in each.text):
        for edit in later.walk(registrar):
            schemas, upgraders = (
                _count(each, edit.after) - _count(each, edit.before) for each in (_PRIOR_SCHEMA, _UPGRADER)
            )
            if schemas > max(upgraders, 0):  # rather than one more upgrader, with its own
                certainty = supported(Certainty.LIKELY, edit.change)
                yield PossibleFix(edit.change, certainty, "source", "It declares a prior schema.", edit.place)


def _supplier_fixes(supplier: Supplier, later: FunctionHistory, is_direct: bool) -> Iterator[PossibleFix]:
    """Functions further off are shared and much edited, so their later edits are not judged one by one."""
    start = supplier.supply(supplier.function)

    def today() -> Supply | None:
        last = [edit.after for edit in later.walk(supplier.function)][-1]
        return supplier.supply(last) if last else None

    for edit in later.walk(supplier.function):
        change, after, is_claimed = edit.change, edit.after, speaks_of_crash(edit.change)
        if not after:
            yield PossibleFix(change, Certainty.RELATED, "source")
            return
        if not is_claimed and not _is_near(edit, supplier):
            continue
        was, now = supplier.supply(edit.before), supplier.supply(after)
        if was.outline == now.outline:
            continue
        if not is_direct and not is_soon(change, later):
            yield PossibleFix(change, Certainty.RELATED, "source")
            return
        if now.closes(start) and (not (last := today()) or last.closes(start)):
            certainty, why = _closing(supplier, edit, after)
            yield PossibleFix(change, certainty, "source", why, edit.place, edit.before)
            return
        lost = was.origins - now.origins
        is_stricter = now.conditions - was.conditions or any(each.is_missing for each in lost)
        # A helper that only passes the API's answer on is mended for many reasons, few of them about one field.
        steps = supplier.predicate.subject
        is_own = not steps or supplier.despite_error or steps[-1].strip(".[]").encode() in after.text
        certainty, why = Certainty.RELATED, ""
        if now.is_checked and not was.is_checked:
            certainty = Certainty.PROVEN if (last := today()) and last.is_checked else Certainty.CONCEIVABLE
            why = f"`{after.name}` now reports an error when it could not set `{supplier.name}`."
        elif is_claimed and is_own and not ((last := today()) and last.outline == was.outline):  # unless it was undone
            certainty = Certainty.LIKELY if is_soon(change, later) else Certainty.CONCEIVABLE
            why = f"It says that it fixes a crash, and changes `{after.name}`, which the value comes from."
        elif is_stricter and is_own and supplier.way == "returns":
            certainty = Certainty.CONCEIVABLE
        elif not (is_stricter or lost or is_claimed or any(each.is_whole_result for each in was.origins)):
            continue
        yield PossibleFix(change, certainty, "source", why, edit.place, edit.before)


def _is_near(edit: FunctionEdit, supplier: Supplier) -> bool:
    """A function that builds every client changes with each new service, so only the rows around ours count."""
    if supplier.way == "returns" or not edit.after:
        return True
    name = re.compile(word_pattern(supplier.name))

    def around(function: Declaration) -> list[tuple[bytes, ...]]:
        rows = (function.text.count(b"\n", 0, found.start()) for found in name.finditer(function.text))
        return [function.rows[max(row - ROWS_BEFORE_STORE, 0) : row + 2] for row in rows]

    return around(edit.before) != around(edit.after)


def _closing(supplier: Supplier, edit: FunctionEdit, after: Declaration) -> tuple[Certainty, str]:
    """A field that is left alone is still nil, so a test before it is stored helps only if it stops the run."""
    added = b"\n".join(after.text.split(b"\n")[row] for row in added_rows(edit.before, after)).decode(errors="replace")
    is_made = not supplier.origins(after) and Origin("unset") in supplier.origins(edit.before)
    if is_made and (supplier.way != "stores" or "return" not in added):
        return Certainty.PROVEN, f"`{after.name}` no longer leaves that value unset."
    stops = REPORTS_ERROR.search(added) is not None
    if stops and re.search(r"[!=]= nil|len\(", added):
        is_sure = not supplier.origins(after) or any(each.source == "failed" for each in supplier.origins(edit.before))
        certainty = Certainty.PROVEN if is_sure else supported(Certainty.LIKELY, edit.change)
        return certainty, f"`{after.name}` now reports an error when that value is missing."
    return supported(Certainty.CONCEIVABLE, edit.change), ""


def _new_stores(hazard: Hazard, origin: Origin, later: FunctionHistory) -> Iterator[PossibleFix]:
    """Changes that make another function store the value, such as a Configure that was missing."""
    head = module_at(later.source, later.history.head, vendored=False)
    for name, steps, owner in variables_read(hazard.place.function, origin, later.module()):
        had = writers_of(later.source, later.release.commit, owner, name)
        today = head.find(owner.file.directory, owner.name)
        for writer in writers_of(later.source, head.revision, today, name) if today else ():
            if writer.name in {each.name for each in had}:
                continue
            for change, file in later.revisions(writer.path):
                new = go_blob(later.source, file.path, file.new_blob).named(writer.name) if file.new_blob else None
                if new and stored_by(new, name):
                    is_first = not steps and all(each.keyword == "var" for each in had)
                    certainty = supported(Certainty.LIKELY if is_first else Certainty.RELATED, change)
                    place = CodeLine(new, stored_by(new, name)[0].start_point.row)
                    yield PossibleFix(change, certainty, "source", f"`{new.name}` now sets `{name}`.", place)
                    break


def _is_asserted(function: Declaration, name: str) -> bool:
    return f"{name}.(*".encode() in function.text
