"""A change that may have ended a crash: how sure that is, which of several to name, and in which release."""

from enum import IntEnum
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from rules.fixes.crashes.function_history import CodeLine, FunctionHistory
from rules.fixes.crashes.messages import speaks_of_crash
from rules.fixes.verdict import Candidate, candidate_of
from rules.history import Change, first_release
from rules.releases import Release, is_prerelease, version_key
from rules.source.changes import commit_within, line_for
from rules.source.declarations import Declaration, is_go

# Both judgements.
SOON = 12  # releases: a much-edited function gets some crash fix or other in the end
FOCUSED_CHANGE = 6  # Go files: a larger change is a sweep or a feature, made without this crash in mind


class Certainty(IntEnum):
    RELATED = 0  # it changes code that the bad value depends on, so "not fixed yet" cannot be said
    CONCEIVABLE = 1  # it is also a reason to doubt that a later guard was the fix
    LIKELY = 2  # a hint
    PROVEN = 3


class PossibleFix(Struct, frozen=True):
    change: Change
    certainty: Certainty
    kind: str
    why: str = ""  # empty where the exact reason is not known
    place: CodeLine | None = None  # after the change
    before: Declaration | None = None  # the function that it mended, as it was

    def at_most(self, certainty: Certainty) -> "PossibleFix":
        return replace(self, certainty=min(self.certainty, certainty))


def supported(certainty: Certainty, change: Change) -> Certainty:
    """One step up when the author says that the change is about a crash. Words alone prove nothing."""
    return Certainty(min(certainty + speaks_of_crash(change), Certainty.PROVEN))


def is_soon(change: Change, later: FunctionHistory) -> bool:
    releases = later.history.releases.after(later.release.version)
    return len(releases) < SOON or any(later.history.holds(each, change) for each in releases[:SOON])


def is_focused(change: Change, later: FunctionHistory) -> bool:
    return sum(is_go(file.path) for file in later.history.touched(change)) <= FOCUSED_CHANGE


def best_fix(fixes: list[PossibleFix], later: FunctionHistory) -> PossibleFix | None:
    """Of fixes in history's order, the first that is proven, or else the likeliest.

    A line may be guarded long after the crash was ended some other way. So proof is only a hint beside a rival in
    another release: any earlier one if the proof does not speak of a crash, and a likely one that does otherwise.
    """
    likely = [fix for fix in fixes if fix.certainty >= Certainty.LIKELY]
    proven = next((fix for fix in likely if fix.certainty == Certainty.PROVEN), None)
    if not proven:
        return next((fix for fix in likely if speaks_of_crash(fix.change)), next(iter(likely), None))

    def release_of(fix: PossibleFix) -> Release | None:
        return first_release(later.history, fix.change, later.release.version)

    def is_rival(fix: PossibleFix) -> bool:
        is_earlier = fix.change.position < proven.change.position
        if speaks_of_crash(proven.change):
            return is_earlier and fix.kind == "source" and fix in likely and speaks_of_crash(fix.change)
        is_declared = fix.certainty == Certainty.PROVEN and speaks_of_crash(fix.change)
        return is_declared or (is_earlier and fix.certainty >= Certainty.CONCEIVABLE)

    rivals = [fix for fix in fixes if is_rival(fix) and release_of(fix) != release_of(proven)]
    declared = (fix for fix in rivals if fix in likely and speaks_of_crash(fix.change))
    return next(declared, proven).at_most(Certainty.LIKELY) if rivals else proven


def credited(fix: PossibleFix, later: FunctionHistory) -> Candidate:
    """The commit, pull request and release to name.

    A release branch may take a fix, or back it out, by hand. Only its code shows that, so the code is read.
    """
    history, version = later.history, later.release.version
    change, after = fix.change, fix.place.function if fix.place else None
    if not after:
        return candidate_of(change, history, version)

    def has(release: Release, function: Declaration | None) -> bool:
        return function is not None and function.text in (history.read(release.commit, function.path) or b"")

    change = commit_within(later.source, change, after.path, lambda content: after.text in content)
    first = first_release(history, change, version)
    while first and has(first, fix.before) and not has(first, after):
        first = first_release(history, change, first.version)
    earlier = takewhile(lambda each: each != first, history.releases.after(version))
    patches = (each for each in earlier if version_key(each.version)[2] and not is_prerelease(each.version))
    release = next((each for each in patches if has(each, after) and not history.is_stray(each)), first)
    listed = line_for(change, [after.file.package]) or change
    shipped_in = release.version if release else None
    return Candidate(commit=change.commit, pr=listed.pr, release=shipped_in, subject=listed.subject)
