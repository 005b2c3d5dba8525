"""Already shipped: a release has what the report wants."""

from contextlib import suppress

from msgspec.structs import replace

from rules.fixes.schema.availability import Availability, Turn
from rules.fixes.schema.items import Alternatives, SchemaItem, Wanted, named, owners
from rules.fixes.schema.vocabulary import is_alike
from rules.fixes.verdict import Evidence, Link, Verdict
from rules.history import HistoryError
from rules.releases import Release, version_key

_READ_ONLY = "only to be read: setting it is an error, so leave it out of the block."


def shipped(availability: Availability, wanted: Wanted, baseline: Release) -> Evidence | None:
    """Names the first release that has all of it. That is the baseline or an earlier one if nothing came later."""
    turns = {each: _turn(availability, each, baseline) for each in wanted.items}
    found = {each: turn for each, turn in turns.items() if turn}
    whole = wanted.whole and len(found) == len(turns)
    if not found:
        return None
    last = max(found, key=lambda each: _order(found[each]))
    turn = found[last]
    revision = availability.commit_of(turn.release)
    items = [_as_shipped(availability, each, revision) for each in found]
    if len(found) < len(turns) and _order(turn) <= _order(Turn(None, baseline)):
        return None  # what the reporter already had is the setting of the request, not a part of it
    is_stated = whole and wanted.certain and turn.proven
    verdict: Verdict = "possibly_fixed" if not is_stated else "fixed" if turn.release else "fixed_unreleased"
    decisive = _as_shipped(availability, last, revision)
    page = _page_link(availability, decisive, turn.release)
    if not turn.proven and not page and not decisive.path:
        return None  # code for a resource that nothing documents may not be registered yet
    change = None
    with suppress(HistoryError):  # tags alone prove the release, so a clone without the commits between still answers
        change = availability.change_behind(decisive, turn)
    caveat = _dropped(availability, list(found), items, turn) or _read_only(availability, list(found), items, turn)
    headline = caveat or _available(availability, items, turn) + _renamed(availability, list(found), items)
    if not whole:
        headline += " That may be only part of what is asked for here."
    elif not wanted.certain:
        headline += " That may be what is asked for here."
    elif not turn.proven:
        headline += " The source does not confirm that release."
    where = f"in v{turn.release.version}" if turn.release else "on the default branch"
    return Evidence(
        kind="shipped",
        verdict=verdict,
        headline=headline,
        why=f"{owners(items)} {'gained' if turn.before else 'already had'} this {where}.",
        release=turn.release.version if turn.release else None,
        pr=change.pr if change else None,
        commit=change.commit if change else None,
        links=page,
        partial=bool(caveat) or not whole,
        error=wanted.error,
    )


def _turn(availability: Availability, items: Alternatives, baseline: Release) -> Turn | None:
    if availability.has(baseline.commit, items):
        return availability.since(items, baseline)
    readable = tuple(replace(item, settable=False) for item in items)
    if (turn := availability.arrival(items, baseline)) or readable == items:
        return turn
    # People write an attribute that they want exported as they would an argument.
    return None if availability.has(baseline.commit, readable) else availability.arrival(readable, baseline)


def _order(turn: Turn) -> tuple[int, ...]:
    return (0, *version_key(turn.release.version)) if turn.release else (1,)


def _as_shipped(availability: Availability, items: Alternatives, revision: str) -> SchemaItem:
    readable = (replace(item, settable=False) for item in items)
    return next((item for item in readable if availability.has(revision, [item])), items[0])


def _available(availability: Availability, items: list[SchemaItem], turn: Turn) -> str:
    when = f"since v{turn.release.version}" if turn.release else "on the default branch, but not yet released"
    is_coded = all(availability.proves(availability.commit_of(turn.release), [item]) for item in items)
    return f"{_subject(availability, items, turn)} {'available' if is_coded else 'documented'} {when}."


def _renamed(availability: Availability, wanted: list[Alternatives], items: list[SchemaItem]) -> str:
    newest = availability.releases[-1]
    names = [name for pair in zip(wanted, items, strict=True) if (name := _new_name(availability, *pair))]
    return f" {named(names)} the name in the newest release, v{newest.version}." if names else ""


def _new_name(availability: Availability, alternatives: Alternatives, item: SchemaItem) -> SchemaItem | None:
    newest = availability.releases[-1].commit
    others = (each for each in alternatives if each.path != item.path and is_alike(each, item))
    found = next((each for each in others if availability.has(newest, [each])), None)
    return found if found and availability.lacks(newest, item) else None


# The bold sentence is all that many read, so it holds whatever would make an upgrade disappoint.


def _dropped(availability: Availability, wanted: list[Alternatives], items: list[SchemaItem], turn: Turn) -> str | None:
    newest = availability.releases[-1]
    if not turn.release or not any(
        availability.lacks(newest.commit, item)
        and not (_new_name(availability, each, item) or _lives_on(availability, item))
        for each, item in zip(wanted, items, strict=True)
    ):
        return None
    subject = _subject(availability, items, turn)
    return f"{subject} available in v{turn.release.version}, but no longer in the newest release, v{newest.version}."


def _read_only(
    availability: Availability, wanted: list[Alternatives], items: list[SchemaItem], turn: Turn
) -> str | None:
    read_only = [
        item
        for each, item in zip(wanted, items, strict=True)
        if item.path and item.value is None and (each[0].settable or not item.subject.data_source)
        if availability.proves(availability.commit_of(turn.release), [replace(item, settable=True)]) is False
    ]
    available = _available(availability, items, turn)
    if read_only == items:
        return f"{available.removesuffix('.')}, {_READ_ONLY}"
    return f"{available} {named(read_only)} there {_READ_ONLY}" if read_only else None


def _lives_on(availability: Availability, item: SchemaItem) -> bool:
    """Whether its resource was only renamed. The comment tells of that."""
    resource = availability.resource(item.subject)
    subjects = [replace(item.subject, name=each) for each in (resource.successors if resource else ())]
    return bool(availability.has(availability.releases[-1].commit, [replace(item, subject=each) for each in subjects]))


def _subject(availability: Availability, items: list[SchemaItem], turn: Turn) -> str:
    """A value is repeated only where the provider spells it. A validator that takes anything vouches for none."""

    def confirmed(item: SchemaItem) -> SchemaItem:
        schema = availability.schema(item.subject, availability.commit_of(turn.release))
        is_spelled = item.value is None or (schema and item.value in schema.values(item.path))
        return item if is_spelled else replace(item, value="")

    return named(list(map(confirmed, items)))


def _page_link(availability: Availability, item: SchemaItem, release: Release | None) -> tuple[Link, ...]:
    schema = availability.schema(item.subject, availability.commit_of(release))
    if not schema or not schema.page:
        return ()
    return (
        Link(f"documentation of {item.subject.name}", release.tag if release else availability.head, schema.page.path),
    )
