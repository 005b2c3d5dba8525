"""What the benchmarks share: the clone, the made-up issues, and `tftriage` run as people run it."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

import msgspec
import psutil
from msgspec import Struct

from bench.tracker.generator import Fields, Generator
from bot.history.repository import GitHistory

TFTRIAGE = str(Path(sys.executable).with_name("tftriage"))
SAMPLE_EVERY = 0.25  # seconds between looks at a command's memory


class Cost(Struct, frozen=True):
    seconds: float
    megabytes: float  # the peak of the sum over its processes; 0 if it ended before the first look


class Lab:
    def __init__(self, clone: Path, repository: str, seed: int, issues: int, directory: Path) -> None:
        self.clone = clone.absolute()
        self.repository = repository
        self.seed = seed
        self.sizes = (issues // 10, issues)
        self.directory = directory
        self.history = GitHistory(self.clone, directory / "cache")
        self.source_options = ("--repo", repository, "--source", str(self.clone))
        self.issues = cache(self._issues)
        self.sync = cache(self._sync)

    @cached_property
    def generator(self) -> Generator:
        """For single reports, which are in none of the trackers."""
        return Generator(self.repository, self.history, self.seed + 1_000_000)

    def variables(self, home: str) -> dict[str, str]:
        """None of the user's own settings, database or credentials."""
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("TFTRIAGE_", "DATABASE_"))}
        return kept | {"TFTRIAGE_HOME": str(self.directory / home)}

    def run(self, home: str, *arguments: str | Path) -> Cost:
        started = time.perf_counter()
        command = subprocess.Popen([TFTRIAGE, *arguments], env=self.variables(home), stdout=subprocess.DEVNULL)
        ended = threading.Event()
        with ThreadPoolExecutor(1) as watcher:
            peak = watcher.submit(_peak_memory, psutil.Process(command.pid), ended)
            try:
                status = command.wait()
            finally:
                ended.set()
            seconds = time.perf_counter() - started
        if status:
            raise subprocess.CalledProcessError(status, ["tftriage", *arguments])
        return Cost(seconds, peak.result())

    def tracker(self, size: int) -> str:
        """The home whose database holds so many issues."""
        self.sync(size)
        return f"tracker-{size}"

    def database(self, size: int) -> Path:
        return self.directory / self.tracker(size) / "tftriage.sqlite"

    def write(self, name: str, issues: list[Fields]) -> Path:
        path = self.directory / name
        path.write_bytes(msgspec.json.Encoder().encode_lines(issues))
        return path

    def _issues(self, size: int) -> list[Fields]:
        return list(Generator(self.repository, self.history, self.seed).issues(size))

    def _sync(self, size: int) -> Cost:
        file = self.write(f"{size}.jsonl", self.issues(size))
        return self.run(f"tracker-{size}", "sync", "--from", file, *self.source_options)


def _peak_memory(command: psutil.Process, ended: threading.Event) -> float:
    peak = 0.0
    while not ended.wait(SAMPLE_EVERY):
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, megabytes_of(command))
    return peak


def megabytes_of(command: psutil.Process, kind: str = "rss") -> float:
    """With all its processes. Until one that is being started runs its own program, its memory is its parent's."""
    total = 0
    for process in (command, *command.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            if process == command or process.cmdline() != psutil.Process(process.ppid()).cmdline():
                total += getattr(process.memory_info() if kind == "rss" else process.memory_full_info(), kind)
    return total / 1e6
