"""Keeping a bare clone of a provider in the cache."""

import base64
import fcntl
import hashlib
import logging
import os
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from bot.history.git import DAMAGE, FETCHED, SUSPECT
from rules.history import HistoryError

TIME_LIMIT = 1800  # seconds; azurerm packs to about 500 MB
MAX_AGE = 3600  # seconds before a clone is fetched again; bounds the harm of a push event that never came
CLOCK_SKEW = 60  # seconds by which replicas may disagree

_PROGRESS = re.compile(r"(?:remote: )?([A-Z][a-z ]+): +(\d+)%")
_CREDENTIALS_IN_URL = re.compile(r"(?<=://)[^/@\s]+@")
_REFS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
# A pack's mapped pages and git's cache of deltas would otherwise be the peak of the server's memory.
_SMALL = ("-c", "core.deltaBaseCacheLimit=24m", "-c", "core.packedGitLimit=32m", "-c", "core.packedGitWindowSize=1m")
# Housekeeping in the background would go on without the lock.
_IN_FOREGROUND = ("-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false")

log = logging.getLogger(__name__)

OnProgress = Callable[[str, int], None]  # git's stage, and its percentage


def fetched_at(clone: Path) -> float | None:
    """When the last fetch began; None when there is no clone of ours, and 0 when it may be damaged."""
    try:
        began = (clone / FETCHED).stat().st_mtime
    except OSError:
        return None
    return 0 if (clone / SUSPECT).exists() else began


def is_current(fetched_at: float | None, pushed_at: float | None, max_age: float = MAX_AGE) -> bool:
    """A time in the future was written before a clock was corrected, and says nothing."""
    now = time.time()
    if fetched_at is None or not now - max_age <= fetched_at <= now:
        return False
    return not fetched_at < (pushed_at or 0) <= now + CLOCK_SKEW


class Clone:
    def __init__(self, url: str, home: Path) -> None:
        self._url = url
        name = re.sub(r"[^\w-]+", "-", url.rstrip("/").rpartition("/")[2])
        self.path = home / "clones" / f"{name}-{hashlib.sha256(url.lower().encode()).hexdigest()[:12]}"
        self._here = f"--git-dir={self.path}"

    @property
    def fetched_at(self) -> float | None:
        return fetched_at(self.path)

    @property
    def if_present(self) -> Path | None:
        return None if self.fetched_at is None else self.path

    def is_current(self, pushed_at: float | None = None, max_age: float = MAX_AGE) -> bool:
        return is_current(self.fetched_at, pushed_at, max_age)

    def update(self, token: str | None = None, on_progress: OnProgress | None = None) -> None:
        """Clones, fetches or repairs. Raises HistoryError with git's own reason."""
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with _locked(self.path.with_suffix(".lock")) as lock:
            git = partial(_git, lock, token, on_progress)
            started = time.time()
            if self.fetched_at is None or not self._fetch(git):
                self.delete()  # also what an interrupted clone left
                git("clone", "--bare", "--progress", "--", self._url, str(self.path))
                git(self._here, "config", "--remove-section", "remote.origin")  # a URL can hold a password
            (self.path / FETCHED).touch()
            os.utime(self.path / FETCHED, (started, started))

    def delete(self) -> None:
        (self.path / FETCHED).unlink(missing_ok=True)
        shutil.rmtree(self.path, ignore_errors=True)

    def _fetch(self, git: Callable[..., str]) -> bool:
        """False when the clone is damaged."""
        if (self.path / SUSPECT).exists() and not self._passes_check(git):
            return False
        # Each git that writes here holds our own lock, so these were left by one that was killed.
        if left := list(self.path.rglob("*.lock")):
            log.warning("Removing the locks that a killed git left in %s.", self.path)
            for file in left:
                file.unlink()
        try:
            git(self._here, *_IN_FOREGROUND, "fetch", "--prune", "--progress", "--", self._url, *_REFS)
        except HistoryError as error:
            if DAMAGE.search(str(error)) and not self._passes_check(git):
                return False
            raise
        remote_head = git("ls-remote", "--symref", "--", self._url, "HEAD")
        if default_branch := re.search(r"^ref: (refs/heads/\S+)\tHEAD", remote_head, re.MULTILINE):
            git(self._here, "symbolic-ref", "HEAD", default_branch[1])
        return True

    def _passes_check(self, git: Callable[..., str]) -> bool:
        try:
            git(self._here, "fsck", "--no-dangling")
        except HistoryError as error:
            log.warning("The clone %s is damaged (%s), and is made again.", self.path, error)
            return False
        (self.path / SUSPECT).unlink(missing_ok=True)
        return True


@contextmanager
def _locked(path: Path) -> Iterator[IO[str]]:
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield lock
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)  # closing is not enough while a credential helper's daemon has it open


def _git(lock: IO[str], token: str | None, on_progress: OnProgress | None, *arguments: str) -> str:
    environment = {**os.environ, "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
    if token:  # through the environment, so that it reaches neither the process list nor the clone's config
        slot = int(environment.get("GIT_CONFIG_COUNT", 0))
        credentials = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        environment["GIT_CONFIG_COUNT"] = str(slot + 1)
        environment[f"GIT_CONFIG_KEY_{slot}"] = "http.extraHeader"
        environment[f"GIT_CONFIG_VALUE_{slot}"] = f"Authorization: Basic {credentials}"
    lines = []
    with subprocess.Popen(
        ["git", *_SMALL, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment,
        errors="replace",
        pass_fds=[lock.fileno()],  # a git that outlives us keeps the lock
    ) as process:
        watchdog = threading.Timer(TIME_LIMIT, process.terminate)
        watchdog.daemon = True
        watchdog.start()
        for line in process.stdout or ():
            if not (progress := _PROGRESS.match(line)):
                lines.append(line.strip())
            elif on_progress:
                on_progress(progress[1], int(progress[2]))
        watchdog.cancel()
    if process.returncode:
        reason = next((line for line in lines if line.startswith("fatal: ")), f"git exited with {process.returncode}")
        raise HistoryError(_CREDENTIALS_IN_URL.sub("", reason.removeprefix("fatal: ")))
    return "\n".join(lines)
