"""A fix verdict that nothing has cached, beside following the same line with `git blame`."""

import gc
from collections.abc import Iterator
from contextlib import suppress
from statistics import median

from bench.figures import Figure, milliseconds, percentile
from bench.lab import Lab
from bench.tracker.crashes import Site
from bench.tracker.generator import Fields, Generator
from bot.common.environment import Environment
from bot.github.issue_json import parse_issue
from bot.history.git import Git
from bot.triage.analyst import Analyst
from bot.triage.pool import GC_THRESHOLD
from bot.triage.snapshot import take_snapshot
from rules.fixes.verdict import Question
from rules.history import HistoryError
from rules.issue import Case
from rules.label import Conventions

REPORTS = 40  # crashes
OTHERS = 100  # of each other kind
THREADS, TRACES = 7, 20
BLAMED = 20  # of the crashes, since blame can take seconds


def measure(lab: Lab) -> Iterator[Figure]:
    """The history is indexed first, as it is once for each clone. Reading the report is counted in."""
    gc.set_threshold(GC_THRESHOLD)
    gc.freeze()  # as in a worker, which does not hold the generator's objects
    environment = Environment(home=lab.directory / "verdicts", database_url="")
    analyst, generator = Analyst(take_snapshot(environment, lab.repository, lab.clone)), lab.generator

    def verdict(fields: Fields) -> None:
        reading = analyst.read(Case(parse_issue(fields)))
        triage = analyst.conclude(Question(issue=reading.case.issue, report=reading.report), Conventions())
        assert not triage.degraded, triage.fix.problem

    verdict(generator.issue(1, "crash", 1, generator.site()))
    sites = [generator.site() for _ in range(REPORTS)]
    ours = [milliseconds(verdict, generator.issue(1, "crash", 1, site)) for site in sites]
    pairs = []
    for taken, site in list(zip(ours, sites, strict=True))[:BLAMED]:
        with suppress(HistoryError):  # blame reads files that a clone without large blobs lacks
            pairs.append((taken, milliseconds(_blame, lab, site)))
    theirs = [taken for _, taken in pairs]
    yield Figure("crash verdict, median", median(ours), "ms")
    yield Figure("crash verdict, 95th percentile", percentile(ours, 95), "ms", at_most=1000)
    yield Figure("crash verdict: git blame --reverse and tag --contains, median", median(theirs), "ms")
    speed = sum(theirs) / sum(taken for taken, _ in pairs)
    yield Figure(f"crash verdict: against them, on the same {len(pairs)} sites", speed, "times as fast", at_least=2)
    threads = [milliseconds(verdict, _thread(generator)) for _ in range(THREADS)]
    slower = median(threads) / median(ours)
    yield Figure(f"a thread of {TRACES} traces, against one crash, medians", slower, "times", at_most=3)
    for kind in ("bug", "framework error", "request"):
        times = [milliseconds(verdict, generator.issue(1, kind, index / OTHERS)) for index in range(OTHERS)]
        yield Figure(f"{kind} verdict, median", median(times), "ms")
        yield Figure(f"{kind} verdict, 95th percentile", percentile(times, 95), "ms", at_most=300)


def _thread(generator: Generator) -> Fields:
    """A crash, and other people who say "same here" with crashes of their own."""
    first, *others = (generator.issue(1, "crash", 1, generator.site()) for _ in range(TRACES))
    comments = [{"id": index, "user": each["user"], "body": each["body"]} for index, each in enumerate(others, 1)]
    return first | {"comments": comments}


def _blame(lab: Lab, site: Site) -> None:
    """The last commit that has the line, and the releases after it."""
    git, span = Git(lab.clone), f"{site.release.commit}..{lab.history.head}"
    if git.run("rev-list", "-1", span):
        last = git.run("blame", "--reverse", "--porcelain", f"-L{site.line},+1", span, "--", site.path).split()[0]
        git.run("tag", "--contains", last)
