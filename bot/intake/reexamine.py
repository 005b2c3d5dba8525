"""After a push or a release: finding the issues whose triage or notice is out of date, without asking GitHub."""

import time
from collections.abc import Iterable
from functools import lru_cache
from posixpath import dirname

from bot.common.batches import batches
from bot.history.repository import changed_paths
from bot.reconcile.issue_state import load_issue_state
from bot.store import job_kinds
from bot.store.issues import issue_numbers, load_cases, load_triages, save_triages, stale_numbers
from bot.store.jobs import Lane, request_jobs
from bot.store.managed_issues import commented_numbers, managed_open_numbers
from bot.store.repositories import Repository
from bot.triage.pipeline import Pipeline
from bot.triage.workspace import Workspace
from rules.actions.notices import is_notice, marked_original
from rules.actions.plan import plan
from rules.history import HistoryError
from rules.issue import Issue
from rules.releases import is_prerelease
from rules.triage import Triage

BATCH = 10  # issues at a time, so that a new issue does not wait long for the analysis process
CLOSED_FOR = 365 * 86400  # seconds for which a closed issue waits for its release; a judgement


class Reexamination:
    """Blocking."""

    def __init__(self, workspace: Workspace, repository: Repository, pipeline: Pipeline, login: str) -> None:
        self._database = workspace.database
        self._tracker = workspace.stored_issues(repository)
        self._dry_run = workspace.environment.dry_run
        self._repository = repository
        self._pipeline = pipeline
        self._login = login
        with self._database.reading() as connection:
            self._commented = commented_numbers(connection, repository.id, time.time() - CLOSED_FOR)
            self._managed = self._commented.union(managed_open_numbers(connection, repository.id))
            self._stale = stale_numbers(connection, repository.id) & self._managed  # a sync redoes the others
        self._changed_since = lru_cache(64)(self._directories_changed_since)

    def numbers(self) -> list[int]:
        """The issues to `run` on, newest first: the open ones, and the closed ones that may earn a notice."""
        with self._database.reading() as connection:
            open_issues = issue_numbers(connection, self._repository.id, only_open=True)
        return sorted(self._commented.union(open_issues), reverse=True)

    def managed_numbers(self) -> list[int]:
        """Those of `numbers` that the bot may write to, with the issues that they are marked duplicates of."""
        with self._database.reading() as connection:
            managed = self._managed
            triages = (load_triages(connection, self._repository.id, batch) for batch in batches(sorted(managed)))
            originals = {marked_original(triage) for batch in triages for triage in batch.values()}
        return sorted(managed.union(filter(None, originals)), reverse=True)

    def run(self, numbers: list[int]) -> None:
        """A triage that changed is stored only when its issue is reconciled, so a crash in between loses nothing."""
        repository = self._repository
        with self._database.reading() as connection:
            before = load_triages(connection, repository.id, numbers)
            affected = {number for number, triage in before.items() if self._could_change(triage)}
            cases = load_cases(connection, repository.id, affected | self._commented.intersection(before))
        cases = {number: case for number, case in cases.items() if not case.issue.redacted}
        again = {
            number: case for number, case in cases.items() if _is_due(case.issue, before[number], number in affected)
        }
        triages = self._pipeline.conclude(
            self._pipeline.read(again.values()),
            lambda known: before[known.number or 0].duplicates,
            repository.conventions,
        )
        after = {number: triage for number, triage in zip(again, triages, strict=True) if not triage.degraded}
        changed = {number for number, triage in after.items() if _gist(triage) != _gist(before[number])}
        changed |= self._stale.intersection(numbers)
        for number in self._commented.intersection(cases) - changed:
            if self._has_notice_to_write(cases[number].issue, after.get(number, before[number])):
                changed.add(number)
        unchanged = [(cases[number].issue, triage) for number, triage in after.items() if number not in changed]
        if not (unchanged or changed):
            return
        with self._database.writing() as connection:
            if unchanged:
                save_triages(connection, repository.id, unchanged)
            request_jobs(
                connection, [job_kinds.reconcile(repository.id, number, Lane.BACKLOG) for number in sorted(changed)]
            )

    def _has_notice_to_write(self, issue: Issue, triage: Triage) -> bool:
        if issue.locked:
            return False
        number = marked_original(triage)
        original = self._tracker.triage_of_original(self._pipeline, number) if number else None
        if not (original if number else triage.fix.release):
            return False
        with self._database.reading() as connection:
            state = load_issue_state(connection, self._repository, issue.number or 0, self._dry_run)
        situation = state.situation(issue, triage, self._pipeline.provider, self._login)
        writes = plan(situation.with_original(original) if original else situation, state.parts & {"comments"})
        return any(is_notice(write) and write not in situation.refused for write in writes)

    def _could_change(self, triage: Triage) -> bool:
        fix, report, provider = triage.fix, triage.report, self._pipeline.provider
        unreleased = _awaits_release(triage) or fix.pending_prs
        # A crash can be cured from any directory: in a caller, a helper or a library's version.
        if triage.degraded or report.crash or unreleased or any(not each.release for each in fix.candidates):
            return True
        if not report.resources:
            return False
        changed = self._changed_since(triage.source_commit)
        if changed is None:
            return True
        names = [fact.value for fact in report.resources]
        found = [kind[name] for name in names for kind in (provider.resources, provider.data_sources) if name in kind]
        # A resource that is known nowhere is one that a change may add.
        return not found or any(_is_under(each.package, changed) for each in found)

    def _directories_changed_since(self, commit: str) -> set[str] | None:
        """None when that cannot be told, as after a forced push."""
        source = self._pipeline.snapshot
        assert source.clone and source.head
        try:
            paths = changed_paths(source.clone, commit, source.head)
        except HistoryError:
            return None
        return {dirname(path) for path in paths}


def _awaits_release(triage: Triage) -> bool:
    fix = triage.fix
    return is_prerelease(fix.release) if fix.release else fix.verdict == "fixed_unreleased" or fix.commit is not None


def _is_due(issue: Issue, triage: Triage, could_change: bool) -> bool:
    """Whether to triage it again. A closed issue matters only until a stable release has its fix."""
    if issue.state == "open":
        return could_change
    if issue.locked or (triage.fix.verdict == "fixed" and triage.fix.release and not _awaits_release(triage)):
        return False
    is_merged = any(pull.state == "merged" for pull in issue.closing_pulls)
    return is_merged or _awaits_release(triage) or bool(triage.report.crash or triage.duplicates.stated)


def _is_under(package: str, directories: Iterable[str]) -> bool:
    return any(f"{directory}/".startswith(f"{package}/") for directory in directories)


def _gist(triage: Triage) -> object:
    """What a reader would notice; a permalink that moves with each commit is not worth an edit."""
    fix = triage.fix
    headlines = [evidence.headline for evidence in fix.evidence if evidence.headline]
    return fix.verdict, fix.release, fix.pr, fix.pending_prs, headlines, {label.name for label in triage.labels}
