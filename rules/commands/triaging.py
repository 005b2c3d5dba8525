"""The commands that start, stop and explain an issue's triage, or correct its version or verdict."""

from msgspec.structs import replace

from rules.commands.arguments import is_auto, release_in
from rules.commands.command import Context, Mistake, Outcome
from rules.comment.details import explanation


def again(_argument: str, context: Context) -> Outcome:
    """Only a triager's asking outranks a maintainer who deleted or rewrote the comment."""
    if context.corrections.paused:
        raise Mistake("Triage is off for this issue. A triager can resume it with `/triage on`.")
    return Outcome(manages=True, insists=context.is_triager)


def explain(_argument: str, context: Context) -> Outcome:
    return Outcome(reply=explanation(context.triage(), context.pages, context.provider))


def off(_argument: str, context: Context) -> Outcome:
    return Outcome(corrections=replace(context.corrections, paused=True))


def on(_argument: str, context: Context) -> Outcome:
    return Outcome(corrections=replace(context.corrections, paused=False), manages=True)


def version(argument: str, context: Context) -> Outcome:
    corrections = context.corrections
    if corrections.version_by_triager and not context.is_triager:
        raise Mistake(f"A triager set the version to `{corrections.provider_version}`. Only a triager can change it.")
    if is_auto(argument):
        return Outcome(corrections=replace(corrections, provider_version=None, version_by_triager=False))
    if not (release := release_in(argument, context.provider)):
        newest = context.provider.releases.newest
        raise Mistake(f"Give the provider's exact version, as in `/version {newest.version if newest else '4.14.0'}`.")
    corrected = replace(corrections, provider_version=release, version_by_triager=context.is_triager)
    return Outcome(corrections=corrected, manages=True)


def fixed(argument: str, context: Context) -> Outcome:
    cleared = replace(context.corrections, fixed_by_pr=None, fixed_in=None, fixed_at=None, not_fixed=False)
    if is_auto(argument):
        return Outcome(corrections=cleared)
    if release := release_in(argument, context.provider):
        return Outcome(corrections=replace(cleared, fixed_in=release, fixed_at=context.written_at), manages=True)
    if not context.targets:
        raise Mistake("Give one pull request of this repository or one release: `/fixed #123` or `/fixed 4.17.0`.")
    pull = context.targets[0]
    if pull.kind == "unmerged pull request":
        raise Mistake(f"Pull request {pull.number} is not merged.")
    if pull.kind == "issue":
        raise Mistake(
            f"Number {pull.number} is an issue, not a pull request. Did you mean `/duplicate #{pull.number}`?"
        )
    if pull.kind == "nothing":
        raise Mistake(f"This repository has no pull request {pull.number}.")
    return Outcome(corrections=replace(cleared, fixed_by_pr=pull.number, fixed_at=context.written_at), manages=True)


def not_fixed(_argument: str, context: Context) -> Outcome:
    return Outcome(
        corrections=replace(context.corrections, fixed_by_pr=None, fixed_in=None, fixed_at=None, not_fixed=True)
    )
