"""Release notices. An edit notifies nobody, so an issue gets one more comment when a stable release holds its fix."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from rules.actions.actions import Action, EditComment, PostComment
from rules.actions.comments import is_waiting, reworded, was_deleted
from rules.actions.markers import NOTICE, is_rewritten, marked, marker_of, notes_of, our_comments
from rules.actions.situation import Situation
from rules.fixes.verdict import Fix
from rules.markup import escape
from rules.provider.provider import Provider
from rules.releases import Release, VersionKey, is_prerelease, is_version, version_key
from rules.triage import Triage

NO_RELEASE = "0.0.0"  # stands for the newest release of a provider that has none yet
# A judgement: a release this much older than the newest is no news, as after an upgrade or a long downtime.
MAX_LATENESS = timedelta(days=30)


def plan_notices(situation: Situation) -> Iterator[Action]:
    behaviours, issue = situation.provider.settings.behaviours, situation.issue
    if not (behaviours.release_notices and behaviours.fixes and situation.may_take_away):
        return
    release = released_in(situation)
    for key, [notice, *_] in our_comments(issue, situation.login).items():
        if (told := _version_in(key)) and not is_rewritten(notice):
            is_right = release is not None and version_key(release) <= version_key(told)
            yield from reworded(notice, _notice(told, situation) if is_right else _correction(told), issue)
    if release and _is_due(release, situation):
        yield PostComment(marked(NOTICE + release, _notice(release, situation), issue))


def released_in(situation: Situation) -> str | None:
    """The stable release that fixes the issue, or the one that a maintainer marked it a duplicate of."""
    fix, original = situation.triage.fix, situation.original_fix
    if original and original.answer == "still_happens":
        return None
    if release := _stable_release_of(fix, situation):
        return release
    if fix.verdict == "regression" or fix.answer == "still_happens" or situation.corrections.not_fixed or not original:
        return None
    release, reported = _stable_release_of(original, situation), situation.triage.report.certain_version
    tried = (version_key(version) for version in (reported, fix.latest_version) if version)
    return release if release and all(version < version_key(release) for version in tried) else None


def marked_original(triage: Triage) -> int | None:
    """The issue that a maintainer marked this one a duplicate of, whose release notice it shares."""
    return next((match.number for match in triage.duplicates.stated[:1] if match.confirmed), None)


def is_notice(action: Action) -> bool:
    return isinstance(action, PostComment | EditComment) and _version_in(marker_of(action.body) or "") is not None


def newest_stable(provider: Provider, moment: datetime | None = None) -> str | None:
    """The stable release that came out last, or last before a moment. None when the releases are not known."""
    if not provider.commit:
        return None
    releases = [it for it in provider.releases if not is_prerelease(it.version) and (not moment or it.date <= moment)]
    return max(releases, key=_order).version if releases else NO_RELEASE


def _stable_release_of(fix: Fix, situation: Situation) -> str | None:
    """A hint or a partial fix counts only when its pull request closed the issue, which is a maintainer's word."""
    closed_by = {pull.number for pull in situation.issue.closing_pulls if pull.state == "merged"}
    is_proved = fix.verdict == "fixed" and not any(evidence.partial for evidence in fix.evidence)
    is_fixed = is_proved or (fix.verdict in ("fixed", "possibly_fixed") and fix.pr in closed_by)
    return fix.release if is_fixed and fix.release and not is_prerelease(fix.release) else None


def _is_due(version: str, situation: Situation) -> bool:
    releases = situation.provider.releases
    release, newest = releases.find(version), releases.find(newest_stable(situation.provider) or NO_RELEASE)
    if not (release and newest and situation.managed_since) or newest.date - release.date > MAX_LATENESS:
        return False
    # Those that were out when the bot first looked, or first spoke, are in its comment already.
    bodies = _everything_posted(situation)
    known = [situation.managed_since, *(notes_of(body).get("newest", NO_RELEASE) for body in bodies)]
    if not all(_is_later(release, each, situation.provider) for each in known):
        return False
    if any(version_key(version) <= version_key(told) for told in _told(bodies)):
        return False
    if situation.triage.fix.answer or is_waiting(situation) or _is_announced(version, situation):
        return False
    return not was_deleted(situation)


def _everything_posted(situation: Situation) -> list[str]:
    """Our comments on the issue, also the deleted ones, since their notifications went out."""
    logged = (done.action.body for done in situation.done if isinstance(done.action, PostComment))
    present = (it.body for same in our_comments(situation.issue, situation.login).values() for it in same)
    return [*logged, *present]


def _is_later(release: Release, version: str, provider: Provider) -> bool:
    """By date, since an old major's patch is news too."""
    if other := provider.releases.find(version):
        return _order(release) > _order(other)
    return not is_version(version) or version_key(release.version) > version_key(version)


def _is_announced(version: str, situation: Situation) -> bool:
    """Whether the repository's own automation has told this issue, or will."""
    issue, announces = situation.issue, situation.provider.announces_releases
    if announces == "milestone" and issue.milestone and any(map(is_version, issue.milestone.split())):
        return True
    if announces == "closing_pull" and any(pull.state == "merged" for pull in issue.closing_pulls):
        return True
    others = (it.body.casefold() for it in issue.comments if it.by_bot and not marker_of(it.body))
    exactly = re.compile(rf"(?<![\d.]){re.escape(version)}(?![\w-])")  # not in 14.3.0 or 4.3.0-rc1
    return any("release" in body and exactly.search(body) for body in others)


def awaited_since(situation: Situation) -> str | None:
    """The newest release as the action log has it, for a comment from before footers."""
    writes = (done.action for done in situation.done if isinstance(done.action, PostComment | EditComment))
    return next((write.awaited.newest or NO_RELEASE for write in writes if write.awaited), None)


def _told(bodies: Iterable[str]) -> Iterator[str]:
    return filter(None, (_version_in(marker_of(body) or "") for body in bodies))


def _version_in(key: str) -> str | None:
    version = key.removeprefix(NOTICE)
    return version if key.startswith(NOTICE) and is_version(version) else None


def _order(release: Release) -> tuple[datetime, VersionKey]:
    return release.date, version_key(release.version)


def _notice(version: str, situation: Situation) -> str:
    if situation.triage.report.is_request:
        return f"**This is released in v{escape(version)}.** Please upgrade to use it."
    return f"**The fix for this is released in v{escape(version)}.** Please upgrade and tell us if it still happens."


def _correction(version: str) -> str:
    return f"**Correction: v{escape(version)} may not fix this.** This comment said that it does."
