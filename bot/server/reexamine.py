"""After a push or a release: finding the open issues whose triage is no longer true, without asking GitHub."""

from collections.abc import Iterable
from functools import lru_cache
from posixpath import dirname

from bot.analysis.pipeline import Pipeline
from bot.history.git import Git
from bot.server import work
from bot.store.issues import load_cases, load_triages, save_triages
from bot.store.jobs import Lane, request_jobs
from bot.store.repositories import Repository
from bot.workspace import Workspace
from rules.history import HistoryError
from rules.triage import Triage

BATCH = 10  # issues at a time, so that a new issue does not wait long for the analysis process


class Reexamination:
    """Blocking."""

    def __init__(self, workspace: Workspace, repository: Repository, pipeline: Pipeline) -> None:
        self._database = workspace.database
        self._repository = repository
        self._pipeline = pipeline
        self._changed_since = lru_cache(64)(self._directories_changed_since)

    def run(self, numbers: list[int]) -> None:
        """A triage that changed is not stored here: its look does that, so a crash in between loses nothing."""
        repository = self._repository
        with self._database.reading() as connection:
            before = load_triages(connection, repository.id, numbers)
        affected = [number for number, triage in before.items() if self._could_change(triage)]
        if not affected:
            return
        with self._database.reading() as connection:
            cases = load_cases(connection, repository.id, affected)
        triages = self._pipeline.conclude(
            self._pipeline.read(cases.values()),
            lambda known: before[known.number or 0].duplicates,
            repository.conventions,
        )
        after = {number: triage for number, triage in zip(cases, triages, strict=True) if not triage.degraded}
        changed = [number for number, triage in after.items() if _gist(triage) != _gist(before[number])]
        unchanged = [(cases[number].issue, triage) for number, triage in after.items() if number not in changed]
        with self._database.writing() as connection:
            if unchanged:
                save_triages(connection, repository.id, unchanged)
            request_jobs(connection, [work.look(repository.id, number, Lane.BACKLOG) for number in changed])

    def _could_change(self, triage: Triage) -> bool:
        fix, report, provider = triage.fix, triage.report, self._pipeline.provider
        unreleased = fix.verdict == "fixed_unreleased" or (fix.commit and not fix.release) or fix.pending_prs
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
        source = self._pipeline.source
        assert source.clone and source.head
        try:
            paths = Git(source.clone).run("diff-tree", "-r", "-z", "--name-only", "--no-renames", commit, source.head)
        except HistoryError:
            return None
        return {dirname(path) for path in paths.split("\0") if path}


def _is_under(package: str, directories: Iterable[str]) -> bool:
    return any(f"{directory}/".startswith(f"{package}/") for directory in directories)


def _gist(triage: Triage) -> object:
    """What a reader would notice; a permalink that moves with each commit is not worth an edit."""
    fix = triage.fix
    headlines = [evidence.headline for evidence in fix.evidence if evidence.headline]
    return fix.verdict, fix.release, fix.pr, fix.pending_prs, headlines, {label.name for label in triage.labels}
