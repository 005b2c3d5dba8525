"""Already shipped: a release has what the report wants."""

from contextlib import suppress

from msgspec.structs import replace

from rules.fixes.schema.availability import Availability, Turn
from rules.fixes.schema.items import Alternatives, SchemaItem, Wanted, named, owners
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
    revision = turn.release.commit if turn.release else availability.head
    items = [_as_shipped(availability, each, revision) for each in found]
    if not whole and _order(turn) <= _order(Turn(None, baseline)):
        return None  # what the reporter already had is the setting of the request, not a part of it
    is_stated = whole and wanted.certain and turn.proven
    verdict: Verdict = "possibly_fixed" if not is_stated else "fixed" if turn.release else "fixed_unreleased"
    decisive = _as_shipped(availability, last, revision)
    change = None
    with suppress(HistoryError):  # tags alone prove the release, so a clone without the commits between still answers
        change = availability.change_behind(decisive, turn)
    headline, has_catch = _headline(availability, [*found], items, turn)
    if not whole:
        headline = f"{headline} That is only part of what is asked for here."
    elif not wanted.certain:
        headline = f"{headline} That may be what is asked for here."
    where = f"in v{turn.release.version}" if turn.release else "on the default branch"
    return Evidence(
        kind="shipped",
        verdict=verdict,
        headline=headline,
        why=f"{owners(items)} {'gained' if turn.before else 'already had'} this {where}.",
        release=turn.release.version if turn.release else None,
        pr=change.pr if change else None,
        commit=change.commit if change else None,
        links=_page_link(availability, decisive, turn.release),
        partial=has_catch or not whole,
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


def _headline(
    availability: Availability, wanted: list[Alternatives], items: list[SchemaItem], turn: Turn
) -> tuple[str, bool]:
    """The bold sentence is all that many read, so it holds whatever would make an upgrade disappoint."""
    release, newest = turn.release, availability.releases[-1]
    revision = release.commit if release else availability.head
    when = f"since v{release.version}" if release else "on the default branch, but not yet released"
    subject = named([_without_reporters_text(availability, item, revision) for item in items])
    dropped = [each for each, item in zip(wanted, items, strict=True) if availability.lacks(newest.commit, item)]
    if release and dropped and not all(_lives_on(availability, item) for item in items):
        if not all(availability.has(newest.commit, each) for each in dropped):
            return (
                f"{subject} available in v{release.version}, but no longer in the newest release, v{newest.version}.",
                True,
            )
        renamed = named([_as_shipped(availability, each, newest.commit) for each in dropped])
        return f"{subject} available {when}. {renamed} the name in the newest release, v{newest.version}.", False
    read_only = [
        item
        for each, item in zip(wanted, items, strict=True)
        if item.path and item.value is None and (each[0].settable or not item.subject.data_source)
        if availability.proves(revision, [replace(item, settable=True)]) is False
    ]
    if read_only == items:
        return f"{subject} available {when}, {_READ_ONLY}", True
    return f"{subject} available {when}." + (f" {named(read_only)} there {_READ_ONLY}" if read_only else ""), bool(
        read_only
    )


def _lives_on(availability: Availability, item: SchemaItem) -> bool:
    """Whether its resource was only renamed. The comment tells of that."""
    resource = availability.resource(item.subject)
    subjects = [replace(item.subject, name=each) for each in (resource.successors if resource else ())]
    return bool(availability.has(availability.releases[-1].commit, [replace(item, subject=each) for each in subjects]))


def _without_reporters_text(availability: Availability, item: SchemaItem, revision: str) -> SchemaItem:
    """A value is repeated only where the provider spells it. A validator that takes anything vouches for none."""
    schema = availability.schema(item.subject, revision)
    return (
        item if item.value is None or (schema and item.value in schema.values(item.path)) else replace(item, value="")
    )


def _page_link(availability: Availability, item: SchemaItem, release: Release | None) -> tuple[Link, ...]:
    schema = availability.schema(item.subject, release.commit if release else availability.head)
    if not schema or not schema.page:
        return ()
    return (
        Link(f"documentation of {item.subject.name}", release.tag if release else availability.head, schema.page.path),
    )
