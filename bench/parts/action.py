"""`tftriage action` against the fake GitHub: the first sync from an empty cache, then new issues from a warm one."""

import shutil
import statistics
import tarfile
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench.figures import Figure
from bench.lab import Lab
from tests.support.action import Runner
from tests.support.fake_github import FakeGitHub

NEW_ISSUES = 5


def measure(lab: Lab) -> Iterator[Figure]:
    size = lab.sizes[1]
    with tempfile.TemporaryDirectory() as temporary, FakeGitHub() as github:
        directory, repository = Path(temporary), github.add_repository(lab.repository)
        remote = directory / "git" / lab.repository
        remote.parent.mkdir(parents=True)
        remote.symlink_to(lab.clone)
        for it in lab.issues(size):
            comments = [(comment["user"]["login"], comment["body"]) for comment in it["comments"]]
            repository.add_old_issue(it["title"], it["body"], it["user"]["login"], it["labels"], comments, it["state"])
        runner = Runner(github, repository, directory / "git", directory)

        def open_issue(fields: dict[str, object]) -> tuple[float, int]:
            """As on GitHub, the run's changes to the database are not saved. The issue is then taken away again."""
            github.limits.refill()
            issue = repository.open_issue(fields["title"], fields["body"])
            started = time.perf_counter()
            job = runner.run(runner.event())
            seconds = time.perf_counter() - started
            issue.delete()
            (runner.home / "tftriage.sqlite").unlink()
            return seconds, len(job.requests)

        first, *others = lab.generator.issues(NEW_ISSUES + 1)
        yield Figure("action, new issue, empty cache, cloning from the same disk", open_issue(first)[0], "s")

        shutil.rmtree(runner.home)
        runs, started = 1, time.perf_counter()
        while "The sync is not done" in runner.run().summary:
            runs += 1
            github.limits.refill()
        yield Figure(f"action, first sync of {size:,} issues", time.perf_counter() - started, "s")
        yield Figure(f"action, first sync of {size:,} issues: scheduled runs", runs, "runs")
        yield Figure("action's cache: issues and indexes", _megabytes(runner.home, "tftriage.sqlite", "cache"), "MB")
        yield Figure("action's cache: the same, compressed", _compressed(runner.home, directory / "cache.tgz"), "MB")
        yield Figure("action's cache: the clone", _megabytes(runner.home, "clones"), "MB")

        saved, warm = shutil.copy(runner.home / "tftriage.sqlite", directory / "saved.sqlite"), []
        for fields in others:
            shutil.copy(saved, runner.home / "tftriage.sqlite")
            warm.append(open_issue(fields))
        what = f"action, new issue, {size:,} issues in a warm cache"
        yield Figure(f"{what}: median", statistics.median(seconds for seconds, _ in warm), "s", at_most=5)
        yield Figure(f"{what}: most API calls", max(calls for _, calls in warm), "calls", at_most=15)


def _megabytes(home: Path, *names: str) -> float:
    files = (file for name in names for file in (home / name, *(home / name).rglob("*")) if file.is_file())
    return sum(file.stat().st_size for file in files) / 1e6


def _compressed(home: Path, archive: Path) -> float:
    """With gzip. GitHub uses zstd, which comes to about the same."""
    with tarfile.open(archive, "w:gz", compresslevel=3) as tar:
        for name in ("tftriage.sqlite", "cache"):
            tar.add(home / name, name)
    return archive.stat().st_size / 1e6
