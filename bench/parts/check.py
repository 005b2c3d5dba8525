"""`tftriage --help` and `tftriage check`, as whole processes."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from bench.figures import Figure, growth
from bench.lab import Cost, Lab
from bench.tracker.generator import Generator
from bot.history.git import Git
from bot.history.repository import GitHistory

RUNS = 7


def measure(lab: Lab) -> Iterator[Figure]:
    yield Figure("tftriage --help", median(lab.run("check", "--help").seconds for _ in range(RUNS)), "s", at_most=0.2)
    first = _check(lab, "check", lab.clone, lab.generator)
    yield Figure("first check on an existing clone", first.seconds, "s", at_most=10)
    warm = [_check(lab, "check", lab.clone, lab.generator).seconds for _ in range(RUNS)]
    yield Figure("check of a new crash, warm cache", median(warm), "s", at_most=1)

    young = _first_tenth(lab)
    with closing(GitHistory(young, lab.directory / "cache")) as history:
        small = _check(lab, "young", young, Generator(lab.repository, history, lab.seed))
    yield from growth("the history, first check", (small.seconds, first.seconds), (small.megabytes, first.megabytes))


def _check(lab: Lab, home: str, clone: Path, generator: Generator) -> Cost:
    file = lab.write("crash.json", [generator.issue(1, "crash", 1, generator.site())])
    return lab.run(home, "check", file, "--repo", lab.repository, "--source", clone)


def _first_tenth(lab: Lab) -> Path:
    """The provider as it was at a tenth of its commits, borrowing the clone's objects."""
    git, young = Git(lab.clone), Git(lab.directory / "young.git")
    steps = git.run("rev-list", "--first-parent", "--reverse", lab.history.head).split()
    head = steps[len(steps) // 10]
    young.run("init", "--bare", "--quiet")
    (young.directory / "objects/info/alternates").write_text(f"{git.directory / 'objects'}\n")
    young.run("update-ref", "HEAD", head)
    for line in git.run(
        "for-each-ref", "--merged", head, "--format=%(refname) %(objectname)", "refs/tags"
    ).splitlines():
        young.run("update-ref", *line.split())
    return young.directory
