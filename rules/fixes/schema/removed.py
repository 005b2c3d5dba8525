"""Removed on purpose: an earlier release had what the reporter's lacks."""

from msgspec.structs import replace

from rules.fixes.schema.complaints import Complaint, wants_behind
from rules.fixes.schema.pages import guide_link
from rules.fixes.schema.schemas import Schemas
from rules.fixes.schema.timeline import earlier_revisions, last_turn
from rules.fixes.schema.wording import named, owners
from rules.fixes.verdict import Evidence
from rules.reading.report import Report
from rules.releases import Release


def removed(schemas: Schemas, complaint: Complaint, report: Report, baseline: Release) -> Evidence | None:
    wants = wants_behind(complaint, report, schemas, baseline, earlier_revisions(schemas, baseline))[:1]
    if not wants or schemas.have(baseline.commit, wants) is not False:
        return None
    turn = last_turn(schemas, wants, baseline, to=False)
    if not turn or not turn.release:
        return None
    (gone,) = wants
    guide = guide_link(schemas.history, gone, turn.release)
    if gone.value is not None and not guide:
        return None  # values are also lost by mistake, and then the report is right
    read_only = gone.settable and schemas.have(turn.release.commit, [replace(gone, settable=False)])
    # A validator that took anything vouches for no value, so the reporter's is not repeated.
    subject = named([gone if gone.value is None else replace(gone, value="")]).removesuffix(" is")
    return Evidence(
        kind="removed",
        headline=f"{subject} {'became read-only' if read_only else 'was removed'} in v{turn.release.version}.",
        why=f"{owners(wants)} last had it in v{turn.before.version}.",
        release=turn.release.version,
        links=guide,
    )
