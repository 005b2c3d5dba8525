"""Already shipped: a later release has what the report wants."""

from msgspec.structs import replace

from rules.fixes.schema.pages import page_link
from rules.fixes.schema.schemas import Schemas
from rules.fixes.schema.shape import Want, Wishes
from rules.fixes.schema.timeline import Turn, arrival, change_behind
from rules.fixes.schema.wording import named, owners
from rules.fixes.verdict import Evidence, Verdict
from rules.history import HistoryError
from rules.releases import Release


def shipped(schemas: Schemas, wishes: Wishes, baseline: Release) -> Evidence | None:
    wants = list(wishes.wants)
    turn = arrival(schemas, wants, baseline)
    if not turn and any(want.settable for want in wants):
        # People write an attribute that they want exported as they would an argument.
        wants = [_readable(schemas, want, baseline) for want in wants]
        turn = arrival(schemas, wants, baseline)
    # An error that the baseline's code cannot have given means that its version was misread.
    if not turn or any(schemas.have(baseline.commit, [want]) is not False for want in wants):
        return None
    verdict: Verdict = "possibly_fixed" if not wishes.clear else "fixed" if turn.release else "fixed_unreleased"
    try:
        change = change_behind(schemas, wants, turn)
    except HistoryError:
        change = None  # tags alone prove the release, so a clone without the commits between them still answers
    return Evidence(
        kind="shipped",
        verdict=verdict,
        headline=_headline(schemas, wants, turn.release),
        why=_why(schemas, wants, turn),
        release=turn.release.version if turn.release else None,
        pr=change.pr if change else None,
        commit=change.commit if change else None,
        links=page_link(schemas.history, wants[0].subject, turn.release),
    )


def _readable(schemas: Schemas, want: Want, baseline: Release) -> Want:
    readable = replace(want, settable=False)
    return want if schemas.guess(baseline.commit, [readable]) else readable


def _as_in_source(schemas: Schemas, want: Want, revision: str) -> Want:
    """A validator that takes anything vouches for no value, which is then only the reporter's text."""
    takes_anything = want.value is not None and schemas.have(revision, [replace(want, value=f"{want.value}?")])
    return replace(want, value="") if takes_anything else want


def _headline(schemas: Schemas, wants: list[Want], release: Release | None) -> str:
    revision = release.commit if release else schemas.history.head
    when = f"since v{release.version}" if release else "on the default branch, but not yet released"
    headline = f"{named([_as_in_source(schemas, want, revision) for want in wants])} available {when}."
    arguments = [want for want in wants if want.path and want.value is None and not want.subject.data_source]
    if read_only := [want for want in arguments if schemas.have(revision, [replace(want, settable=True)]) is False]:
        return f"{headline} {named(read_only) if len(wants) > 1 else 'It is'} exported, and cannot be set."
    return headline


def _why(schemas: Schemas, wants: list[Want], turn: Turn) -> str:
    where = f"in v{turn.release.version}" if turn.release else "on the default branch"
    why = f"{owners(wants)} has {'all of this' if len(wants) > 1 else 'it'} {where} and not in v{turn.before.version}"
    newest = schemas.provider.releases.newest
    if turn.release and newest and schemas.have(newest.commit, wants) is False:
        return f"{why}, nor any longer in v{newest.version}."
    return f"{why}."
