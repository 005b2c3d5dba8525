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

_READ_ONLY = "only to be read: setting it is an error, so leave it out of the block."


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
        headline=_headline(schemas, wishes, wants, turn.release),
        why=_why(wants, turn),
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


def _headline(schemas: Schemas, wishes: Wishes, wants: list[Want], release: Release | None) -> str:
    """The bold sentence is all that many read, so it holds whatever would make an upgrade disappoint."""
    revision = release.commit if release else schemas.history.head
    when = f"since v{release.version}" if release else "on the default branch, but not yet released"
    subject = named([_as_in_source(schemas, want, revision) for want in wants])
    newest = schemas.provider.releases.newest
    if release and newest and schemas.have(newest.commit, wants) is False:
        return f"{subject} available in v{release.version}, but no longer in the newest release, v{newest.version}."
    read_only = [
        want
        for want, wish in zip(wants, wishes.wants, strict=True)
        if want.path and want.value is None and (wish.settable or not want.subject.data_source)
        if schemas.have(revision, [replace(want, settable=True)]) is False
    ]
    if read_only == wants:
        return f"{subject} available {when}, {_READ_ONLY}"
    return f"{subject} available {when}." + (f" {named(read_only)} there {_READ_ONLY}" if read_only else "")


def _why(wants: list[Want], turn: Turn) -> str:
    where = f"in v{turn.release.version}" if turn.release else "on the default branch"
    return f"{owners(wants)} gained this {where}."
